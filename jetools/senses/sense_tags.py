"""The sense of each use in running text, for a model with or without stored senses."""

from collections.abc import Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.senses.contexts import ContextSpace
from jetools.senses.tagging import SenseTagger
from jetools.senses.word_senses import Sense, senses_of_words
from jetools.ste.core.spans import Spans
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.model import SteModel


def tagging_bytes(model: SteModel) -> int:
    return 0 if model.inventory is None else ContextSpace.memory(model)


class SenseTags:
    """Threads may share one of these."""

    def __init__(self, model: SteModel) -> None:
        self._model, self._senses = model, dict[int, list[Sense]]()
        inventory = model.inventory
        self._source = Inferencer(model) if inventory is None else SenseTagger.of(model, inventory)

    def __call__(self, documents: Spans, wanted: AnyArray | None = None) -> tuple[Counts, Floats]:
        """For each token, the number of its sense, and the probability of that one.

        `wanted` flags the only words whose results will be read.
        """
        size = int(documents.lengths.sum())
        senses, confidences = np.zeros(size, np.int64), np.ones(size, np.float32)
        if isinstance(self._source, Inferencer):
            self._by_topics(self._source, documents, wanted, senses, confidences)
            return senses, confidences
        inventory = self._source.inventory
        wanted = None if wanted is None else wanted & (inventory.sizes > 0)
        # The passages of training, so that its corpus gets the very counts that the model stores.
        passages, _ = documents.passages(self._model.settings.split_docs or 0)
        for tags in self._source.tag(passages, wanted):
            senses[tags.tokens] = tags.rows - inventory.starts[inventory.words[tags.rows]]
            confidences[tags.tokens] = tags.confidences
        return senses, confidences

    def in_context(self, word: int, context: Sequence[int]) -> tuple[int, float]:
        """Of the word's first use. If the context lacks the word, it goes in the middle."""
        tokens = list(context)
        if word not in tokens:
            tokens.insert(len(tokens) // 2, word)
        wanted = np.arange(len(self._model.vocabulary)) == word
        senses, confidences = self(Spans.whole(tokens), wanted)
        return int(senses[tokens.index(word)]), float(confidences[tokens.index(word)])

    def _by_topics(
        self,
        inferencer: Inferencer,
        documents: Spans,
        wanted: AnyArray | None,
        senses: Counts,
        confidences: Floats,
    ) -> None:
        """A sense has the posteriors of its topics. One that belongs to no sense votes for none."""
        done = 0
        for run in inferencer.tag(inferencer.fit(documents)):
            words = np.unique(run.words if wanted is None else run.words[wanted[run.words]])
            if new := [word for word in words.tolist() if word not in self._senses]:
                self._senses |= zip(new, senses_of_words(self._model, np.array(new)), strict=True)
            for word in words.tolist():
                if len(own := self._senses[word]) > 1:
                    uses = np.flatnonzero(run.words == word)
                    posteriors = run.posteriors[uses].dense(self._model.topic_count)
                    votes = np.array(
                        [posteriors[:, s.topics].sum(axis=1) + 1e-9 * s.share for s in own]
                    )
                    senses[done + uses] = votes.argmax(axis=0)
                    confidences[done + uses] = votes.max(axis=0) / votes.sum(axis=0)
            done += len(run.words)
