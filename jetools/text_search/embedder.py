"""A text's vector: the sum of its words' rows, with repeats damped, scaled to length 1."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from jetools.corpus.reading.documents import on_one_line
from jetools.corpus.reading.token_lists import token_list_text
from jetools.corpus.tokens.word_table import IdTable
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts, Floats, Ids, paged_zeros
from jetools.runtime.errors import UsageError
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map, spans
from jetools.text_search import _kernels
from jetools.text_search.settings import SPELLING_DIM, EmbedSettings
from jetools.text_search.word_rows import WordRows, is_pretrained, meaning_dim
from jetools.text_search.words import Words
from jetools.vectors.table import MISSING, WordVectors
from jetools.vectors.whitening import whitening_bytes

# A text, or its tokens.
Text = str | Iterable[str | int]

# The rows of this many of the most frequent words are kept once made; other words' are made for
# each batch. The number is fixed, since it sets the order of a sum and so the last bits of a row.
CACHED_WORDS = 100_000
# In a text with this many distinct cached words, an unseen word adds only its spelling. Guessing
# its meaning would take most of the time, and hardly turn the sum.
LONG_TEXT_WORDS = 100
# Documents embedded at a time: enough to outweigh Python's overhead.
BATCH_DOCUMENTS = 2048
# Rows of words made at a time. It bounds the memory.
PIECE_WORDS = 2048
# The columns of an array of terms (csrc/vectors/embedding.h).
DOCUMENT, WORD, COUNT = range(3)


class Embedder:
    """Embeds texts with the vectors of `table`, and the counts and tokenizer of `vocabulary`.

    A row depends only on its text and the model. Any number of threads may share one.
    `word_rows(words)` gives what each word adds to a text in which it occurs once. An index
    replaces that for the commonest words of its collection, by the words and rows in `adapted`.
    """

    def __init__(
        self,
        table: WordVectors,
        vocabulary: Vocabulary,
        settings: EmbedSettings | None = None,
        adapted: tuple[Sequence[str], Floats] | None = None,
    ) -> None:
        if (spelling_dim := (settings or EmbedSettings()).spelling_dim) is None:
            spelling_dim = (
                SPELLING_DIM if table.spelling_informs and not is_pretrained(table) else 0
            )
        self.word_rows = WordRows(table, vocabulary, spelling_dim)
        self.dim, self.width = self.word_rows.dim, self.word_rows.width
        self.tokenizer, order = vocabulary.tokenization, vocabulary.by_frequency
        words = list(map(table.words.__getitem__, order.tolist()))
        if adapted is None:
            self._cached = Words.of(words[:CACHED_WORDS])
            self._folded = self._cached.folded()
            self._cache = paged_zeros((len(self._cached), self.width), np.float32)
        else:
            words, self._cache = [*adapted[0], *words], adapted[1]
            order = np.concatenate([np.full(len(self._cache), MISSING), order])
        self._is_cached = np.full(len(self._cache), adapted is not None)
        # Tokens are numbered by their place in `words`, and all unseen ones come after those.
        self._numbers, self._ids = IdTable(words, keep_unknown=True), np.append(order, MISSING)

    @staticmethod
    def widest(table: WordVectors, settings: EmbedSettings) -> int:
        """The most columns that a text's vector can have."""
        return meaning_dim(table) + (
            SPELLING_DIM if settings.spelling_dim is None else settings.spelling_dim
        )

    @staticmethod
    def memory(table: WordVectors, settings: EmbedSettings, cached: bool = True) -> int:
        """The bytes that making one takes, and filling its cache unless that is not `cached`."""
        cache = cached * min(len(table), CACHED_WORDS) * (4 * Embedder.widest(table, settings) + 80)
        cache += table.pretrained.memory_bytes() if table.pretrained else 0
        return 56 * len(table) + IdTable.memory(len(table)) + cache + whitening_bytes(table.dim)

    def texts(self, texts: Iterable[Text], threads: int = 1) -> Floats:
        """A row for each of `texts`, made on `threads` threads. One with no word gets zeros."""
        lines = list(itertools.starmap(_as_line, enumerate(texts)))
        rows = np.empty((len(lines), self.width), np.float32)

        def fill(batch: slice) -> None:
            rows[batch] = self.block(b"\n".join([*lines[batch], b""]))

        batches = list(spans(len(lines), BATCH_DOCUMENTS))
        list(parallel_map(fill, batches, threads if batches[1:] else 1))
        return rows

    def block(self, text: bytes) -> Floats:
        """A row for each document of UTF-8 text, in which each ends with an LF."""
        build, cached, separated = active_build(), len(self._cache), self.tokenizer.separate(text)
        numbers, ends = self._numbers.encode(separated)
        others, old_numbers = Words.renumbering(separated, numbers, cached)
        terms = count_terms(numbers, ends, seen := np.zeros(cached + len(others), np.uint32))
        is_other = terms[:, WORD] >= cached
        common, rare = terms.compress(~is_other, axis=0), terms.compress(is_other, axis=0)
        self._fill_cache(np.flatnonzero((seen[:cached] > 0) > self._is_cached))
        sums = np.zeros((len(ends), self.width), np.float32)
        _kernels.add_terms(build, common, self._cache, sums)
        if len(rare):
            sizes = np.diff(
                np.searchsorted(common[:, DOCUMENT], np.arange(len(ends) + 1, dtype=np.uint32))
            )
            self._add_others(rare, others, self._ids[old_numbers], sizes < LONG_TEXT_WORDS, sums)
        _kernels.normalize(build, sums)
        return sums

    def _fill_cache(self, numbers: Counts) -> None:
        """Threads need no lock: two that make the same row write the same bits."""
        for piece in spans(len(numbers), PIECE_WORDS):
            places = numbers[piece][~self._is_cached[numbers[piece]]]
            ids, guessed = self._ids[places], np.zeros(len(places), np.bool_)
            rows = self.word_rows.rows(self._cached, self._folded, places, ids, guessed)
            self._cache[places] = rows
            self._is_cached[places] = True

    def _add_others(
        self, terms: Ids, words: Words, ids: Counts, is_short: AnyArray, sums: Floats
    ) -> None:
        """Adds the terms of the uncached `words`, which have these `ids` in the table."""
        folded = words.folded()
        for span in spans(len(terms), PIECE_WORDS):
            piece = terms[span]
            # An unseen word has one row for short texts and another for long ones.
            keys = 2 * (piece[:, WORD].astype(np.int64) - len(self._cache))
            keys, piece[:, WORD] = np.unique(
                keys + is_short[piece[:, DOCUMENT]], return_inverse=True
            )
            rows = self.word_rows.rows(words, folded, keys // 2, ids[keys // 2], keys % 2 == 1)
            _kernels.add_terms(active_build(), piece, rows, sums)


def count_terms(ids: Ids, ends: Counts, seen: Ids) -> Ids:
    """A row of DOCUMENT, WORD and COUNT for each distinct id of each document.

    `seen` has a zero for every id, and becomes positive for those that occur.
    """
    terms = np.empty((len(ids), 3), np.uint32)
    return terms[: _kernels.count_terms(active_build(), ids, ends, seen, terms)]


def _as_line(number: int, text: Any) -> bytes:
    if not isinstance(text, str):
        if isinstance(text, bytes) or not isinstance(text, Iterable):
            raise UsageError(
                f"text {number} is {text!r:.40}, not a string or a list of tokens. "
                'For a missing text, give "".'
            )
        text = token_list_text(text, f"text {number}")
    return on_one_line(text.encode(errors="replace"))
