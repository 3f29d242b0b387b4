"""Reads the file in which a user names, merges and hides topics."""

import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from jetools.formats.lines import read_lines
from jetools.formats.tables import Dialect, find_column, find_header, read_rows, unquoted
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, display_name

# A labels file, or what it says: for some topics a name, or None to hide the topic.
Labels: TypeAlias = Location | Mapping[int, str | None]

HIDING_LABELS = ("-", "hide", "hidden")
# A name heads a column and a card.
LONGEST_LABEL = 200

_NUMBER = r"(?:topic[ _]?)?\d{1,9}(?:\.0+)?"
_NUMBERS = rf"{_NUMBER}(?:\s*[+,]\s*{_NUMBER})*"
# Before a mere space, only + joins numbers, so that "3,1812 war" names one topic.
_LINES = [
    re.compile(rf'\s*"?({_NUMBERS})"? *[\t,;|:=](.*)', re.I),
    re.compile(rf"\s*({_NUMBER}(?:\s*\+\s*{_NUMBER})*)\.?(\s.*|$)", re.I),
]
_EXAMPLE = 'Write lines such as "3,Trade" and "7,hide".'


def read_labels(labels: Labels, topic_count: int) -> dict[int, str | None]:
    """The name of each topic that is listed with one; None for a hidden topic."""
    if isinstance(labels, Mapping):
        return _checked(labels, topic_count)
    file, found = display_name(labels), dict[int, str | None]()
    entries = list(_entries(list(read_lines(labels)), file))
    if not entries:
        raise JetoolsError(f"{file}: it labels no topic. {_EXAMPLE}")
    for line, numbers, label in entries:
        place, label = f"{file}: line {line}", " ".join(label.split())
        if len(label) > LONGEST_LABEL:
            raise JetoolsError(f"{place}: a label may have {LONGEST_LABEL} characters. Shorten it.")
        name = None if label.lower() in HIDING_LABELS else label
        for topic in map(int, re.findall(r"(\d+)(?:\.0+)?", numbers)):
            if topic >= topic_count:
                raise JetoolsError(
                    f"{place}: the model has no topic {topic}, only 0 to {topic_count - 1}. "
                    "Labels belong to one model; check them against `jetools topics`."
                )
            if label and found.setdefault(topic, name) != name:
                raise JetoolsError(f"{place}: topic {topic} already has another label. Keep one.")
    return found


def _entries(lines: list[str], file: str) -> Iterator[tuple[int, str, str]]:
    """The line, topic numbers and label of each entry, in a table or in a plain list."""
    header = find_header(lines, _label_columns)
    numbered = list(enumerate(lines, 1))[header.line if header else 0 :]
    numbered = [(n, line) for n, line in numbered if line.strip(' \t,;|"')[:1] not in ("", "#")]
    if header is None:
        for number, line in numbered:
            if not (match := _LINES[0].fullmatch(line) or _LINES[1].fullmatch(line)):
                raise JetoolsError(f"{file}: line {number} has no topic number. {_EXAMPLE}")
            yield number, match[1], unquoted(match[2].strip(" \t,;|"))
        return
    width = len(header.names)
    for number, cells in read_rows(numbered, Dialect(header.separator, width, padded=True)):
        if cells is None or any(map(str.strip, cells[width:])):
            raise JetoolsError(
                f"{file}: line {number} does not fit the header. Put quotes around a label that "
                "holds a separator, and double the quotes within it."
            )
        topics, label = ([*cells, *[""] * width][column].strip() for column in header.columns)
        if not re.fullmatch(_NUMBERS, topics, re.I):
            raise JetoolsError(f"{file}: line {number} has no topic number. {_EXAMPLE}")
        yield number, topics, label


def _label_columns(names: list[str]) -> tuple[int, int] | None:
    topic = find_column(names, "topic")
    label = find_column(names, "label")
    label = find_column(names, "name") if label is None else label
    return None if topic is None or label is None else (topic, label)


def _checked(labels: Mapping[int, str | None], topic_count: int) -> dict[int, str | None]:
    for topic, name in labels.items():
        if topic not in range(topic_count) or not (name is None or isinstance(name, str)):
            raise UsageError(
                f"labels must map topics from 0 to {topic_count - 1} to a name or to None, not "
                f"{topic!r} to {name!r:.60}."
            )
    return {int(topic): name for topic, name in labels.items() if name != ""}
