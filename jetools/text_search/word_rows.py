"""What each word adds to the vector of a text: its meaning and its spelling, weighted."""

import math
from collections.abc import Sequence

import numpy as np

from jetools.corpus.vocabulary.filters import left_out
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.simd import active_build
from jetools.runtime.threads import spans
from jetools.text_search import _kernels
from jetools.text_search.words import FoldedWords, Words
from jetools.vectors.pretrained import Pretrained
from jetools.vectors.table import MISSING, WordVectors, fold
from jetools.vectors.whitening import Spread

# Stored document vectors depend on the constants below, and stop matching if one changes.
# The share of a row's squared length that its spelling has. The constants down to WHITENING were
# chosen on the STS Benchmark's training and development parts, and on Banking77's training part.
SPELLING_SHARE = 0.65
# The shares of a pretrained model's row and, beside it, of the word's own vector and its spelling.
PRETRAINED_SHARE, OWN_BESIDE, SPELLING_BESIDE = 0.65, 0.15, 0.2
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


class WordRows:
    """Gives a row for any word, known or not. Any number of threads may share one.

    A row has `dim` columns for the meaning, and the rest of its `width` for the spelling. Those of
    a pretrained model, if the table has one, come first.
    """

    def __init__(self, table: WordVectors, vocabulary: Vocabulary, spelling_dim: int) -> None:
        self._table, self.dim = table, meaning_dim(table)
        self.width, self._pieces = self.dim + spelling_dim, None
        own, spelling = 1 - SPELLING_SHARE, SPELLING_SHARE
        if table.pretrained is not None:
            self._pieces = _Pieces(table.pretrained, table.words, vocabulary.by_frequency)
            own, spelling = (0 if is_pretrained(table) else OWN_BESIDE), SPELLING_BESIDE
        shares = np.array(
            [PRETRAINED_SHARE * bool(self._pieces), own, spelling * bool(spelling_dim)]
        )
        self._pretrained_share, self._own_share, self.spelling_share = (
            shares / shares.sum()
        ).tolist()
        # An unseen word, whose id is -1, weighs as much as the rarest.
        counts = np.maximum(vocabulary.counts, 1).astype(np.float64)
        chances = np.append(counts, counts.min()) / counts.sum()
        weights = np.log1p(1 / chances) / (1 + chances / HALVING_PROBABILITY)
        self._weights = (weights / weights[-1]).astype(np.float32)
        frequent = vocabulary.by_frequency[:FITTED_WORDS]
        shares = counts[frequent] / counts[frequent].sum()
        mean, spread = Spread.of_words(frequent, table.vectors.__getitem__, table.dim, shares)
        self._mean, self._whitening = mean.astype(np.float32), spread.evening(WHITENING)
        self._sizes = None
        if table.information is not None:
            self._sizes = _Sizes(table, table.information, vocabulary)
        self._filters = any(map(vocabulary.options.get, ("stopwords", "widespread", "drop")))
        self._left_out = left_out(vocabulary.options)
        # Only the tokens of another tool's vectors, or tokens that keep their case, can be known
        # under another spelling than their own.
        self._has_variants = table.counts is None or vocabulary.tokenizer == "whitespace"

    def __call__(self, words: Sequence[str]) -> Floats:
        """What each of `words` adds to a short text in which it occurs once."""
        packed, places = Words.of(words), np.arange(len(words))
        ids, guessed = self._table.find_all(words), np.ones(len(words), np.bool_)
        return self.rows(packed, packed.folded(), places, ids, guessed)

    def rows(
        self, words: Words, folded: FoldedWords, places: Counts, ids: Counts, guessed: AnyArray
    ) -> Floats:
        """The rows of the `words` at these `places`, which have these `ids` in the table.

        A word that is MISSING there gets a meaning only if its entry of `guessed` is true.
        """
        table, build = self._table, active_build()
        if self._has_variants and len(asked := np.flatnonzero(ids == MISSING)):
            ids = ids.copy()
            ids[asked] = table.find_all(words.strings(places[asked]))
        unseen = ids == MISSING
        vectors = np.zeros((len(ids), table.dim), np.float32)
        vectors[~unseen] = table.vectors[ids[~unseen]]
        if self._own_share and len(asked := np.flatnonzero(unseen & guessed)):
            vectors[asked] = table.guess(words.strings(places[asked]))
        weights = self._weights[ids] if self._sizes is None else self._sizes(vectors, ids)
        rows = np.zeros((len(ids), self.width), np.float32)
        if self._pieces is not None:
            pieces = self._pieces(words.strings(places))
            rows[:, : pieces.shape[1]] = math.sqrt(self._pretrained_share) * pieces
            if not self._own_share:
                weights = np.linalg.norm(pieces, axis=1)
        folded = folded[places]
        spelling_weights = np.where(folded.has_digit, np.float32(NUMBER_WEIGHT), weights)
        if self._filters:
            # Stop words and dropped tokens were left out on purpose, so they weigh nothing.
            dropped = np.flatnonzero(unseen)
            dropped = dropped[[*map(self._is_left_out, words.strings(places[dropped]))]]
            rows[dropped] = weights[dropped] = spelling_weights[dropped] = 0
        if self._own_share:
            lengths, column = math.sqrt(self._own_share) * weights, self.dim - table.dim
            _kernels.meanings(build, vectors, self._mean, self._whitening, lengths, rows, column)
        if self.spelling_share:
            lengths = spelling_weights * np.float32(math.sqrt(self.spelling_share))
            _kernels.spellings(build, folded.characters, folded.starts, lengths, rows, self.dim)
        return rows

    def _is_left_out(self, word: str) -> bool:
        return bool(self._left_out(word) or self._left_out(fold(word)))


def meaning_dim(table: WordVectors) -> int:
    """The columns of a row that are not for spelling."""
    if table.pretrained is None or is_pretrained(table):
        return table.dim
    return table.pretrained.dim + table.dim


def is_pretrained(table: WordVectors) -> bool:
    """Whether these are a pretrained model's own rows, and not vectors trained from those."""
    return table.pretrained is not None and table.guesser is table.pretrained


class _Pieces:
    """A pretrained model's rows for words, scaled so that a rare word's has about length 1."""

    def __init__(self, pretrained: Pretrained, words: list[str], by_frequency: Counts) -> None:
        rare = [words[word] for word in by_frequency[:FITTED_WORDS][-PIECE_WORDS:].tolist()]
        self._pretrained = pretrained
        self._usual = float(np.median(np.linalg.norm(pretrained.guess(rare), axis=1))) or 1

    def __call__(self, words: list[str]) -> Floats:
        return np.asarray(self._pretrained.guess(words) / self._usual)


class _Sizes:
    """A word's weight under STE: the geometric mean of two measures of what it tells.

    Its distance from the mean vector measures how much its contexts differ from any word's (Oyama
    et al. 2023), and the root of its `information` does the same for its topics. Unlike surprisal,
    both weigh a frequent word that names a subject above a rare one that does not.
    """

    def __init__(self, table: WordVectors, information: Floats, vocabulary: Vocabulary) -> None:
        frequent = vocabulary.by_frequency[:FITTED_WORDS]
        counts, self._mean = (
            np.maximum(vocabulary.counts[frequent], 1),
            np.zeros(table.dim, np.float32),
        )
        for piece in spans(len(frequent), PIECE_WORDS):
            self._mean += (counts[piece] / counts.sum()) @ table.vectors[frequent[piece]]
        self._usual = float(np.median(self._measure(table.vectors[frequent[-PIECE_WORDS:]]))) or 1
        known = frequent[information[frequent] > 0]
        usual = np.median(information[known[-PIECE_WORDS:]]) if len(known) else 1
        self._roots = np.sqrt(np.append(information, np.float32(0)) / usual)

    def __call__(self, vectors: Floats, ids: Counts) -> Floats:
        """For the words with these `vectors` and `ids`. A row of zeros weighs as a rare word."""
        sizes = np.where(vectors.any(axis=1), self._measure(vectors) / self._usual, 1)
        roots = self._roots[ids]
        return np.asarray(np.where(roots > 0, np.sqrt(sizes * roots), sizes), np.float32)

    def _measure(self, vectors: Floats) -> Floats:
        return np.asarray(np.sqrt(np.square(vectors - self._mean).sum(axis=1)))
