"""Vectors in a table as R, pandas and spreadsheets save it: with titles, commas or quotes."""

import collections
import itertools
import re
import statistics
from collections.abc import Iterator

import numpy as np

from jetools.formats.decoding import marked_encoding
from jetools.formats.side_tables import as_number
from jetools.formats.tables import find_column, read_table
from jetools.formats.text_vectors import TSV_HEADER, VectorRows
from jetools.formats.tsv import with_formula
from jetools.runtime.arrays import Floats
from jetools.runtime.errors import JetoolsError

_ROWS_AT_ONCE = 1 << 8
_SAMPLED_LINES = 50
_WORD_TITLES = ("word", "token", "term")
_NUMBER = r'"?[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?"?'


def table_separator(head: bytes) -> str | None:
    """What separates the cells, if a file that starts with `head` is such a table."""
    text = head.decode(marked_encoding(head) or "utf-8", "replace").lstrip("\ufeff")
    lines = [line for line in text.splitlines()[:_SAMPLED_LINES] if line.strip()]
    if not lines or TSV_HEADER.match(f"{lines[0]}\n".encode()):
        return None
    for separator in "\t; ,":
        values = re.compile(f"(?:^|{separator}) ?{_NUMBER}{separator} ?{_NUMBER}(?:{separator}|$)")
        if 3 * sum(bool(values.search(line)) for line in lines) >= len(lines):
            titled = separator in lines[0] and _are_titles(lines[0].rstrip().split(separator))
            quoted = all(re.match(f'"[^"]+"{separator}', line) for line in lines)
            return separator if separator in ",;" or titled or quoted else None
    return None


def _are_titles(cells: list[str]) -> bool:
    """Whether the row has no values, or only the numbers with which pandas names its columns."""
    first, *others = (cell.strip(' "') for cell in cells)
    values = [cell for cell in others if _is_number(cell) or cell.lower() == "nan"]
    is_counting = values == list(map(str, range(len(values))))
    return not values or (is_counting and first.lower() in ("", *_WORD_TITLES))


def _is_number(cell: str | None) -> bool:
    return as_number(cell or "") is not None


class VectorTableReader:
    """Reads the `lines` of the file `label`, as `TextVectorReader` does but more slowly."""

    count = size = None

    def __init__(self, lines: Iterator[str], separator: str, label: str) -> None:
        self._label, self._has_decimal_commas = label, separator != ","
        rows = read_table(enumerate(lines, 1), separator, label)
        head, names = list(itertools.islice(rows, _ROWS_AT_ONCE)), list[str]()
        while head[1:] and _are_titles(head[0][1]):
            names = head.pop(0)[1]
        self._rows = itertools.chain(head, rows)
        columns = list(itertools.zip_longest(*(cells for _, cells in head[:_SAMPLED_LINES])))
        self._width = len(head[0][1])
        # R gives the column of words no title.
        names = [""] * (self._width - len(names)) + names
        shares = [statistics.mean(map(_is_number, cells)) for cells in columns[: self._width]]
        named = (find_column(names[: self._width], name) for name in _WORD_TITLES)
        texts = (n for n, share in enumerate(shares) if share <= 0.5 and any(columns[n]))
        self._word = next(n for n in (*named, *texts, 0) if n is not None)
        # One number makes a column numeric, so that a damaged value is named, not left out.
        numeric = [n for n, share in enumerate(shares) if share and n != self._word]
        # The vector's columns have titles such as V1 and V2. Others may hold a count.
        stems = collections.Counter(re.sub(r"\d+$", "#", names[n]) for n in numeric)
        stem = next((stem for stem, uses in stems.most_common(1) if uses > 1), None)
        self._values = [n for n in numeric if stem in (None, re.sub(r"\d+$", "#", names[n]))]
        self.dim = len(self._values)

    def rows(self, threads: int = 1) -> Iterator[VectorRows]:
        while batch := list(itertools.islice(self._rows, _ROWS_AT_ONCE)):
            vectors = np.stack([self._vector(*row) for row in batch])
            words = [with_formula(cells[self._word]).encode() for _, cells in batch]
            yield VectorRows(words, vectors)

    def _vector(self, line: int, cells: list[str]) -> Floats:
        try:
            values = [cells[column] for column in self._values]
            if self._has_decimal_commas:
                values = [value.replace(",", ".") for value in values]
            with np.errstate(over="ignore"):
                vector = np.array(values, np.float32)
            if np.isfinite(vector).all() and cells[self._word] and not any(cells[self._width :]):
                return vector
        except (ValueError, IndexError):
            pass
        raise JetoolsError(
            f"{self._label}, line {line}: a word and {self.dim} finite numbers were expected, in "
            "the same columns as in the first row. Mend or remove the line."
        )
