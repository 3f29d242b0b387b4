"""The words nearest to one sense of a word."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.runtime.options import check_range
from jetools.senses.neighborhoods import topics_share_a_space
from jetools.senses.word_senses import Sense
from jetools.ste.model import SteModel
from jetools.vectors.top_k import top_k

# In a topic, so many of the commonest words are little but the topic itself, and so lie near every
# word of it. They are listed as neighbours only of each other.
FUNCTION_WORDS = 50


@dataclasses.dataclass(frozen=True)
class WordSense:
    """A `Sense` with its nearest words and their cosines, best first.

    `number` is its place among the word's senses. One that a context picked has a `confidence`.
    """

    topics: list[int]
    share: float
    vector: Floats
    neighbors: list[tuple[str, float]]
    count: int = 0
    judged: bool = True
    number: int | None = None
    confidence: float | None = None


def function_words(model: SteModel) -> Counts:
    """None if stop words were left out, and none for a model without stored senses."""
    if model.inventory is None or model.vocabulary.options.get("stopwords"):
        return np.zeros(0, np.int64)
    return model.vocabulary.by_frequency[: min(FUNCTION_WORDS, len(model.vocabulary) // 200)]


class SenseSearch:
    """Compares a sense with the senses of all other words, and lists a word by its nearest one."""

    def __init__(self, model: SteModel) -> None:
        self._model = model
        self._words, self._topics, _, self._vectors = model.sense_table()
        self._lengths = np.sqrt(np.einsum("ij,ij->i", self._vectors, self._vectors)) + 1e-30
        self._function_words = function_words(model)

    def describe(
        self,
        word: int,
        sense: Sense,
        count: int,
        number: int | None,
        confidence: float | None = None,
    ) -> WordSense:
        cosines = self._vectors @ unit_rows(sense.vector) / self._lengths
        if not topics_share_a_space(self._model.settings):
            cosines[self._topics != sense.topics[0]] = -np.inf
        best: Floats = np.full(len(self._model.vocabulary), -np.inf, np.float32)
        np.maximum.at(best, self._words, cosines)
        best[word] = -np.inf
        if word not in self._function_words:
            best[self._function_words] = -np.inf
        nearest = [other for other in top_k(best, count) if best[other] > -np.inf]
        neighbors = [(self._model.vocabulary.words[w], float(best[w])) for w in nearest]
        return WordSense(**vars(sense), neighbors=neighbors, number=number, confidence=confidence)


def sense_in_topic(model: SteModel, word: int, topic: int) -> Sense:
    check_range("--topic", topic, 0, model.topic_count - 1)
    share = float(model.word_topics(word)[topic])
    count = round(share * model.usage.word_totals[word])
    return Sense([topic], share, model.sense_vectors(word)[topic], count=count)
