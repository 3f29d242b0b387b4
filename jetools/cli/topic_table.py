"""The lines of `jetools infer` in each of its formats."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from jetools.cli.printing import json_line
from jetools.formats.oddities import Oddities
from jetools.formats.tsv import text_cells
from jetools.runtime.errors import UsageError
from jetools.runtime.messages import printable
from jetools.ste.analysis.view import TopicView
from jetools.ste.inference.streaming import DocumentTopics

SMALLEST_SHARE_SHOWN = 0.01
# About the precision of the float32 shares.
DECIMALS = 7


class TopicTable:
    """`fields` are the user's columns, and `tags` any of "tokens" and "senses".

    `labelled` says that the user gave --labels.
    """

    def __init__(
        self, view: TopicView, fields: Sequence[str], tags: Sequence[str], labelled: bool
    ) -> None:
        self._view, self._fields, self._tags, self._labelled = view, fields, tags, labelled

    def lines(self, format: str, results: Iterable[DocumentTopics]) -> Iterator[str]:
        return {"text": self._text, "csv": self._csv, "jsonl": self._jsonl}[format](results)

    def _text(self, results: Iterable[DocumentTopics]) -> Iterator[str]:
        given = self._view.given if self._labelled else {}
        names = {topic: given.get(topic, str(topic)) for topic in self._view.topics}
        names = {topic: name.replace(" ", "_") for topic, name in names.items()}
        for result in results:
            shares = result.topics
            count = max(int((shares >= SMALLEST_SHARE_SHOWN).sum()), 1)
            main = (-shares).argsort(kind="stable")[:count].tolist()
            cells = self._leading_cells(result)
            cells.append(" ".join(f"{names[z]}:{shares[z]:.3f}" for z in main if z in names))
            if result.tokens is not None:
                cells.append(" ".join(f"{word}#{names[z]}" for word, z in result.tokens))
            if result.senses is not None:
                cells.append(_sense_tags(result.senses))
            yield "\t".join(map(printable, cells))

    def _csv(self, results: Iterable[DocumentTopics]) -> Iterator[str]:
        view, oddities = self._view, Oddities()

        def joined(cells: list[str]) -> str:
            cells = text_cells(cells, oddities)
            return ",".join(f'"{c}"' if "," in c and c[0] != '"' else c for c in cells)

        columns = [
            view.given.get(topic) or re.sub(r"\W+", "_", f"topic {topic} {name}").rstrip("_")
            for topic, name in view.names.items()
        ]
        yield joined(self._distinct([*columns, *self._tags]))
        shares_format = f",%.{DECIMALS}f" * len(view)
        for result in results:
            line = joined(self._leading_cells(result))
            line += shares_format % tuple(result.topics[view.topics].tolist())
            if result.tokens is not None:
                line += "," + joined([" ".join(f"{word}#{z}" for word, z in result.tokens)])
            if result.senses is not None:
                line += "," + joined([_sense_tags(result.senses)])
            yield line
        oddities.warn()

    def _jsonl(self, results: Iterable[DocumentTopics]) -> Iterator[str]:
        self._distinct(["topics", *["labels"] * self._labelled, *self._tags])
        names = self._view.distinct_names if self._labelled else {}
        for result in results:
            shares = result.topics.astype(float).round(DECIMALS).tolist()
            row: dict[str, Any] = {"document": result.document}
            row |= {field: result.fields.get(field) for field in self._fields}
            row["topics"] = shares
            if self._labelled:
                row["labels"] = {name: shares[topic] for topic, name in names.items()}
            row |= {tag: getattr(result, tag) for tag in self._tags}
            yield json_line(row)

    def _leading_cells(self, result: DocumentTopics) -> list[str]:
        return [result.document, *(result.fields.get(field, "") for field in self._fields)]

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


def _sense_tags(senses: list[tuple[str, int]]) -> str:
    return " ".join(f"{word}#s{sense}" for word, sense in senses)
