"""One file of labelled texts: a table, JSON Lines, a label before each text, or fastText's."""

import collections
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jetools.corpus.reading.documents import FIELD_SEPARATOR
from jetools.evaluation.datasets.files import DataFile
from jetools.formats.side_tables import Table, titled
from jetools.formats.tables import unquoted
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import note, warn

LABEL_NAMES = ("label", "class", "category", "target", "topic", "sentiment")
TEXT_NAMES = ("text", "sentence", "content", "body", "document", "review")
FASTTEXT_PREFIX = "__label__"
# A first cell that is longer than a line of a terminal is text, not a label.
_MAX_LABEL_LENGTH = 80
# Labels repeat. A first column with a larger share of distinct values holds ids or texts.
_MAX_DISTINCT_SHARE = 0.9
# In a file this short, even labels may all differ.
_FEW_ROWS = 10
# Lines whose first word starts no other line: a quarter or more of prose, and hardly any if the
# first words are labels.
_MAX_SINGLE_SHARE = 0.05
_FASTTEXT_LABEL = re.compile(rf"(?<!\S){FASTTEXT_PREFIX}(\S*)")
_SEPARATED = re.compile(r'("[^"]*"|[^ ]*)[\t,;|]')
# A whole number as a float column prints it.
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0+)?")


class Example(NamedTuple):
    label: str
    text: str


class Fields(NamedTuple):
    """The columns or keys that the user named. Numbers stand for columns, counted from 1."""

    label: str | None = None
    texts: tuple[str, ...] = ()

    @property
    def numbers(self) -> list[int]:
        given = list(filter(None, [self.label, *self.texts]))
        return list(map(int, given)) if all(map(str.isdecimal, given)) else []


def read_table(file: DataFile, fields: Fields) -> list[Example] | None:
    """None for plain lines of text. `read_spaced` can tell whether those start with labels."""
    if not (lines := file.numbered()):
        raise JetoolsError(f"{file.label}: it is empty. Check the path.")
    if _FASTTEXT_LABEL.search(lines[0][1]) and not lines[0][1].startswith("{"):
        return list(_fasttext_rows(file))
    if fields.numbers:
        return _numbered_rows(file, fields)
    titles = [titled(fields.label) if fields.label else LABEL_NAMES]
    titles += map(titled, fields.texts) if fields.texts else [TEXT_NAMES]
    table = Table(file.label, file.lines, titles, 1)
    if all(found := [table.columns(one) for one in titles]):
        columns = [places[0] for places in found]
        if len(table.names) > len(columns):
            label, *texts = (repr(table.names[column][:40]) for column in columns)
            note(f"{file.label}: labels from {label}, texts from {' and '.join(texts)}")
        return _examples(file, table, columns)
    tabbed = sum("\t" in line.lstrip() for _, line in lines) > len(lines) / 2
    is_named_table = re.search(r"\.([ct]sv|json)", file.path, re.IGNORECASE)
    if table.names or any(fields) or (is_named_table and not tabbed):
        raise _no_fields(file, lines[0][0], ", ".join(table.names) or lines[0][1])
    return list(_tabbed_rows(file)) if tabbed else None


def read_spaced(file: DataFile) -> list[Example]:
    """Lines of a label, a space and the text."""
    rows = ((number, [*line.split(maxsplit=1), ""]) for number, line in file.numbered())
    examples = [_example(file, number, row[0], row[1]) for number, row in rows]
    label, text = map(str.casefold, examples[0])
    return examples[1:] if label in LABEL_NAMES and text in TEXT_NAMES else examples


def labels_repeat(examples: Sequence[Example]) -> bool:
    """Whether these labels repeat as classes do, and the first words of prose do not."""
    uses = list(collections.Counter(example.label for example in examples).values())
    return len(uses) > 1 and uses.count(1) <= _MAX_SINGLE_SHARE * len(examples)


def warn_of_textless_labels(file: DataFile, examples: Sequence[Example]) -> None:
    """A row of totals or units looks like a class of its own, whose text is empty."""
    with_text = {label for label, text in examples if text.strip()}
    if textless := [label for label, _ in examples if label not in with_text]:
        warn(f"{file.label}: the class {textless[0][:40]!r} has no text. Is it a title or a total?")


def _numbered_rows(file: DataFile, fields: Fields) -> list[Example]:
    if fields.label == "1" and fields.texts in ((), ("2",)) and not _SEPARATED.match(file.lines[0]):
        return read_spaced(file)
    table = Table(file.label, file.lines, [], 2)
    line, first = table.sample[0] if table.sample else (1, [])
    columns = [number - 1 for number in fields.numbers]
    if len(first) == 2 and len(columns) == 1:  # one number settles both
        columns.insert(bool(fields.label), 1 - columns[0])
    elif not (fields.label and fields.texts):
        columns = []
    if not columns or not all(0 <= column < len(first) for column in columns):
        raise JetoolsError(
            f"{file.label}: it has {len(first)} columns. Give both --label-field and --text-field "
            f"a number from 1 to {len(first)}."
        )
    examples = _examples(file, table, columns, len(first))
    title = examples[0].label
    is_unique = sum(example.label == title for example in examples) == 1
    if is_unique and (title.casefold() in LABEL_NAMES or labels_repeat(examples[1:])):
        note(f"{file.label}: took line {line}, whose label no other has, for a header.")
        return examples[1:]
    return examples


def _examples(file: DataFile, table: Table, columns: list[int], width: int = 0) -> list[Example]:
    examples = []
    for row in table:
        if len(row[1]) <= max(columns):
            raise file.error(row[0], f"it has only {len(row[1])} columns")
        label, *texts = table.cells(row, columns, width)
        examples.append(_example(file, row[0], label, FIELD_SEPARATOR.join(texts)))
    return examples


def _no_fields(file: DataFile, line: int, found: str) -> JetoolsError:
    return JetoolsError(
        f"{file.label}, line {line}: cannot tell the label and the text among {found[:80]!r}. "
        "Give --label-field and --text-field their names, or their columns' numbers."
    )


def _example(file: DataFile, line: int, label: str, text: str) -> Example:
    if not (name := label.strip()) or "\t" in name:
        raise file.error(line, "each text needs one label")
    return Example(whole[1] if (whole := _WHOLE_NUMBER.fullmatch(name)) else name, text)


def _fasttext_rows(file: DataFile) -> Iterator[Example]:
    for number, line in file.numbered():
        labels = set(_FASTTEXT_LABEL.findall(line))
        if len(labels) != 1:
            raise file.error(
                number, f"expected one {FASTTEXT_PREFIX} and a text, not {len(labels)}"
            )
        yield _example(
            file, number, labels.pop().rstrip(","), _FASTTEXT_LABEL.sub("", line).strip()
        )


def _tabbed_rows(file: DataFile) -> Iterator[Example]:
    lines = file.numbered()
    rows = [line.rstrip("\t").split("\t") for _, line in lines]
    distinct = len({row[0] for row in rows})
    seldom_repeats = len(rows) > _FEW_ROWS and distinct > _MAX_DISTINCT_SHARE * len(rows)
    if seldom_repeats or all(len(row) > 2 for row in rows):
        raise _no_fields(file, *lines[0])
    # An editor may have stripped the tab before an empty text.
    with_text = {row[0].strip() for row in rows if len(row) > 1}
    for number, line in lines:
        label, _, text = line.partition("\t")
        is_title = not text.strip() and " " in label.strip() and label.strip() not in with_text
        is_bare = "\t" not in line and label.strip() not in with_text
        if is_title or is_bare or len(label) > _MAX_LABEL_LENGTH:
            raise file.error(number, f"expected a label, a tab and the text, not {line[:60]!r}")
        yield _example(file, number, unquoted(label), unquoted(text))
