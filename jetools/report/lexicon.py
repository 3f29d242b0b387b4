"""The words that a report can look up: their senses, and the neighbours of each sense."""

import dataclasses
import re

import numpy as np

from jetools.models import Model
from jetools.report.nearest import Candidates, nearest_words
from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.senses.neighborhoods import topics_share_a_space
from jetools.senses.neighbors import function_words
from jetools.senses.word_senses import Sense, senses_of_words
from jetools.ste.model import SteModel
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

# As many as `jetools neighbors` lists by default.
NEIGHBORS = 10
# Among rarer words, differences between topics are mostly noise.
AMBIGUITY_RANKS = 5000
# Numbers, punctuation and initials have countless senses, and none of interest.
_NO_WORD = re.compile(r"[\W\d_]+|[ -~]{1,2}")


@dataclasses.dataclass(frozen=True)
class Lexicon:
    """For words 0 to len - 1. `neighbors[w][s]` has (word, cosine) pairs for sense s of word w.

    `shares` has p(topic | word) for each of the candidates. A model without topics has one sense a
    word, with no topics.
    """

    candidates: Candidates
    shares: Floats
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
    if not model.has_topics:
        rows, dim, whole = min(len(model), MAX_WORDS), model.table.dim, 0
    else:
        ste = model.require_ste("the report")
        rows, dim = min(len(ste.usage.pairs), MAX_VECTORS), ste.settings.dim
        # The mapped word side, and the copy of it that senses are made from.
        side = ste.vectors.input
        whole = 2 * (side.shared.nbytes + side.offsets.nbytes)
    return whole + 12 * min(rows * dim, MAX_NUMBERS) + _SENSE_BYTES * min(rows, MAX_SENSES)


def build_lexicon(model: Model, resources: Resources) -> Lexicon:
    spelling = np.cumsum([len(word.encode(errors="replace")) for word in model.words[:MAX_WORDS]])
    size = max(int(np.searchsorted(spelling, MAX_SPELLING_BYTES, "right")), 1)
    if not model.has_topics:
        vectors = model.vectors[: min(size, MAX_NUMBERS // model.table.dim)]
        senses = [[Sense([], 1.0, vector)] for vector in vectors]
        words = np.arange(len(vectors))
        candidates = Candidates(words, np.zeros_like(words), unit_rows(vectors))
        shares, own_topic_only = np.ones(len(words), np.float32), False
    else:
        ste = model.require_ste("the report")
        senses, candidates, shares = _ste_senses(ste, size)
        own_topic_only = not topics_share_a_space(ste.settings)
    flat = [(word, sense) for word, listed in enumerate(senses) for sense in listed]
    apart = function_words(model.ste) if model.ste else np.zeros(0, np.int64)
    found = nearest_words(flat, candidates, NEIGHBORS, own_topic_only, apart, resources)
    return Lexicon(candidates, shares, senses, [[next(found) for _ in s] for s in senses])


def _ste_senses(model: SteModel, size: int) -> tuple[list[list[Sense]], Candidates, Floats]:
    pairs, used = model.usage.pairs, model.used_pairs()
    room = min(MAX_VECTORS, MAX_NUMBERS // model.settings.dim)
    if len(used) > room:
        size = min(size, int(pairs.words[used[room]]))
    senses, total = [], 0
    with Progress("finding senses", size, "words") as progress:
        for listed in senses_of_words(model, np.arange(size)):
            senses.append(listed)
            progress.advance(1)
            if (total := total + len(listed)) >= MAX_SENSES:
                break
    used = used[pairs.words[used] < len(senses)]
    words: Counts = pairs.words[used]
    topics = pairs.topics[used].astype(np.int64)
    units = unit_rows(model.senses(words, topics))
    return senses, Candidates(words, topics, units), model.usage.shares[used]
