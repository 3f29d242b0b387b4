"""Reads rated pairs of words or of sentences, from a table with or without a header."""

import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from jetools.evaluation.datasets.files import DataFile
from jetools.formats.side_tables import Table, as_number
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import note

_ITEM = "(word|term|concept|sentence|sent|text|question|s)"
_FIRST, _SECOND = [f"{_ITEM}[1a]"], [f"{_ITEM}[2b]"]
# A title that suggests a score, unless it is a fact about them, as "num_ratings" or "SD(SimLex)".
_RATING = [
    r"(?!num|sd|std|var|.*(count|sd|std|id)$).*(sim|score|mean|average|rating|human|gold|related).*",
    "label",
]
# The suffix in the lemma form of the MEN set, as in "sun-n".
_PART_OF_SPEECH = re.compile(r"(?<=.)-[nvjar]$")
# A missing or damaged rating, such as "n/a" or "#DIV/0!", which must not pass for a column's title.
_BAD_RATING = re.compile(r"^\W|\d|^(nan|inf|infinity|n/?a|null|none|)$", re.I)
# No scale of ratings of sentences goes higher, while years and most ids do.
_HIGHEST_RATING = 100

Column = list[str]


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float


def read_rated_pairs(
    file: DataFile, score_column: int | None = None, word_columns: Sequence[int] = ()
) -> list[RatedPair]:
    """Pairs of words. The columns that are given count from 1."""
    table, columns, rating = _open(file, score_column, word_columns)
    words = [column - 1 for column in word_columns] or _named(table)
    words = words or _word_columns(table, columns, rating)
    if rating is None:
        rating = next((n for n in _of_numbers(columns) if n > max(words)), None)
    pairs = _pairs(table, words, rating, len(columns))
    if all(_PART_OF_SPEECH.search(word) for pair in pairs for word in pair[:2]):
        note(f"{file.label}: removed the tag after each word, as in {pairs[0].first!r}.")
        return [RatedPair(pair.first[:-2], pair.second[:-2], pair.rating) for pair in pairs]
    return pairs


def read_sentence_pairs(file: DataFile, score_column: int | None = None) -> list[RatedPair]:
    """Pairs of sentences: those that the header names, or the two columns with most text."""
    table, columns, rating = _open(file, score_column)
    if rating is None:
        possible = [n for n in _of_numbers(columns) if _could_be_ratings(columns[n])]
        if possible[1:]:
            raise JetoolsError(
                f"{file.label}: columns {' and '.join(str(n + 1) for n in possible)} could each "
                "hold the ratings. Give --score-column."
            )
        rating = next(iter(possible), None)
    others = (n for n in range(len(columns)) if n != rating)
    longest = sorted(others, key=lambda n: sum(map(len, columns[n])))[-2:]
    return _pairs(table, _named(table) or sorted(longest), rating, len(columns))


def _open(
    file: DataFile, score_column: int | None, given: Sequence[int] = ()
) -> tuple[Table, list[Column], int | None]:
    """The table, a sample of its columns, and that of the ratings if it is given or named."""
    table = Table(file.label, file.lines, [_FIRST, _SECOND], 3)
    if not table.names and table.sample[1:] and _are_titles(first := table.sample[0][1]):
        note(f"{file.label}: took line {table.sample.pop(0)[0]}, which has no rating, for a header")
        table.names = first
    rows = [cells for _, cells in table.sample]
    # The STS Benchmark has further columns in some rows, so only those of most rows count.
    width = statistics.median_high(map(len, rows)) if rows else 0
    if width < 3:
        raise JetoolsError(
            f"{file.label}: its lines do not have two texts and a rating. Separate them with tabs "
            "or commas."
        )
    if (last := max([score_column or 0, *given])) > width:
        raise JetoolsError(f"{file.label}: it has {width} columns, so none numbered {last}.")
    columns = [[row[n] for row in rows if n < len(row) and row[n]] for n in range(width)]
    named = (n for n in table.columns(_RATING) if n in _of_numbers(columns))
    return table, columns, next(named, None) if score_column is None else score_column - 1


def _pairs(table: Table, texts: Sequence[int], rating: int | None, width: int) -> list[RatedPair]:
    places = f"columns {texts[0] + 1} and {texts[1] + 1}"
    if rating is None or rating in texts:
        raise JetoolsError(
            f"{table.label}: cannot tell which column holds the ratings of the pairs in {places}. "
            "Give its number as --score-column."
        )
    if width > 3 or (*texts, rating) != (0, 1, 2):
        note(f"{table.label}: pairs from {places}, ratings from {rating + 1}")
    pairs = []
    for row in table:
        first, second, cell = table.cells(row, [*texts, rating])
        if (value := as_number(cell)) is None or not (first and second):
            found = ", ".join(repr(text[:30]) for text in (first, second, cell))
            raise table.error(row[0], f"two texts and a number were expected, not {found}")
        pairs.append(RatedPair(first, second, value))
    return pairs


def _named(table: Table) -> list[int]:
    found = table.columns(_FIRST)[:1] + table.columns(_SECOND)[:1]
    return found if len(found) == 2 else []


def _are_titles(cells: list[str]) -> bool:
    """Titles are no numbers, are shorter than sentences, and stand where a rating would be."""
    if len(cells) < 3 or _BAD_RATING.search(cells[2]):
        return False
    return all(as_number(cell) is None and cell.count(" ") < 3 for cell in cells)


def _of_numbers(columns: list[Column]) -> list[int]:
    """The columns that hold mostly numbers."""
    counts = (sum(as_number(cell) is not None for cell in cells) for cells in columns)
    return [n for n, count in enumerate(counts) if 2 * count > len(columns[n])]


def _word_columns(table: Table, columns: list[Column], rating: int | None) -> list[int]:
    """The two of text before the first number after them. Single letters are parts of speech."""
    numbers = _of_numbers(columns)
    texts = [
        n
        for n, cells in enumerate(columns)
        if n not in numbers and (n < 2 or any(len(cell) > 1 for cell in cells))
    ]
    end = next((n for n in numbers if texts[1:] and n > texts[1]), len(columns))
    words = [n for n in texts if n < end]
    if len(words) != 2 and len(columns) == 3:  # the words may be ids
        words = [n for n in range(3) if n != rating][:2]
    if len(words) != 2:
        raise JetoolsError(
            f"{table.label}: cannot tell which two of its {len(columns)} columns hold the words. "
            "Give their numbers, as in --word-column 1 --word-column 2."
        )
    return words


def _could_be_ratings(cells: Column) -> bool:
    """Numbers on a small scale, which are not padded like ids and do not count the rows."""
    counting = ([str(n + start) for n in range(len(cells))] for start in (0, 1))
    if cells in counting or any(re.match(r"0\d", cell) for cell in cells):
        return False
    return max(as_number(cell) or 0 for cell in cells) <= _HIGHEST_RATING
