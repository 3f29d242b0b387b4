"""The public class through which every model is used."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jetools.corpus.tokens.encoder import Encoder
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.models.saving import names_text_vectors, write_model
from jetools.models.tokens import Word, as_token, as_tokens, is_word
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats
from jetools.runtime.blas import one_blas_thread
from jetools.runtime.errors import JetoolsError, UsageError, import_extra
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import warn
from jetools.runtime.threads import available_cpus
from jetools.senses.grouped import GroupedTopics
from jetools.senses.sense import Sense, SenseRule
from jetools.senses.word_senses import sense_rule
from jetools.ste.core.topic_map import inverse_frequencies
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.model import SteModel
from jetools.text_search.embedder import Embedder, Text
from jetools.text_search.index import check_top
from jetools.topic_analysis.labels import Labels
from jetools.topic_analysis.topic_model import TopicModel
from jetools.topic_analysis.topics import Topic, describe_topics
from jetools.vectors.settings import ModelOptions
from jetools.vectors.table import MISSING, Lookup, WordVectors, counts_from_ranks
from jetools.wemap.model import WemapModel

Content = WemapModel | SteModel | WordVectors

# The length assumed for a document where only word counts are known: that of a short article.
_USUAL_DOCUMENT_TOKENS = 1000
# Other tools' vectors count as cased if over 1% of so many of their first words have a capital.
_CASE_SAMPLE_WORDS = 5000


class Model:
    """Word vectors from a trainer or `jetools.load`, with topics and senses if STE made them.

    A word is a string, or an integer, which stands for its digits. It is looked up as spelt, and
    then in any case. `kind` is "wemap", "ste", or another tool's format. `label` names the model in
    messages, and `path` is the file that it was loaded from, if any.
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
        self.trained = None if isinstance(content, WordVectors) else content
        self.ste = content if isinstance(content, SteModel) else None
        if options.tokenizer is not None and options.tokenizer != self.tokenizer:
            raise UsageError(
                f"{label}: it was trained with --tokenizer {self.tokenizer}. Leave --tokenizer out."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the content alone. The native tables are made again when they are needed."""
        return Model, (self._content, self.kind, self.label, self._options, self.path)

    def __repr__(self) -> str:
        return f"<jetools.Model: {self.kind}, {len(self):,} words, from {self.label}>"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return is_word(word) and self.table.find(as_token(word)) != MISSING

    def __getitem__(self, words: Word | Iterable[Word]) -> Floats:
        """A copy of one word's vector, or a matrix with a row for each of several words."""
        ids = [self.table.require(token) for token in as_tokens(words)]
        return np.array(self.vectors[ids[0] if is_word(words) else ids])

    @property
    def words(self) -> list[str]:
        """The words, most frequent first. But an update keeps this order, and appends new words."""
        return self.vocabulary.words

    @property
    def by_frequency(self) -> Counts:
        """The places in `words`, from that of the most frequent word down."""
        return self.vocabulary.by_frequency

    @property
    def vectors(self) -> Floats:
        """Row i belongs to `words[i]`. It cannot be written to."""
        view = self.table.vectors.view()
        view.flags.writeable = False
        return view

    @property
    def has_topics(self) -> bool:
        """Whether `topics` and `infer` work."""
        return self.ste is not None

    @property
    def has_senses(self) -> bool:
        """Whether `senses` works: for STE, and for WeMAP that was trained with `senses`."""
        return self.has_topics or (self.trained is not None and self.trained.inventory is not None)

    def vector(self, word: Word) -> Floats:
        """The vector of any `word`: a known word's own, or else a guess from its spelling."""
        looked_up = self.vectors_for([word], guess=True)
        if not looked_up.found[0]:
            raise self.table.unknown([as_token(word)], "Spelling gives no guess either.")
        return np.asarray(looked_up.vectors[0])

    def vectors_for(self, words: Word | Iterable[Word], guess: bool = False) -> Lookup:
        """A row for each of `words`, and which of them were `known` or `guessed`.

        An unknown word gets zeros or, with `guess`, a vector from its spelling.
        """
        return self.table.vectors_for(as_tokens(words), guess=guess)

    @one_blas_thread()
    def embed(self, texts: str | Iterable[Text]) -> Floats:
        """A unit row for each of `texts`, a string or token list; for one string, a vector."""
        if isinstance(texts, str):
            return np.asarray(self.embedder.texts([texts])[0])
        if not np.iterable(texts):
            raise UsageError('give a text or a list of texts, as in model.embed(["a loan"]).')
        return self.embedder.texts(texts, available_cpus())

    def neighbors(self, word: Word | ArrayLike, top: int = 10) -> list[tuple[str, float]]:
        """The `top` words nearest to `word`, which may be a vector, with their cosines."""
        check_top(top)
        if not is_word(word):
            return self.table.nearest(self._as_query(word), top)
        number = self._id(word)
        return self.table.nearest(self.vectors[number], top, {number})

    def similarity(self, first: Word, second: Word) -> float:
        """The cosine of the words `first` and `second`."""
        return float(self.table.unit(self._id(first)) @ self.table.unit(self._id(second)))

    def analogy(self, a: Word, b: Word, c: Word, top: int = 1) -> list[tuple[str, float]]:
        """The `top` answers to "`a` is to `b` as `c` is to what?" by 3CosAdd, with cosines."""
        check_top(top)
        ids = np.array([self._id(word) for word in (a, b, c)])
        from_a, from_b, from_c = self.table.unit(ids)
        return self.table.nearest(from_b - from_a + from_c, top, self.table.spellings_of(ids))

    @one_blas_thread()
    def senses(
        self, word: Word, top: int = 10, *, topic: int | None = None, context: str | None = None
    ) -> list[Sense]:
        """The senses of `word` by falling share, each with its `top` nearest words.

        The model must be STE, or WeMAP trained with `senses`. `context`, a text, gives only the
        sense that the word has there. For STE, `topic` gives only the word's vector in that topic.
        """
        check_top(top)
        if topic is not None and context is not None:
            raise UsageError("--topic and --context both pick a sense. Give one of them.")
        rule, number = self.sense_rule, self._id(word)
        if topic is not None:
            senses = [self._topic_senses.in_topic(number, topic, rule.of_word(number))]
            rule = self._topic_senses
        elif context is not None:
            if not isinstance(context, str):
                raise UsageError('a context is a text, as in context="the bank of the river".')
            ids = self.token_ids(context).tolist()
            if not set(ids) - {number}:
                warn("the context has no other word that the model knows.")
            senses = [rule.in_context(number, ids)]
        else:
            senses = rule.of_word(number)
        return next(rule.with_neighbors(np.array([number]), [senses], top))

    @one_blas_thread()
    def topics(self, top: int = 10) -> list[Topic]:
        """STE: each topic's share of the corpus, with its `top` words, bigrams and documents."""
        check_top(top)
        return describe_topics(self.topic_model("listing topics"), top)

    @one_blas_thread()
    def infer(self, document: str | Iterable[Word]) -> Floats:
        """STE: the share of each topic in one `document`, given as text or as its tokens."""
        text = document if isinstance(document, str) else list(as_tokens(document))
        return self.inferencer.mixture(self._encoder.document(text))

    def save(self, path: Location) -> None:
        """Write the whole model to `path`, or word2vec's text if that ends in .vec.

        The file appears only when complete, so `path` may be the one that the model came from.
        """
        with open_output(path, binary=not names_text_vectors(path), costly=True) as output:
            write_model(self, output, path)

    def to_gensim(self) -> Any:
        """A copy as gensim's KeyedVectors, most frequent first, with any word counts."""
        keyed = import_extra("gensim.models", "gensim").KeyedVectors(self.table.dim)
        order = self.by_frequency
        keyed.add_vectors([self.words[word] for word in order.tolist()], self.vectors[order])
        if self.trained is not None:
            keyed.expandos["count"] = self.vocabulary.counts[order]
        return keyed

    # The members below serve the rest of jetools, and are no part of the Python interface.

    @functools.cached_property
    def table(self) -> WordVectors:
        """One vector a word, of the side that the model was opened with."""
        content, side = self._content, self._options.side
        if isinstance(content, WordVectors):
            return content
        # The stored weights belong to the model's own vectors, and to no other side.
        weights = content.subwords.weights if content.subwords and not side else None
        information = None
        if isinstance(content, SteModel) and side in (None, "word"):
            # One topic tells nothing, and a pretrained model's rows bring their own weights.
            usage = content.usage
            informs = usage.pairs.topic_count > 1 and content.pretrained is None
            information = usage.information * ((usage.word_totals > 0) & informs)
        vectors, counts = content.word_vectors(side), self.vocabulary.counts
        return WordVectors(
            self.words, vectors, self.label, counts, None, weights, information, content.pretrained
        )

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        """For other tools' vectors, Zipf's law gives counts, and the words' case a tokenizer."""
        if self.trained is not None:
            return self.trained.vocabulary
        words = self.table.words
        plain, sample = Vocabulary(words, counts_from_ranks(len(words))), words[:_CASE_SAMPLE_WORDS]
        cased = sum(word != word.lower() for word in sample) > len(sample) / 100
        rules = "whitespace" if cased or plain.holds_ids else "words"
        if self.table.pretrained is not None and not plain.holds_ids:
            rules = "unicode"  # Pieces give any token a row, so its own words need not match.
        return dataclasses.replace(plain, tokenization=Tokenizer(self._options.tokenizer or rules))

    @property
    def tokenizer(self) -> str:
        """The name of the rules by which the model cuts text."""
        return self.vocabulary.tokenizer

    @functools.cached_property
    def inverse_document_frequencies(self) -> Doubles:
        """Counted for STE; otherwise what word counts imply for documents of a thousand words."""
        if self.ste is not None:
            counted = inverse_frequencies(self.ste.document_frequencies, self.ste.document_count)
            return np.asarray(counted, np.float64)
        counts = np.maximum(self.vocabulary.counts, 1)
        return np.asarray(np.log1p(counts.sum() / (_USUAL_DOCUMENT_TOKENS * counts)))

    def columns(self) -> dict[str, AnyArray]:
        """What the model knows of each word besides its vector, such as "count" and "variance"."""
        counts = {"count": self.vocabulary.counts} if self.trained else {}
        if isinstance(self.trained, WemapModel):
            return {**counts, "variance": self.trained.variances}
        return counts

    def facts(self) -> dict[str, Any]:
        """The sizes, "options", "steps" and "losses" of a model that jetools trained."""
        if (model := self.trained) is None:
            return {}
        facts: dict[str, Any] = {"dim": model.options.get("dim")}
        if isinstance(model, SteModel):
            sizes = {"documents": model.corpus_documents, "passages": model.document_count}
            facts |= {"topics": model.topic_count, **sizes}
        facts |= {
            "options": model.options,
            "steps": list(model.steps),
            "losses": model.losses,
        }
        extras = {"origin": model.origin, "counting": getattr(model, "counting", None)}
        return facts | {name: value for name, value in extras.items() if value}

    def reopened(self, options: ModelOptions | None) -> "Model":
        """The same content with another side or tokenizer. Unset `options` stay as they are."""
        merged = (options or self._options).inheriting(self._options.given)
        if merged == self._options:
            return self
        if self.trained is None and merged.side != self._options.side:
            raise UsageError(
                f"{self.label}: as loaded, it has only one vector a word. Leave out the side, or "
                "give it to jetools.load."
            )
        return Model(self._content, self.kind, self.label, merged, self.path)

    def token_ids(self, text: str) -> Counts:
        """The ids of a query's known words. As in any look-up, another case of a word serves."""
        ids = self.table.find_all(self.vocabulary.tokenization.tokens(text))
        return ids.compress(ids != MISSING)

    def topic_model(self, feature: str, labels: Labels | None = None) -> TopicModel:
        """The topics as `labels` show them. Without topics, the error names the `feature`."""
        ste = self.require_ste(feature)
        return self._topics if labels is None else TopicModel(ste, labels)

    def require_ste(self, feature: str) -> SteModel:
        """The STE model itself. For any other kind, the error names the `feature`."""
        if self.ste is None:
            raise JetoolsError(
                f"{self.label}: it has one vector a word and no topics, but {feature} needs an STE "
                "model, from `jetools train-ste`."
            )
        return self.ste

    @functools.cached_property
    def sense_rule(self) -> SenseRule:
        if self.trained is None or not self.has_senses:
            raise JetoolsError(
                f"{self.label}: it has one vector a word and no senses. Telling senses apart needs "
                "an STE model, or one from `jetools train-wemap --senses`."
            )
        return sense_rule(self.trained)

    @functools.cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.table, self.vocabulary)

    @property
    def inferencer(self) -> Inferencer:
        return self.topic_model("inference").inferencer

    @functools.cached_property
    def _topics(self) -> TopicModel:
        return TopicModel(self.require_ste("this"))

    @functools.cached_property
    def _topic_senses(self) -> GroupedTopics:
        """The words' vectors in each topic, whether or not the model stores senses."""
        return GroupedTopics(self.require_ste("--topic"))

    @functools.cached_property
    def _encoder(self) -> Encoder:
        return self.vocabulary.encoder()

    def _id(self, word: object) -> int:
        return self.table.require(as_token(word))

    def _as_query(self, vector: object) -> Floats:
        try:
            query, dim = np.asarray(vector), self.table.dim
        except ValueError as error:
            raise UsageError("a query is one word or one vector, not nested lists.") from error
        if query.dtype.kind not in "fiu" or query.shape != (dim,):
            raise UsageError(
                f"{self.label}: a query is one word, or a vector of {dim} numbers. For several "
                "words, call jetools.neighbors(model, words)."
            )
        if not (np.isfinite(query).all() and query.any()):
            raise UsageError("the vector is all zeros or not finite, so no word is nearest to it.")
        return np.asarray(query / np.abs(query).max(), np.float32)
