"""The topics' cards, the tree of related topics, and each word's topics."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from jetools.models import HIDDEN, TopicModel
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
    """`fields_of` gives the values of the document with some number and name.

    A term is [word, p(w|z), p(z|w)], and `rankings` lists the terms for each stop of the slider.
    """
    usage, spellings = view.usage, view.vocabulary.words
    described = describe_topics(
        view, TOPIC_WORDS, coherence=evidence.coherence if evidence else None
    )
    rankings = view.rankings(slider_stops(view), TOPIC_WORDS)
    typical = typical_documents(view, quoted_documents(view))
    cards = []
    for place, topic in enumerate(described):
        lists = [ranking[topic.topic] for ranking in rankings]
        entries = np.unique(np.concatenate(lists))
        words = [spellings[word][:LONGEST_TERM] for word in usage.pairs.words[entries]]
        weights = usage.counts[entries] / (usage.topic_totals[topic.topic] or 1)
        quotations = evidence.quotations[place] if evidence else [[]] * len(typical[place])
        cards.append(
            {
                "topic": topic.topic,
                "label": topic.label[:LONGEST_NAME],
                "named": topic.topic in view.given,
                "members": topic.members,
                "share": round(topic.share, 6),
                "coherence": topic.coherence,
                "exclusivity": topic.exclusivity,
                "terms": list(
                    zip(words, *map(rounded, (weights, usage.shares[entries])), strict=True)
                ),
                "rankings": [entries.searchsorted(listed).tolist() for listed in lists],
                "bigrams": [bigram[:LONGEST_TERM] for bigram in topic.bigrams[:TOPIC_BIGRAMS]],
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


def topics_of_words(view: TopicModel, ranks: Counts, count: int) -> list[list[int]]:
    """For the `count` most frequent words: topic, percent, topic, percent..., by falling share.

    `ranks` has each word's place in the order of frequency.
    """
    pairs, shares = view.usage.pairs, view.usage.shares
    entries = np.flatnonzero((ranks < count)[pairs.words] & (view.numbers != HIDDEN)[pairs.topics])
    entries = entries[np.rint(100 * shares[entries]) > 0]
    entries = entries[np.lexsort((-shares[entries], ranks[pairs.words[entries]]))]
    flat = np.column_stack([pairs.topics[entries], np.rint(100 * shares[entries]).astype(int)])
    bounds = np.searchsorted(ranks[pairs.words[entries]], np.arange(count + 1)).tolist()
    return [
        flat[first : min(end, first + TOPICS_OF_A_WORD)].ravel().tolist()
        for first, end in itertools.pairwise(bounds)
    ]


def rounded(values: AnyArray) -> list[float]:
    return [float(f"{value:.4g}") for value in values.tolist()]
