"""Any model, ours or another tool's, behind one interface."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from jetools.corpus.tokens.tokenizers import tokenize
from jetools.corpus.vocabulary.vocabulary import Vocabulary, check_room_for_words
from jetools.formats.container import Container, is_container, read_container
from jetools.runtime.arrays import Counts, Doubles, Floats
from jetools.runtime.errors import JetoolsError, UsageError, import_extra
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import warn
from jetools.runtime.resources import Resources
from jetools.runtime.settings import check_range
from jetools.ste.analysis.neighbors import SenseSearch, WordSense, sense_in_context, sense_in_topic
from jetools.ste.analysis.senses import word_senses
from jetools.ste.analysis.topics import Topic, describe_topics
from jetools.ste.core.topic_map import inverse_frequencies
from jetools.ste.inference.footprint import table_bytes
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.model import SteModel
from jetools.vectors.importing import read_foreign_vectors
from jetools.vectors.settings import ModelOptions
from jetools.vectors.table import MISSING, WordVectors
from jetools.wemap.model import WemapModel

MODEL_KINDS = ("wemap", "ste")
# The bytes that some use of an STE model takes, beyond one vector a word (ste/footprint.py).
Use = Callable[[SteModel], int]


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
        self.ste = content if isinstance(content, SteModel) else None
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
        """Row i belongs to `words[i]`. It cannot be written to."""
        view = self.table.vectors.view()
        view.flags.writeable = False
        return view

    def neighbors(self, word: str, top: int = 10) -> list[tuple[str, float]]:
        """The nearest words with their cosines, best first."""
        check_range("--top", top, 1, 2**31)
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

    def senses(
        self, word: str, top: int = 10, *, topic: int | None = None, context: str | None = None
    ) -> list[WordSense]:
        """STE: the word's senses by falling share, or the one that `topic` or `context` picks."""
        check_range("--top", top, 1, 2**31)
        if topic is not None and context is not None:
            raise UsageError("--topic and --context both pick a sense. Give one of them.")
        ste, number = self.require_ste("telling senses apart"), self.table.require(word)
        if topic is not None:
            senses = [sense_in_topic(ste, number, topic)]
        elif context is not None:
            ids = self.token_ids(context).tolist()
            if not set(ids) - {number}:
                warn("the context has no other word that the model knows.")
            senses = [sense_in_context(ste, self.inferencer, number, ids)]
        else:
            senses = word_senses(ste, number)
        return [self._sense_search.describe(number, sense, top) for sense in senses]

    def topics(self, top: int = 10) -> list[Topic]:
        """STE: each topic's share of the corpus, with its top words, bigrams and documents."""
        check_range("--top", top, 1, 2**31)
        return describe_topics(self.require_ste("listing topics"), top)

    def infer(self, document: str | Iterable[str]) -> Floats:
        """STE: the share of each topic in one document, given as text or as its tokens."""
        tokens = tokenize(document, self.tokenizer) if isinstance(document, str) else document
        known = self.vocabulary.ids
        return self.inferencer.mixture([known[token] for token in tokens if token in known])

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
            counted = inverse_frequencies(self.ste.document_frequencies, self.ste.document_count)
            return np.asarray(counted, np.float64)
        counts = np.maximum(self.vocabulary.counts, 1)
        return np.asarray(np.log1p(counts.sum() / (1000 * counts)))

    @functools.cached_property
    def inferencer(self) -> Inferencer:
        return Inferencer(self.require_ste("inference"))

    @functools.cached_property
    def _sense_search(self) -> SenseSearch:
        return SenseSearch(self.require_ste("finding senses"))

    def require_ste(self, feature: str) -> SteModel:
        if self.ste is None:
            raise JetoolsError(
                f"{self.label}: it has one vector a word and no topics, but {feature} needs an STE "
                "model, from `jetools train-ste`."
            )
        return self.ste

    def token_ids(self, text: str) -> Counts:
        """The ids of the known words of a text, cut as the model's own corpus was."""
        ids = np.array(list(map(self.table.find, tokenize(text, self.tokenizer))), np.int64)
        return ids.compress(ids != MISSING)


def load_model(
    location: Location,
    options: ModelOptions | None = None,
    resources: Resources | None = None,
    uses: Iterable[Use] = (),
) -> Model:
    with open_input(location) as source:
        return read_model(source, options, resources, uses)


def as_ste(model: Model | Location, resources: Resources | None = None) -> SteModel:
    if isinstance(model, Model):
        return model.require_ste("this")
    with open_input(model) as source:
        container = read_container(source, ["ste"], resources)
    check_room_for_words(container, resources)
    return SteModel.from_container(container)


def read_model(
    source: Input,
    options: ModelOptions | None = None,
    resources: Resources | None = None,
    uses: Iterable[Use] = (),
) -> Model:
    options = options or ModelOptions()
    if not is_container(source):
        table, kind = read_foreign_vectors(source, options, resources or Resources())
        return Model(table, kind, source.label, options)
    container = read_container(source, MODEL_KINDS, resources)
    check_room_for_words(container, resources)
    model = model_from_container(container, options)
    if resources is None:
        return model
    if model.ste is not None:
        needed = table_bytes(model.ste, options.side) + sum(use(model.ste) for use in uses)
    else:
        # The mapped rows become resident as they are combined into one table.
        needed = 4 * len(model) * container.field("options.dim", int)
        needed += 0 if source.size is None else min(source.size, 3 * needed)
    resources.spare_memory(needed, f"using {source.label}")
    return model


def model_from_container(container: Container, options: ModelOptions | None = None) -> Model:
    if container.kind == "wemap":
        return Model(WemapModel.from_container(container), "wemap", container.label, options)
    return Model(SteModel.from_container(container), "ste", container.label, options)
