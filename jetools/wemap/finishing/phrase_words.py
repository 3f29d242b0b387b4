"""Applies `Vocabulary.blend_phrases` to rows that are read lazily, and may be on other ranks."""

import numpy as np

from jetools.corpus.tokens.phrase_list import phrase_token
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Counts, Floats
from jetools.vectors.whitening import VectorsOf


def phrase_ids(vocabulary: Vocabulary) -> Counts:
    """The phrases and their words, in order: the only rows that blending reads or changes."""
    phrases = vocabulary.tokenization.phrases
    if not phrases:
        return np.empty(0, np.int64)
    wanted = {word for phrase in phrases for word in (phrase_token(phrase), *phrase.split(" "))}
    return np.flatnonzero([word in wanted for word in vocabulary.words])


class BlendedSide:
    """One side's rows after blending. Only those of `ids` are held in memory."""

    dtype = np.dtype(np.float32)

    def __init__(self, vocabulary: Vocabulary, ids: Counts, rows_of: VectorsOf) -> None:
        self._ids, self._rows_of, self._blended = ids, rows_of, rows_of(ids)
        self.shape = (len(vocabulary), self._blended.shape[1])
        words = [vocabulary.words[word] for word in ids.tolist()]
        involved = Vocabulary(words, vocabulary.counts[ids], vocabulary.tokenization)
        involved.blend_phrases(self._blended)

    def __getitem__(self, words: slice | Counts, /) -> Floats:
        ids = np.arange(*words.indices(self.shape[0])) if isinstance(words, slice) else words
        rows = self._rows_of(ids)
        places = np.searchsorted(self._ids[:-1], ids)
        held = self._ids[places] == ids
        rows[held] = self._blended[places[held]]
        return rows
