"""The topics of an STE model."""

import dataclasses

from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.models import Model, as_model_with_topics
from jetools.runtime.io.locations import Location
from jetools.runtime.options import check_range
from jetools.runtime.resources import Resources
from jetools.topic_analysis.evidence import read_evidence
from jetools.topic_analysis.labels import Labels
from jetools.topic_analysis.matching import TopicMatch, compared_words, match_topics
from jetools.topic_analysis.topic_model import TopicModel
from jetools.topic_analysis.topics import Topic, describe_topics

QUOTATIONS = 3


def topics(
    model: Model | Location,
    *,
    top: int = 10,
    ranking: str | None = None,
    labels: Labels | None = None,
    against: Model | Location | None = None,
    corpus: Corpus | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> list[Topic]:
    """Each topic's label, share and quality, with its `top` words, bigrams and documents.

    Args:
        model: An STE model, or its file.
        top: How many words, bigrams and documents each topic gets.
        ranking: "relevance", or "paper", which is the default only for a published model.
        labels: Names, merges and hides topics: a file, or a mapping from a topic's number to a
            name, or to None to hide it.
        against: Another STE model or its file, in which each topic's `match` is sought.
        corpus: The training text. It adds quotations, and coherence is then measured in it.
        text: How to read the corpus.
        resources: The threads and memory to use.
    """
    check_range("--top", top, 1, 2**31)
    view = as_model_with_topics(model, resources).topic_model("`topics`", labels)
    other = None if against is None else as_model_with_topics(against, resources)
    matches = None if other is None else _matches(view, other.topic_model("--against"))
    if corpus is None:
        described = describe_topics(view, top, ranking)
    else:
        text, resources = text or TextOptions(), resources or Resources()
        evidence = read_evidence(view, corpus, text, resources, min(top, QUOTATIONS))
        described = describe_topics(view, top, ranking, evidence.coherence)
        described = [
            dataclasses.replace(topic, quotations=list(map("".join, quotations)))
            for topic, quotations in zip(described, evidence.quotations, strict=True)
        ]
    return [
        dataclasses.replace(
            t, match=matches[t.topic].place, agreement=round(matches[t.topic].agreement, 6)
        )
        if matches
        else t
        for t in described
    ]


def label_rows(
    model: Model | Location, labels: Labels | None, resources: Resources
) -> list[tuple[int, str, str]]:
    """The topic, label and words of each of the model's topics, for `topics --format labels`."""
    return as_model_with_topics(model, resources).topic_model("`topics`", labels).label_rows()


def _matches(view: TopicModel, other: TopicModel) -> dict[int, TopicMatch]:
    """By shown topic. A merged one has the match of its member that agrees best."""
    found = match_topics(compared_words(view.ste), compared_words(other.ste))
    return {
        topic: max((found[member] for member in members), key=lambda match: match.agreement)
        for topic, members in view.members.items()
    }
