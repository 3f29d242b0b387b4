"""Reads rated pairs of words, from a table with or without a header."""

import collections
import re
from collections.abc import Sequence
from typing import NamedTuple

from jetools.evaluation.datasets.files import DataFile
from jetools.formats.tables import list_separator, read_table
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import note

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
# The suffix in the lemma form of the MEN set, as in "sun-n".
_PART_OF_SPEECH = re.compile(r"(?<=.)-[nvjar]$")
_WORD_TITLE = re.compile(r"#?(word|term|concept)[ _]?[12ab]", re.I)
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


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float


def read_rated_pairs(
    file: DataFile, score_column: int | None = None, word_columns: Sequence[int] = ()
) -> list[RatedPair]:
    """The columns that are given count from 1."""
    lines = file.listed()
    separator = _separator([line for _, line in lines[:_SAMPLED_LINES]])
    rows = list(read_table(lines, separator, file.label))
    header = rows.pop(0)[1] if rows and _is_header(rows[0][1]) else []
    if header and not any(map(_WORD_TITLE.search, header)):
        note(f"{file.label}: took the first row, which has no rating, for a header.")
    if not rows:
        raise JetoolsError(f"{file.label}: no line has two words and a rating. Check the file.")
    if not header and not any(map(_NUMBER.fullmatch, rows[0][1])):
        raise file.error(rows[0][0], "a header, or two words and a rating, were expected")
    sample = [cells for _, cells in rows[:_SAMPLED_LINES]]
    columns = _choose_columns(file, header, sample, score_column, word_columns)
    pairs = []
    for number, cells in rows:
        first, second, rating = (cells[c] if c < len(cells) else "" for c in columns)
        if not (first and second and _NUMBER.fullmatch(rating)):
            raise file.error(number, "two words and a number as their rating were expected")
        pairs.append(RatedPair(first, second, float(rating.replace(",", "."))))
    if pairs and all(_PART_OF_SPEECH.search(word) for pair in pairs for word in pair[:2]):
        note(f"{file.label}: removed the tag after each word, as in {pairs[0].first!r}.")
        return [RatedPair(pair.first[:-2], pair.second[:-2], pair.rating) for pair in pairs]
    return pairs


def _separator(lines: list[str]) -> str | None:
    """Colons, as in the German sets, come last: they also join words to their tags."""
    separator = list_separator(lines, columns=3)
    by_colons = sum(line.count(":") >= 2 and len(line.split()) < 3 for line in lines)
    return ":" if separator in (None, ",") and 2 * by_colons > len(lines) else separator


def _is_header(cells: list[str]) -> bool:
    """A header names the words' columns, or else has a title where a rating would be."""
    if sum(bool(_WORD_TITLE.fullmatch(cell)) for cell in cells) == 2:
        return True
    has_title = len(cells) > 2 and bool(cells[2]) and not _BAD_RATING.search(cells[2])
    return has_title and not any(map(_NUMBER.fullmatch, cells))


def _choose_columns(
    file: DataFile,
    header: list[str],
    sample: list[list[str]],
    score_column: int | None,
    word_columns: Sequence[int],
) -> tuple[int, int, int]:
    """The words' and the rating's columns, from 0: by the options, the header or the cells."""
    width = collections.Counter(map(len, sample)).most_common(1)[0][0]
    if (last := max([score_column or 0, *word_columns])) > max(map(len, sample)):
        raise JetoolsError(f"{file.label}: it has {width} columns, so none numbered {last}.")
    values = [[row[c] for row in sample if c < len(row) and row[c]] for c in range(width)]
    numbers = [column for column, cells in enumerate(values) if _are_numbers(cells)]
    titles = header if len(header) >= width else [""] * width
    rating = None if score_column is None else score_column - 1
    words = [column - 1 for column in word_columns]
    words = words or _word_columns(file, titles, values, rating)
    if rating is None:
        free = [c for c in numbers if c not in words and not _SIDE_TITLE.search(titles[c])]
        named = [column for column in free if _RATING_TITLE.search(titles[column])]
        rating = next(iter(named or [column for column in free if column > max(words)]), None)
    if rating is None or rating in words:
        raise JetoolsError(
            f"{file.label}: cannot tell which column holds the ratings of the words in columns "
            f"{words[0] + 1} and {words[1] + 1}. Give another column's number as --score-column."
        )
    if width > 3 or (*words, rating) != (0, 1, 2):
        note(
            f"{file.label}: words from columns {words[0] + 1} and {words[1] + 1}, ratings from "
            f"{rating + 1}"
        )
    return words[0], words[1], rating


def _word_columns(
    file: DataFile, titles: list[str], values: list[list[str]], rating: int | None
) -> list[int]:
    """Those that the header names, or else the two of text before the first number after them."""
    words = [column for column, title in enumerate(titles) if _WORD_TITLE.fullmatch(title)]
    if len(words) != 2:
        # A column of single letters holds parts of speech.
        texts = [
            column
            for column, cells in enumerate(values)
            if not _are_numbers(cells) and (column < 2 or any(len(cell) > 1 for cell in cells))
        ]
        after = range(texts[1] if texts[1:] else 0, len(values))
        end = next((column for column in after if _are_numbers(values[column])), len(values))
        words = [column for column in texts if column < end]
    if len(words) != 2 and len(values) == 3:  # the words may be ids
        words = [column for column in range(3) if column != rating][:2]
    if len(words) != 2:
        raise JetoolsError(
            f"{file.label}: cannot tell which two of its {len(values)} columns hold the words. "
            "Give their numbers, as in --word-column 1 --word-column 2."
        )
    return words


def _are_numbers(cells: list[str]) -> bool:
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells)
