from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, Ids
from jetools.wemap.tiling.tiles import Tiles

class Worker:
    def __init__(self, block_size: int, stride: int, pairs: int) -> None: ...

class RowBlocks:
    def __init__(
        self,
        rows: Floats,
        states: Floats,
        places: Counts,
        sizes: Counts,
        means: Floats | None,
        pulls: Floats | None,
    ) -> None: ...

class Sweep:
    def __init__(
        self,
        build: int,
        objective: dict[str, float],
        tiles: Tiles,
        words: RowBlocks,
        contexts: RowBlocks,
        aliases: AnyArray | None,
        seed: int,
        shifts: Counts,
        streams: Counts,
        rates: Doubles,
        ordered: bool,
    ) -> None: ...
    def work(self, worker: Worker, stripe: int) -> tuple[float, float]: ...
    def pairs(self, worker: Worker, stripe: int, round: int) -> list[tuple[int, Ids, Floats]]: ...

def fill_aliases(heights: Doubles, cells: AnyArray) -> None: ...
