"""The senses of a model that stores none: groups of topics in which a word has like neighbours."""

import functools
from collections.abc import Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.threads import spans
from jetools.senses.neighborhoods import FrequentWords
from jetools.senses.sense import Sense, SenseRule, Tagger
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

# Bounds the table of cosines with the frequent words.
PAIRS_AT_ONCE = 256


class GroupedTopics(SenseRule):
    """Topics in which a word hardly occurs belong to no sense, so shares may sum to under 1."""

    def of_words(self, words: Counts) -> Iterator[list[Sense]]:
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
