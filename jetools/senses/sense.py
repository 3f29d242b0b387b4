"""One sense of a word, and what every rule for telling senses apart offers."""

import abc
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.threads import spans
from jetools.senses.neighbors import Candidates
from jetools.ste.core.spans import Spans

# Senses are turned into objects for this many words at a time.
WORDS_AT_ONCE = 4096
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

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    @abc.abstractmethod
    def table(self, words: Counts) -> SenseTable:
        """The senses of these words."""

    @property
    @abc.abstractmethod
    def tagger(self) -> Tagger:
        """Finds the sense of each use in running text."""

    def tagger_bytes(self) -> int:
        """The memory that the tagger takes, beyond that of inference."""
        return 0

    @abc.abstractmethod
    def candidates(self, words: Counts) -> Candidates:
        """These words as possible neighbours of senses. A word goes by its place in `words`."""

    @abc.abstractmethod
    def vector_counts(self) -> Counts:
        """How many vectors each word has among the `candidates`."""

    @abc.abstractmethod
    def candidates_bytes(self) -> int:
        """The memory that making the `candidates` takes."""

    def of_words(self, words: Counts) -> Iterator[list[Sense]]:
        """Each word's senses by falling share, without their neighbours."""
        for part in spans(len(words), WORDS_AT_ONCE):
            table = self.table(words[part])
            columns = (a.tolist() for a in (table.shares, table.counts, table.judged, table.topics))
            rows = zip(table.vectors, *columns, strict=True)
            for word, size in zip(words[part], np.bincount(table.owners).tolist(), strict=True):
                yield [
                    Sense(
                        vector=vector,
                        word=self.vocabulary.words[word],
                        sense=number,
                        share=share,
                        count=count,
                        topics=[topic for topic in topics if topic >= 0],
                        judged=judged,
                    )
                    for number, (vector, share, count, judged, topics) in enumerate(
                        itertools.islice(rows, size)
                    )
                ]

    def of_word(self, word: int) -> list[Sense]:
        return next(self.of_words(np.array([word])))

    def in_context(self, word: int, context: Sequence[int]) -> Sense:
        """The sense of the word's first use. If `context` lacks the word, it goes in the middle."""
        tokens = list(context)
        if word not in tokens:
            tokens.insert(len(tokens) // 2, word)
        wanted, place = np.arange(len(self.vocabulary)) == word, tokens.index(word)
        senses, confidences = self.tagger(Spans.whole(tokens), wanted)
        sense = self.of_word(word)[int(senses[place])]
        return dataclasses.replace(sense, confidence=float(confidences[place]))

    def with_neighbors(
        self, words: Counts, listed: Iterable[list[Sense]], top: int, threads: int = 1
    ) -> Iterator[list[Sense]]:
        """The senses that are `listed` for each of `words`, each with its `top` nearest words."""
        listed, spellings = list(listed), self.vocabulary.words
        senses = list(itertools.chain(*listed))
        owners = np.repeat(words, list(map(len, listed)))
        vectors = np.array([sense.vector for sense in senses])
        topics = np.array([sense.topics[0] if sense.topics else 0 for sense in senses])
        found = self._all_candidates.nearest_rows(owners, vectors, topics, top, threads)
        nearest = (
            [(spellings[word], cosine) for word, cosine in zip(*row, strict=True) if word >= 0]
            for row in zip(*(array.tolist() for array in found), strict=True)
        )
        for own in listed:
            yield [dataclasses.replace(sense, neighbors=next(nearest)) for sense in own]

    @functools.cached_property
    def _all_candidates(self) -> Candidates:
        return self.candidates(np.arange(len(self.vocabulary)))
