from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.ste.core.spans import Spans

def sum_windows(build: int, rows: Floats, weights: Floats, windows: AnyArray, sums: Floats) -> None:
    """As in csrc/ste/contexts.h."""

def multiply_rows(
    build: int, points: Floats, uses: Counts, means: Floats, senses: Counts, products: Floats
) -> None:
    """As in csrc/ste/contexts.h."""

def fill_windows(spans: Spans, documents: Counts, places: Counts, windows: AnyArray) -> None:
    """See `windows_around`."""

def find_uses(
    spans: Spans, wanted: AnyArray, document: int, skip: int, token: int, found: Counts
) -> tuple[int, tuple[int, int, int]]:
    """Fills three rows with the wanted words' tokens, documents and places, while there is room.

    It starts `skip` tokens into `document`, at the one numbered `token`. It returns how many it
    found, and where to go on.
    """

def number_in_order(owners: AnyArray, cursors: Counts, numbers: Counts) -> None:
    """Each use takes the next number of its owner."""
