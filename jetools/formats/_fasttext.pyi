from jetools.runtime.arrays import Counts, Floats

def add_ngrams(
    text: bytes,
    ends: Counts,
    shortest: int,
    longest: int,
    buckets: Floats,
    sums: Floats,
    counts: Counts,
) -> None: ...
