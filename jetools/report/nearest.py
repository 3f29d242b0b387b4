"""The neighbours of many senses at once, by the rule of `jetools neighbors`."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map, spans
from jetools.ste.analysis.senses import Sense

BLOCK_SENSES = 128
GROUPS = 256


@dataclasses.dataclass(frozen=True)
class Candidates:
    """A unit vector for each pair of a word and a topic, by ascending word."""

    words: Counts
    topics: Counts
    units: Floats


def nearest_words(
    senses: Sequence[tuple[int, Sense]],
    candidates: Candidates,
    count: int,
    own_topic_only: bool,
    resources: Resources,
) -> Iterator[list[tuple[int, float]]]:
    """For each (word, sense), the other words with their highest cosines, best first."""
    words = candidates.words
    # No two groups share a word, so the best of count + 1 groups are enough different words.
    # The lowest of those is a floor that spares sorting a whole row.
    starts = np.unique(np.searchsorted(words, words[:: len(words) // GROUPS + 1]))

    def search(block: slice) -> list[list[tuple[int, float]]]:
        table = unit_rows(np.array([s.vector for _, s in senses[block]])) @ candidates.units.T
        found = []
        for (word, sense), cosines in zip(senses[block], table, strict=True):
            if own_topic_only:
                cosines[candidates.topics != sense.topics[0]] = -np.inf
            peaks = np.sort(np.maximum.reduceat(cosines, starts))
            floor = max(peaks[-count - 1], -2) if len(peaks) > count else -2
            rows = np.flatnonzero(cosines >= floor)
            rows = rows[np.argsort(-cosines[rows], kind="stable")]
            best: dict[int, float] = {}
            for other, cosine in zip(words[rows].tolist(), cosines[rows].tolist(), strict=True):
                if other != word and len(best) < count:
                    best.setdefault(other, cosine)
            found.append(list(best.items()))
        return found

    block_bytes = 4 * BLOCK_SENSES * len(words)
    spare = resources.spare_memory(block_bytes, "the report")
    threads = min(resources.threads, 1 + spare // (2 * block_bytes))
    blocks = parallel_map(search, spans(len(senses), BLOCK_SENSES), threads)
    with Progress("finding neighbours", len(senses), "senses") as progress:
        results = [listed for block in progress.over(blocks) for listed in block]
    return iter(results)
