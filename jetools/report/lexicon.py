"""The words that a report can look up: their senses, and the neighbours of each sense."""

import dataclasses
import re

import numpy as np
from numpy.typing import ArrayLike

from jetools.models import Model
from jetools.runtime.arrays import Counts, unit_rows
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map, spans
from jetools.senses.neighbors import Candidates
from jetools.senses.sense import Sense
from jetools.vectors.top_k import top_k

# The most frequent words are taken until one of these is reached. They bound the page's size and
# the time taken to make it, whatever the model's.
MAX_WORDS = 20_000
MAX_SPELLING_BYTES = 1_000_000
MAX_SENSES = 40_000
MAX_VECTORS = 100_000
MAX_NUMBERS = 20_000_000

# The memory for a sense and its list of neighbours, as Python objects.
_SENSE_BYTES = 2500

# Senses in one matrix product. It affects only speed and memory.
BLOCK_SENSES = 128
# As many as `jetools neighbors` lists by default.
NEIGHBORS = 10
# Among rarer words, differences between topics are mostly noise.
AMBIGUITY_RANKS = 5000
# Numbers, punctuation and initials have countless senses, and none of interest.
_NO_WORD = re.compile(r"[\W\d_]+|[ -~]{1,2}")


@dataclasses.dataclass(frozen=True)
class Lexicon:
    """The most frequent words, each of which goes by its rank, from 0.

    `neighbors[w][s]` has (word, cosine) pairs for sense s of word w. A model without topics has one
    sense a word.
    """

    candidates: Candidates
    senses: list[list[Sense]]
    neighbors: list[list[list[tuple[int, float]]]]

    def __len__(self) -> int:
        return len(self.senses)

    def most_ambiguous(self, spellings: list[str], count: int) -> list[int]:
        """The words with two senses that are both common and have unlike neighbours.

        Two senses with shares p and q score sqrt(p q) d², where d is the cosine distance between
        the centroids of their neighbours. A word has the score of its best pair.

        The senses' own vectors would mislead: those of a general word such as "use" drift far with
        each topic, while their neighbours stay alike.
        """
        means = unit_rows(np.array([sum(s.share * s.vector for s in w) for w in self.senses]))
        means = unit_rows(means - means.mean(axis=0))
        scores = np.zeros(min(len(self), AMBIGUITY_RANKS))
        for word, spelling in enumerate(spellings[: len(scores)]):
            if len(self.senses[word]) > 1 and not _NO_WORD.fullmatch(spelling):
                sums = [means[[other for other, _ in near]].sum(0) for near in self.neighbors[word]]
                centres = unit_rows(np.array(sums))
                roots = np.sqrt([sense.share for sense in self.senses[word]])
                pairs = np.outer(roots, roots) * (1 - centres @ centres.T) ** 2
                scores[word] = np.triu(pairs, 1).max()
        return [word for word in top_k(scores, count).tolist() if scores[word]]


def lexicon_bytes(model: Model) -> int:
    """At most three copies of the vectors, and each sense's neighbours as Python objects."""
    if model.has_topics:
        topics, whole = model.topic_model("the report"), model.sense_rule.candidates_bytes()
        rows, dim = min(len(topics.usage.pairs), MAX_VECTORS), topics.dim
    else:
        rows, dim, whole = min(len(model), MAX_WORDS), model.table.dim, 0
    return whole + 12 * min(rows * dim, MAX_NUMBERS) + _SENSE_BYTES * min(rows, MAX_SENSES)


def build_lexicon(model: Model, resources: Resources) -> Lexicon:
    """The senses and neighbours of as many of the most frequent words as the limits allow."""
    ids = model.by_frequency[:MAX_WORDS]
    spelling = [len(model.words[word].encode(errors="replace")) for word in ids.tolist()]
    ids = _within(ids, spelling, MAX_SPELLING_BYTES)
    if model.has_topics:
        senses = _senses(model, ids)
        candidates = model.sense_rule.candidates(ids[: len(senses)])
    else:
        vectors = model.vectors[ids[: MAX_NUMBERS // model.table.dim]]
        senses, candidates = [[Sense(vector=v)] for v in vectors], Candidates.of_vectors(vectors)
    queries = [(rank, s.vector, s.topics) for rank, listed in enumerate(senses) for s in listed]
    # Each thread holds the float32 cosines of one block.
    needs = Needs("the report", per_thread=4 * BLOCK_SENSES * len(candidates.words))
    blocks = parallel_map(
        lambda block: candidates.nearest(queries[block], NEIGHBORS),
        spans(len(queries), BLOCK_SENSES),
        plan_memory(resources, needs).threads,
    )
    with Progress("finding neighbours", len(queries), "senses") as progress:
        found = iter([near for block in progress.over(blocks) for near in block])
    return Lexicon(candidates, senses, [[next(found) for _ in listed] for listed in senses])


def _within(ids: Counts, sizes: ArrayLike, limit: int) -> Counts:
    """The first ids whose sizes sum to at most `limit`, and at least one."""
    return ids[: max(int(np.searchsorted(np.cumsum(sizes), limit, "right")), 1)]


def _senses(model: Model, ids: Counts) -> list[list[Sense]]:
    room = min(MAX_VECTORS, MAX_NUMBERS // model.topic_model("the report").dim)
    ids = _within(ids, model.sense_rule.vector_counts()[ids], room)
    senses, total = [], 0
    with Progress("finding senses", len(ids), "words") as progress:
        for listed in model.sense_rule.of_words(ids):
            senses.append(listed)
            progress.advance(1)
            if (total := total + len(listed)) >= MAX_SENSES:
                break
    return senses
