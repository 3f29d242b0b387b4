from collections.abc import Sequence

from jetools.runtime.arrays import Counts, Floats

def format_shares(
    shares: Floats,
    columns: Counts,
    labels: Sequence[str],
    decimals: int,
    separator: str,
    trim: bool = False,
    smallest: float = 0,
) -> memoryview:
    """A cell for each row, with its shares in these `columns`, each after its one of `labels`.

    Shares are from 0 to 1, and labels have no line end. `trim` drops trailing zeros. With
    `smallest`, only the shares that reach it are given, or else the largest, in falling order.
    """

def is_plain(column: bytes, rows: int) -> bool:
    """Whether it has so many cells, all of ASCII that neither a table nor JSON need escape."""

def join_columns(
    columns: Sequence[bytes | memoryview], glue: Sequence[bytes], rows: int
) -> memoryview:
    """Each row's cells, with a piece of `glue` before each and one more after the last."""
