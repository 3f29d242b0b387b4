"""The report's comparisons of periods and groups: of topics' shares, and of words' use."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from jetools.models import TopicModel
from jetools.report.settings import Comparison
from jetools.report.topic_cards import LONGEST_TERM
from jetools.runtime.arrays import AnyArray, Counts
from jetools.runtime.messages import warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.topic_trends.changes import Changes
from jetools.topic_trends.columns import Column, read_columns
from jetools.topic_trends.contexts import word_counts
from jetools.topic_trends.fields import FieldCollector
from jetools.topic_trends.groups import LEFT_OUT, Grouping
from jetools.topic_trends.rows import FEW_DOCUMENTS
from jetools.topic_trends.run import compare_words
from jetools.topic_trends.shares import SHARES_BYTES, SIGNIFICANCE, group_shares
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
    """`unfit` says why the field cannot be charted, if it cannot."""

    column: Column
    grouping: Grouping
    unfit: str | None


def read_fields(collected: Sequence[FieldCollector], asked: Comparison) -> list[Field]:
    """Each field's groups, as many as a chart has room for."""
    fields = []
    for column in read_columns(collected, asked.bin, asked.date_format, len(collected) == 1):
        grouping = column.grouping(column.bin or column.bin_for(USUAL_POINTS))
        if column.kind != "categories" and len(grouping.groups) > MAX_POINTS:
            warn(f"a chart has room for {MAX_POINTS} points, so --bin was widened.")
            grouping = column.grouping(column.bin_for(MAX_POINTS))
        unfit = column.nearly_unique(grouping) if column.kind == "categories" else None
        fields.append(Field(column, grouping, unfit))
    return fields


def overall_shares(store: DocumentStore, resources: Resources) -> list[float]:
    """The mean of each column of shares over all the documents that count."""
    plan_memory(resources, Needs("the report's shares", fixed=SHARES_BYTES))
    everything = store.counted(store.whole())
    if not everything.groups:
        return [0.0] * (store.columns - 1) + [1.0]
    return list(group_shares(store, everything.of_document, 1).means[0].round(7).tolist())


def largest_groups(grouping: Grouping, most: int) -> Grouping:
    """Keeps the `most` largest groups, in their order, and leaves out all other documents."""
    return grouping.only(np.sort(np.argsort(-grouping.sizes, kind="stable")[:most]))


def share_charts(
    store: DocumentStore,
    view: TopicModel,
    grouping: Grouping,
    all_groups: int,
    resources: Resources,
) -> Json:
    """A group is [name, documents, start, end], and a series [topic, shares, lows, highs, peak].

    The last series is the unassigned text, with no topic. A peak is a group's place, or else -1.
    """
    cells = len(grouping.groups) * len(view)
    plan_memory(resources, Needs("the report's charts", fixed=SHARES_BYTES + 24 * cells))
    found = group_shares(store, grouping.of_document, len(grouping.groups))
    overall = found.documents @ found.means[:, :-1]
    columns = [*np.sort(np.argsort(-overall, kind="stable")[:MAX_CHARTED_TOPICS]), len(view)]
    topics, peaks = [*view.topics, None], found.peaks().tolist()
    tables = [table.T.round(7).tolist() for table in (found.means, found.lows, found.highs)]
    return {
        "field": grouping.field[:LONGEST_TERM],
        "kind": grouping.kind,
        "allGroups": all_groups,
        "leftOut": int((grouping.of_document == LEFT_OUT).sum()),
        "fewDocuments": FEW_DOCUMENTS,
        "groups": [
            [group.name[:LONGEST_TERM], size, group.start, group.end]
            for group, size in zip(grouping.groups, found.documents.tolist(), strict=True)
        ],
        "series": [[topics[z], *(table[z] for table in tables), peaks[z]] for z in columns],
    }


@dataclasses.dataclass(frozen=True)
class WordChanges:
    """The words that were compared between the groups of a `field`, from the most changed down.

    `counts`[word, group] has their uses, and `neighbors`[word, group] the nearest ids, or -1.
    """

    field: str
    groups: list[str]
    words: Counts
    changes: Changes
    counts: AnyArray
    neighbors: Counts

    def as_json(self, ranks: Counts, kept: int) -> Json:
        """A word is [rank, score, p, counts, neighbours, low, high].

        Only ranks below `kept` are mentioned.
        """
        found = self.changes
        near = np.where(self.neighbors >= 0, ranks[self.neighbors], kept).tolist()
        neighbors = [[[rank for rank in some if rank < kept] for some in word] for word in near]
        first = ranks[self.words], found.scores.round(4), found.p_values.round(3), self.counts
        last = found.lows.round(4).tolist(), found.highs.round(4).tolist()
        rows = zip(*(column.tolist() for column in first), neighbors, *last, strict=True)
        return {
            "field": self.field,
            "groups": self.groups,
            "tried": len(self.words),
            "significant": int((found.p_values <= SIGNIFICANCE).sum()),
            "words": [list(row) for row in rows if row[0] < kept],
        }


def word_changes(
    store: DocumentStore, view: TopicModel, fields: Sequence[Field], resources: Resources
) -> WordChanges | None:
    """Compare the words by the first field of numbers or dates, or else by the first field."""
    field = min(fields, key=lambda field: field.column.kind == "categories")
    grouping = field.grouping
    if len(grouping.groups) > WORD_GROUPS:
        grouping = field.column.grouping(field.column.bin_for(WORD_GROUPS))
    grouping = largest_groups(store.counted(grouping), WORD_GROUPS)
    contexts, changes, threads = compare_words(store, view, grouping.of_document, resources)
    if not len(changes.places):
        return None
    words = contexts.words[changes.places]
    counts = word_counts(store, grouping.of_document, words).T
    nearest = [ids[changes.places] for ids, _ in contexts.neighbors(WORD_NEIGHBORS, threads)]
    names = [group.name[:LONGEST_TERM] for group in grouping.groups]
    by_word = words, changes, counts, np.stack(nearest, axis=1)
    return WordChanges(grouping.field[:LONGEST_TERM], names, *by_word)
