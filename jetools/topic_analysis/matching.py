"""Matches the topics of one model with those of another, by their top words."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Sequence

from jetools.ste.core.ranking import relevant_entries
from jetools.ste.model import SteModel

# Topics are compared by so many top words (Greene et al. 2014).
COMPARED_WORDS = 20
# Topics that have less of those words in common are about different things.
LEAST_AGREEMENT = 0.25


@dataclasses.dataclass(frozen=True)
class TopicMatch:
    """`agreement` is the share of a topic's words that its match has too.

    `place` is that of the match in the other list, or None if no topic left agrees enough.
    """

    place: int | None
    agreement: float


def compared_words(model: SteModel) -> list[list[str]]:
    """For each topic, the top words by which it is recognised. None of them has a space.

    In a small vocabulary the top words include other topics', so only those count that the topic
    uses at least as often as the corpus does.
    """
    usage, words = model.usage, model.vocabulary.words
    tops = relevant_entries(usage, model.naming_frequencies, COMPARED_WORDS)
    return [
        [words[w].replace(" ", "_") for w in usage.pairs.words[top[usage.shares[top] >= share]]]
        for top, share in zip(tops, 0.999 * model.topic_shares, strict=True)
    ]


def match_topics(
    ours: Sequence[Sequence[str]],
    theirs: Sequence[Sequence[str]],
    numbers: Sequence[int] | None = None,
) -> list[TopicMatch]:
    """The match in `theirs` of each of `ours`, which are lists of words.

    Topics are matched one to one, the most alike first. Of equal matches, the one at the place that
    `numbers` gives for our topic wins; by default that is the topic's own place.
    """
    numbers, places = numbers or range(len(ours)), defaultdict[str, list[int]](list)
    for place, words in enumerate(theirs):
        for word in set(words):
            places[word].append(place)
    pairs = [
        (-shared / len(distinct), place != numbers[own], own, place)
        for own, distinct in enumerate(map(set, ours))
        for place, shared in Counter(place for word in distinct for place in places[word]).items()
    ]
    found, taken = dict[int, TopicMatch](), set[int]()
    for negated, _, own, place in sorted(pairs):
        if own not in found and place not in taken:
            found[own] = TopicMatch(place if -negated >= LEAST_AGREEMENT else None, -negated)
            taken.add(place)
    return [found.get(own, TopicMatch(None, 0.0)) for own in range(len(ours))]
