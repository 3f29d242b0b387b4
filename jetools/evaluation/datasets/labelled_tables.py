"""One file of labelled texts: a table, JSON Lines, a label before each text, or fastText's."""

import collections
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jetools.corpus.reading.documents import FIELD_SEPARATOR
from jetools.corpus.reading.records import look_up, paths, record_text
from jetools.evaluation.datasets.files import DataFile
from jetools.formats import tables
from jetools.formats.tables import TableHeader, unquoted
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import note, warn

LABEL_NAMES = ("label", "class", "category", "target", "topic", "sentiment")
TEXT_NAMES = ("text", "sentence", "content", "body", "document", "review")
FASTTEXT_PREFIX = "__label__"
# A spreadsheet may have a title, and Excel a `sep=;` line, above the header.
_HEADER_SEARCH_LINES = 10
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
    def are_numbers(self) -> bool:
        given = list(filter(None, [self.label, *self.texts]))
        return bool(given) and all(map(str.isdecimal, given))

    def find(self, names: Sequence[str]) -> tuple[int, ...] | None:
        """The places of the label and then of the texts among `names`."""
        wanted = [[self.label] if self.label else LABEL_NAMES]
        wanted += [[name] for name in self.texts] or [TEXT_NAMES]
        found = [_first_column(names, choices) for choices in wanted]
        places = tuple(place for place in found if place is not None)
        return places if len(places) == len(wanted) else None


def _first_column(names: Sequence[str], choices: Sequence[str]) -> int | None:
    places = (tables.find_column(names, choice) for choice in choices)
    return next((place for place in places if place is not None), None)


def read_table(file: DataFile, fields: Fields) -> list[Example] | None:
    """None for plain lines of text. `read_spaced` can tell whether those start with labels."""
    lines = file.numbered()
    if not lines:
        raise JetoolsError(f"{file.label}: it is empty. Check the path.")
    first = lines[0][1].lstrip()
    if first.startswith(('{"', '[{"')) or ".json" in file.path.lower():
        return list(_json_rows(file, fields))
    if _FASTTEXT_LABEL.search(first):
        return list(_fasttext_rows(file))
    if fields.are_numbers:
        return _numbered_rows(file, fields)
    last_searched, _ = lines[:_HEADER_SEARCH_LINES][-1]
    if header := tables.find_header(file.lines[:last_searched], fields.find):
        _say_choice(file, [tables.bare_name(header.names[c]) for c in header.columns], header.names)
        return list(_csv_rows(file, header))
    tabbed = sum("\t" in line.lstrip() for _, line in lines) > len(lines) / 2
    if any(fields) or (not tabbed and (".csv" in file.path.lower() or ".tsv" in file.path.lower())):
        raise _no_fields(file, lines[0][0], first)
    return list(_tabbed_rows(file)) if tabbed else None


def read_spaced(file: DataFile) -> list[Example]:
    """Lines of a label, a space and the text."""
    rows = ((number, [*line.split(maxsplit=1), ""]) for number, line in file.numbered())
    examples = [_example(file, number, row[0], row[1]) for number, row in rows]
    return examples[1:] if Fields().find(examples[0]) else examples  # without a header


def labels_repeat(examples: Sequence[Example]) -> bool:
    """Whether these labels repeat as classes do, and the first words of prose do not."""
    uses = list(collections.Counter(example.label for example in examples).values())
    return len(uses) > 1 and uses.count(1) <= _MAX_SINGLE_SHARE * len(examples)


def warn_of_textless_labels(file: DataFile, examples: Sequence[Example]) -> None:
    """A row of totals or units looks like a class of its own, whose text is empty."""
    with_text = {label for label, text in examples if text.strip()}
    if textless := [label for label, _ in examples if label not in with_text]:
        warn(f"{file.label}: the class {textless[0][:40]!r} has no text. Is it a title or a total?")


def _say_choice(file: DataFile, taken: Sequence[str], names: Sequence[str]) -> None:
    if len(names) > len(taken):
        label, *texts = (repr(name[:40]) for name in taken)
        note(f"{file.label}: labels from {label}, texts from {' and '.join(texts)}")


def _numbered_rows(file: DataFile, fields: Fields) -> list[Example]:
    samples = {s: tables.sample_rows(file.lines, s) for s in tables.SEPARATORS}
    separator = max(samples, key=lambda s: tables.regularity(samples[s]))
    line, first = samples[separator][0]
    is_table = tables.regularity(samples[separator]) > 0.5
    if not is_table and fields.label == "1" and fields.texts in ((), ("2",)):
        return read_spaced(file)
    names = [str(number) for number in range(1, len(first) + 1)]
    if len(names) == 2:  # one number settles both
        label = fields.label or ("1" if "2" in fields.texts else "2")
        fields = Fields(label, fields.texts or ("1" if label == "2" else "2",))
    if (columns := fields.find(names)) is None:
        raise JetoolsError(
            f"{file.label}: it has {len(names)} columns. Give both --label-field and --text-field "
            f"a number from 1 to {len(names)}."
        )
    examples = list(_csv_rows(file, TableHeader(separator, 0, names, columns, 1.0)))
    title = examples[0].label
    is_unique = sum(example.label == title for example in examples) == 1
    if is_unique and (title.casefold() in LABEL_NAMES or labels_repeat(examples[1:])):
        note(f"{file.label}: took line {line}, whose label no other has, for a header.")
        return examples[1:]
    return examples


def _no_fields(file: DataFile, line: int, found: str) -> JetoolsError:
    return JetoolsError(
        f"{file.label}, line {line}: cannot tell the label and the text among {found[:80]!r}. "
        "Give --label-field and --text-field their names, or their columns' numbers."
    )


def _example(file: DataFile, line: int, label: object, text: object) -> Example:
    if not isinstance(label, str | int | float) or not (name := str(label).strip()):
        raise file.error(line, "each text needs one label")
    if not isinstance(text, str):
        raise file.error(line, "the text is missing, or not a string")
    return Example(whole[1] if (whole := _WHOLE_NUMBER.fullmatch(name)) else name, text)


def _json_rows(file: DataFile, fields: Fields) -> Iterator[Example]:
    """The keys are chosen once, by the first object."""
    keys: list[str] = []
    for number, record in file.records():
        if not keys:
            given = [key for key in (fields.label, *fields.texts) if key]
            names = list(dict.fromkeys([*paths(record), *record]))
            names += [key for key in given if key not in names and look_up(record, key) is not None]
            if (places := fields.find(names)) is None:
                raise _no_fields(file, number, ", ".join(names))
            _say_choice(file, keys := [names[place] for place in places], names)
        yield _example(file, number, look_up(record, keys[0]), record_text(record, keys[1:]))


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


def _csv_rows(file: DataFile, header: TableHeader) -> Iterator[Example]:
    body, width = list(enumerate(file.lines, 1))[header.line :], len(header.names)
    # Files that were joined with cat repeat their header.
    repeated_header = list(map(tables.bare_name, header.names))
    label_column, *text_columns = header.columns
    for line, row in tables.read_table(body, header.separator, file.label, strip=False):
        if len(row) <= max(header.columns) or any(map(str.strip, row[width:])):
            raise file.error(line, f"it has {len(row)} columns, not {width}")
        if row != repeated_header:
            text = FIELD_SEPARATOR.join(row[column] for column in text_columns)
            yield _example(file, line, row[label_column], text)
