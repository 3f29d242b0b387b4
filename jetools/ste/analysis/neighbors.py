"""The words nearest to one sense of a word."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from jetools.runtime.arrays import Floats, unit_rows
from jetools.runtime.options import check_range
from jetools.ste.analysis.senses import Sense, topics_share_a_space, word_senses
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.model import SteModel
from jetools.vectors.top_k import top_k


@dataclasses.dataclass(frozen=True)
class WordSense(Sense):
    """A sense with its nearest words and their cosines, best first."""

    neighbors: list[tuple[str, float]]


class SenseSearch:
    """Compares a sense with the senses of all other words, and lists a word by its nearest one."""

    def __init__(self, model: SteModel) -> None:
        self._model = model
        self._words, self._topics, _, self._vectors = model.sense_table()
        self._lengths = np.sqrt(np.einsum("ij,ij->i", self._vectors, self._vectors)) + 1e-30

    def describe(self, word: int, sense: Sense, count: int) -> WordSense:
        cosines = self._vectors @ unit_rows(sense.vector) / self._lengths
        if not topics_share_a_space(self._model.settings):
            cosines[self._topics != sense.topics[0]] = -np.inf
        best: Floats = np.full(len(self._model.vocabulary), -np.inf, np.float32)
        np.maximum.at(best, self._words, cosines)
        best[word] = -np.inf
        nearest = [other for other in top_k(best, count) if best[other] > -np.inf]
        neighbors = [(self._model.vocabulary.words[w], float(best[w])) for w in nearest]
        return WordSense(sense.topics, sense.share, sense.vector, neighbors)


def sense_in_topic(model: SteModel, word: int, topic: int) -> Sense:
    check_range("--topic", topic, 0, model.topic_count - 1)
    return Sense([topic], float(model.word_topics(word)[topic]), model.sense_vectors(word)[topic])


def sense_in_context(
    model: SteModel, inferencer: Inferencer, word: int, context: Sequence[int]
) -> Sense:
    """The likeliest of the word's senses. If the context lacks the word, it goes in the middle."""
    tokens = list(context)
    if word not in tokens:
        tokens.insert(len(tokens) // 2, word)
    posterior = inferencer.token_posteriors(tokens)[tokens.index(word)]
    senses = word_senses(model, word)
    # A topic in which the word hardly occurs belongs to no sense, and so votes for none.
    return max(senses, key=lambda sense: (posterior[sense.topics].sum(), sense.share))
