from jetools.runtime.arrays import AnyArray, Counts, Floats, Ids
from jetools.senses.contexts import ByteSpace
from jetools.senses.induction import Verdicts
from jetools.senses.tagging import SenseTagger
from jetools.ste.core.spans import Spans

WINDOW: int
MOST_SENSES: int

def judging_floats(most_uses: int, stride: int) -> int: ...
def find_uses(
    spans: Spans,
    chances: Floats,
    seed: int,
    keys: Counts,
    position: tuple[int, int, int],
    found: Counts,
    words: Ids,
    windows: AnyArray,
) -> tuple[int, tuple[int, int, int]]: ...
def judge(
    build: int,
    space: ByteSpace,
    rule: dict[str, float],
    addresses: AnyArray,
    documents: Counts,
    bounds: Counts,
    work: Floats,
    verdicts: Verdicts,
) -> None: ...
def tag(
    build: int,
    tagger: SenseTagger,
    words: Ids,
    windows: AnyArray,
    work: Floats,
    rows: Counts,
    confidences: Floats,
) -> None: ...
