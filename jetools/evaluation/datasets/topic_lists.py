"""Reads topics as lists of their top words, plain, from Mallet or from `jetools topics`."""

import json
import re

from jetools.evaluation.datasets.files import DataFile
from jetools.formats.tables import list_separator, read_table
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import note

_WEIGHT = r"-?\d+[.,]\d+(?:[eE][-+]?\d+)?"
# Mallet's --output-topic-keys: the topic's number, its Dirichlet parameter, and its words.
_MALLET = re.compile(rf'\s*"?\d+"?\t"?(?:{_WEIGHT}|\d+)"?\t"?([^\t]*?)"?\s*')
# What would pass for words: a printed list, a weight, a topic's title or number, or a header.
_NOT_WORDS = re.compile(
    r"^\s*[\[(]|\b0\.\d|^\W*(topic[\s_#]*\d|[01]\b(?!,\d{3})|\d+[:.)]\s"
    r"|topic\w*\W+(label|top|word|term|keyword)|(word|term)[ _]?[01]\b)",
    re.IGNORECASE,
)


def read_topic_list(file: DataFile) -> list[list[str]]:
    """Each topic's distinct words, best first. The layout is decided once for the file."""
    lines = file.listed()
    if not lines:
        raise JetoolsError(f"{file.label}: it is empty. Write a topic's words on each line.")
    first = lines[0][1]
    if first.lstrip().startswith('{"'):
        topics = [(number, _json_words(file, number, line)) for number, line in lines]
    elif 2 * sum(bool(_MALLET.fullmatch(line)) for _, line in lines) > len(lines):
        note(f"{file.label}: read as Mallet's topic keys, without their first two columns")
        topics = [(number, _mallet_words(file, number, line)) for number, line in lines]
    else:
        topics = _plain_words(file, lines)
    for number, words in topics:
        if len(set(words)) < 2:
            raise file.error(number, "a topic needs two or more words")
    return [list(dict.fromkeys(words)) for _, words in topics]


def _json_words(file: DataFile, number: int, line: str) -> list[str]:
    """A row of `jetools topics --json`."""
    try:
        return [word.strip() for word in json.loads(line)["words"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise file.error(number, 'JSON with a list of "words" was expected') from None


def _mallet_words(file: DataFile, number: int, line: str) -> list[str]:
    if not (row := _MALLET.fullmatch(line)):
        raise file.error(
            number, "a number, a weight and words were expected, as in the other lines"
        )
    return row[1].split()


def _plain_words(file: DataFile, lines: list[tuple[int, str]]) -> list[tuple[int, list[str]]]:
    """Words between spaces, or words and phrases between tabs, commas, semicolons or bars."""
    for number, line in lines[:2]:
        if _NOT_WORDS.search(line):
            raise JetoolsError(
                f"{file.label}, line {number}: it has a header, topic numbers, weights or "
                "brackets. Write only a topic's words on each line."
            )
    # A comma between digits belongs to a number, as in 1,000.
    separator = list_separator([re.sub(r"\d,\d{3}\b", "", line) for _, line in lines], 2)
    for number, line in lines:
        if separator is None and re.search(r"[^\W\d][,;|]", line):
            raise file.error(number, "its words are not separated as in the other lines")
    rows = read_table(lines, separator, file.label)
    return [(number, list(filter(None, cells))) for number, cells in rows]
