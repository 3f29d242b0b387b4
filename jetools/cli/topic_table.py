"""The output of `jetools infer` in each of its formats, made a column at a time."""

import abc
import json
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from jetools.cli.printing import safe_json
from jetools.formats._shares import format_shares
from jetools.formats.oddities import Oddities
from jetools.formats.tsv import text_cells
from jetools.models import TopicModel
from jetools.runtime.arrays import Counts
from jetools.runtime.errors import UsageError
from jetools.runtime.messages import printable
from jetools.ste.inference.streaming import GroupTopics
from jetools.vectors.top_k import top_k

SMALLEST_SHARE_SHOWN = 0.01
# About the precision of the float32 shares.
DECIMALS = 7

_to_json = json.JSONEncoder(ensure_ascii=False).encode


class TopicTable(abc.ABC):
    """`fields` are the user's columns, and `tags` any of "tokens" and "senses".

    `labelled` says that the user gave --labels. Threads may share a table.
    """

    def __init__(
        self, view: TopicModel, fields: Sequence[str], tags: Sequence[str], labelled: bool
    ) -> None:
        self._view, self._fields, self._tags, self._labelled = view, fields, tags, labelled

    def header(self, oddities: Oddities) -> str:
        return ""

    @abc.abstractmethod
    def lines(self, group: GroupTopics, oddities: Oddities) -> str:
        """One for each document."""

    def _leading_columns(self, group: GroupTopics) -> list[list[str]]:
        kept = ([values.get(field, "") for values in group.fields] for field in self._fields)
        return [group.documents, *kept]

    def _distinct(self, others: list[str]) -> list[str]:
        """The names of all columns. A reader would lose one of two with the same name."""
        names = ["document", *self._fields, *others]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            remedy = "Give it as --id-field" if twice == "document" else "Rename it or the topic"
            raise UsageError(
                f"two columns would be named {twice!r}. {remedy}, or use --format text."
            )
        return names


class TextTable(TopicTable):
    def lines(self, group: GroupTopics, oddities: Oddities) -> str:
        view, shares = self._view, group.topics
        given = view.given if self._labelled else {}
        names = {z: printable(given.get(z, str(z)).replace(" ", "_")) for z in view.topics}
        is_hidden = view.numbers != np.arange(shares.shape[1])
        order = top_k(shares, shares.shape[1])
        counts = np.maximum((shares >= SMALLEST_SHARE_SHOWN).sum(axis=1, keepdims=True), 1)
        order[(np.arange(shares.shape[1]) >= counts) | is_hidden[order]] = -1
        labels = [f"{names.get(topic)}:" for topic in range(shares.shape[1])]
        return _joined(
            "\t",
            *map(_printable_cells, self._leading_columns(group)),
            format_shares(shares, order, labels, 3, " "),
            *map(_printable_cells, _tag_columns(group, names)),
        )


class CsvTable(TopicTable):
    def header(self, oddities: Oddities) -> str:
        view = self._view
        columns = [
            view.given.get(topic) or re.sub(r"\W+", "_", f"topic {topic} {name}").rstrip("_")
            for topic, name in view.names.items()
        ]
        return ",".join(_csv_cells(self._distinct([*columns, *self._tags]), oddities)) + "\n"

    def lines(self, group: GroupTopics, oddities: Oddities) -> str:
        topics, labels = self._view.topics, [""] * group.topics.shape[1]
        return _joined(
            ",",
            *(_csv_cells(cells, oddities) for cells in self._leading_columns(group)),
            format_shares(group.topics, _in_each_row(group, topics), labels, DECIMALS, ","),
            *(_csv_cells(cells, oddities) for cells in _tag_columns(group, {z: z for z in topics})),
        )


class JsonTable(TopicTable):
    def header(self, oddities: Oddities) -> str:
        self._distinct(["topics", *["labels"] * self._labelled, *self._tags])
        return ""

    def lines(self, group: GroupTopics, oddities: Oddities) -> str:
        def members(key: str, values: Iterable[str], around: str = "") -> list[str]:
            start, end = f"{_to_json(key)}: {around[:1]}", around[1:]
            return [f"{start}{value}{end}" for value in values]

        def shares(names: Mapping[int, str]) -> list[str]:
            labels = [names.get(topic, "") for topic in range(group.topics.shape[1])]
            columns = _in_each_row(group, list(names))
            return format_shares(group.topics, columns, labels, DECIMALS, ", ", trim=True)

        columns = [members("document", map(_to_json, group.documents))]
        for field in self._fields:
            columns.append(members(field, (_to_json(values.get(field)) for values in group.fields)))
        every_topic = dict.fromkeys(range(group.topics.shape[1]), "")
        columns.append(members("topics", shares(every_topic), "[]"))
        if self._labelled:
            keys = {z: f"{_to_json(name)}: " for z, name in self._view.distinct_names.items()}
            columns.append(members("labels", shares(keys), "{}"))
        columns += [members(tag, map(_to_json, getattr(group, tag))) for tag in self._tags]
        objects = map(", ".join, zip(*columns, strict=True))
        return safe_json("{" + "}\n{".join(objects) + "}\n")


TABLES: dict[str, type[TopicTable]] = {"text": TextTable, "csv": CsvTable, "jsonl": JsonTable}


def _joined(separator: str, *columns: list[str]) -> str:
    return "\n".join(map(separator.join, zip(*columns, strict=True))) + "\n"


def _in_each_row(group: GroupTopics, topics: Sequence[int]) -> Counts:
    return np.broadcast_to(np.array(topics, np.int64), (len(group.topics), len(topics)))


def _printable_cells(cells: list[str]) -> list[str]:
    return cells if "".join(cells).isprintable() else list(map(printable, cells))


def _csv_cells(cells: list[str], oddities: Oddities) -> list[str]:
    return [f'"{c}"' if "," in c and c[0] != '"' else c for c in text_cells(cells, oddities)]


def _tag_columns(group: GroupTopics, names: Mapping[int, object]) -> list[list[str]]:
    columns = []
    if group.tokens is not None:
        columns.append([" ".join([f"{w}#{names[z]}" for w, z in row]) for row in group.tokens])
    if group.senses is not None:
        columns.append([" ".join([f"{w}#s{sense}" for w, sense in row]) for row in group.senses])
    return columns
