"""A text's vector: the sum of its words' rows, with repeats damped, scaled to length 1."""

import itertools
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from jetools.corpus.reading.documents import INNER_SPACE, on_one_line
from jetools.corpus.reading.token_lists import token_list_text
from jetools.corpus.tokens.word_table import IdTable
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts, Floats, Ids, paged_zeros
from jetools.runtime.errors import UsageError
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map, spans
from jetools.text_search import _kernels
from jetools.text_search.settings import SPELLING_DIM, EmbedSettings
from jetools.text_search.word_rows import WordRows
from jetools.vectors.table import WordVectors
from jetools.vectors.whitening import whitening_bytes

# A text, or its tokens.
Text = str | Iterable[str | int]

# The rows of this many of the most frequent words are kept once made; other words' are made for
# each batch. The number is fixed, since it sets the order of a sum and so the last bits of a row.
CACHED_WORDS = 100_000
# The rows of so many other words are kept too, as guessing is slow. This changes no result.
REMEMBERED_WORDS = 10_000
# Documents embedded at a time: enough to outweigh Python's overhead.
BATCH_DOCUMENTS = 2048
# Rows of words made at a time. It bounds the memory.
PIECE_WORDS = 2048
# The columns of an array of terms (csrc/vectors/embedding.h).
_WORD, _TERM_COLUMNS = 1, 3


class Embedder:
    """Embeds texts with the vectors of `table`, and the counts and tokenizer of `vocabulary`.

    A row depends only on its text and the model. Any number of threads may share one.
    `word_rows(words)` gives what each word adds to a text in which it occurs once.
    """

    def __init__(
        self, table: WordVectors, vocabulary: Vocabulary, settings: EmbedSettings | None = None
    ) -> None:
        if (spelling_dim := (settings or EmbedSettings()).spelling_dim) is None:
            spelling_dim = SPELLING_DIM if table.spelling_informs else 0
        self.word_rows = WordRows(table, vocabulary, spelling_dim)
        self.dim, self.width = table.dim, self.word_rows.width
        self.tokenizer = vocabulary.tokenization
        self._words = [table.words[n] for n in vocabulary.by_frequency[:CACHED_WORDS].tolist()]
        self._ids = IdTable(self._words, keep_unknown=True)
        self._cache = paged_zeros((len(self._words), self.width), np.float32)
        self._is_cached = np.zeros(len(self._words), np.bool_)
        self._filling = threading.Lock()
        self._remembered: dict[bytes, bytes] = {}

    @staticmethod
    def memory(table: WordVectors, settings: EmbedSettings) -> int:
        """The bytes that making one takes, and filling its cache."""
        cached, width = min(len(table), CACHED_WORDS), settings.widest(table.dim)
        by_word = 32 * len(table) + cached * (4 * width + 8) + IdTable.memory(cached)
        return by_word + REMEMBERED_WORDS * (4 * width + 300) + whitening_bytes(table.dim)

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
        build, cached = active_build(), len(self._words)
        ids, ends, others = self._encode(self.tokenizer.separate(text))
        terms = np.empty((len(ids), _TERM_COLUMNS), np.uint32)
        places = np.zeros(cached + len(others), np.uint32)
        terms = terms[: _kernels.count_terms(build, ids, ends, places, terms)]
        self._fill_cache(np.flatnonzero((places[:cached] > 0) & ~self._is_cached))
        sums, is_other = np.zeros((len(ends), self.width), np.float32), terms[:, _WORD] >= cached
        _kernels.add_terms(build, terms.compress(~is_other, axis=0), self._cache, sums)
        for piece, rows in self._other_rows(terms.compress(is_other, axis=0), others):
            _kernels.add_terms(build, piece, rows, sums)
        _kernels.normalize(build, sums)
        return sums

    def _encode(self, text: bytes | AnyArray) -> tuple[Ids, Counts, list[bytes]]:
        """The ids, each document's end, and the words whose ids follow the cached words'."""
        ids, ends = self._ids.encode(text)
        cached, out = len(self._words), np.empty(len(text) + 1, np.uint8)
        size = _kernels.select_tokens(active_build(), text, ids, cached, out)
        tokens = out[:size].tobytes().split(b" ")[:-1]
        numbers = dict(zip(dict.fromkeys(tokens), itertools.count(cached)))
        ids[ids == cached] = np.fromiter(map(numbers.__getitem__, tokens), np.uint32, len(tokens))
        return ids, ends, list(numbers)

    def _fill_cache(self, ids: Counts) -> None:
        if not len(ids):
            return
        with self._filling:
            ids = ids[~self._is_cached[ids]]
            for piece in spans(len(ids), PIECE_WORDS):
                words = [self._words[number] for number in ids[piece].tolist()]
                self._cache[ids[piece]] = self.word_rows(words)
            self._is_cached[ids] = True

    def _other_rows(self, terms: Ids, others: list[bytes]) -> Iterator[tuple[Ids, Floats]]:
        """The terms in pieces, each renumbered to index the rows that come with it."""
        for span in spans(len(terms), PIECE_WORDS):
            piece = terms[span]
            used, piece[:, _WORD] = np.unique(piece[:, _WORD], return_inverse=True)
            yield piece, self._rows_of([others[n] for n in (used - len(self._words)).tolist()])

    def _rows_of(self, words: list[bytes]) -> Floats:
        """Rows for uncached words. They are kept as bytes, which join faster than small arrays."""
        remembered = self._remembered
        new = [word for word in words if word not in remembered]
        spelt = [word.decode().replace(INNER_SPACE, " ") for word in new]
        fresh = self.word_rows(spelt).view(f"V{4 * self.width}")
        made = dict(zip(new, fresh.ravel().tolist(), strict=True))
        rows = b"".join([made.get(word) or remembered[word] for word in words])
        if len(remembered) + len(new) > REMEMBERED_WORDS:
            # A new table, as other threads may be reading the old one.
            self._remembered = remembered = {}
        remembered.update({word: row for word, row in made.items() if len(word) < 100})
        return np.frombuffer(rows, np.float32).reshape(-1, self.width)


def _as_line(number: int, text: Any) -> bytes:
    if not isinstance(text, str):
        if not isinstance(text, Iterable):
            raise UsageError(
                f"text {number} is {text!r:.40}, not a string or a list of tokens. "
                'For a missing text, give "".'
            )
        text = token_list_text(text, f"text {number}")
    return on_one_line(text.encode(errors="replace"))
