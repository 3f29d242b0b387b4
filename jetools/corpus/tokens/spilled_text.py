"""Tokenized text in a spill file, for a second pass over a corpus that may be a pipe."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from jetools.runtime.arrays import AnyArray
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map

Result = TypeVar("Result")


class SpilledText(SpillFile):
    """Threads `put` blocks in any order. The caller lists their `places` in the corpus's."""

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self.places: list[tuple[int, int]] = []

    def __enter__(self) -> "SpilledText":
        return self

    def put(self, text: bytes | AnyArray) -> tuple[int, int]:
        return self.append(np.frombuffer(text, np.uint8)), len(text)

    def map_blocks(
        self, work: Callable[[AnyArray], Result], threads: int, label: str
    ) -> Iterator[Result]:
        """`work` on each block, with a progress bar of this `label`."""

        def run(place: tuple[int, int]) -> Result:
            self.read(place[0], text := np.empty(place[1], np.uint8))
            return work(text)

        with Progress(label, len(self.places), "blocks") as progress:
            for result in parallel_map(run, self.places, threads):
                yield result
                progress.advance(1)
