from collections.abc import Sequence

from jetools.runtime.arrays import AnyArray

MOST_VALUES: int
# Where the run stops, how many lines it takes, the line of each row counted from 0, and a line
# for each row's text and for each of its values.
Run = tuple[int, int, Sequence[int], bytes, bytes]

class RowLayout:
    """What to take from each row. `values` are keys of JSON or, given a `width`, columns."""

    def __init__(
        self,
        text_name: bytes,
        values: list[bytes] | list[int],
        separator: int = 0,
        reads_quotes: bool = False,
        width: int = 0,
        text_column: int = 0,
    ) -> None: ...
    def let_cells_span_lines(self) -> None: ...
    def read(self, lines: bytes, at: int) -> Run | None:
        """Some of the plain rows (csrc/text/plain_rows.h) from this offset on, if there are any."""

def as_fields(names: list[str], columns: list[list[str]]) -> list[dict[str, str]]: ...
def numbered_names(prefix: bytes, first: int, count: int) -> bytes: ...
def read_plain_files(
    build: int, paths: list[str], limit: int, outputs: AnyArray
) -> list[bytes | None]:
    """None for all but files of plain text under `limit` bytes, and for the inodes in `outputs`."""
