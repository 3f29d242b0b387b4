"""The report's comparisons of periods and groups: of topics' shares, and of words' use."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from jetools.models import TopicModel
from jetools.report.settings import Comparison
from jetools.report.topic_cards import LONGEST_TERM
from jetools.runtime.arrays import Counts
from jetools.runtime.messages import warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.topic_trends.changes import SIGNIFICANCE, Changes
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
    """Keeps the `most` largest groups, in their order, and leaves out all other documents."""
    sizes = np.bincount(grouping.of_document[grouping.of_document != LEFT_OUT])
    return grouping.only(np.sort(np.argsort(-sizes, kind="stable")[:most]))


def share_charts(
    store: DocumentStore,
    view: TopicModel,
    grouping: Grouping,
    all_groups: int,
    resources: Resources,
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


@dataclasses.dataclass(frozen=True)
class WordChanges:
    """The words that were compared between the groups of a `field`, from the most changed down.

    `counts` has each word's uses in each group, and `neighbors` the ids nearest to it there.
    """

    field: str
    groups: list[str]
    changes: Changes
    counts: list[list[int]]
    neighbors: list[tuple[list[int], ...]]

    def as_json(self, ranks: Counts, kept: int) -> Json:
        """A word is [rank, score, p, counts, neighbours]. Only ranks below `kept` are mentioned."""

        def shown(ids: list[int]) -> list[int]:
            return [rank for rank in ranks[ids].tolist() if rank < kept]

        found = self.changes
        columns = ranks[found.words], found.scores.round(4), found.p_values.round(3)
        rows = zip(*(c.tolist() for c in columns), self.counts, self.neighbors, strict=True)
        return {
            "field": self.field,
            "groups": self.groups,
            "tried": len(found.words),
            "significant": int((found.p_values <= SIGNIFICANCE).sum()),
            "words": [
                [rank, score, p, counts, list(map(shown, neighbors))]
                for rank, score, p, counts, neighbors in rows
                if rank < kept
            ],
        }


def word_changes(
    store: DocumentStore, view: TopicModel, fields: Sequence[Field], resources: Resources
) -> WordChanges | None:
    """Compare the words by the first field of numbers or dates, or else by the first field."""
    field = min(fields, key=lambda field: field.column.kind == "categories")
    grouping = field.grouping
    if len(grouping.groups) > WORD_GROUPS:
        grouping = field.column.grouping(field.column.bin_for(WORD_GROUPS))
    grouping = largest_groups(store.without_empty(grouping), WORD_GROUPS)
    space, changes = compare_words(store, view, grouping.of_document, resources)
    if not len(changes.words):
        return None
    groups = len(grouping.groups)
    needed = WordsByGroup.memory(view, groups, len(changes.words))
    plan_memory(resources, Needs("the report's words by period", fixed=needed))
    found = WordsByGroup(space, store, grouping.of_document, changes.words)
    neighbors = [
        [[word for word, _ in nearest] for nearest in found.neighbors(group, WORD_NEIGHBORS)]
        for group in range(groups)
    ]
    names = [group.name[:LONGEST_TERM] for group in grouping.groups]
    by_word = found.counts.T.tolist(), list(zip(*neighbors, strict=True))
    return WordChanges(grouping.field[:LONGEST_TERM], names, changes, *by_word)
