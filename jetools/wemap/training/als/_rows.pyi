from jetools.cooccur.compact import CompactRows
from jetools.runtime.arrays import AnyArray, Floats

def publish(
    build: int,
    vectors: Floats,
    words: Floats,
    table: AnyArray,
    first: int,
    step: int,
    factors: Floats,
) -> None: ...

class Step:
    def __init__(
        self,
        build: int,
        records: CompactRows,
        table: AnyArray,
        vectors: Floats,
        words: Floats,
        means: Floats | None,
        gram: Floats,
        centre: Floats,
        spread: Floats,
        known: int,
        numbers: dict[str, float],
    ) -> None: ...
    def solve(self, first: int, step: int, solved: Floats) -> None: ...
