"""The interface through which reports, trends and evaluation use a model's topics."""

import functools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from jetools.corpus.batches import TokenBatch
from jetools.corpus.reading.sources import Source
from jetools.corpus.settings import TextOptions
from jetools.corpus.tokens.encoder import Encoder
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources
from jetools.senses.contexts import ContextSpace
from jetools.senses.drift import DriftFreeSenses
from jetools.ste.core.parameters import WordTopics
from jetools.ste.core.ranking import RELEVANCE, WordRanking
from jetools.ste.core.spans import Spans
from jetools.ste.core.usage import WordUsage
from jetools.ste.inference.document_vectors import DocumentVectors
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.inference.streaming import DocumentGroup, map_documents, map_groups
from jetools.ste.inference.workload import Workload
from jetools.ste.model import SteModel
from jetools.topic_analysis.labels import HIDING_LABELS, Labels, read_labels
from jetools.topic_analysis.matching import compared_words
from jetools.topic_analysis.names import CANDIDATE_WORDS, TopicNamer

HIDDEN = -1


class TopicModel:
    """A model's topics as `labels` show them: named, merged or hidden.

    Topics of one name are merged, and go by the lowest of their numbers. `topics` lists the shown
    numbers in ascending order, and `members` maps each to the model's topics in it. `numbers` has
    the reverse, with HIDDEN for a hidden topic. `given` has the names that a user chose. A hidden
    topic's text still counts in every total, so hiding it changes no other topic's share.
    """

    # The weight of probability against lift by which `top_words` ranks.
    usual_weight = RELEVANCE

    def __init__(self, model: SteModel, labels: Labels | None = None) -> None:
        self.ste, self.vocabulary, self.dim = model, model.vocabulary, model.settings.dim
        names: dict[int, str | None] = dict(enumerate(model.topic_names))
        if labels is not None:
            names |= read_labels(labels, model.topic_count, lambda: compared_words(model))
        self.numbers: Counts = np.full(model.topic_count, HIDDEN)
        self.members: dict[int, list[int]] = {}
        first_of_name: dict[str, int] = {}
        for topic in range(model.topic_count):
            if (name := names.get(topic, "")) is not None:
                number = first_of_name.setdefault(name, topic) if name else topic
                self.numbers[topic] = number
                self.members.setdefault(number, []).append(topic)
        if not self.members:
            raise JetoolsError("--labels hides every topic. Leave at least one.")
        self.given = {number: name for name, number in first_of_name.items()}
        self.topics = list(self.members)

    def __len__(self) -> int:
        return len(self.topics)

    @functools.cached_property
    def names(self) -> dict[int, str]:
        """By shown topic: the name that it was given, or else one made of its top words."""
        namer, usage, names = TopicNamer(self.ste), self.usage, {}
        for topic, entries in zip(self.topics, self.top_entries(CANDIDATE_WORDS), strict=True):
            top = self.members[topic], usage.pairs.words[entries], usage.counts[entries]
            names[topic] = self.given.get(topic) or namer.name(*top)
        return names

    @functools.cached_property
    def distinct_names(self) -> dict[int, str]:
        """The same, but a name made of top words follows the topic's number."""
        return {z: self.given.get(z, f"{z}: {name}") for z, name in self.names.items()}

    @functools.cached_property
    def usage(self) -> WordUsage:
        """The model's counts, with those of merged topics added up under the shown number."""
        usage, count = self.ste.usage, self.ste.topic_count
        if np.array_equal(self.merged_numbers, np.arange(count)):
            return usage
        keys = usage.pairs.words * count + self.merged_numbers[usage.pairs.topics]
        keys, entries = np.unique(keys, return_inverse=True)
        pairs = WordTopics.of(keys // count, keys % count, len(self.vocabulary), count)
        return WordUsage(pairs, np.bincount(entries, usage.counts).astype(np.float32))

    @property
    def merged_numbers(self) -> Counts:
        """As `numbers`, but a hidden topic keeps its own."""
        return np.where(self.numbers == HIDDEN, np.arange(len(self.numbers)), self.numbers)

    @functools.cached_property
    def shares(self) -> Floats:
        """Each shown topic's part of the training corpus."""
        return self.combine(self.ste.topic_shares)

    def combine(self, shares: Floats) -> Floats:
        """From K shares in the last axis to one for each shown topic."""
        if len(self) == len(self.numbers):
            return shares
        combined = shares.take(self.topics, axis=-1)
        for place, members in enumerate(self.members.values()):
            for member in members[1:]:
                combined[..., place] += shares[..., member]
        return combined

    @functools.cached_property
    def ranking(self) -> WordRanking:
        return WordRanking(self.usage, self.ste.naming_frequencies)

    def top_entries(self, count: int, weight: float = RELEVANCE) -> list[Counts]:
        """For each shown topic, the entries of `usage` that hold its most relevant words.

        A `weight` of 1 ranks a topic's words by their probability, and one of 0 by their lift.
        """
        ranked = self.ranking.best(count, weight)
        return [ranked[topic] for topic in self.topics]

    def top_words(self, count: int) -> list[Counts]:
        """For each shown topic, the ids of its `count` most relevant words."""
        return [self.usage.pairs.words[entries] for entries in self.top_entries(count)]

    def label_rows(self) -> list[tuple[int, str, str]]:
        """The topic, label and words of each of the model's topics, as a labels file has them."""
        names = [self.names.get(number, HIDING_LABELS[0]) for number in self.numbers.tolist()]
        return [(z, names[z], " ".join(words)) for z, words in enumerate(compared_words(self.ste))]

    def word_weights(self, topic: int, words: Counts) -> AnyArray:
        """p(w|z) of these words."""
        entries = self.usage.pairs.find(words, np.full(len(words), topic))
        counts = np.where(entries >= 0, self.usage.counts[entries], 0)
        return np.asarray(counts / (self.usage.topic_totals[topic] or 1))

    def read(
        self,
        batches: Iterable[TokenBatch],
        resources: Resources,
        infer: bool = True,
        observe: Callable[[Spans], None] | None = None,
    ) -> Iterator[tuple[DocumentGroup, Floats | None]]:
        """The documents of named `batches` in order. `infer` adds their rows of `measure`.

        `observe` is shown all documents too, but on the worker threads and in any order.
        """
        workload = Workload(self.ste, resources)
        inferencer = self.inferencer if infer else None

        def fit(group: DocumentGroup) -> tuple[DocumentGroup, Floats | None]:
            if observe:
                observe(group.spans)
            return group, self.measure(group.spans) if inferencer else None

        return map_groups(fit, self.ste, batches, workload)

    def measure(self, spans: Spans) -> Floats:
        """A document's share of each shown topic, and then the share that no topic explains."""
        shares = self.inferencer.explained(spans)
        return np.column_stack([self.combine(shares), np.maximum(1 - shares.sum(axis=1), 0)])

    def completions(self, source: Source, text: TextOptions, resources: Resources) -> Doubles:
        """For each document, the log-likelihood of its second half, and the word pairs in that."""
        complete = self.inferencer.completions
        parts = map_documents(
            lambda spans, _, first: complete(spans, first), self.ste, [source], text, resources
        )
        return np.concatenate([np.zeros((0, 2)), *parts])

    def document_vectors(self, kind: str) -> Callable[[Spans], Floats]:
        """A function from documents to their "mean" or "per-topic" vectors, or their "topics"."""
        inferencer = self.inferencer
        return inferencer.mixtures if kind == "topics" else DocumentVectors(inferencer, kind)

    def token_topics(self, texts: Spans) -> Floats:
        """For each token, its probability of each of the model's topics, given its whole text."""
        runs = self.inferencer.token_topics(texts, self.inferencer.mixtures(texts))
        return np.concatenate([run.posteriors.dense(len(self.numbers)) for run in runs])

    def topic_vectors(self, drift: bool = True) -> Callable[[int], Floats]:
        """A function from a word's id to its vector in each of the model's topics.

        Without `drift`, the shift that a topic gives to all of its words is taken out.
        """
        return self.ste.sense_vectors if drift else DriftFreeSenses(self.ste)

    def context_space(self) -> ContextSpace:
        """The word vectors in which contexts are compared between groups of documents."""
        return ContextSpace(self.vocabulary, self.ste.word_vectors())

    @functools.cached_property
    def encoder(self) -> Encoder:
        return self.vocabulary.encoder()

    @functools.cached_property
    def inferencer(self) -> Inferencer:
        return Inferencer(self.ste)
