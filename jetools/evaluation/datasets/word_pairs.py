"""Reads rated pairs of words, in the many layouts that their publishers chose."""

import collections
import re
from collections.abc import Sequence
from typing import NamedTuple

from jetools.evaluation.datasets.files import DataFile
from jetools.formats.tables import NumberedRow, list_separator, split_line
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted, note

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
# The suffix in the lemma form of the MEN set, as in "sun-n".
_PART_OF_SPEECH = re.compile(r"(?<=.)-[nvjar]$")
_WORD_TITLE = re.compile(r"(word|term|concept)[ _]?[12ab]", re.I)
_RATING_TITLE = re.compile(r"sim|score|mean|average|rating|human|gold|relatedness", re.I)
# Facts about the ratings, as in "num_ratings" or "SD(SimLex)".
_SIDE_TITLE = re.compile(
    r"(?<![a-z])(n|no|num|number|count|raters|votes|id|sd|std|stdev|stddev|var|variance|deviation)"
    r"(?![a-z])|^num|count$|^#",
    re.I,
)
# A missing or damaged rating, such as "n/a" or "#DIV/0!", which must not pass for a column's title.
_BAD_RATING = re.compile(r"^\W|\d|^(nan|inf|infinity|n/?a|null|none)$", re.I)
# The layout is judged by a majority of this many lines, so that a few bad ones cannot sway it.
_SAMPLED_LINES = 200
# Tags such as parts of speech have fewer distinct values than this. More suggest words.
_FEW_VALUES = 10


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float


class _Columns(NamedTuple):
    """Counted from 0."""

    first: int
    second: int
    rating: int

    def problem(self, cells: list[str]) -> str | None:
        if len(cells) <= max(self) or not (cells[self.first] and cells[self.second]):
            return "two words and a rating were expected"
        if not _NUMBER.fullmatch(cells[self.rating]):
            return f"the rating {cells[self.rating][:40]!r} is not a number"
        return None


def read_rated_pairs(
    file: DataFile, score_column: int | None = None, word_columns: Sequence[int] = ()
) -> list[RatedPair]:
    """The columns that are given count from 1."""
    lines = file.numbered()
    # A line that starts with # is a comment, unless it fits the layout: hashtags are words too.
    marked = {number for number, line in lines if line.startswith("#")}
    plain = [line for number, line in lines if number not in marked]
    separator = _separator((plain or [line for _, line in lines])[:_SAMPLED_LINES])
    rows = [
        (number, cells)
        for number, line in lines
        if not line.startswith("# ") and any(cells := split_line(line, separator))
    ]
    header, body = _split_header(file, rows, marked)
    unmarked = [row for row in body if row[0] not in marked]
    sample = [cells for _, cells in (unmarked or body)[:_SAMPLED_LINES]]
    columns = _choose_columns(file, header, sample, score_column, word_columns)
    pairs, comments = [], []
    for number, cells in body:
        if (problem := columns.problem(cells)) is None:
            first, second, rating = (cells[column] for column in columns)
            pairs.append(RatedPair(first, second, float(rating.replace(",", "."))))
        elif number in marked:
            comments.append(number)
        else:
            raise file.error(number, problem)
    if comments:
        note(
            f"{file.label}: left out {counted(len(comments), 'line')} with # and no rated pair; "
            f"the first is line {comments[0]}."
        )
    if pairs and all(_PART_OF_SPEECH.search(word) for pair in pairs for word in pair[:2]):
        note(f"{file.label}: removed the tag after each word, as in {pairs[0].first!r}.")
        return [RatedPair(pair.first[:-2], pair.second[:-2], pair.rating) for pair in pairs]
    return pairs


def _separator(lines: list[str]) -> str | None:
    """Colons, as in the German sets, come last: they also join words to their tags."""
    separator = list_separator(lines, columns=3)
    by_colons = sum(line.count(":") >= 2 and len(line.split()) < 3 for line in lines)
    return ":" if separator in (None, ",") and 2 * by_colons > len(lines) else separator


def _is_rated(cells: list[str]) -> bool:
    # A header may number its raters' columns.
    is_header = sum(bool(_WORD_TITLE.fullmatch(cell.lstrip("#"))) for cell in cells) == 2
    return sum(map(bool, cells)) >= 3 and any(map(_NUMBER.fullmatch, cells)) and not is_header


def _split_header(
    file: DataFile, rows: list[NumberedRow], marked: set[int]
) -> tuple[list[str], list[NumberedRow]]:
    """A header is a line without numbers before the ratings; titles may stand above it."""
    rated = [place for place, (_, cells) in enumerate(rows) if _is_rated(cells)]
    if not rated:
        raise JetoolsError(f"{file.label}: no line has two words and a rating. Check the file.")
    start = next((place for place in rated if rows[place][0] not in marked), rated[0])
    above = [place for place in range(start) if rows[place][0] not in marked]
    if not above:
        comments = [place for place in range(start) if not _is_rated(rows[place][1])]
        if not comments:
            return [], rows
        first, *others = rows[last := comments[-1]][1]
        return [first.lstrip("#"), *others], rows[:last] + rows[last + 1 :]
    place = next((place for place in above if sum(map(bool, rows[place][1])) > 1), above[0])
    number, header = rows[place]
    if not any(map(_WORD_TITLE.search, header)) and not any(map(_RATING_TITLE.search, header[2:])):
        if len(header) < 3 or not header[2] or _BAD_RATING.search(header[2]):
            raise file.error(number, "a header, or two words and a rating, were expected")
        note(f"{file.label}: took line {number}, which has no rating, for a header.")
    return header, rows[place + 1 :]


def _choose_columns(
    file: DataFile,
    header: list[str],
    sample: list[list[str]],
    score_column: int | None,
    word_columns: Sequence[int],
) -> _Columns:
    """By the options, else by the header, else by what most rows hold."""
    width = collections.Counter(map(len, sample)).most_common(1)[0][0]
    if (last := max([score_column or 0, *word_columns])) > max(map(len, sample)):
        raise JetoolsError(f"{file.label}: it has {width} columns, so none numbered {last}.")
    values = [[row[c] for row in sample if c < len(row) and row[c]] for c in range(width)]
    numbers = [
        column
        for column, cells in enumerate(values)
        if 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells)
    ]
    titles = header if len(header) >= width else [""] * width
    rating = None if score_column is None else score_column - 1
    words = [column - 1 for column in word_columns]
    words = words or _word_columns(file, titles, values, numbers, rating)
    if rating is None:
        free = [c for c in numbers if c not in words and not _SIDE_TITLE.search(titles[c])]
        named = [column for column in free if _RATING_TITLE.search(titles[column])]
        rating = next(iter(named or [column for column in free if column > max(words)]), None)
    if rating is None or rating in words:
        raise JetoolsError(
            f"{file.label}: cannot tell which column holds the ratings of the words in columns "
            f"{words[0] + 1} and {words[1] + 1}. Give another column's number as --score-column."
        )
    columns = _Columns(words[0], words[1], rating)
    if width > len(columns) or columns != (0, 1, 2):
        first, second, rated = (
            f"{c + 1} ({titles[c][:40]})" if c < width and titles[c] else c + 1 for c in columns
        )
        note(f"{file.label}: words from columns {first} and {second}, ratings from {rated}")
    return columns


def _word_columns(
    file: DataFile,
    titles: list[str],
    values: list[list[str]],
    numbers: list[int],
    rating: int | None,
) -> list[int]:
    filled = [column for column, cells in enumerate(values) if cells and column != rating]
    named = [column for column in filled if _WORD_TITLE.fullmatch(titles[column])]
    if len(named) == 2:
        return named
    words = [c for c in filled if c not in numbers and not _SIDE_TITLE.search(titles[c])]
    if len(words) < 2:  # the words may be ids, if nothing else is left over
        words = [c for c in filled if c not in numbers or all(map(str.isdecimal, values[c]))]
        words = words[:2] if len(values) == 3 else []
    elif len(words) > 2:
        words = _most_varied(words, values, numbers)
    if len(words) != 2:
        raise JetoolsError(
            f"{file.label}: cannot tell which two of its {len(values)} columns hold the words. "
            "Give their numbers, as in --word-column 1 --word-column 2."
        )
    return words


def _most_varied(columns: list[int], values: list[list[str]], numbers: list[int]) -> list[int]:
    """Drops columns of dashes, tags and notes. More than two are left if that is not enough."""
    if len(columns) >= 4 and all(len(cell) == 1 for cell in values[columns[1]]):
        return columns[:3:2]  # each word is followed by its part of speech
    worded = [c for c in columns if any(map(str.isalnum, "".join(values[c])))]
    rating = next((c for c in numbers if len(worded) > 1 and c > worded[1]), len(values))
    distinct = {c: len(set(values[c])) for c in worded if c < rating}
    varied = sorted(distinct, key=lambda column: -distinct[column])
    return sorted(varied[:2] + [c for c in varied[2:] if distinct[c] > _FEW_VALUES])
