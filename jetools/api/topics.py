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
from jetools.topic_analysis.topics import Topic, describe_topics

QUOTATIONS = 3


def topics(
    model: Model | Location,
    *,
    top: int = 10,
    ranking: str = "relevance",
    labels: Labels | None = None,
    corpus: Corpus | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> list[Topic]:
    """Each topic's label, share and quality, with its `top` words, bigrams and documents.

    `model` is an STE model or its file. `ranking` is "relevance" or "paper". `labels` names, merges
    and hides topics: a file, or a mapping from a topic's number to a name or None.
    `corpus` is the training text. It adds quotations, and coherence is then measured in it.
    """
    check_range("--top", top, 1, 2**31)
    view = as_model_with_topics(model, resources).topic_model("`topics`", labels)
    if corpus is None:
        return describe_topics(view, top, ranking)
    text, resources = text or TextOptions(), resources or Resources()
    evidence = read_evidence(view, corpus, text, resources, min(top, QUOTATIONS))
    described = describe_topics(view, top, ranking, evidence.coherence)
    return [
        dataclasses.replace(topic, quotations=list(map("".join, quotations)))
        for topic, quotations in zip(described, evidence.quotations, strict=True)
    ]
