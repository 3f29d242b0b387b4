"""Reads topics as lists of their top words, as people and other tools write them."""

import json
import re

from jetools.evaluation.datasets.files import DataFile
from jetools.formats.tables import split_line
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import note

_WEIGHT = r"-?\d+[.,]\d+(?:[eE][-+]?\d+)?"
# Mallet's --output-topic-keys: the topic's number, its Dirichlet parameter, and its words.
_MALLET = re.compile(rf'\s*"?\d+"?\t"?(?:{_WEIGHT}|\d+)"?\t"?([^\t]*?)"?\s*')
# A term of gensim's print_topics, as in 0.016*"car". Old releases print no quotes.
_GENSIM_TERM = re.compile(
    rf"""{_WEIGHT}\*(?:\\?"(.+?)\\?"(?= \+|['"]|\s*$)|(\S+?)(?= \+|['"]?\)|\s*$))"""
)
# Where the next topic starts if all are printed as one list: [(0, '...'), (1, '...')].
_NEXT_IN_LIST = re.compile(r"""(?<=['"\]]\)), (?=\(\d+, )|(?<=\]), (?=\[)""")
_PYTHON_LIST = re.compile(r"""\[\s*[\[(]?\s*(\d+, \[\()?['"]""")
_PYTHON_STRING = re.compile(r"""'([^']+)'|"([^"]+)\"""")
_TITLE = re.compile(r"\s*(topic[\s_]*#?\d+\b\s*[:,;]?|\d+[:.)]\s)", re.I)
_LEADING_NUMBER = re.compile(r'\s*"?(\d+)"?[\s,;|]')
_WEIGHT_OF_WORD = re.compile(rf"\s*\({_WEIGHT}\)|[:=]\s?{_WEIGHT}|(?<![^\s,;])-?0\.\d+(?![^\s,;])")
_HEADER = re.compile(
    r"\W*(topic\w*\W+(top\W?)?(word|term|keyword)s?[\d_]*"
    r"|(word|term)[ _]?[01]\W+(word|term)[ _]?[12])"
    r"(\W*$|[^\w ]+ ?(word|term|weight|prob))",
    re.I,
)

_Topics = list[tuple[int, list[str]]]


def read_topic_list(file: DataFile) -> list[list[str]]:
    """Each topic's distinct words, best first. The layout is decided once for the file."""
    lines = file.listed()
    if not lines:
        raise JetoolsError(f"{file.label}: it is empty. Write a topic's words on each line.")
    first = lines[0][1]
    if first.lstrip().startswith('{"'):
        topics = [(number, _json_words(file, number, line)) for number, line in lines]
    elif _GENSIM_TERM.search(first):
        note(f"{file.label}: read as gensim's topics, without their weights")
        topics = _matches(lines, _GENSIM_TERM)
    elif _PYTHON_LIST.search(first):
        topics = _matches(lines, _PYTHON_STRING)
    elif 2 * sum(bool(_MALLET.fullmatch(line)) for _, line in lines) > len(lines):
        note(f"{file.label}: read as Mallet's topic keys, without their first two columns")
        topics = [(number, _mallet_words(file, number, line)) for number, line in lines]
    else:
        topics = _separated_words(file, lines)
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


def _matches(lines: list[tuple[int, str]], word: re.Pattern[str]) -> _Topics:
    return [
        (number, [(one or other).replace("\\'", "'") for one, other in word.findall(topic)])
        for number, line in lines
        for topic in _NEXT_IN_LIST.split(line)
    ]


def _separated_words(file: DataFile, lines: list[tuple[int, str]]) -> _Topics:
    """Words between spaces, or words and phrases between tabs, commas, semicolons or bars."""
    left_out = []
    if _HEADER.match(lines[0][1]) and lines[1:]:
        if lines[0][1].lstrip('" ').lower().startswith("topic") and not _are_numbered(
            [line for _, line in lines[1:]]
        ):
            raise file.error(
                lines[0][0], "the topics below this header are not numbered 0, 1, 2..."
            )
        left_out.append(f"the header in line {lines[0][0]}")
        lines = lines[1:]
    texts = [line for _, line in lines]
    if _are_numbered(texts):
        left_out.append("the topics' numbers")
        texts = [
            text[start.end() :]
            for text in texts
            if (start := _TITLE.match(text) or _LEADING_NUMBER.match(text))
        ]
    else:
        texts = [text[title.end() :] if (title := _TITLE.match(text)) else text for text in texts]
    if all(map(_WEIGHT_OF_WORD.search, texts)):
        left_out.append("the weights")
        texts = [_WEIGHT_OF_WORD.sub("", text) for text in texts]
    if left_out:
        note(f"{file.label}: left out {' and '.join(left_out)}")
    texts = [text.strip() for text in texts]
    separator = next((s for s in "\t;|," if all(_separates(s, text) for text in texts)), None)
    cells = [list(filter(None, split_line(text, separator))) for text in texts]
    return [
        # One cell is a list of its own, as in a table of topic,"cat, dog".
        (number, re.findall(r"[^\s,;]+", row[0]) if len(row) == 1 else _without_commas(row))
        for (number, _), row in zip(lines, cells, strict=True)
    ]


def _are_numbered(lines: list[str]) -> bool:
    """Whether every line has a title, or starts with a number that counts up from 0 or 1."""
    numbers = [int(found[1][:9]) if (found := _LEADING_NUMBER.match(x)) else -1 for x in lines]
    counts_up = any(sorted(set(numbers)) == list(range(n, n + len(set(numbers)))) for n in (0, 1))
    return bool(lines) and (counts_up or all(map(_TITLE.match, lines)))


def _separates(separator: str, text: str) -> bool:
    """A comma between digits belongs to a number, as in 1,000."""
    return separator in re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)


def _without_commas(words: list[str]) -> list[str]:
    return [word.rstrip(",;") or word for word in words]
