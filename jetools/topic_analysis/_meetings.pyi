from jetools.runtime.arrays import AnyArray, Counts, Ids
from jetools.ste.core.spans import Spans

def count_meetings(
    passages: Spans,
    first_slot: AnyArray,
    next_slot: AnyArray,
    present: Ids,
    touched: AnyArray,
    counts: Counts,
) -> None:
    """Adds to `counts[z, i, j]` the passages that hold both word i and word j of topic z.

    Word i of topic z has the slot z * width + i. A word's slots form a chain that ends at -1.
    `present`, all zero, and `touched` are scratch, with an entry for each topic.
    """
