"""Reads rated pairs of sentences: a table with or without a header, or JSON Lines."""

import re
import statistics
from typing import NamedTuple

from jetools.evaluation.datasets.files import DataFile
from jetools.formats.tables import NumberedRow, list_separator, read_table
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import note

_NUMBER = re.compile(r"[-+]?(\d{1,30}([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
_SENTENCE_TITLE = re.compile(r"(sentence|sent|text|question|s)[ _]?[12ab]", re.I)
_RATING_TITLE = re.compile(
    r"(similarity|relatedness|gold)([ _]score)?|sim|score|rating|label", re.I
)
# No scale of ratings goes higher, while years and most ids do.
_HIGHEST_RATING = 100


class SentencePair(NamedTuple):
    first: str
    second: str
    rating: float


def read_sentence_pairs(file: DataFile, score_column: int | None = None) -> list[SentencePair]:
    """`score_column` counts from 1."""
    rows = _rows(file)
    header = rows.pop(0)[1] if rows and _is_header(rows[0][1]) else []
    # The STS Benchmark has further columns in some rows, so only those of most rows count.
    width = statistics.median_low(len(cells) for _, cells in rows) if rows else 0
    if width < 3:
        raise JetoolsError(
            f"{file.label}: its lines do not have two sentences and a rating. Separate them with "
            "tabs or commas."
        )
    columns = [[cells[n] for _, cells in rows if n < len(cells)] for n in range(width)]
    titles = (header + [""] * width)[:width]
    rating = _rating_column(file, titles, columns) if score_column is None else score_column - 1
    first, second = _sentence_columns(titles, columns, rating)
    note(
        f"{file.label}: took the sentences from columns {first + 1} and {second + 1}, and the "
        f"ratings from column {rating + 1}."
    )
    pairs = []
    for number, cells in rows:
        if len(cells) <= max(second, rating) or (header and any(cells[len(header) :])):
            raise file.error(number, f"it has {len(cells)} columns, which does not fit the others")
        if not _NUMBER.fullmatch(cells[rating]):
            raise file.error(number, f"the rating {cells[rating][:40]!r} is not a number")
        pairs.append(SentencePair(cells[first], cells[second], _value(cells[rating])))
    return pairs


def _rows(file: DataFile) -> list[NumberedRow]:
    """The rows of a table. In JSON Lines, the first object's keys are the header."""
    lines = file.numbered()
    if lines and lines[0][1].startswith('{"'):
        records = list(file.records())
        keys = list(records[0][1])
        for number, record in records:
            if not record.keys() >= set(keys):
                raise file.error(number, "a JSON object with the first one's keys was expected")
        return [(0, keys), *((n, [str(record[key]) for key in keys]) for n, record in records)]
    separator = list_separator([line for _, line in lines], columns=3) or "\t"
    return list(read_table(lines, separator, file.label))


def _is_header(cells: list[str]) -> bool:
    """Titles are not numbers, and are shorter than sentences."""
    return not any(map(_NUMBER.fullmatch, cells)) and all(cell.count(" ") < 2 for cell in cells)


def _value(cell: str) -> float:
    return float(cell.replace(",", "."))


def _could_be_ratings(cells: list[str]) -> bool:
    """Mostly numbers, on a small scale, that are not padded like ids and do not count the rows."""
    numbers = list(filter(_NUMBER.fullmatch, cells))
    if 2 * len(numbers) <= len(cells) or any(re.match(r"0\d", cell) for cell in numbers):
        return False
    counting = ([str(n + start) for n in range(len(cells))] for start in (0, 1))
    return max(map(_value, numbers)) <= _HIGHEST_RATING and cells not in counting


def _rating_column(file: DataFile, titles: list[str], columns: list[list[str]]) -> int:
    possible = [n for n, cells in enumerate(columns) if _could_be_ratings(cells)]
    named = [n for n, title in enumerate(titles) if _RATING_TITLE.fullmatch(title)]
    chosen = named if len(named) == 1 else [n for n in possible if n in named] or possible
    if len(chosen) != 1:
        listed = " and ".join(str(n + 1) for n in chosen)
        problem = f"columns {listed} could each hold" if chosen else "no column seems to hold"
        raise JetoolsError(f"{file.label}: {problem} the ratings. Give --score-column.")
    return chosen[0]


def _sentence_columns(titles: list[str], columns: list[list[str]], rating: int) -> list[int]:
    """Those that the header names, or else the two with the most text."""
    named = [n for n, title in enumerate(titles) if _SENTENCE_TITLE.fullmatch(title)]
    if len(named) == 2:
        return named
    others = [n for n in range(len(columns)) if n != rating]
    return sorted(sorted(others, key=lambda n: sum(map(len, columns[n])))[-2:])
