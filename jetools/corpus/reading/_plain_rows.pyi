from collections.abc import Iterable

class RowCursor:
    """Iterates over the numbered lines of `blocks`, which are as from `line_blocks`.

    The methods take some of the plain rows that come next (csrc/text/plain_rows.h), or give None.
    They return a line of text for each row, and the rows' names unless `file_name` is None.
    """

    def __init__(self, blocks: Iterable[bytes], file_name: str | None) -> None: ...
    def __iter__(self) -> RowCursor: ...
    def __next__(self) -> tuple[int, bytes]: ...
    def json_rows(
        self, text_key: bytes, id_key: bytes | None
    ) -> tuple[bytes, list[str]] | None: ...
    def table_rows(
        self,
        separator: int,
        reads_quotes: bool,
        width: int,
        text_column: int,
        id_column: int,
        text_name: bytes,
    ) -> tuple[bytes, list[str]] | None: ...
