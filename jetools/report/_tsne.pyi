from jetools.runtime.arrays import Counts, Floats

def descend(
    build: int,
    arrays: Floats,
    neighbors: Counts,
    steps: int,
    exaggeration: float,
    rate: float,
    momentum: float,
) -> None:
    """Moves the points. `arrays` stacks their places, speeds, gains and forces."""
