"""Reads the file in which a user names, merges and hides topics."""

import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from jetools.formats.lines import read_lines
from jetools.formats.tables import find_column, find_header, read_table
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, display_name

# A labels file, or what it says: for some topics a name, or None to hide the topic.
Labels: TypeAlias = Location | Mapping[int, str | None]

HIDING_LABELS = ("-", "hide", "hidden")
# A name heads a column and a card.
LONGEST_LABEL = 200

# In a file without a header, the sign after the first topic's number is the separator.
_SEPARATOR = re.compile(r'\s*"?\d+"? *([\t,;|])')
_EXAMPLE = 'Write lines such as "3,Trade" and "7,hide".'


def read_labels(labels: Labels, topic_count: int) -> dict[int, str | None]:
    """The name of each topic that is listed with one; None for a hidden topic."""
    if isinstance(labels, Mapping):
        return _checked(labels, topic_count)
    file, found = display_name(labels), dict[int, str | None]()
    entries = list(_entries(list(read_lines(labels)), file))
    if not entries:
        raise JetoolsError(f"{file}: it labels no topic. {_EXAMPLE}")
    for line, topic, label in entries:
        place, label = f"{file}: line {line}", " ".join(label.split())
        if len(label) > LONGEST_LABEL:
            raise JetoolsError(f"{place}: a label may have {LONGEST_LABEL} characters. Shorten it.")
        name = None if label.lower() in HIDING_LABELS else label
        if topic >= topic_count:
            raise JetoolsError(
                f"{place}: the model has no topic {topic}, only 0 to {topic_count - 1}. "
                "Labels belong to one model; check them against `jetools topics`."
            )
        if label and found.setdefault(topic, name) != name:
            raise JetoolsError(f"{place}: topic {topic} already has another label. Keep one.")
    return found


def _entries(lines: list[str], file: str) -> Iterator[tuple[int, int, str]]:
    """The line, topic and label of each row. Without a header, those are the only columns."""
    header = find_header(lines, _label_columns)
    numbered = list(enumerate(lines, 1))[header.line if header else 0 :]
    numbered = [(n, line) for n, line in numbered if line.strip(' \t,;|"')[:1] not in ("", "#")]
    first = _SEPARATOR.match(numbered[0][1]) if numbered else None
    separator = header.separator if header else first[1] if first else None
    width, columns = (len(header.names), header.columns) if header else (2, (0, 1))
    for number, cells in read_table(numbered, separator, file):
        if separator and any(cells[width:]):
            raise JetoolsError(
                f"{file}: line {number} has over {width} columns. Give each topic a line, and "
                "put quotes around a label that holds a separator."
            )
        cells = cells if separator else [cells[0], " ".join(cells[1:])]
        topic, label = ([*cells, *[""] * width][column] for column in columns)
        if not re.fullmatch(r"\d{1,9}(\.0+)?", topic):
            raise JetoolsError(f"{file}: line {number} has no topic number. {_EXAMPLE}")
        yield number, int(float(topic)), label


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
