"""The senses of a model that stores none: groups of topics in which a word has like neighbours."""

import functools
from collections.abc import Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.runtime.options import check_range
from jetools.runtime.threads import spans
from jetools.senses.neighborhoods import FrequentWords, topics_share_a_space
from jetools.senses.neighbors import Candidates
from jetools.senses.sense import Sense, SenseRule, SenseTable, Tagger
from jetools.ste.core.spans import Spans
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.model import SteModel

# A word's topics are compared by their nearest neighbours among so many of the commonest
# words, whose vectors are the best trained. Averaging several neighbours evens out chance ones.
SENSE_REFERENCE_WORDS = 30_000
SENSE_NEIGHBORS = 10
# Two topics are one sense if the means of their neighbours have at least this cosine. A higher
# value splits more words that have one meaning; a lower one misses more second meanings.
SAME_SENSE_COSINE = 0.6

# The commonest words occur beside all words, so in each topic their vectors lie near every word of
# that topic. This many of them are listed as neighbours only of each other.
FUNCTION_WORDS = 50
# Bounds the table of cosines with the frequent words.
PAIRS_AT_ONCE = 256


class GroupedTopics(SenseRule):
    """Topics in which a word hardly occurs belong to no sense, so shares may sum to under 1."""

    def __init__(self, model: SteModel) -> None:
        super().__init__(model.vocabulary)
        self._model = model

    def table(self, words: Counts) -> SenseTable:
        listed = list(self._groups(words))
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

    def in_topic(self, word: int, topic: int, senses: list[Sense]) -> Sense:
        """The word's vector in one topic, numbered as the one of `senses` that ranks it highest."""
        model = self._model
        check_range("--topic", topic, 0, model.topic_count - 1)
        places = [(s.topics.index(topic), n) for n, s in enumerate(senses) if topic in s.topics]
        share = float(model.word_topics(word)[topic])
        return Sense(
            vector=model.sense_vectors(word)[topic],
            word=self.vocabulary.words[word],
            sense=min(places)[1] if places else None,
            share=share,
            count=round(share * model.usage.word_totals[word]),
            topics=[topic],
        )

    def vector_counts(self) -> Counts:
        words = self._model.usage.pairs.words[self._used_pairs]
        return np.bincount(words, minlength=len(self.vocabulary))

    def candidates(self, words: Counts) -> Candidates:
        """These words' vectors in the topics that use them."""
        model, pairs, used = self._model, self._model.usage.pairs, self._used_pairs
        vocabulary, places = self.vocabulary, np.full(len(self.vocabulary), -1)
        places[words] = np.arange(len(words))
        used = used[places[pairs.words[used]] >= 0]
        used = used[np.argsort(places[pairs.words[used]], kind="stable")]
        ids, topics = pairs.words[used], pairs.topics[used].astype(np.int64)
        units = model.senses(ids, topics)
        for part in spans(len(units), 1 << 12):
            units[part] = unit_rows(units[part])
        commonest = 0 if vocabulary.options.get("stopwords") else len(vocabulary) // 200
        apart = places[vocabulary.by_frequency[: min(FUNCTION_WORDS, commonest)]]
        return Candidates(places[ids], topics, units, apart, topics_share_a_space(model.settings))

    def candidates_bytes(self) -> int:
        """The mapped word side, and the copy of it that senses are made from."""
        side = self._model.vectors.input
        return 2 * (side.shared.nbytes + side.offsets.nbytes)

    @functools.cached_property
    def _used_pairs(self) -> Counts:
        return self._model.used_pairs()

    def _groups(self, words: Counts) -> Iterator[list[Sense]]:
        model = self._model
        frequent = FrequentWords(model, SENSE_REFERENCE_WORDS, SENSE_NEIGHBORS)
        for part in spans(len(words), PAIRS_AT_ONCE // min(model.topic_count, 16)):
            topics = [model.used_topics(word) for word in words[part]]
            sizes = list(map(len, topics))
            pairs = np.repeat(words[part], sizes), np.concatenate(topics)
            vectors = model.senses(*pairs)
            neighborhoods = frequent.neighborhoods(vectors, *pairs)
            for word, used, end in zip(words[part], topics, np.cumsum(sizes), strict=True):
                rows = slice(end - len(used), end)
                groups = _group_topics(neighborhoods[rows], SAME_SENSE_COSINE)
                shares, uses = model.word_topics(word)[used], model.usage.word_totals[word]
                senses = [
                    _merged(used[g], shares[g], vectors[rows][g], uses, model) for g in groups
                ]
                yield sorted(senses, key=lambda sense: -sense.share)

    @functools.cached_property
    def tagger(self) -> Tagger:
        return functools.partial(self._tag, Inferencer(self._model), {})

    def _tag(
        self,
        inferencer: Inferencer,
        known: dict[int, list[Sense]],
        documents: Spans,
        wanted: AnyArray | None = None,
    ) -> tuple[Counts, Floats]:
        """A sense gets the sum of its topics' posteriors. `known` keeps the senses found so far."""
        size, done = int(documents.lengths.sum()), 0
        senses, confidences = np.zeros(size, np.int64), np.ones(size, np.float32)
        for run in inferencer.tag(inferencer.fit(documents)):
            words = np.unique(run.words if wanted is None else run.words[wanted[run.words]])
            if new := [word for word in words.tolist() if word not in known]:
                known |= zip(new, self.of_words(np.array(new)), strict=True)
            for word in words.tolist():
                if len(own := known[word]) > 1:
                    uses = np.flatnonzero(run.words == word)
                    posteriors = run.posteriors[uses].dense(self._model.topic_count)
                    votes = np.array(
                        [posteriors[:, s.topics].sum(axis=1) + 1e-9 * s.share for s in own]
                    )
                    senses[done + uses] = votes.argmax(axis=0)
                    confidences[done + uses] = votes.max(axis=0) / votes.sum(axis=0)
            done += len(run.words)
        return senses, confidences


def _group_topics(neighborhoods: Floats, threshold: float) -> list[Counts]:
    """Leader clustering of a word's topics, which come by falling share.

    A topic leads a new group if its cosine with every earlier leader is under `threshold`. Each
    of the others joins the closest leader.
    """
    cosines, leaders = neighborhoods @ neighborhoods.T, [0]
    for row in range(1, len(cosines)):
        if cosines[row, leaders].max() < threshold:
            leaders.append(row)
    labels = cosines[:, leaders].argmax(axis=1)
    labels[leaders] = np.arange(len(leaders))
    return [np.flatnonzero(labels == label) for label in range(len(leaders))]


def _merged(
    topics: Counts, shares: AnyArray, vectors: Floats, uses: float, model: SteModel
) -> Sense:
    share, judged = min(float(shares.sum()), 1), bool(uses >= 2 * model.settings.min_sense_count)
    vector = shares @ vectors / shares.sum()
    return Sense(
        vector=vector, topics=topics.tolist(), share=share, count=round(share * uses), judged=judged
    )
