"""One sense of a word, and what every rule for telling senses apart offers."""

import abc
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.runtime.options import check_range
from jetools.runtime.threads import spans
from jetools.senses.neighborhoods import topics_share_a_space
from jetools.senses.neighbors import Candidates
from jetools.ste.core.spans import Spans
from jetools.ste.model import SteModel

# Takes documents, and flags for the only words whose results will be read, or None for all words.
# Gives the number of each token's sense, and the probability of that sense. Threads may share one.
Tagger = Callable[[Spans, AnyArray | None], tuple[Counts, Floats]]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Sense:
    """One sense of a `word`, with its `vector`, and its `neighbors` as (word, cosine), best first.

    `sense` numbers the word's senses from 0 by falling `share`, the part of its uses that have this
    sense. `count` is the number of those uses, and `topics` are where they occur, commonest first.
    `judged` is False if the word has too few uses to tell whether it has other senses. A sense that
    a context picked has a `confidence`, and one that was sought in a corpus has `examples`.

    A query that is answered without senses has no `sense`, `count` or `topics`. It is `guessed` if
    the vector of one of its words came from the spelling.
    """

    vector: Floats = dataclasses.field(compare=False, repr=False)
    word: str = ""
    sense: int | None = None
    share: float = 1.0
    count: int | None = None
    topics: list[int] = dataclasses.field(default_factory=list)
    neighbors: list[tuple[str, float]] = dataclasses.field(default_factory=list)
    judged: bool = True
    guessed: bool = False
    confidence: float | None = None
    examples: list[str] | None = None


@dataclasses.dataclass(frozen=True)
class SenseTable:
    """A row for each sense of some words, by word and then by falling share.

    `owners` has the place of each sense's word among those words. A row of `topics` has the sense's
    main topics, and -1 after the last. The other fields are those of `Sense`.
    """

    owners: Counts
    vectors: Floats
    shares: AnyArray
    counts: Counts
    judged: AnyArray
    topics: Counts


class SenseRule(abc.ABC):
    """How one model tells senses apart. Words are given by their ids."""

    def __init__(self, model: SteModel) -> None:
        self._model = model
        self._function_words: Counts = np.zeros(0, np.int64)

    @abc.abstractmethod
    def of_words(self, words: Counts) -> Iterator[list[Sense]]:
        """Each word's senses by falling share, without their spelling, numbers or neighbours."""

    @property
    @abc.abstractmethod
    def tagger(self) -> Tagger:
        """Finds the sense of each use in running text."""

    def tagger_bytes(self) -> int:
        """The memory that the tagger takes, beyond that of inference."""
        return 0

    def of_word(self, word: int) -> list[Sense]:
        return next(self.of_words(np.array([word])))

    def table(self, words: Counts) -> SenseTable:
        """The senses of these words as arrays."""
        listed = list(self.of_words(words))
        senses = [sense for own in listed for sense in own]
        topics = np.full((len(senses), max((len(s.topics) for s in senses), default=1)), -1)
        for row, sense in zip(topics, senses, strict=True):
            row[: len(sense.topics)] = sense.topics
        return SenseTable(
            np.repeat(np.arange(len(words)), list(map(len, listed))),
            np.array([sense.vector for sense in senses], np.float32),
            np.array([sense.share for sense in senses]),
            np.array([sense.count for sense in senses]),
            np.array([sense.judged for sense in senses]),
            topics,
        )

    def with_neighbors(self, words: Counts, top: int, threads: int = 1) -> Iterator[list[Sense]]:
        """Each word's senses in full, each with its `top` nearest words."""
        listed, spellings = list(self.of_words(words)), self._model.vocabulary.words
        owned = list(zip(words.tolist(), listed, strict=True))
        queries = [(word, s.vector, s.topics) for word, senses in owned for s in senses]
        nearest = iter(self.all_candidates.nearest(queries, top, threads))
        for word, senses in owned:
            yield [
                dataclasses.replace(
                    sense,
                    word=spellings[word],
                    sense=number,
                    neighbors=[(spellings[other], cosine) for other, cosine in next(nearest)],
                )
                for number, sense in enumerate(senses)
            ]

    @functools.cached_property
    def all_candidates(self) -> Candidates:
        return self.candidates(np.arange(len(self._model.vocabulary)))

    def in_topic(self, word: int, topic: int) -> Sense:
        """The word's vector in one topic, numbered as the sense that ranks this topic highest."""
        model, senses = self._model, enumerate(self.of_word(word))
        check_range("--topic", topic, 0, model.topic_count - 1)
        places = [(s.topics.index(topic), n) for n, s in senses if topic in s.topics]
        share = float(model.word_topics(word)[topic])
        return Sense(
            vector=model.sense_vectors(word)[topic],
            sense=min(places)[1] if places else None,
            share=share,
            count=round(share * model.usage.word_totals[word]),
            topics=[topic],
        )

    def in_context(self, word: int, context: Sequence[int]) -> Sense:
        """The sense of the word's first use. If `context` lacks the word, it goes in the middle."""
        tokens = list(context)
        if word not in tokens:
            tokens.insert(len(tokens) // 2, word)
        wanted, place = np.arange(len(self._model.vocabulary)) == word, tokens.index(word)
        senses, confidences = self.tagger(Spans.whole(tokens), wanted)
        number, confidence = int(senses[place]), float(confidences[place])
        return dataclasses.replace(self.of_word(word)[number], sense=number, confidence=confidence)

    def vector_counts(self) -> Counts:
        """How many vectors each word has among the `candidates`."""
        words = self._model.usage.pairs.words[self._model.used_pairs()]
        return np.bincount(words, minlength=len(self._model.vocabulary))

    def candidates(self, words: Counts) -> Candidates:
        """These words' vectors in the topics that use them. A word goes by its place in `words`."""
        model, pairs, used = self._model, self._model.usage.pairs, self._model.used_pairs()
        places = np.full(len(model.vocabulary), -1)
        places[words] = np.arange(len(words))
        used = used[places[pairs.words[used]] >= 0]
        used = used[np.argsort(places[pairs.words[used]], kind="stable")]
        ids, topics = pairs.words[used], pairs.topics[used].astype(np.int64)
        units = model.senses(ids, topics)
        for part in spans(len(units), 1 << 12):
            units[part] = unit_rows(units[part])
        shares, apart = model.usage.shares[used], places[self._function_words]
        shared_space = topics_share_a_space(model.settings)
        return Candidates(places[ids], topics, shares, units, apart, shared_space)

    def candidates_bytes(self) -> int:
        """The mapped word side, and the copy of it that senses are made from."""
        side = self._model.vectors.input
        return 2 * (side.shared.nbytes + side.offsets.nbytes)
