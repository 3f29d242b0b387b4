"""The topics' cards, the tree of related topics, and each word's topics."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jetools.models import HIDDEN, TopicModel
from jetools.report.privacy import masked
from jetools.runtime.arrays import AnyArray, Counts, unit_rows
from jetools.topic_analysis.evidence import Evidence
from jetools.topic_analysis.quotes import typical_documents
from jetools.topic_analysis.topics import describe_topics

Json = dict[str, Any]

# What fits on a topic's card.
TOPIC_WORDS = 10
TOPIC_BIGRAMS = 5
TOPIC_DOCUMENTS = 3
# The slider's stops, from lift alone to probability alone. The usual weight is among them.
SLIDER_STOPS = [stop / 10 for stop in range(11)]
# The tree has a row for each topic, and more would not fit on two screens.
TREE_TOPICS = 60
# Topics are compared on so many of the commonest words, whose counts are the least noisy.
TREE_WORDS = 5000
# Those of a word's topics that a search lists, if they have 1% of its uses.
TOPICS_OF_A_WORD = 5
# These bound the page's size, whatever the model's.
MAX_SLIDER_TOPICS = 500
MAX_DOCUMENTS = 1000
LONGEST_NAME = 200
LONGEST_TERM = 60


def quoted_documents(view: TopicModel) -> int:
    """How many documents each topic's card quotes: none if there are very many topics."""
    return min(TOPIC_DOCUMENTS, MAX_DOCUMENTS // len(view))


def topic_cards(
    view: TopicModel, evidence: Evidence | None, fields_of: Callable[[int, str], list[str]]
) -> list[Json]:
    """`fields_of` gives the values of the document with some number and name. Documents are named
    only if the `evidence` quotes them.

    A term is [word, p(w|z), p(z|w)], and `rankings` lists the terms for each stop of the slider.
    """
    usage, spellings = view.usage, view.vocabulary.words
    described = describe_topics(
        view, TOPIC_WORDS, coherence=evidence.coherence if evidence else None
    )
    rankings = [view.top_entries(TOPIC_WORDS, stop) for stop in slider_stops(view)]
    typical = typical_documents(view, len(max(evidence.quotations, key=len)) if evidence else 0)
    cards = []
    for place, topic in enumerate(described):
        lists = [ranking[place] for ranking in rankings]
        entries = np.unique(np.concatenate(lists))
        words = [masked(spellings[word])[:LONGEST_TERM] for word in usage.pairs.words[entries]]
        weights = usage.counts[entries] / (usage.topic_totals[topic.topic] or 1)
        quotations = evidence.quotations[place] if evidence else []
        cards.append(
            {
                "topic": topic.topic,
                "label": (view.given.get(topic.topic) or masked(topic.label))[:LONGEST_NAME],
                "named": topic.topic in view.given,
                "members": topic.members,
                "share": round(topic.share, 6),
                "coherence": topic.coherence,
                "exclusivity": topic.exclusivity,
                "terms": list(
                    zip(words, *map(rounded, (weights, usage.shares[entries])), strict=True)
                ),
                "rankings": [entries.searchsorted(listed).tolist() for listed in lists],
                "bigrams": [
                    masked(bigram)[:LONGEST_TERM] for bigram in topic.bigrams[:TOPIC_BIGRAMS]
                ],
                "documents": [
                    [
                        one.name[:LONGEST_NAME],
                        parts,
                        fields_of(one.place[0], one.name) if one.place else [],
                    ]
                    for one, parts in zip(typical[place], quotations, strict=True)
                ],
            }
        )
    return cards


def slider_stops(view: TopicModel) -> list[float]:
    return SLIDER_STOPS if len(view) <= MAX_SLIDER_TOPICS else [view.usual_weight]


def topic_tree(view: TopicModel) -> Any:
    """The largest topics, joined by average linkage. A node is a topic or [distance, left, right].

    The distance is 1 less the cosine of the roots of p(w|z), after their mean is taken away.
    """
    topics = np.array(view.topics)[np.argsort(-view.shares, kind="stable")[:TREE_TOPICS]]
    words = view.vocabulary.by_frequency[:TREE_WORDS]
    roots = np.sqrt([view.word_weights(topic, words) for topic in topics])
    units = unit_rows(roots - roots.mean(axis=0))
    distances = 1.0 - (units @ units.T).astype(float)
    np.fill_diagonal(distances, np.inf)
    nodes, sizes = list[Any](topics.tolist()), np.ones(len(topics))
    for _ in range(len(topics) - 1):
        left, right = sorted(divmod(int(distances.argmin()), len(topics)))
        nodes[left] = [round(float(distances[left, right]), 3), nodes[left], nodes[right]]
        joined = np.average(distances[[left, right]], axis=0, weights=sizes[[left, right]])
        distances[left] = distances[:, left] = joined
        distances[right] = distances[:, right] = np.inf
        sizes[left] += sizes[right]
    return nodes[0]


def topics_of_words(view: TopicModel, ranks: Counts, count: int) -> dict[str, AnyArray]:
    """The `topics` of the `count` most frequent words by falling `shares`, which are in percent.

    `ranks` has each word's place in the order of frequency, and `sizes` its number of topics.
    """
    pairs, shares = view.usage.pairs, view.usage.shares
    is_shown = (ranks < count)[pairs.words] & (view.numbers != HIDDEN)[pairs.topics]
    entries = np.flatnonzero(is_shown & (shares > 0.005))
    # One integer holds a word's rank, its share and the topic, as plain numbers sort fastest.
    lacking = np.rint(1e6 * (1 - shares[entries])).astype(np.int64)
    keys = np.sort(ranks[pairs.words[entries]] << 36 | lacking << 16 | pairs.topics[entries])
    sizes = np.bincount(keys >> 36, minlength=count)
    keys = keys[np.arange(len(keys)) - (np.cumsum(sizes) - sizes)[keys >> 36] < TOPICS_OF_A_WORD]
    return {
        "sizes": np.minimum(sizes, TOPICS_OF_A_WORD),
        "topics": keys & 0xFFFF,
        "shares": (1_005_000 - (keys >> 16 & 0xFFFFF)) // 10_000,
    }


def rounded(values: AnyArray) -> list[float]:
    return [float(f"{value:.4g}") for value in values.tolist()]
