"""The words that a report can look up: their senses, and the neighbours of each sense."""

import dataclasses

import numpy as np

from jetools.models import Model
from jetools.report.nearest import Candidates, nearest_words
from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.runtime.resources import Resources
from jetools.ste.model import SteModel
from jetools.ste.neighbors import topics_share_a_space
from jetools.ste.senses import Sense, word_senses

# The most frequent words are taken until one of these is reached. They bound the page's size and
# the time taken to make it, whatever the model's.
MAX_WORDS = 20_000
MAX_SPELLING_BYTES = 1_000_000
MAX_SENSES = 40_000
MAX_VECTORS = 100_000
MAX_NUMBERS = 20_000_000

NEIGHBORS = 10
# Among rarer words, differences between topics are mostly noise.
AMBIGUITY_RANKS = 5000


@dataclasses.dataclass(frozen=True)
class Lexicon:
    """For words 0 to len - 1. `neighbors[w][s]` has (word, cosine) pairs for sense s of word w.

    A model without topics has one sense a word, with no topics.
    """

    candidates: Candidates
    shares: Floats
    senses: list[list[Sense]]
    neighbors: list[list[list[tuple[int, float]]]]

    def __len__(self) -> int:
        return len(self.senses)

    def most_ambiguous(self, count: int) -> list[int]:
        scores = [self._ambiguity(word) for word in range(min(len(self), AMBIGUITY_RANKS))]
        return [int(w) for w in np.argsort(-np.array(scores), kind="stable")[:count] if scores[w]]

    def _ambiguity(self, word: int) -> float:
        """How far apart two random uses are: cosine distance, times the neighbours not shared."""
        senses, score = self.senses[word], 0.0
        near = [{other for other, _ in listed} for listed in self.neighbors[word]]
        units = unit_rows(np.array([sense.vector for sense in senses]))
        for a, first in enumerate(senses):
            for b, second in enumerate(senses[:a]):
                apart = 1 - len(near[a] & near[b]) / max(len(near[a]), 1)
                score += first.share * second.share * float(1 - units[a] @ units[b]) * apart
        return score


def build_lexicon(model: Model, resources: Resources) -> Lexicon:
    spelling = np.cumsum([len(word.encode(errors="replace")) for word in model.words[:MAX_WORDS]])
    size = max(int(np.searchsorted(spelling, MAX_SPELLING_BYTES, "right")), 1)
    if model.ste is None:
        vectors = model.vectors[: min(size, MAX_NUMBERS // model.table.dim)]
        senses = [[Sense([], 1.0, vector)] for vector in vectors]
        words = np.arange(len(vectors))
        candidates = Candidates(words, np.zeros_like(words), unit_rows(vectors))
        shares = np.ones(len(words), np.float32)
    else:
        senses, candidates, shares = _ste_senses(model.ste, size)
    flat = [(word, sense) for word, listed in enumerate(senses) for sense in listed]
    own_topic_only = model.ste is not None and not topics_share_a_space(model.ste.settings)
    found = nearest_words(flat, candidates, NEIGHBORS, own_topic_only, resources)
    return Lexicon(candidates, shares, senses, [[next(found) for _ in s] for s in senses])


def _ste_senses(model: SteModel, size: int) -> tuple[list[list[Sense]], Candidates, Floats]:
    pairs, used = model.usage.pairs, model.used_pairs()
    room = min(MAX_VECTORS, MAX_NUMBERS // model.settings.dim)
    if len(used) > room:
        size = min(size, int(pairs.words[used[room]]))
    senses, total = [], 0
    for word in range(size):
        senses.append(word_senses(model, word))
        if (total := total + len(senses[-1])) >= MAX_SENSES:
            break
    used = used[pairs.words[used] < len(senses)]
    words: Counts = pairs.words[used]
    topics = pairs.topics[used].astype(np.int64)
    units = unit_rows(model.vectors.rows(model.vectors.input, words, topics))
    return senses, Candidates(words, topics, units), model.usage.shares[used]
