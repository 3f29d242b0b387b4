"""The output of `jetools infer` in each of its formats, made a column at a time."""

import abc
import functools
import itertools
import json
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from jetools.cli.printing import safe_json
from jetools.corpus.reading.documents import joined_names
from jetools.formats._shares import format_shares, is_plain, join_columns
from jetools.formats.oddities import Oddities
from jetools.formats.tsv import text_cells, without_formulas
from jetools.models import TopicModel
from jetools.runtime.errors import UsageError
from jetools.runtime.messages import printable
from jetools.ste.inference.streaming import GroupTopics

SMALLEST_SHARE_SHOWN = 0.01
# About the precision of the float32 shares.
DECIMALS = 7
# A cell of a column ends at a line feed, so this byte, which UTF-8 never uses, stands in for one.
_INNER_LINE_FEED = b"\xff"

Column = bytes | memoryview
_to_json = json.JSONEncoder(ensure_ascii=False).encode


class TopicTable(abc.ABC):
    """`fields` are the user's columns, and `extras` any of "unassigned", "tokens" and "senses".

    `labelled` says that the user gave --labels. Threads may share a table.
    """

    def __init__(
        self, view: TopicModel, fields: Sequence[str], extras: Sequence[str], labelled: bool
    ) -> None:
        self._view, self._fields, self._extras, self._labelled = view, fields, extras, labelled
        self._shown = np.array(view.topics, np.int64)

    def header(self, oddities: Oddities) -> str:
        return ""

    @abc.abstractmethod
    def lines(self, group: GroupTopics, oddities: Oddities) -> Column:
        """One for each document."""

    def _leading_cells(self, group: GroupTopics) -> list[Sequence[str]]:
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
    def lines(self, group: GroupTopics, oddities: Oddities) -> Column:
        def escape(cells: Sequence[str]) -> Iterable[str]:
            return map(printable, without_formulas(cells, oddities))

        names, labels = self._names
        columns = [
            *(_column(cells, escape) for cells in self._leading_cells(group)),
            format_shares(group.topics, self._shown, labels, 3, " ", smallest=SMALLEST_SHARE_SHOWN),
            *_unassigned(group, "unassigned:", 3),
            *(_column(cells, escape) for cells in _tag_cells(group, names)),
        ]
        return _separated(columns, b"\t", len(group.topics))

    @functools.cached_property
    def _names(self) -> tuple[dict[int, str], list[str]]:
        """Each shown topic's name, and the labels that go before the shares."""
        given = self._view.given if self._labelled else {}
        names = {z: given.get(z, str(z)).replace(" ", "_") for z in self._view.topics}
        guarded = without_formulas(list(names.values()), Oddities())
        return names, [printable(f"{name}:") for name in guarded]


class CsvTable(TopicTable):
    def header(self, oddities: Oddities) -> str:
        view = self._view
        columns = [
            view.given.get(topic) or _identifier(f"topic {topic} {name}")
            for topic, name in view.names.items()
        ]
        return ",".join(text_cells(self._distinct([*columns, *self._extras]), oddities, ",")) + "\n"

    def lines(self, group: GroupTopics, oddities: Oddities) -> Column:
        broken: list[str] = []

        def escape(cells: Sequence[str]) -> Iterable[str]:
            broken.extend(cell for cell in cells if "\n" in cell)
            return text_cells(cells, oddities, ",")

        topics = self._view.topics
        columns = [
            *(_column(cells, escape) for cells in self._leading_cells(group)),
            format_shares(group.topics, self._shown, [""] * len(topics), DECIMALS, ","),
            *_unassigned(group, "", DECIMALS),
            *(_column(cells, escape) for cells in _tag_cells(group, {z: z for z in topics})),
        ]
        lines = _separated(columns, b",", len(group.topics))
        return bytes(lines).replace(_INNER_LINE_FEED, b"\n") if broken else lines


class JsonTable(TopicTable):
    def header(self, oddities: Oddities) -> str:
        self._distinct(["topics", *["labels"] * self._labelled, *self._extras])
        return ""

    def lines(self, group: GroupTopics, oddities: Oddities) -> Column:
        def values(cells: Iterable[object]) -> Column:
            return _encoded(map(_json, cells))

        every = np.arange(group.topics.shape[1], dtype=np.int64)
        names = _column(group.documents, lambda cells: (_json(cell)[1:-1] for cell in cells))
        # A member is its key, the brackets or quotes around its value, and the values.
        members = [("document", '""', names)]
        members += [(f, "", values(row.get(f) for row in group.fields)) for f in self._fields]
        shares = format_shares(group.topics, every, [""] * len(every), DECIMALS, ", ", True)
        members.append(("topics", "[]", shares))
        if self._labelled:
            keys = [f"{_json(name)}: " for name in self._view.distinct_names.values()]
            shares = format_shares(group.topics, self._shown, keys, DECIMALS, ", ", True)
            members.append(("labels", "{}", shares))
        members += [("unassigned", "", column) for column in _unassigned(group, "", DECIMALS)]
        tagged = ("tokens", group.tokens), ("senses", group.senses)
        members += [(key, "", values(rows)) for key, rows in tagged if rows is not None]
        glue = ["{"]
        for key, around, _ in members:
            glue[-1] += f"{_json(key)}: {around[:1]}"
            glue.append(f"{around[1:]}, ")
        glue[-1] = glue[-1].removesuffix(", ") + "}\n"
        pieces = [piece.encode(errors="backslashreplace") for piece in glue]
        return join_columns([column for _, _, column in members], pieces, len(group.topics))


TABLES: dict[str, type[TopicTable]] = {"text": TextTable, "csv": CsvTable, "jsonl": JsonTable}


def _column(cells: Sequence[str], escape: Callable[[Sequence[str]], Iterable[str]]) -> Column:
    """Only a column with an unusual cell is escaped, which takes Python a step for each cell."""
    plain = joined_names(cells)
    return plain if is_plain(plain, len(cells)) else _encoded(escape(cells))


def _encoded(cells: Iterable[str]) -> Column:
    encoded = (cell.encode(errors="backslashreplace") for cell in cells)
    return b"\n".join([cell.replace(b"\n", _INNER_LINE_FEED) for cell in encoded]) + b"\n"


def _separated(columns: list[Column], separator: bytes, rows: int) -> Column:
    return join_columns(columns, [b"", *[separator] * (len(columns) - 1), b"\n"], rows)


def _json(value: object) -> str:
    return safe_json(_to_json(value))


def _identifier(text: str) -> str:
    """The text's runs of letters, their marks and digits, joined by underscores."""
    runs = itertools.groupby(text, lambda character: unicodedata.category(character)[0] in "LMN")
    return "_".join("".join(run) for is_word, run in runs if is_word)


def _unassigned(group: GroupTopics, label: str, decimals: int) -> list[Column]:
    if group.unassigned is None:
        return []
    shares = group.unassigned.reshape(-1, 1)
    return [format_shares(shares, np.zeros(1, np.int64), [label], decimals, "")]


def _tag_cells(group: GroupTopics, names: Mapping[int, object]) -> list[list[str]]:
    columns = []
    if group.tokens is not None:
        columns.append([" ".join([f"{w}#{names[z]}" for w, z in row]) for row in group.tokens])
    if group.senses is not None:
        columns.append([" ".join([f"{w}#s{sense}" for w, sense in row]) for row in group.senses])
    return columns
