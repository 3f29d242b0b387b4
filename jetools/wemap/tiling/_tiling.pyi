from jetools.runtime.arrays import AnyArray, Counts, Doubles, Ids
from jetools.wemap.tiling.grid import Grid

class Splitter:
    def __init__(self, grid: Grid, stripes: range, triangle: bool) -> None: ...
    def count(self, records: Ids, sizes: Counts) -> None: ...
    def split(self, records: Ids, cursors: Counts, split: Ids) -> None: ...

class Stripe:
    def __init__(
        self, addresses: AnyArray, starts: Counts, ends: Counts, descriptor: int, buffer: Ids
    ) -> None: ...
    def count_slots(self, counts: Counts) -> None: ...
    def scatter_slots(self, first: int, end: int, cursors: Counts, pairs: AnyArray) -> None: ...

def sort_tiles(
    pairs: AnyArray,
    ends: Counts,
    scratch: Doubles,
    word_sums: Doubles,
    word_blocks: Counts,
    context_sums: Doubles,
    sizes: Counts,
) -> None: ...
