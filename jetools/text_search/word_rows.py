"""What each word adds to the vector of a text: its meaning and its spelling, weighted."""

import math
import re
from collections.abc import Sequence

import numpy as np

from jetools.corpus.vocabulary.filters import dropped_by
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Floats
from jetools.runtime.simd import active_build
from jetools.runtime.threads import spans
from jetools.text_search import _kernels
from jetools.vectors.table import WordVectors, fold
from jetools.vectors.whitening import Spread

# Stored document vectors depend on the constants below, and stop matching if one changes.
# The share of a row's squared length that its spelling has. This and the next three were chosen on
# the training and development parts of the STS Benchmark and the training part of Banking77.
SPELLING_SHARE = 0.65
# A word with this probability has half the weight of its surprisal, as in Arora et al. (2017).
HALVING_PROBABILITY = 0.05
# The spelling of a word with a digit weighs so many times as much as a rare word's. However common
# a number is, two texts that differ in it are about different things.
NUMBER_WEIGHT = 1.3
# 0 would leave the spread of the directions as it is, and 1 would make it the same in all.
WHITENING = 0.5
# The mean and the spread are those of this many of the most frequent words, which make up nearly
# all of running text.
FITTED_WORDS = 30_000
# Their vectors are read this many at a time, and the last piece gives a rare word's usual size.
PIECE_WORDS = 1024
_DIGIT = re.compile(r"\d")


class WordRows:
    """Gives a row for any word, known or not. Any number of threads may share one."""

    def __init__(self, table: WordVectors, vocabulary: Vocabulary, spelling_dim: int) -> None:
        self._table, self._spelling_dim = table, spelling_dim
        self.width = table.dim + spelling_dim
        # An unseen word, whose id is -1, weighs as much as the rarest.
        counts = np.maximum(vocabulary.counts, 1).astype(np.float64)
        chances = np.append(counts, counts.min()) / counts.sum()
        weights = np.log1p(1 / chances) / (1 + chances / HALVING_PROBABILITY)
        self._weights = (weights / weights[-1]).astype(np.float32)
        frequent = vocabulary.by_frequency[:FITTED_WORDS]
        shares = counts[frequent] / counts[frequent].sum()
        mean, spread = Spread.of_words(frequent, table.vectors.__getitem__, table.dim, shares)
        self._mean, self._whitening = mean.astype(np.float32), spread.evening(WHITENING)
        self._sizes = _Sizes(table, vocabulary) if table.lengths_inform else None
        listed = (_recorded(vocabulary, key) for key in ("stopwords", "widespread"))
        self._stopwords = {fold(word) for words in listed for word in words}
        self._is_dropped = dropped_by(rules := _recorded(vocabulary, "drop"))
        self._filters = bool(self._stopwords or rules)

    def __call__(self, words: Sequence[str]) -> Floats:
        found = self._table.vectors_for(words, guess=True)
        weights, dim = self._weights[found.ids, None], self._table.dim
        if self._sizes is not None:
            weights = self._sizes(found.vectors)
        is_number = np.fromiter(map(_DIGIT.search, words), np.bool_, len(words))
        folded = list(map(fold, words))
        spelling_weights = np.where(is_number[:, None], np.float32(NUMBER_WEIGHT), weights)
        # Stop words and dropped tokens were left out on purpose, so they weigh nothing.
        for place in np.flatnonzero(~found.known).tolist() if self._filters else ():
            if folded[place] in self._stopwords or self._is_dropped(words[place]):
                weights[place] = spelling_weights[place] = 0
        share = SPELLING_SHARE if self._spelling_dim else 0
        rows = np.empty((len(words), self.width), np.float32)
        np.multiply(self._meanings(found.vectors), math.sqrt(1 - share) * weights, rows[:, :dim])
        if share:
            np.multiply(self._spellings(folded), math.sqrt(share) * spelling_weights, rows[:, dim:])
        return rows

    def _meanings(self, vectors: Floats) -> Floats:
        """Unit vectors, centred and whitened. A row of zeros stays so."""
        build, units = active_build(), np.array(vectors, np.float32, order="C")
        _kernels.normalize(build, units)
        np.subtract(units, self._mean, units, where=units.any(axis=1, keepdims=True))
        whitened = np.zeros_like(units)
        _kernels.multiply(build, units, self._whitening, whitened)
        _kernels.normalize(build, whitened)
        return whitened

    def _spellings(self, folded: list[str]) -> Floats:
        """Unit vectors whose cosines estimate the overlap of the words' character n-grams."""
        # Folding leaves no space in a word, so spaces can end them.
        text = " ".join([*folded, ""]).encode("utf-32-le", "replace")
        build, rows = active_build(), np.zeros((len(folded), self._spelling_dim), np.float32)
        _kernels.hash_spellings(build, np.frombuffer(text, np.uint32), rows)
        _kernels.normalize(build, rows)
        return rows


class _Sizes:
    """How far skip-gram has moved a word from the mean.

    That measures how much its contexts differ from any word's (Oyama et al. 2023). Unlike
    surprisal, it weighs a frequent word that names a subject above a rare one that does not.
    """

    def __init__(self, table: WordVectors, vocabulary: Vocabulary) -> None:
        frequent = vocabulary.by_frequency[:FITTED_WORDS]
        counts, self._mean = (
            np.maximum(vocabulary.counts[frequent], 1),
            np.zeros(table.dim, np.float32),
        )
        for piece in spans(len(frequent), PIECE_WORDS):
            self._mean += (counts[piece] / counts.sum()) @ table.vectors[frequent[piece]]
        self._usual = float(np.median(self._measure(table.vectors[frequent[-PIECE_WORDS:]]))) or 1

    def __call__(self, vectors: Floats) -> Floats:
        """A column of weights for `vectors`. A row of zeros weighs as much as a rare word."""
        sizes = np.where(vectors.any(axis=1), self._measure(vectors) / self._usual, 1)
        return np.asarray(sizes[:, None], np.float32)

    def _measure(self, vectors: Floats) -> Floats:
        return np.asarray(np.sqrt(np.square(vectors - self._mean).sum(axis=1)))


def _recorded(vocabulary: Vocabulary, key: str) -> list[str]:
    values = vocabulary.options.get(key)
    return list(map(str, values)) if isinstance(values, list) else []
