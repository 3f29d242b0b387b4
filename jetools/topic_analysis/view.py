"""A model's topics as a user's labels show them: named, merged or hidden."""

import functools

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.errors import JetoolsError
from jetools.ste.core.parameters import WordTopics
from jetools.ste.core.ranking import relevant_entries
from jetools.ste.core.usage import WordUsage
from jetools.ste.model import SteModel
from jetools.topic_analysis.labels import Labels, read_labels

HIDDEN = -1
# The top words that name a topic without a label: enough to tell topics apart in a legend.
NAME_WORDS = 3


class TopicView:
    """Topics of one name are merged, and go by the lowest of their numbers.

    `members` maps each shown topic, in ascending order, to the model's topics in it. `numbers` has
    the reverse, with HIDDEN for a hidden topic. `given` has the names that a user chose. A hidden
    topic's text still counts in every total, so hiding it changes no other topic's share.
    """

    def __init__(self, model: SteModel, labels: Labels | None = None) -> None:
        self.model = model
        names: dict[int, str | None] = dict(enumerate(model.topic_names))
        if labels is not None:
            names |= read_labels(labels, model.topic_count)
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
        """By shown topic: the name that it was given, or else its top words."""
        words = self.model.vocabulary.words
        return {
            topic: self.given.get(topic) or ", ".join(words[w] for w in top) or f"topic {topic}"
            for topic, top in zip(self.topics, self.top_words(NAME_WORDS), strict=True)
        }

    @functools.cached_property
    def distinct_names(self) -> dict[int, str]:
        """The same, but top words follow the topic's number, as two topics may share them."""
        return {z: self.given.get(z, f"{z}: {name}") for z, name in self.names.items()}

    @functools.cached_property
    def usage(self) -> WordUsage:
        """The model's counts, with those of merged topics added up under the shown number."""
        usage, count = self.model.usage, self.model.topic_count
        if np.array_equal(self.merged_numbers, np.arange(count)):
            return usage
        keys = usage.pairs.words * count + self.merged_numbers[usage.pairs.topics]
        keys, entries = np.unique(keys, return_inverse=True)
        pairs = WordTopics.of(keys // count, keys % count, len(self.model.vocabulary), count)
        return WordUsage(pairs, np.bincount(entries, usage.counts).astype(np.float32))

    @property
    def merged_numbers(self) -> Counts:
        """As `numbers`, but a hidden topic keeps its own."""
        return np.where(self.numbers == HIDDEN, np.arange(len(self.numbers)), self.numbers)

    @functools.cached_property
    def shares(self) -> Floats:
        """Each shown topic's part of the training corpus."""
        return self.combine(self.model.topic_shares)

    def combine(self, shares: Floats) -> Floats:
        """From K shares in the last axis to one for each shown topic."""
        order, starts = self._runs
        return np.add.reduceat(shares[..., order], starts, axis=-1)

    def top_entries(self, count: int) -> list[Counts]:
        """For each shown topic, the entries of `usage` that hold its most relevant words."""
        ranked = relevant_entries(self.usage, self.model.naming_frequencies, count)
        return [ranked[topic] for topic in self.topics]

    def top_words(self, count: int) -> list[Counts]:
        return [self.usage.pairs.words[entries] for entries in self.top_entries(count)]

    def word_weights(self, topic: int, words: Counts) -> AnyArray:
        """p(w|z) of these words."""
        entries = self.usage.pairs.find(words, np.full(len(words), topic))
        counts = np.where(entries >= 0, self.usage.counts[entries], 0)
        return np.asarray(counts / (self.usage.topic_totals[topic] or 1))

    def shown(self, topics: list[int]) -> list[int]:
        """The shown topics that these of the model's belong to, in the same order."""
        return [n for n in dict.fromkeys(self.numbers[topics].tolist()) if n != HIDDEN]

    @functools.cached_property
    def _runs(self) -> tuple[Counts, Counts]:
        """The members of all shown topics laid end to end, and where each topic's begin."""
        sizes = np.array([len(members) for members in self.members.values()])
        return np.concatenate(list(self.members.values())), np.cumsum(sizes) - sizes
