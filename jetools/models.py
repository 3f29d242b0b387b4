"""Any model, ours or another tool's, behind one interface."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from jetools.corpus.tokenizers import tokenize
from jetools.corpus.vocabulary import Vocabulary
from jetools.formats.container import is_container, read_container
from jetools.runtime.arrays import Counts, Doubles, Floats
from jetools.runtime.errors import UsageError, import_extra
from jetools.runtime.inputs import Input, open_input
from jetools.runtime.locations import Location
from jetools.runtime.resources import Resources
from jetools.vectors.foreign import read_foreign_vectors
from jetools.vectors.options import ModelOptions
from jetools.vectors.table import MISSING, WordVectors
from jetools.wemap.model import WemapModel

SteModel = Any
MODEL_KINDS = ("wemap", "ste")


class Model:
    """Word vectors from `jetools.load`. `kind` is "wemap", "ste", or another tool's format."""

    def __init__(
        self,
        content: WemapModel | SteModel | WordVectors,
        kind: str,
        label: str = "the model",
        options: ModelOptions | None = None,
    ) -> None:
        self.kind, self.label = kind, label
        self._content, self._options = content, options or ModelOptions()
        self.trained = None if isinstance(content, WordVectors) else content
        self.ste: SteModel | None = content if kind == "ste" else None
        if self._options.tokenizer not in (None, self.tokenizer):
            raise UsageError(
                f"{label}: it was trained with --tokenizer {self.tokenizer}. Leave --tokenizer out."
            )

    def __repr__(self) -> str:
        return f"<jetools.Model: {self.kind}, {len(self):,} words, from {self.label}>"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.table.find(word) != MISSING

    def __getitem__(self, word: str) -> Floats:
        """A copy of the word's vector. Another case of the word serves if this one is missing."""
        return np.array(self.vectors[self.table.require(word)])

    @property
    def words(self) -> list[str]:
        """From the most frequent down; for another tool's vectors, in the file's order."""
        return (self.table if self.trained is None else self.trained.vocabulary).words

    @property
    def vectors(self) -> Floats:
        """Row i belongs to `words[i]`."""
        return self.table.vectors

    def neighbors(self, word: str, top: int = 10) -> list[tuple[str, float]]:
        """The nearest words with their cosines, best first."""
        number = self.table.require(word)
        return self.table.nearest(self.vectors[number], top, {number})

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words."""
        left, right = (self.table.unit(self.table.require(word)) for word in (first, second))
        return float(left @ right)

    def analogy(self, a: str, b: str, c: str, top: int = 1) -> list[tuple[str, float]]:
        """The best answers to "a is to b as c is to ?" by 3CosAdd, with their cosines."""
        ids = [self.table.require(word) for word in (a, b, c)]
        from_a, from_b, from_c = self.table.unit(np.array(ids))
        spellings = self.table.commonest_spellings
        asked = set(np.flatnonzero(np.isin(spellings, spellings[ids])).tolist())
        return self.table.nearest(from_b - from_a + from_c, top, asked)

    def to_gensim(self) -> Any:
        """A copy as gensim's KeyedVectors, with the word counts if the model has them."""
        keyed = import_extra("gensim.models", "gensim").KeyedVectors(self.table.dim)
        keyed.add_vectors(self.words, self.vectors)
        if self.trained is not None:
            keyed.expandos["count"] = np.array(self.trained.vocabulary.counts)
        return keyed

    @functools.cached_property
    def table(self) -> WordVectors:
        if isinstance(self._content, WordVectors):
            return self._content
        return WordVectors(self.words, self._content.word_vectors(self._options.side), self.label)

    @functools.cached_property
    def tokenizer(self) -> str:
        """Another tool's vectors get `words` if theirs are in lower case, like that tokenizer's."""
        if self.trained is not None:
            return str(self.trained.vocabulary.tokenizer)
        common = self.words[:5000]
        cased = sum(word != word.lower() for word in common) > len(common) / 100
        return self._options.tokenizer or ("whitespace" if cased else "words")

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        """Other tools keep no counts, so theirs are estimated from the ranks, by Zipf's law."""
        if self.trained is not None:
            return self.trained.vocabulary
        counts = 5 * len(self) // np.arange(1, len(self) + 1, dtype=np.int64)
        return Vocabulary(self.words, counts, self.tokenizer)

    @functools.cached_property
    def inverse_document_frequencies(self) -> Doubles:
        """Counted for STE; otherwise what word counts imply for documents of a thousand words."""
        if self.ste is not None:
            shares = (self.ste.document_frequencies + 1) / (self.ste.document_count + 2)
        else:
            counts = np.maximum(self.vocabulary.counts, 1)
            shares = 1 - 1 / (1 + 1000 * counts / counts.sum())
        return np.asarray(-np.log(shares))

    def token_ids(self, text: str) -> Counts:
        """The ids of the known words of a text, cut as the model's own corpus was."""
        ids = np.array(list(map(self.table.find, tokenize(text, self.tokenizer))), np.int64)
        return ids.compress(ids != MISSING)


def load_model(
    location: Location, options: ModelOptions | None = None, resources: Resources | None = None
) -> Model:
    with open_input(location) as source:
        return read_model(source, options, resources)


def read_model(
    source: Input, options: ModelOptions | None = None, resources: Resources | None = None
) -> Model:
    options = options or ModelOptions()
    if not is_container(source):
        table, kind = read_foreign_vectors(source, options, resources or Resources())
        return Model(table, kind, source.label, options)
    container = read_container(source, MODEL_KINDS)
    if container.kind == "wemap":
        return Model(WemapModel.from_container(container), "wemap", source.label, options)
    ste = importlib.import_module("jetools.ste.model").SteModel.from_container(container)
    return Model(ste, "ste", source.label, options)
