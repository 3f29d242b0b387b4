"""The report's comparisons of periods and groups: of topics' shares, and of words' use."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from jetools.report.settings import Comparison
from jetools.report.topic_cards import LONGEST_TERM
from jetools.runtime.messages import warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.topic_analysis.view import TopicView
from jetools.topic_trends.changes import SIGNIFICANCE
from jetools.topic_trends.contexts import WordsByGroup
from jetools.topic_trends.groups import LEFT_OUT, PERIODS, Column, FieldCollector, Grouping
from jetools.topic_trends.run import compare_words
from jetools.topic_trends.shares import SHARES_BYTES, group_shares
from jetools.topic_trends.store import DocumentStore

Json = dict[str, Any]

# Unasked, a curve has at most so many points, which leaves each enough documents and room.
USUAL_POINTS = 30
# A word's neighbours are listed for at most so many groups, which fill a card.
WORD_GROUPS = 10
WORD_NEIGHBORS = 6
# These bound the page's size. Beyond them, ranges are widened and the largest of the rest shown.
MAX_POINTS = 250
MAX_CATEGORIES = 50
MAX_CHARTED_TOPICS = 100


@dataclasses.dataclass(frozen=True)
class Field:
    column: Column
    grouping: Grouping


def read_fields(collected: Sequence[FieldCollector], asked: Comparison) -> list[Field]:
    fields, bin = [], asked.bin
    for collector in collected:
        insists = len(collected) == 1 and bool(bin or asked.date_format)
        column = Column(collector, asked.date_format, bin in PERIODS, insists)
        grouping = column.grouping(bin or column.bin_for(USUAL_POINTS))
        if column.kind != "categories":
            bin = None
            if len(grouping.groups) > MAX_POINTS:
                warn(f"a chart has room for {MAX_POINTS} points, so --bin was widened.")
                grouping = column.grouping(column.bin_for(MAX_POINTS))
        fields.append(Field(column, grouping))
    if bin:
        raise fields[0].column.refuse_categories()
    return fields


def largest_groups(grouping: Grouping, most: int) -> Grouping:
    """The others' documents are left out, and the order is kept."""
    sizes = np.bincount(grouping.of_document[grouping.of_document != LEFT_OUT])
    return grouping.only(np.sort(np.argsort(-sizes, kind="stable")[:most]))


def share_charts(
    store: DocumentStore, view: TopicView, grouping: Grouping, all_groups: int, resources: Resources
) -> Json:
    """A group is [name, documents, start, end], and a series [topic, shares, lows, highs]."""
    cells = len(grouping.groups) * len(view)
    plan_memory(resources, Needs("the report's charts", fixed=SHARES_BYTES + 24 * cells))
    found = group_shares(store, grouping.of_document, len(grouping.groups))
    columns = np.sort(np.argsort(-view.shares, kind="stable")[:MAX_CHARTED_TOPICS])
    tables = found.means, found.lows, found.highs
    return {
        "field": grouping.field[:LONGEST_TERM],
        "kind": grouping.kind,
        "allGroups": all_groups,
        "leftOut": int((grouping.of_document == LEFT_OUT).sum()),
        "groups": [
            [group.name[:LONGEST_TERM], size, group.start, group.end]
            for group, size in zip(grouping.groups, found.documents.tolist(), strict=True)
        ],
        "series": [
            [view.topics[column], *(table[:, column].round(7).tolist() for table in tables)]
            for column in columns
        ],
    }


def word_changes(
    store: DocumentStore, view: TopicView, fields: Sequence[Field], resources: Resources
) -> Json | None:
    """By the first field of numbers or dates, or else by the first. Words are given as ids.

    A word is [id, score, p, its counts, its lists of neighbours], from the most changed down.
    """
    field = min(fields, key=lambda field: field.column.kind == "categories")
    grouping, model = field.grouping, view.model
    if len(grouping.groups) > WORD_GROUPS:
        grouping = field.column.grouping(field.column.bin_for(WORD_GROUPS))
    grouping = largest_groups(store.without_empty(grouping), WORD_GROUPS)
    space, changes = compare_words(store, model, grouping.of_document, resources)
    if not len(changes.words):
        return None
    groups = len(grouping.groups)
    needed = WordsByGroup.memory(model, groups, len(changes.words))
    plan_memory(resources, Needs("the report's words by period", fixed=needed))
    found = WordsByGroup(space, store, grouping.of_document, changes.words)
    neighbors = [
        [[word for word, _ in nearest] for nearest in found.neighbors(group, WORD_NEIGHBORS)]
        for group in range(groups)
    ]
    columns = changes.words, changes.scores.round(4), changes.p_values.round(3), found.counts.T
    return {
        "field": grouping.field[:LONGEST_TERM],
        "groups": [group.name[:LONGEST_TERM] for group in grouping.groups],
        "tried": len(changes.words),
        "significant": int((changes.p_values <= SIGNIFICANCE).sum()),
        "words": list(
            zip(*(c.tolist() for c in columns), zip(*neighbors, strict=True), strict=True)
        ),
    }
