"""The senses that training found from the contexts of words, and stored in the model."""

import functools

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.senses.contexts import ByteSpace, space_bytes
from jetools.senses.neighbors import Candidates
from jetools.senses.sense import SenseRule, SenseTable, Tagger
from jetools.senses.tagging import SenseTagger
from jetools.ste.core.spans import Spans, number_members
from jetools.ste.model import MIN_SENSE_SHARE, SteModel
from jetools.vectors.inventory import LISTED_TOPICS, SenseInventory
from jetools.wemap.model import WemapModel

# A sense's vector is the word's, moved towards the sense's contexts and away from those of all its
# uses. These are the weights of the two, beside 1 for the word's own unit vector.
OWN_CONTEXTS, ALL_CONTEXTS = 1.2, 0.8
# A topic with less of a sense's uses is not listed, unless it is the commonest.
LEAST_TOPIC_SHARE = 1 / (2 * LISTED_TOPICS)


def vectors_of_contexts(model: SteModel | WemapModel) -> Floats:
    """The vectors that describe uses. STE finds its senses before the subword step."""
    return model.word_vectors("word" if isinstance(model, SteModel) else None)


class StoredSenses(SenseRule):
    """A sense's neighbours are among the words' own vectors, in either kind of model."""

    def __init__(self, model: SteModel | WemapModel, inventory: SenseInventory) -> None:
        super().__init__(model.vocabulary)
        self._model, self._inventory = model, inventory

    def table(self, words: Counts) -> SenseTable:
        model, inventory = self._model, self._inventory
        owners, numbers = number_members(np.maximum(inventory.sizes[words], 1))
        ids = words[owners]
        split = np.flatnonzero(inventory.sizes[ids])
        rows = inventory.starts[ids[split]] + numbers[split]
        uses = model.usage.word_totals if isinstance(model, SteModel) else model.vocabulary.counts
        counts, shares = np.rint(uses[ids]).astype(np.int64), np.ones(len(ids))
        counts[split] = inventory.counts[rows]
        shares[split] = counts[split] / np.bincount(owners, counts)[owners[split]]
        vectors = self._vectors[ids]
        vectors[split] = self._moved(vectors[split], rows, shares[split], numbers[split] == 0)
        topics = np.full((len(ids), LISTED_TOPICS), -1)
        if isinstance(model, SteModel):
            topics = _used_topics(model, ids)
            listed = inventory.shares[rows]
            main = listed >= np.minimum(LEAST_TOPIC_SHARE, listed[:, :1])
            topics[split] = -1
            topics[split, :LISTED_TOPICS] = np.where(main, inventory.topics[rows].astype(int), -1)
        return SenseTable(owners, vectors, shares, counts, inventory.judged[ids], topics)

    @functools.cached_property
    def tagger(self) -> Tagger:
        inventory, vectors = self._inventory, vectors_of_contexts(self._model)
        space = ByteSpace(self.vocabulary, vectors, (inventory.centre, inventory.transform))
        return functools.partial(self._tag, SenseTagger(inventory, space))

    def tagger_bytes(self) -> int:
        return space_bytes(len(self.vocabulary), len(self._inventory.centre))

    def vector_counts(self) -> Counts:
        return np.ones(len(self.vocabulary), np.int64)

    def candidates(self, words: Counts) -> Candidates:
        return Candidates.of_vectors(self._vectors[words])

    def candidates_bytes(self) -> int:
        return 8 * len(self.vocabulary) * len(self._inventory.centre)

    @functools.cached_property
    def _vectors(self) -> Floats:
        return self._model.word_vectors()

    @functools.cached_property
    def _untransform(self) -> Floats:
        return np.asarray(np.linalg.inv(self._inventory.transform), np.float32)

    def _moved(self, vectors: Floats, rows: Counts, shares: AnyArray, first: AnyArray) -> Floats:
        """The vectors of these senses, from their words'. `first` flags each word's first sense."""
        # einsum, unlike BLAS, gives a row the same result in any batch.
        own = unit_rows(np.einsum("si,ij->sj", self._inventory.means[rows], self._untransform))
        whole = np.add.reduceat(own * shares[:, None], np.flatnonzero(first))[np.cumsum(first) - 1]
        moved = unit_rows(unit_rows(vectors) + OWN_CONTEXTS * own - ALL_CONTEXTS * whole)
        return np.asarray(moved * np.linalg.norm(vectors, axis=1, keepdims=True))

    def _tag(
        self, tagger: SenseTagger, documents: Spans, wanted: AnyArray | None = None
    ) -> tuple[Counts, Floats]:
        size, model = int(documents.lengths.sum()), self._model
        senses, confidences = np.zeros(size, np.int64), np.ones(size, np.float32)
        # STE's documents are cut as in training, so that its corpus gets the stored counts.
        longest = model.settings.split_docs if isinstance(model, SteModel) else 0
        for uses, rows, chances in tagger.tag(documents.passages(longest or 0)[0], wanted):
            senses[uses.tokens] = rows - self._inventory.starts[uses.words]
            confidences[uses.tokens] = chances
        return senses, confidences


def _used_topics(model: SteModel, words: Counts) -> Counts:
    """`SteModel.used_topics` for each of these words, as rows that are padded with -1."""
    usage, starts = model.usage, model.usage.pairs.starts
    owners, places = number_members(starts[words + 1] - starts[words])
    entries = starts[words][owners] + places
    entries = entries[np.lexsort((-usage.shares[entries], owners))]
    used = usage.counts[entries] >= model.settings.min_sense_count
    used = used & (usage.shares[entries] >= MIN_SENSE_SHARE) | (places == 0)
    topics = np.full((len(words), max(places[used].max(initial=0) + 1, LISTED_TOPICS)), -1)
    topics[:, 0] = model.topic_shares.argmax()
    topics[owners[used], places[used]] = usage.pairs.topics[entries[used]]
    return topics
