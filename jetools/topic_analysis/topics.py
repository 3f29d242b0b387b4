"""Describes each topic by its words, bigrams and documents."""

import dataclasses
import math

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Doubles
from jetools.runtime.options import check_choice
from jetools.runtime.threads import spans
from jetools.ste.core.ranking import RELEVANCE, entries_by_topic
from jetools.ste.model import SteModel
from jetools.topic_analysis.names import starts_with_negation
from jetools.topic_analysis.quality import exclusivity, stored_coherence
from jetools.topic_analysis.quotes import typical_documents
from jetools.topic_analysis.settings import RANKINGS
from jetools.topic_analysis.topic_model import TopicModel
from jetools.vectors.top_k import top_k

# Eq. 9 alone favours rare names, so it only chooses among the topic's most relevant bigrams: so
# many for each one shown.
BIGRAM_SHORTLIST = 3
# A topic lists only bigrams that it uses so often, and at least as much as the corpus does.
FEWEST_BIGRAM_USES = 3


@dataclasses.dataclass(frozen=True)
class Topic:
    """`weights` has p(w|z) of each of the `words`. A measure that is not known is None.

    `members` lists the model's topics that labels have merged into this one. With a corpus,
    `quotations` has a text for each of the first `documents`, empty if it was not found.
    Against another model, `agreement` is the share of the topic's top 20 words that its best match
    there has too, and `match` is that topic's number, or None if they agree on under a quarter.
    """

    topic: int
    share: float
    words: list[str]
    bigrams: list[str]
    documents: list[str]
    label: str = ""
    weights: list[float] = dataclasses.field(default_factory=list)
    coherence: float | None = None
    exclusivity: float | None = None
    members: list[int] = dataclasses.field(default_factory=list)
    quotations: list[str] = dataclasses.field(default_factory=list)
    match: int | None = None
    agreement: float | None = None


def describe_topics(
    view: TopicModel, top: int, ranking: str | None = None, coherence: Doubles | None = None
) -> list[Topic]:
    """Each shown topic with its `top` words, bigrams and documents, in the order of `ranking`.

    By default that is "paper" for a --published model, and else "relevance".
    `coherence` has a value for each shown topic, to replace that of the training text.
    """
    ranking = ranking or ("paper" if view.ste.settings.published else "relevance")
    words, bigrams = _top_words(view, top, ranking), _top_bigrams(view, top, ranking)
    coherence = stored_coherence(view) if coherence is None else coherence
    exclusive, typical = exclusivity(view), typical_documents(view, top)
    spellings = view.vocabulary.words
    return [
        Topic(
            topic,
            float(view.shares[place]),
            [spellings[word] for word in words[place]],
            [f"{spellings[first]} {spellings[second]}" for first, second in bigrams[place]],
            [document.name for document in typical[place]],
            view.names[topic],
            [float(f"{weight:.6g}") for weight in view.word_weights(topic, words[place])],
            _measure(coherence[place]),
            _measure(exclusive[place]),
            view.members[topic],
        )
        for place, topic in enumerate(view.topics)
    ]


def _top_words(view: TopicModel, count: int, ranking: str) -> list[Counts]:
    check_choice("--ranking", ranking, RANKINGS)
    if ranking == "relevance":
        return view.top_words(count)
    ranked = _top_bigrams(view, 4 * count, ranking)
    return [np.array(list(dict.fromkeys(pairs.flat))[:count], np.int64) for pairs in ranked]


def _top_bigrams(view: TopicModel, count: int, ranking: str) -> list[Counts]:
    """Rows of two ids, by Eq. 9: among the bigrams that a topic uses most or, for "paper", all."""
    model = view.ste
    table = model.bigrams.table
    # A word said twice predicts itself, and would lead every topic. The paper lists none.
    table = table[table[:, 0] != table[:, 1]]
    is_new = np.ones(len(table), bool)
    is_new[1:] = (table[1:, 0] != table[:-1, 0]) | (table[1:, 1] != table[:-1, 1])
    pairs = table[np.flatnonzero(is_new), :2].astype(np.int64)
    if ranking == "paper":
        shortlists = [np.arange(len(pairs))] * model.topic_count
    else:
        owners = np.cumsum(is_new) - 1
        shortlists = _typical_bigrams(view, table, pairs, owners, BIGRAM_SHORTLIST * count)
    ranked = []
    for topic, members in view.members.items():
        listed = pairs[shortlists[topic]]
        fits = np.max([_bigram_scores(model, listed, member) for member in members], axis=0)
        ranked.append(listed[top_k(fits, count)])
    return ranked


def _typical_bigrams(
    view: TopicModel, table: AnyArray, pairs: Counts, owners: Counts, count: int
) -> list[Counts]:
    """For each topic number, the `count` most relevant of the distinct `pairs`.

    `owners` has the pair of each row in this `table` of bigrams.
    """
    model, topic_count = view.ste, view.ste.topic_count
    # A pair counts as its weaker word does, but a negation does not weaken it.
    firsts, seconds = pairs.T
    deciding = np.where(starts_with_negation(model.vocabulary.words, firsts), seconds, firsts)
    is_named, discounts = model.naming_frequencies > 0, view.ranking.discounts
    rows = np.flatnonzero((is_named[deciding] & is_named[seconds])[owners])
    topics, counts = table[rows, 2:].T
    keys = owners[rows] * topic_count + view.merged_numbers[topics]
    keys, entries = np.unique(keys, return_inverse=True)
    (bigrams, topics), counts = divmod(keys, topic_count), np.bincount(entries, counts)
    shares, totals = counts / np.bincount(bigrams, counts)[bigrams], view.usage.topic_totals
    discounted = counts * np.minimum(discounts[deciding], discounts[seconds])[bigrams]
    scores = RELEVANCE * np.log(discounted) + (1 - RELEVANCE) * np.log(shares)
    is_typical = (counts >= FEWEST_BIGRAM_USES) & (shares >= (totals / totals.sum())[topics])
    groups = (group[is_typical[group]] for group in entries_by_topic(topics, topic_count))
    return [bigrams[group[top_k(scores[group], count)]] for group in groups]


def _bigram_scores(model: SteModel, pairs: Counts, topic: int) -> AnyArray:
    """V[second, z] . U[first, z]. The paper takes the rest of Eq. 9 as constant."""
    vectors, scores = model.vectors, np.empty(len(pairs), np.float32)
    for part in spans(len(pairs), 8192):
        topics = np.full(part.stop - part.start, topic)
        inputs = vectors.rows(vectors.input, pairs[part, 0], topics)
        outputs = vectors.rows(vectors.output, pairs[part, 1], topics)
        scores[part] = np.einsum("bi,bi->b", inputs, outputs)
    return scores


def _measure(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 6)
