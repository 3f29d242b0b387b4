"""Reads the file in which a user names, merges and hides topics."""

import dataclasses
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from jetools.formats.lines import read_lines
from jetools.formats.side_tables import Table
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import counted, note, warn
from jetools.topic_analysis.matching import match_topics

# A labels file, or what it says: for some topics a name, or None to hide the topic.
Labels: TypeAlias = Location | Mapping[int, str | None]

HIDING_LABELS = ("hide", "hidden", "-")
# A name heads a column and a card.
LONGEST_LABEL = 200

_TOPIC, _LABEL, _WORDS = ("topic",), ("label", "name"), ("words",)
_EXAMPLE = 'Write lines such as "3,Trade" and "7,hide"'


@dataclasses.dataclass(frozen=True)
class _Row:
    line: int
    topic: int
    label: str
    words: list[str]


def read_labels(
    labels: Labels, topic_count: int, topic_words: Callable[[], Sequence[list[str]]] | None = None
) -> dict[int, str | None]:
    """The name of each topic that is listed with one; None for a hidden topic.

    A row that has words names the topic that they match among the model's `topic_words`, whatever
    its number. Before there is a model, such rows are only checked. Names that differ only in case
    or in their Unicode form get the first one's spelling, so that their topics are merged.
    """
    if isinstance(labels, Mapping):
        return _spelt_alike(_checked(labels, topic_count))
    table = Table(display_name(labels), read_lines(labels), [_TOPIC, _LABEL], 2)
    rows = _rows(table)
    worded = [row for row in rows if row.words]
    followed = _followed(worded, topic_words(), table.label) if worded and topic_words else []
    found: dict[int, str | None] = {}
    for row in [*followed, *(row for row in rows if not row.words)]:
        if row.topic >= topic_count:
            problem = f"the model has no topic {row.topic}, only 0 to {topic_count - 1}"
            raise table.error(row.line, problem, "Start from `jetools topics --format labels`")
        name = None if row.label.lower() in HIDING_LABELS else row.label
        if row.label and found.setdefault(row.topic, name) != name:
            raise table.error(row.line, f"topic {row.topic} already has another label", "Keep one")
    return _spelt_alike(found)


def _rows(table: Table) -> list[_Row]:
    """Without a header, the topic and the label are the only columns."""
    titled = [column for titles in (_TOPIC, _LABEL, _WORDS) for column in table.columns(titles)[:1]]
    rows = []
    for line, cells in table:
        if table.separator is None and len(table.names) <= 2:
            cells = [cells[0], " ".join(cells[1:])]
        topic, label, *words = table.cells((line, cells), titled or [0, 1], 2)
        if not re.fullmatch(r"\d{1,9}(\.0+)?", topic):
            raise table.error(line, "it has no topic number", _EXAMPLE)
        if len(label := " ".join(label.split())) > LONGEST_LABEL:
            raise table.error(line, f"a label may have {LONGEST_LABEL} characters", "Shorten it")
        rows.append(_Row(line, int(float(topic)), label, "".join(words).replace(", ", " ").split()))
    if not rows:
        raise JetoolsError(f"{table.label}: it labels no topic. {_EXAMPLE}.")
    return rows


def _followed(rows: list[_Row], topic_words: Sequence[list[str]], file: str) -> list[_Row]:
    """The rows under the numbers of the topics that have their words. It says what has changed."""
    numbers = [row.topic for row in rows]
    if len(set(numbers)) < len(numbers):
        twice = next(row for row in reversed(rows) if numbers.count(row.topic) > 1)
        raise JetoolsError(
            f"{file}, line {twice.line}: topic {twice.topic} is listed twice. Keep one."
        )
    matches = match_topics([row.words for row in rows], topic_words, numbers)
    places = [(row, match.place) for row, match in zip(rows, matches, strict=True) if row.label]
    if moved := [
        f"{row.topic} is now {new}" for row, new in places if new not in (None, row.topic)
    ]:
        note(f"{file}: {counted(len(moved), 'label')} followed their words: {', '.join(moved)}")
    if gone := [f"{row.topic} ({row.label})" for row, new in places if new is None]:
        warn(
            f"{file}: no topic of this model has the words of {', '.join(gone)}, so "
            f"{counted(len(gone), 'label')} went unused. `jetools topics --format labels --labels "
            f"{file}` writes a file for this model."
        )
    return [dataclasses.replace(row, topic=new) for row, new in places if new is not None]


def _spelt_alike(names: dict[int, str | None]) -> dict[int, str | None]:
    first: dict[str, str] = {}
    return {
        topic: name and first.setdefault(unicodedata.normalize("NFC", name.casefold()), name)
        for topic, name in names.items()
    }


def _checked(labels: Mapping[int, str | None], topic_count: int) -> dict[int, str | None]:
    for topic, name in labels.items():
        if topic not in range(topic_count) or not (name is None or isinstance(name, str)):
            raise UsageError(
                f"labels must map topics from 0 to {topic_count - 1} to a name or to None, not "
                f"{topic!r} to {name!r:.60}."
            )
    return {int(topic): name for topic, name in labels.items() if name != ""}
