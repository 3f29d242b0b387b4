from collections.abc import Sequence

from jetools.runtime.arrays import Counts, Floats

def format_shares(
    shares: Floats,
    columns: Counts,
    labels: Sequence[str],
    decimals: int,
    separator: str,
    trim: bool = False,
) -> list[str]:
    """For each row, its shares in these distinct `columns`, of which a negative one is skipped.

    Shares are from 0 to 1. Each follows its column's label, which has no line end. `trim` drops
    trailing zeros.
    """
