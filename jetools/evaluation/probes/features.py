"""A data set's texts as term ids, and as text vectors."""

import collections
import dataclasses
import itertools
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from sklearn.feature_extraction.text import TfidfTransformer

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.models import Model
from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted
from jetools.runtime.resources import Resources
from jetools.text_search.embedder import Embedder
from jetools.text_search.settings import EmbedSettings
from jetools.text_search.streaming import plan_embedder
from jetools.vectors.table import MISSING

# A dense array or one of SciPy's sparse ones.
Matrix: TypeAlias = Any


@dataclasses.dataclass(frozen=True)
class Tokens:
    """Document i is `ids[offsets[i] : offsets[i + 1]]`. Every id is below `id_count`."""

    ids: AnyArray
    offsets: Counts
    id_count: int

    @property
    def lengths(self) -> Counts:
        return np.diff(self.offsets)

    def split(self) -> list[Counts]:
        return np.split(self.ids, self.offsets[1:-1])

    def renumbered(self, new_ids: Counts, id_count: int) -> "Tokens":
        """A token whose new id is MISSING is left out."""
        ids = new_ids.astype(np.int32)[self.ids]
        kept = np.flatnonzero(ids != MISSING)
        return Tokens(ids[kept], np.searchsorted(kept, self.offsets), id_count)

    def counts(self) -> Matrix:
        """The sparse matrix of counts, with a row for each document and a column for each id."""
        parts = (np.ones(len(self.ids), np.float32), self.ids.copy(), self.offsets.copy())
        matrix = scipy.sparse.csr_matrix(parts, shape=(len(self.lengths), self.id_count))
        matrix.sum_duplicates()
        return matrix


class Documents:
    """Texts that are cut into tokens once per tokenizer, however many models look at them."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)
        self._by_tokenizer: dict[Tokenizer, tuple[list[str], Tokens]] = {}

    def terms(self, rules: str) -> tuple[list[str], Tokens]:
        """For a baseline with no model: the distinct tokens, and the texts as indices of them."""
        return self._tokenized(Tokenizer(rules))

    def known(self, model: Model) -> tuple[Tokens, float]:
        """`model.token_ids` of every text, and the share of the tokens that the model knows."""
        terms, tokens = self._tokenized(model.vocabulary.tokenization)
        known = tokens.renumbered(model.table.find_all(terms), len(model))
        return known, len(known.ids) / max(len(tokens.ids), 1)

    def embedded(
        self, model: Model, resources: Resources, spelling_dim: int | None = None
    ) -> Floats:
        """The rows that `jetools embed` gives with this --spelling-dim."""
        settings = EmbedSettings(spelling_dim)
        size = 4 * len(self._texts) * Embedder.widest(model.table, settings)
        embedder, threads = plan_embedder(model.table, model.vocabulary, settings, resources, size)
        return embedder.texts(self._texts, threads)

    def _tokenized(self, tokenizer: Tokenizer) -> tuple[list[str], Tokens]:
        if tokenizer not in self._by_tokenizer:
            numbers: dict[str, int] = collections.defaultdict(itertools.count().__next__)
            rows = [
                np.fromiter(map(numbers.__getitem__, tokenizer.tokens(text)), np.int32)
                for text in self._texts
            ]
            offsets = np.cumsum([0, *map(len, rows)])
            tokens = Tokens(np.concatenate([np.empty(0, np.int32), *rows]), offsets, len(numbers))
            self._by_tokenizer[tokenizer] = list(numbers), tokens
        return self._by_tokenizer[tokenizer]


def check_coverage(model: Model, dataset: str, covered: AnyArray) -> tuple[int, int]:
    """How many of the tested items hold a word that the model knows, and of how many."""
    if not covered.any():
        raise JetoolsError(
            f"{dataset}: {model.label} covers none of its {counted(len(covered), 'test item')}. "
            "Check that the language is the same, and that the vocabulary is large enough."
        )
    return int(np.count_nonzero(covered)), len(covered)


def tfidf(counts: Matrix, seen: Counts) -> Matrix:
    """Unit rows of (1 + log tf) · idf, with document frequencies from the rows in `seen` alone."""
    if not counts.shape[1]:  # texts without a single token, which scikit-learn refuses
        return counts
    return TfidfTransformer(sublinear_tf=True).fit(counts[seen]).transform(counts)


def standardize(vectors: Floats, seen: Counts) -> Floats:
    """In place: normalise the rows, subtract the mean of those in `seen`, and normalise again.

    Sums of word vectors share one large direction, which says nothing about a document.
    Rows of zeros stay zero.
    """
    # Blocks of a million values keep the temporary arrays small.
    blocks = np.array_split(vectors, 1 + vectors.size // (1 << 20))
    for block in blocks:
        block[:] = unit_rows(block)
    shares = np.bincount(seen, minlength=len(vectors)) / len(seen)
    centre = shares.astype(np.float32) @ vectors
    for block in blocks:
        block[:] = unit_rows(block - centre) * block.any(axis=1, keepdims=True)
    return vectors
