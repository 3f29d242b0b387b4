"""What the page shows of the topics: from the model alone, and from one pass over a corpus."""

import dataclasses
from typing import Any

from jetools.corpus.reading.sources import Source
from jetools.corpus.settings import TextOptions
from jetools.models import HIDDEN, DocumentGroup, TopicModel
from jetools.report import comparisons
from jetools.report.document_map import DocumentSample
from jetools.report.settings import Comparison
from jetools.report.topic_cards import (
    LONGEST_TERM,
    quoted_documents,
    slider_stops,
    topic_cards,
    topic_tree,
)
from jetools.runtime.arrays import Floats
from jetools.runtime.messages import warn
from jetools.runtime.resources import Resources
from jetools.senses.examples import ExampleFinder
from jetools.topic_analysis.evidence import read_evidence
from jetools.topic_trends.store import DocumentStore

Json = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Texts:
    sources: list[Source]
    options: TextOptions
    comparison: Comparison
    quotes: bool


def topic_findings(
    view: TopicModel, texts: Texts | None, resources: Resources, examples: ExampleFinder | None
) -> tuple[Json, comparisons.WordChanges | None]:
    """The sections on topics and, if `texts` are compared by a field, the words that change."""
    stops = slider_stops(view)
    found = {
        "tree": topic_tree(view),
        "slider": {"stops": stops, "start": stops.index(view.usual_weight)},
        "hiddenTopics": int((view.numbers == HIDDEN).sum()),
    }
    if texts is None:
        return found | {"topics": topic_cards(view, None, lambda _number, _name: [])}, None
    asked = texts.comparison
    size = len(view.vocabulary) if asked.fields else 0
    with DocumentStore(asked.fields, asked.where, len(view) + 1, size, resources) as store:
        read, changes = _read(view, texts, store, resources, examples)
    return found | read, changes


def _read(
    view: TopicModel,
    texts: Texts,
    store: DocumentStore,
    resources: Resources,
    examples: ExampleFinder | None,
) -> tuple[Json, comparisons.WordChanges | None]:
    asked, sample = texts.comparison, DocumentSample(len(view), texts.quotes)

    def collect(group: DocumentGroup, shares: Floats) -> None:
        sample.add(group, shares[:, :-1], store.add(group, shares))

    quotations = quoted_documents(view) if texts.quotes else 0
    observers = [sample.observe, *([examples.observe] if examples else [])]
    reading = texts.sources, texts.options, resources
    evidence = read_evidence(view, *reading, quotations, store.wanted_fields, collect, observers)
    store.filter.check()
    store.filter.describe()
    fields, groupings = comparisons.read_fields(store.fields, asked), []
    charts: list[Json] = []
    for field in fields:
        if cause := field.unfit:
            warn(f"{cause} It is left off the page.")
            continue
        field.column.describe(field.grouping)
        grouping = whole = store.counted(field.grouping, describe=not charts)
        if grouping.kind == "categories":
            grouping = comparisons.largest_groups(whole, comparisons.MAX_CATEGORIES)
        groupings.append(grouping)
        charts.append(comparisons.share_charts(store, view, grouping, len(whole.groups), resources))
    fields = [field for field in fields if not field.unfit]

    def values(number: int) -> list[str]:
        return [field.column.value(number)[:LONGEST_TERM] for field in fields if texts.quotes]

    def about(number: int) -> list[Any]:
        return [values(number), [int(grouping.of_document[number]) for grouping in groupings]]

    def values_if_found(number: int, name: str) -> list[str]:
        return values(number) if (number, name) in evidence.located else []

    changes = comparisons.word_changes(store, view, fields, resources) if fields else None
    cards = topic_cards(view, evidence, values_if_found)
    # The whole page means the same by a share: its part of the average document.
    *shares, unassigned = comparisons.overall_shares(store, resources)
    measured = dict(zip(view.topics, shares, strict=True))
    return {
        "topics": [card | {"share": measured[card["topic"]]} for card in cards],
        "unassigned": unassigned,
        "where": store.filter.conditions,
        "comparisons": charts,
        "documentMap": sample.map(about) if len(view) > 1 else None,
    }, changes
