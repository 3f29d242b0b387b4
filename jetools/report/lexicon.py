"""The words that a report can look up: their senses, and the neighbours of each sense."""

import dataclasses
import re

import numpy as np
from numpy.typing import ArrayLike

from jetools.corpus.vocabulary.function_words import function_words
from jetools.models import Model
from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.senses.neighbors import Candidates
from jetools.senses.sense import SenseTable
from jetools.vectors.top_k import top_k

# The most frequent words are taken until one of these is reached. They bound the page's size and
# the time taken to make it, whatever the model's.
MAX_WORDS = 20_000
MAX_CHARACTERS = 1_000_000
MAX_SENSES = 40_000
MAX_VECTORS = 100_000
MAX_NUMBERS = 20_000_000

# The memory for a sense's neighbours and topics, and their copies in the page.
_SENSE_BYTES = 600

# As many as `jetools neighbors` lists by default.
NEIGHBORS = 10
# Among rarer words, differences between topics are mostly noise.
AMBIGUITY_RANKS = 5000
# A sense with fewer uses is too uncertain to put its word among the most ambiguous.
AMBIGUITY_USES = 50
# In less text, the groups of a word's uses follow the subjects, and seldom differ in meaning.
AMBIGUITY_TOKENS = 500_000
# Numbers, punctuation and initials have countless senses, and none of interest.
_NO_WORD = re.compile(r"[\W\d_]+|[ -~]{1,2}")


@dataclasses.dataclass(frozen=True)
class Lexicon:
    """The most frequent words, each of which goes by its rank, from 0.

    `neighbors`, padded with -1, and `cosines` have a row for each of the `senses`.
    """

    senses: SenseTable
    neighbors: Counts
    cosines: Floats

    def __len__(self) -> int:
        return int(self.senses.owners[-1]) + 1

    def most_ambiguous(self, model: Model, count: int) -> list[int]:
        """The words with two senses that are both common and have unlike neighbours.

        Two senses with shares p and q score sqrt(p q) d², where d is the cosine distance between
        the centroids of their neighbours. A word has the score of its best pair.

        The senses' own vectors would mislead: those of a general word such as "use" drift far with
        each topic, while their neighbours stay alike.
        """
        owners, shares = self.senses.owners, self.senses.shares
        rows = np.flatnonzero((owners < AMBIGUITY_RANKS) & (self.senses.counts >= AMBIGUITY_USES))
        rows = rows[np.bincount(owners[rows])[owners[rows]] > 1]
        if not len(rows) or model.vocabulary.counts.sum() < AMBIGUITY_TOKENS:
            return []
        means = unit_rows(model.vectors[model.by_frequency[: len(self)]])
        # The padding of the neighbours, -1, points at a last row of zeros.
        means = np.pad(unit_rows(means - means.mean(axis=0)), [(0, 1), (0, 0)])
        centres = unit_rows(means[self.neighbors[rows]].sum(axis=1))
        owners, roots, scores = owners[rows], np.sqrt(shares[rows]), np.zeros(len(self))
        for gap in range(1, np.bincount(owners).max(initial=0)):
            first = np.flatnonzero(owners[gap:] == owners[:-gap])
            distances = 1 - np.einsum("si,si->s", centres[first], centres[first + gap])
            np.maximum.at(scores, owners[first], roots[first] * roots[first + gap] * distances**2)
        listed = function_words(model.words, model.vocabulary.counts)
        ranks = top_k(scores, int(np.count_nonzero(scores)))
        words = (model.words[word].lower() for word in model.by_frequency[ranks].tolist())
        ranked = zip(ranks.tolist(), words, strict=True)
        return [r for r, word in ranked if word not in listed and not _NO_WORD.fullmatch(word)][
            :count
        ]


def lexicon_bytes(model: Model) -> int:
    """At most three copies of the vectors, and each sense's lists."""
    rows, whole = min(len(model), MAX_WORDS), 0
    if model.has_senses:
        rule = model.sense_rule
        rows, whole = min(2 * int(rule.vector_counts().sum()), MAX_VECTORS), rule.candidates_bytes()
    numbers = min(rows * model.table.dim, MAX_NUMBERS)
    return whole + 12 * numbers + _SENSE_BYTES * min(rows, MAX_SENSES)


def frequent_senses(model: Model, words: list[str]) -> tuple[SenseTable, Candidates]:
    """The senses of as many frequent `words` as the limits allow, and their possible neighbours.

    In a model without senses, each word has one.
    """
    ids = model.by_frequency[:MAX_WORDS]
    ids = _within(ids, np.fromiter(map(len, words), np.int64, len(ids)), MAX_CHARACTERS)
    if not model.has_senses:
        vectors = model.vectors[ids[: MAX_NUMBERS // model.table.dim]]
        ranks, ones = np.arange(len(vectors)), np.ones(len(vectors), np.int64)
        senses = SenseTable(ranks, vectors, ones, ones, ones > 0, -ones[:, None])
        return senses, Candidates.of_vectors(vectors)
    rule, room = model.sense_rule, MAX_NUMBERS // model.table.dim
    ids = _within(ids, rule.vector_counts()[ids], min(MAX_VECTORS, room))
    senses = rule.table(ids)
    ids = _within(ids, np.bincount(senses.owners), MAX_SENSES)
    return of_first_words(senses, len(ids)), rule.candidates(ids)


def of_first_words(senses: SenseTable, words: int) -> SenseTable:
    end = np.searchsorted(senses.owners, words)
    return SenseTable(**{name: column[:end] for name, column in vars(senses).items()})


def build_lexicon(senses: SenseTable, candidates: Candidates, threads: int) -> Lexicon:
    queries = senses.owners, senses.vectors, senses.topics[:, 0]
    return Lexicon(senses, *candidates.nearest_rows(*queries, NEIGHBORS, threads))


def _within(ids: Counts, sizes: ArrayLike, limit: int) -> Counts:
    """The first ids whose sizes sum to at most `limit`, and at least one."""
    return ids[: max(int(np.searchsorted(np.cumsum(sizes), limit, "right")), 1)]
