"""Topics of new documents."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from jetools.corpus.batches import Corpus
from jetools.corpus.reading.sources import as_sources
from jetools.corpus.settings import TextOptions
from jetools.models import HIDDEN, Model, TopicModel, as_model_with_topics
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources
from jetools.runtime.threads import Result
from jetools.senses.word_senses import sense_rule
from jetools.ste.inference.streaming import DocumentTopics, GroupTopics, infer_groups
from jetools.topic_analysis.labels import Labels


def infer(
    model: Model | Location,
    corpus: Corpus,
    *,
    tokens: bool = False,
    vector_kind: str | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
    keep_fields: str | Iterable[str] = (),
    labels: Labels | None = None,
    senses: bool = False,
    unassigned: bool = False,
) -> Iterator[DocumentTopics]:
    """The topics of each document of a corpus, in order.

    Args:
        model: An STE model, or its file.
        corpus: Files, folders or lists of tokens.
        tokens: Also give the likeliest topic of each known word.
        vector_kind: "mean" or "per-topic", to give a vector for each document too.
        text: How to read `corpus`.
        resources: The threads and the memory to use.
        keep_fields: Columns or JSON keys to pass on.
        labels: Names for the topics. Shares are still indexed by topic: merged topics add up under
            their lowest number, and the others, like hidden ones, are 0.
        senses: Also give the sense of each known word, numbered as `neighbors` lists them.
        unassigned: Leave the text that no topic explains out of the shares, as `trends` does, and
            give its share apart.
    """
    text, resources = text or TextOptions(), resources or Resources()
    fields = [keep_fields] if isinstance(keep_fields, str) else list(keep_fields)
    view = as_model_with_topics(model, resources).topic_model("`infer`", labels)
    asked = tokens, vector_kind, fields, senses, unassigned
    groups = infer_in_view(GroupTopics.rows, view, corpus, text, resources, *asked)
    return (row for rows in groups for row in rows)


def infer_in_view(
    then: Callable[[GroupTopics], Result],
    view: TopicModel,
    corpus: Corpus,
    text: TextOptions,
    resources: Resources,
    tokens: bool,
    vector_kind: str | None,
    fields: Iterable[str],
    senses: bool,
    unassigned: bool,
) -> Iterator[Result]:
    """`then` gets each group of documents, on the thread that fitted it."""
    sources, numbers = as_sources(corpus), view.numbers.tolist()

    def relabel(group: GroupTopics) -> Result:
        shares = np.zeros_like(group.topics)
        shares[:, view.topics] = view.combine(group.topics)
        tags = group.tokens and [
            [(w, numbers[z]) for w, z in tokens if numbers[z] != HIDDEN] for tokens in group.tokens
        ]
        return then(dataclasses.replace(group, topics=shares, tokens=tags))

    tagger = None
    if senses:
        rule = sense_rule(view.ste)
        resources.check_loading(rule.tagger_bytes(), "telling senses apart")
        tagger = rule.tagger
    asked = tokens, vector_kind, fields, (lambda spans: tagger(spans, None)) if tagger else None
    work = then if len(view) == len(numbers) else relabel
    return infer_groups(work, view.ste, sources, text, resources, *asked, unassigned)
