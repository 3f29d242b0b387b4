"""The public class through which every model is used."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jetools.corpus.tokens.encoder import Encoder
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.models.kinds import Content, kind_of
from jetools.models.saving import names_text_vectors, write_model
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats
from jetools.runtime.errors import JetoolsError, UsageError, import_extra
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import warn
from jetools.runtime.options import check_range
from jetools.runtime.threads import available_cpus
from jetools.senses.neighbors import SenseSearch, WordSense, sense_in_topic
from jetools.senses.sense_tags import SenseTags
from jetools.senses.word_senses import sense_of_topic, word_senses
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.model import SteModel
from jetools.text_search.embedder import Embedder, Text
from jetools.topic_analysis.topics import Topic, describe_topics
from jetools.vectors.settings import ModelOptions
from jetools.vectors.table import MISSING, Lookup, WordVectors, lookup_bytes


class Model:
    """Word vectors from `jetools.load`. `kind` is "wemap", "ste", or another tool's format.

    `path` is where it was loaded from, if that is known.
    """

    def __init__(
        self,
        content: Content,
        kind: str,
        label: str = "the model",
        options: ModelOptions | None = None,
        path: Location | None = None,
    ) -> None:
        self.kind, self.label, self.path = kind, label, path
        options = options or ModelOptions()
        self._content, self._options = content, options
        self._kind = kind_of(content, options)
        self.trained, self.ste = self._kind.trained, self._kind.ste
        if options.tokenizer is not None and options.tokenizer != self.tokenizer:
            raise UsageError(
                f"{label}: it was trained with --tokenizer {self.tokenizer}. Leave --tokenizer out."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the content, and none of the native tables that use makes from it."""
        return Model, (self._content, self.kind, self.label, self._options, self.path)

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
        return self.vocabulary.words

    @property
    def vectors(self) -> Floats:
        """Row i belongs to `words[i]`. It cannot be written to."""
        view = self.table.vectors.view()
        view.flags.writeable = False
        return view

    @property
    def has_topics(self) -> bool:
        """Whether `senses`, `topics` and `infer` work."""
        return self.ste is not None

    def vector(self, word: str) -> Floats:
        """The vector of any string: a known word's own, or else a guess from its spelling."""
        looked_up = self.vectors_for([word], guess=True)
        if not looked_up.found[0]:
            raise self.table.unknown([word], "Spelling gives no guess either.")
        return np.asarray(looked_up.vectors[0])

    def vectors_for(self, words: Iterable[str], guess: bool = False) -> Lookup:
        """A row for each word, and which words were `known` or, with `guess`, `guessed`."""
        return self.table.vectors_for([words] if isinstance(words, str) else words, guess=guess)

    def embed(self, texts: str | Iterable[Text]) -> Floats:
        """A unit row for each text or list of tokens; for a single string, its one vector."""
        if isinstance(texts, str):
            return np.asarray(self.embedder.texts([texts])[0])
        return self.embedder.texts(texts, available_cpus())

    def reopened(self, options: ModelOptions | None) -> "Model":
        """The same content with another side or tokenizer. What `options` leaves out stays."""
        merged = (options or self._options).inheriting(self._options.given)
        if merged == self._options:
            return self
        if self.trained is None and merged.side != self._options.side:
            raise UsageError(
                f"{self.label}: as loaded, it has only one vector a word. Leave out the side, or "
                "give it to jetools.load."
            )
        return Model(self._content, self.kind, self.label, merged, self.path)

    def neighbors(self, word: str | ArrayLike, top: int = 10) -> list[tuple[str, float]]:
        """The words nearest to a word or to a vector, with their cosines, best first."""
        check_range("--top", top, 1, 2**31)
        if not isinstance(word, str):
            return self.table.nearest(self._as_query(word), top)
        number = self.table.require(word)
        return self.table.nearest(self.vectors[number], top, {number})

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words."""
        left, right = (self.table.unit(self.table.require(word)) for word in (first, second))
        return float(left @ right)

    def analogy(self, a: str, b: str, c: str, top: int = 1) -> list[tuple[str, float]]:
        """The best answers to "a is to b as c is to ?" by 3CosAdd, with their cosines."""
        ids = np.array([self.table.require(word) for word in (a, b, c)])
        from_a, from_b, from_c = self.table.unit(ids)
        return self.table.nearest(from_b - from_a + from_c, top, self.table.spellings_of(ids))

    def senses(
        self, word: str, top: int = 10, *, topic: int | None = None, context: str | None = None
    ) -> list[WordSense]:
        """STE: the word's senses by falling share, or the one that `topic` or `context` picks."""
        check_range("--top", top, 1, 2**31)
        if topic is not None and context is not None:
            raise UsageError("--topic and --context both pick a sense. Give one of them.")
        ste, number = self.require_ste("telling senses apart"), self.table.require(word)
        senses, describe = word_senses(ste, number), self._sense_search.describe
        if topic is not None:
            place = sense_of_topic(senses, topic)
            return [describe(number, sense_in_topic(ste, number, topic), top, place)]
        if context is None:
            return [describe(number, sense, top, place) for place, sense in enumerate(senses)]
        ids = self.token_ids(context).tolist()
        if not set(ids) - {number}:
            warn("the context has no other word that the model knows.")
        place, confidence = self.sense_tags.in_context(number, ids)
        return [describe(number, senses[place], top, place, confidence)]

    def topics(self, top: int = 10) -> list[Topic]:
        """STE: each topic's share of the corpus, with its top words, bigrams and documents."""
        check_range("--top", top, 1, 2**31)
        return describe_topics(self.require_ste("listing topics"), top)

    def infer(self, document: str | Iterable[str]) -> Floats:
        """STE: the share of each topic in one document, given as text or as its tokens."""
        return self.inferencer.mixture(self._encoder.document(document))

    def save(self, path: Location) -> None:
        """Write the whole model to `path`, or word2vec's text if that ends in .vec.

        The file appears only when complete, so `path` may be the one that the model came from.
        """
        with open_output(path, binary=not names_text_vectors(path), costly=True) as output:
            write_model(self, output, path)

    def to_gensim(self) -> Any:
        """A copy as gensim's KeyedVectors, with the word counts if the model has them."""
        keyed = import_extra("gensim.models", "gensim").KeyedVectors(self.table.dim)
        keyed.add_vectors(self.words, self.vectors)
        if (counts := self.columns().get("count")) is not None:
            keyed.expandos["count"] = np.array(counts)
        return keyed

    @functools.cached_property
    def table(self) -> WordVectors:
        return self._kind.table(self.label)

    @property
    def vocabulary(self) -> Vocabulary:
        """Other tools keep no counts, so theirs are estimated from the ranks."""
        return self._kind.vocabulary

    @property
    def tokenizer(self) -> str:
        """The name of the rules by which the model cuts text."""
        return self.vocabulary.tokenizer

    @functools.cached_property
    def inverse_document_frequencies(self) -> Doubles:
        """Counted for STE; otherwise what word counts imply for documents of a thousand words."""
        return self._kind.inverse_document_frequencies()

    def sense_vectors(self, word: int) -> Floats:
        """The vector of a word id in each topic; a single row for a model without topics."""
        return self._kind.sense_vectors(word, self.table)

    def columns(self) -> dict[str, AnyArray]:
        """What the model knows of each word besides its vector, such as "count" and "variance"."""
        return self._kind.columns()

    def facts(self) -> dict[str, Any]:
        """The sizes, "options" and "losses" of a model that jetools trained; else nothing."""
        return self._kind.facts()

    def memory_needed(self, file_bytes: int, uses: Iterable[Callable[[SteModel], int]]) -> int:
        """The bytes that the vectors, finding words and these uses of the topics will take."""
        for_topics = sum(use(self.ste) for use in uses) if self.ste else 0
        return self._kind.table_bytes(file_bytes) + lookup_bytes(self.words) + for_topics

    @functools.cached_property
    def _encoder(self) -> Encoder:
        return self.vocabulary.encoder()

    @functools.cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.table, self.vocabulary)

    @functools.cached_property
    def inferencer(self) -> Inferencer:
        return Inferencer(self.require_ste("inference"))

    @functools.cached_property
    def sense_tags(self) -> SenseTags:
        return SenseTags(self.require_ste("telling senses apart"))

    @functools.cached_property
    def _sense_search(self) -> SenseSearch:
        return SenseSearch(self.require_ste("finding senses"))

    def _as_query(self, vector: ArrayLike) -> Floats:
        query, dim = np.asarray(vector), self.table.dim
        if query.dtype.kind not in "fiu" or query.shape != (dim,):
            raise UsageError(f"{self.label}: a query is one word, or a vector of {dim} numbers.")
        if not (np.isfinite(query).all() and query.any()):
            raise UsageError("the vector is all zeros or not finite, so no word is nearest to it.")
        return np.asarray(query / np.abs(query).max(), np.float32)

    def require_ste(self, feature: str) -> SteModel:
        if self.ste is None:
            raise JetoolsError(
                f"{self.label}: it has one vector a word and no topics, but {feature} needs an STE "
                "model, from `jetools train-ste`."
            )
        return self.ste

    def token_ids(self, text: str) -> Counts:
        """The ids of a query's known words. As in any look-up, another case of a word serves."""
        ids = self.table.find_all(self.vocabulary.tokenization.tokens(text))
        return ids.compress(ids != MISSING)
