from jetools.runtime.arrays import Counts, Floats
from jetools.ste.training.distributed.curvature import Curvature

DIRECTIONS: int

def pack_changes(
    build: int, rows: Floats, agreed: Floats, numbers: Counts, changes: Floats, copies: Floats
) -> None: ...
def merge_changes(
    build: int,
    rows: Floats,
    agreed: Floats,
    numbers: Counts,
    curvature: Curvature,
    cautious: bool,
    training: Floats,
    own: Floats,
    sums: Floats,
) -> None: ...
