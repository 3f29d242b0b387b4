"""The neighbours of many senses at once, by the rule of `jetools neighbors`."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map, spans
from jetools.senses.word_senses import Sense
from jetools.vectors.top_k import top_k

# Senses in one matrix product. It affects only speed and memory.
BLOCK_SENSES = 128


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
    function_words: Counts,
    resources: Resources,
) -> Iterator[list[tuple[int, float]]]:
    """For each (word, sense), the other words with their highest cosines, best first.

    `function_words` are neighbours only of each other.
    """
    words = candidates.words
    function_rows = np.flatnonzero(np.isin(words, function_words))
    # A word has a candidate for each of its topics. This many candidates are sure to hold `count`
    # different words besides the word asked about.
    depth = (count + 1) * int(np.bincount(words).max())

    def search(block: slice) -> list[list[tuple[int, float]]]:
        table = unit_rows(np.array([s.vector for _, s in senses[block]])) @ candidates.units.T
        others = np.flatnonzero(~np.isin([word for word, _ in senses[block]], function_words))
        table[np.ix_(others, function_rows)] = -np.inf
        if own_topic_only:
            for (_, sense), cosines in zip(senses[block], table, strict=True):
                cosines[candidates.topics != sense.topics[0]] = -np.inf
        ranked = zip(senses[block], table, top_k(table, depth), strict=True)
        return [
            _distinct_words(words[rows], cosines[rows], word, count)
            for (word, _), cosines, rows in ranked
        ]

    # Each thread holds the float32 cosines of one block.
    needs = Needs("the report", per_thread=4 * BLOCK_SENSES * len(words))
    threads = plan_memory(resources, needs).threads
    blocks = parallel_map(search, spans(len(senses), BLOCK_SENSES), threads)
    with Progress("finding neighbours", len(senses), "senses") as progress:
        results = [listed for block in progress.over(blocks) for listed in block]
    return iter(results)


def _distinct_words(
    ranked: Counts, cosines: Floats, asked: int, count: int
) -> list[tuple[int, float]]:
    """The first `count` words of a ranking other than `asked`, each with its highest cosine."""
    best: dict[int, float] = {}
    for word, cosine in zip(ranked.tolist(), cosines.tolist(), strict=True):
        if len(best) == count or cosine == -np.inf:
            break
        if word != asked:
            best.setdefault(word, cosine)
    return list(best.items())
