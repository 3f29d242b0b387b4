"""Reads rated pairs of words, in the many layouts that their publishers chose."""

import collections
import re
from typing import NamedTuple

from jetools.evaluation.datasets.files import DataFile
from jetools.formats.tables import NumberedRow, list_separator, split_line
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import note

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
# The suffix in the lemma form of the MEN set, as in "sun-n".
_PART_OF_SPEECH = re.compile(r"(?<=.)-[nvjar]$")
_WORD_TITLE = re.compile(r"(word|term|concept)[ _]?[12ab]", re.I)
_RATING_TITLE = re.compile(r"sim|score|mean|rating|human|gold|relatedness", re.I)
# A missing or damaged rating, such as "n/a" or "#DIV/0!", which must not pass for a column's title.
_BAD_RATING = re.compile(r"^\W|\d|^(nan|inf|infinity|n/?a|null|none)$", re.I)
# The layout is judged by a majority of this many lines, so that a few bad ones cannot sway it.
_SAMPLED_LINES = 200


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float


def read_rated_pairs(file: DataFile, score_column: int | None = None) -> list[RatedPair]:
    lines = [(number, line) for number, line in file.numbered() if not line.startswith("#")]
    separator = list_separator([line for _, line in lines[:_SAMPLED_LINES]], columns=3)
    rows = [(n, cells) for n, line in lines if any(cells := split_line(line, separator))]
    header, rows = _split_header(file, rows)
    first, second, rating = _columns(file, header, rows, score_column)
    pairs = []
    for number, cells in rows:
        if len(cells) <= max(second, rating) or not (cells[first] and cells[second]):
            raise file.error(number, "two words and a rating were expected")
        if not _NUMBER.fullmatch(cells[rating]):
            raise file.error(number, f"the rating {cells[rating][:40]!r} is not a number")
        pairs.append(RatedPair(cells[first], cells[second], float(cells[rating].replace(",", "."))))
    if all(_PART_OF_SPEECH.search(word) for pair in pairs for word in pair[:2]):
        return [RatedPair(pair.first[:-2], pair.second[:-2], pair.rating) for pair in pairs]
    return pairs


def _is_rated(cells: list[str]) -> bool:
    # A header may number its raters' columns.
    is_header = sum(bool(_WORD_TITLE.fullmatch(cell)) for cell in cells) == 2
    return sum(map(bool, cells)) >= 3 and any(map(_NUMBER.fullmatch, cells)) and not is_header


def _split_header(file: DataFile, rows: list[NumberedRow]) -> tuple[list[str], list[NumberedRow]]:
    """A header is a line without numbers before the ratings; titles may stand above it."""
    start = next((place for place, (_, cells) in enumerate(rows) if _is_rated(cells)), None)
    if start is None:
        raise JetoolsError(f"{file.label}: no line has two words and a rating. Check the file.")
    if not start:
        return [], rows
    place = next((place for place in range(start) if sum(map(bool, rows[place][1])) > 1), 0)
    number, header = rows[place]
    if not any(map(_WORD_TITLE.search, header)) and not any(map(_RATING_TITLE.search, header[2:])):
        if len(header) < 3 or not header[2] or _BAD_RATING.search(header[2]):
            raise file.error(number, "a header, or two words and a rating, were expected")
        note(f"{file.label}: took line {number}, which has no rating, for a header.")
    return header, rows[place + 1 :]


def _columns(
    file: DataFile, header: list[str], rows: list[NumberedRow], score_column: int | None
) -> tuple[int, int, int]:
    """The columns of the words and the rating: by the header, else by what most rows hold."""
    sample = [cells for _, cells in rows[:_SAMPLED_LINES]]
    width = collections.Counter(map(len, sample)).most_common(1)[0][0]
    numbers, words = [], []
    for column in range(width):
        filled = [cells[column] for cells in sample if column < len(cells) and cells[column]]
        if 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in filled) > len(filled):
            numbers.append(column)
        elif filled:
            words.append(column)
    titles = header if len(header) >= width else []
    named = [column for column in words if titles and _WORD_TITLE.fullmatch(titles[column])]
    if len(named) == 2:
        words = named
    elif len(words) >= 4 and all(len(c[words[1]]) == 1 for c in sample if len(c) == width):
        words = words[::2]  # each word is followed by its part of speech
    ratings = [score_column - 1] if score_column else []
    ratings += [column for column in numbers if titles and _RATING_TITLE.search(titles[column])]
    ratings += [column for column in numbers if len(words) >= 2 and column > words[1]]
    if len(words) < 2 or not ratings:
        raise JetoolsError(
            f"{file.label}: it has no column of ratings after two columns of words. "
            "If they come first, give --score-column."
        )
    return words[0], words[1], ratings[0]
