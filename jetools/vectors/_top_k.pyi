from jetools.runtime.arrays import Counts, Floats

def fill_top_k(scores: Floats, best: Counts) -> None:
    """`best` has at least one column, and no more than `scores`."""
