"""The senses that training found from the contexts of words, and stored in the model."""

import functools
from collections.abc import Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.senses.contexts import space_bytes
from jetools.senses.sense import Sense, SenseRule, Tagger
from jetools.senses.tagging import SenseTagger
from jetools.ste.core.inventory import SenseInventory
from jetools.ste.core.spans import Spans
from jetools.ste.model import SteModel

# A sense's vector is the word's vector in the sense's topics, moved by this part of its length
# towards the sense's own contexts. That separates two senses that share a topic.
CONTEXT_WEIGHT = 0.35
# The commonest words occur beside all words, so in each topic their vectors lie near every word of
# that topic. This many of them are listed as neighbours only of each other.
FUNCTION_WORDS = 50


class StoredSenses(SenseRule):
    def __init__(self, model: SteModel, inventory: SenseInventory) -> None:
        super().__init__(model)
        self._inventory, vocabulary = inventory, model.vocabulary
        self._untransform = np.linalg.inv(inventory.transform)
        if not vocabulary.options.get("stopwords"):
            count = min(FUNCTION_WORDS, len(vocabulary) // 200)
            self._function_words = vocabulary.by_frequency[:count]

    def of_words(self, words: Counts) -> Iterator[list[Sense]]:
        return map(self._senses, words.tolist())

    @functools.cached_property
    def tagger(self) -> Tagger:
        return functools.partial(self._tag, SenseTagger.of(self._model, self._inventory))

    def tagger_bytes(self) -> int:
        return space_bytes(len(self._model.vocabulary), self._model.settings.dim)

    def _senses(self, word: int) -> list[Sense]:
        model, inventory = self._model, self._inventory
        rows = slice(*inventory.starts[word : word + 2])
        if not (counts := inventory.counts[rows].tolist()):
            vector = np.array(model.average_rows[word, : model.settings.dim])
            count, judged = round(model.usage.word_totals[word]), bool(inventory.judged[word])
            used = model.used_topics(word).tolist()
            return [Sense(vector=vector, topics=used, count=count, judged=judged)]
        listed, means = inventory.topics[rows], inventory.means[rows]
        contexts = unit_rows((means - means.mean(axis=0)) @ self._untransform)
        senses = []
        for count, topics, shares, context in zip(
            counts, listed.topics, listed.shares, contexts, strict=True
        ):
            weights = np.square(shares) / np.square(shares).sum()
            vector = weights @ model.senses(np.full(len(topics), word), topics.astype(np.int64))
            vector += CONTEXT_WEIGHT * np.linalg.norm(vector) * context
            main = topics[shares >= min(1 / len(topics) / 2, shares[0])].tolist()
            senses.append(Sense(vector=vector, topics=main, share=count / sum(counts), count=count))
        return senses

    def _tag(
        self, tagger: SenseTagger, documents: Spans, wanted: AnyArray | None = None
    ) -> tuple[Counts, Floats]:
        size, inventory = int(documents.lengths.sum()), self._inventory
        senses, confidences = np.zeros(size, np.int64), np.ones(size, np.float32)
        wanted = None if wanted is None else wanted & (inventory.sizes > 0)
        # Documents are cut as in training, so that its corpus gets the stored counts.
        passages, _ = documents.passages(self._model.settings.split_docs or 0)
        for tags in tagger.tag(passages, wanted):
            senses[tags.tokens] = tags.rows - inventory.starts[inventory.words[tags.rows]]
            confidences[tags.tokens] = tags.confidences
        return senses, confidences
