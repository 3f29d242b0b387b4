from jetools.runtime.arrays import Counts, Floats

PANEL: int

def search(
    build: int,
    rows: Floats,
    scales: Floats,
    owners: Counts,
    panels: Floats,
    skipped: Counts,
    floors: Floats,
    found: Counts,
    scores: Floats,
) -> None: ...
