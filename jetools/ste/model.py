"""A trained STE model, and its file."""

import dataclasses
import functools
import itertools

import numpy as np
from numpy.typing import NDArray

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Container, Header, corrupt, write_container
from jetools.formats.strings import pack_strings, unpack_strings
from jetools.formats.upgrade import upgrade
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.errors import UsageError
from jetools.runtime.io.outputs import Output
from jetools.ste.core.constants import InferenceConstants
from jetools.ste.core.parameters import Side, TopicVectors, sum_rows
from jetools.ste.core.ranking import naming_frequencies
from jetools.ste.core.topic_map import TopicMap
from jetools.ste.core.usage import BigramUsage, Cooccurrences, WordUsage
from jetools.ste.settings import SteSettings
from jetools.vectors.inventory import SenseInventory
from jetools.vectors.pretrained import Pretrained
from jetools.vectors.subwords.prior import SubwordPrior

# A topic with less of a word's uses is no sense of it: a very common word passes
# --min-sense-count in every topic.
MIN_SENSE_SHARE = 0.01

KIND = "ste"


@dataclasses.dataclass(frozen=True, eq=False)
class SteModel:
    """`losses` holds the mean loss of each epoch; `typical_documents` a list of names per topic.

    `typical_passages` has a row for each of those: the document's number in the corpus, and the
    passage's first and end among its known words. `document_count` and `document_frequencies`
    count the passages that were trained on, and `corpus_documents` the documents that they are
    from. A topic's name is empty unless it was seeded. What a file may lack is None.

    An updated model has the `evidence` behind each word, in tokens, and says in `origin` what it
    started from. `steps` names the finishing steps that ran.
    `pretrained` is the static model that training started from, which `embed` goes on using.
    """

    vocabulary: Vocabulary
    settings: SteSettings
    losses: list[float]
    vectors: TopicVectors
    usage: WordUsage
    bigrams: BigramUsage
    topic_map: TopicMap
    typical_documents: list[list[str]]
    document_count: int
    document_frequencies: Counts
    constants: InferenceConstants
    corpus_documents: int
    topic_names: list[str]
    typical_passages: list[Counts] | None
    cooccurrences: Cooccurrences | None
    subwords: SubwordPrior | None = None
    evidence: Floats | None = None
    origin: Header = dataclasses.field(default_factory=dict)
    inventory: SenseInventory | None = None
    steps: tuple[str, ...] = ()
    pretrained: Pretrained | None = None

    def with_subwords(self, prior: SubwordPrior) -> "SteModel":
        settings = dataclasses.replace(self.settings, subwords=True)
        return dataclasses.replace(self, settings=settings, subwords=prior)

    @property
    def options(self) -> Header:
        return dataclasses.asdict(self.settings)

    @property
    def topic_count(self) -> int:
        return self.settings.topics

    @functools.cached_property
    def topic_shares(self) -> Floats:
        """The corpus's mean mixture, by tokens."""
        totals = self.usage.topic_totals
        return np.asarray(totals / totals.sum(), np.float32)

    @functools.cached_property
    def naming_frequencies(self) -> Counts:
        return naming_frequencies(self.vocabulary, self.document_frequencies)

    def word_topics(self, word: int) -> Floats:
        """p(z|w); the corpus's mixture for a word that training never met."""
        entries = slice(*self.usage.pairs.starts[word : word + 2])
        shares = np.zeros(self.topic_count, np.float32)
        shares[self.usage.pairs.topics[entries]] = self.usage.shares[entries]
        return shares if shares.any() else self.topic_shares

    def sense_vectors(self, word: int) -> Floats:
        """The word's vector in every topic."""
        return self.senses(np.full(self.topic_count, word), np.arange(self.topic_count))

    def senses(self, words: Counts, topics: Counts) -> Floats:
        """U[w,z] for these pairs."""
        return self.vectors.rows(self.vectors.input, words, topics)

    def word_vectors(self, side: str | None = None) -> Floats:
        """One row per word, averaged by p(z|w): "word", "context" or "sum".

        By default "word", as its phrases and the subwords have moved it.
        """
        if side is None and self.subwords is not None:
            return self.subwords.vectors
        if side is None and self.vocabulary.tokenization.phrases:
            self.vocabulary.blend_phrases(blended := self.word_vectors("word").copy())
            return blended
        if side == "sum":
            return self.word_vectors("word") + self.word_vectors("context")
        if side not in (None, "word", "context"):
            raise UsageError(f"--side must be sum, word or context, not {side!r}.")
        rows = self._averaged(self.vectors.output) if side == "context" else self.average_rows
        return rows[:, : self.vectors.dim]

    def used_pairs(self) -> Counts:
        """The entries of `usage` that count as senses: frequent ones, and each word's commonest."""
        usage, words = self.usage, self.usage.pairs.words
        used = self._is_frequent(usage.counts, usage.shares)
        by_count = np.lexsort((-usage.counts, words))
        used[by_count[np.diff(words, prepend=-1) > 0]] = True
        return np.flatnonzero(used)

    def used_topics(self, word: int) -> Counts:
        """The topics of one word that are among the `used_pairs`, by falling share."""
        shares, entries = self.word_topics(word), slice(*self.usage.pairs.starts[word : word + 2])
        used = self._is_frequent(self.usage.counts[entries], self.usage.shares[entries])
        return np.argsort(-shares, kind="stable")[: max(used.sum(), 1)]

    def sense_table(self) -> tuple[Counts, Counts, Floats, Floats]:
        """The word, topic, p(z|w) and vector of each of the `used_pairs`."""
        used = self.used_pairs()
        words, topics = self.usage.pairs.words[used], self.usage.pairs.topics[used].astype(np.int64)
        return words, topics, self.usage.shares[used], self.senses(words, topics)

    def write(self, output: Output) -> None:
        header = {
            **self.vocabulary.header(),
            "options": self.options,
            "losses": self.losses,
            "documents": self.document_count,
            "corpus_documents": self.corpus_documents,
            "topic_names": self.topic_names,
            "steps": self.steps,
            **self.constants.header(),
            **({"origin": self.origin} if self.origin else {}),
        }
        arrays = {
            **self.vocabulary.arrays(),
            **self.vectors.arrays(),
            **self.usage.arrays(),
            **self.bigrams.arrays(),
            **self.topic_map.arrays(),
            **pack_strings("typical", list(itertools.chain(*self.typical_documents))),
            "typical.counts": np.array([len(names) for names in self.typical_documents], np.int64),
            "document_frequencies": self.document_frequencies,
            **(self.cooccurrences.arrays() if self.cooccurrences else {}),
            **(self.inventory.arrays() if self.inventory else {}),
            **(self.subwords.arrays() if self.subwords else {}),
            **(self.pretrained.arrays() if self.pretrained else {}),
        }
        if self.typical_passages is not None:
            arrays["typical.passages"] = np.concatenate(self.typical_passages)
        if self.evidence is not None:
            arrays["evidence"] = self.evidence
        write_container(output, KIND, header, arrays)

    @classmethod
    def from_container(cls, container: Container) -> "SteModel":
        container = upgrade(container)
        vocabulary, settings = Vocabulary.from_container(container), _read_settings(container)
        size, topics = len(vocabulary), settings.topics
        vectors = TopicVectors.read(container, size, settings.dim, topics)
        losses, documents = container.field("losses", list), container.field("documents", int)
        frequencies = container.array("document_frequencies", np.int64, size)
        names = iter(unpack_strings(container, "typical"))
        name_counts = container.array("typical.counts", np.int64, topics)
        if (
            not all(isinstance(loss, int | float) for loss in losses)
            or not 0 < documents < 1 << 62
            or min(frequencies.min(initial=0), name_counts.min()) < 0
        ):
            raise corrupt(container.label, "a loss or a count is not a valid number")
        stored = container.header
        return cls(
            vocabulary,
            settings,
            losses,
            vectors,
            WordUsage.read(container, size, topics),
            BigramUsage.read(container, size, topics),
            TopicMap.read(container, vectors.input.shared, topics),
            [list(itertools.islice(names, count)) for count in name_counts.tolist()],
            documents,
            frequencies,
            InferenceConstants.read(container),
            container.field("corpus_documents", int),
            _read_topic_names(container, topics),
            _read_typical_passages(container, name_counts),
            Cooccurrences.read(container, size, topics),
            SubwordPrior.read(container, size, settings.dim),
            container.array("evidence", np.float32, size)
            if "evidence" in container.arrays
            else None,
            container.field("origin", dict) if "origin" in stored else {},
            SenseInventory.read(container, size, settings.dim, topics),
            tuple(map(str, container.field("steps", list))),
            pretrained=Pretrained.read(container),
        )

    @functools.cached_property
    def average_rows(self) -> Floats:
        """U averaged by p(z|w), with the padding."""
        return self._averaged(self.vectors.input)

    def _is_frequent(self, counts: AnyArray, shares: Floats) -> NDArray[np.bool_]:
        enough = counts >= self.settings.min_sense_count
        return enough & (shares >= MIN_SENSE_SHARE)

    def _averaged(self, side: Side) -> Floats:
        if not len(side.offsets):
            return side.shared
        rows, pairs = side.shared.copy(), self.usage.pairs
        offsets = self.vectors.index.find(pairs.words, pairs.topics)
        sum_rows(rows, pairs.words, side.offsets, offsets, self.usage.shares)
        return rows


def _read_settings(container: Container) -> SteSettings:
    try:
        return SteSettings.from_stored(container.field("options", dict))
    except UsageError as error:
        raise corrupt(container.label, str(error)) from error


def _read_topic_names(container: Container, topics: int) -> list[str]:
    names = container.header.get("topic_names")
    if not isinstance(names, list) or [type(name) for name in names] != [str] * topics:
        raise corrupt(container.label, "topic_names is not a name for each topic")
    return names


def _read_typical_passages(container: Container, counts: Counts) -> list[Counts] | None:
    if "typical.passages" not in container.arrays:
        return None
    places = container.array("typical.passages", np.int64, int(counts.sum()), 3)
    if (places < 0).any():
        raise corrupt(container.label, "the place of a typical document is negative")
    return np.split(places, np.cumsum(counts)[:-1])
