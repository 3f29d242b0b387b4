"""Reads --lexicon and --antonyms: on each line a word, its related words, and perhaps a weight."""

import array
import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from jetools.corpus.tokens.phrase_list import phrase_token
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.lines import read_lines
from jetools.formats.side_tables import Table, as_number
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import counted, note
from jetools.runtime.resources import Resources
from jetools.vectors.table import MISSING
from jetools.wemap.links import LARGEST_WEIGHT, Links

# The peak memory for a pair that is read, while it is stored both ways round and sorted.
_PAIR_BYTES = 128
# Memory is checked whenever so many more pairs have been read.
_CHECKED_PAIRS = 1 << 16
_WORD = ["(word|term|source|head(word)?|lemma)[1a]?"]
_RELATED = [r"(related(word)?|relative|synonym|antonym|opposite|target)s?\d*|(word|term)[2-9b]"]
_WEIGHT = ["weight|strength|score|similarity"]
_LIST_SEPARATOR = re.compile("[\t,;|]")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+")
_LAYOUT = "Write a word and its related words on each line, as the corpus spells them"


def read_links(location: Location, vocabulary: Vocabulary, resources: Resources) -> Links:
    """The pairs whose words are both in the vocabulary. Says how many those are."""
    label, find = display_name(location), functools.partial(_find, vocabulary=vocabulary)
    table = Table(label, read_lines(location), [_WORD, _RELATED], 2)
    first, second, weights = array.array("q"), array.array("q"), array.array("f")
    listed = checked = 0
    for (word, *relatives), weight in _entries(table):
        listed += len(relatives)
        if (own := find(word)) == MISSING or not np.float32(weight):
            continue
        for other in map(find, relatives):
            if other not in (MISSING, own):
                first.append(own)
                second.append(other)
                weights.append(weight)
        if len(first) > checked + _CHECKED_PAIRS:
            checked = len(first)
            resources.check_loading(checked * _PAIR_BYTES, f"the pairs of {label}")
    if not first:
        cells = (cell for _, row in table.sample for cell in row if cell and find(cell) == MISSING)
        lacked = "".join(f", which lacks {cell[:40]!r}" for cell in itertools.islice(cells, 1))
        raise JetoolsError(
            f"{label}: none of its {counted(listed, 'pair')} links two words of the vocabulary"
            f"{lacked}. {_LAYOUT}."
        )
    links = Links.of_pairs(len(vocabulary), np.array(first), np.array(second), np.array(weights))
    linked = links.degrees > 0
    share = vocabulary.counts[linked].sum() / max(vocabulary.counts.sum(), 1)
    note(
        f"{label}: {len(first):,} of its {counted(listed, 'pair')} matched; they link "
        f"{counted(int(linked.sum()), 'word')}, which cover {share:.0%} of the tokens"
    )
    return links


def _find(entry: str, vocabulary: Vocabulary) -> int:
    """The id of an entry as it is spelt, or else as the vocabulary's tokenizer would write it."""
    if (number := vocabulary.ids.get(entry)) is not None:
        return number
    token = phrase_token(" ".join(vocabulary.tokenization.tokens(entry.replace("_", " "))))
    # A tokenizer may drop signs, and "C++" or "A-" is not the word "c" or "a".
    if any(sign not in token for sign in entry[:1] + entry[-1:] if _is_sign(sign)):
        return MISSING
    return vocabulary.ids.get(token, MISSING)


def _is_sign(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS" and character not in ".,!?"


def _entries(table: Table) -> Iterator[tuple[list[str], float]]:
    """Each row's word and its relatives, and its weight."""
    for line, words, cell in _titled_rows(table) if table.names else _plain_rows(table):
        if (weight := as_number(cell or "1")) is None or not 0 <= weight <= LARGEST_WEIGHT:
            problem = f"the weight is {cell[:40]!r}, but weights go from 0 to 1,000,000"
            raise table.error(line, problem, "List opposites in the file of --antonyms")
        yield words, weight


def _titled_rows(table: Table) -> Iterator[tuple[int, list[str], str]]:
    word, related = table.columns(_WORD)[:1], table.columns(_RELATED)
    if not (word and related):
        raise JetoolsError(f"{table.label}: it lacks the keys word and related. Rename them.")
    weight = table.columns(_WEIGHT)[:1]
    # Further relatives may follow the last title.
    is_open = max(related) == len(table.names) - 1
    for line, cells in table:
        further = cells[len(table.names) :] if is_open else []
        row = line, cells[: len(cells) - len(further)]
        listed = _LIST_SEPARATOR.split(",".join([*table.cells(row, related), *further]))
        words = [*table.cells(row, word), *filter(None, map(str.strip, listed))]
        yield line, words, "".join(table.cells(row, weight))


def _plain_rows(table: Table) -> Iterator[tuple[int, list[str], str]]:
    """A last number is a weight if it has decimals, or most lines have one: not "dozen XII 12"."""
    long = [cells for _, row in table.sample if len(cells := list(filter(None, row))) > 2]
    if 2 * sum(any(map(_FRACTION.fullmatch, cells[2:-1])) for cells in long) > len(long):
        raise JetoolsError(
            f"{table.label}: its lines have further cells after a weight. Add a header that names "
            "the columns word, related and weight."
        )
    weighted = 2 * sum(as_number(cells[-1]) is not None for cells in long) > len(long)
    for line, row in table:
        cells = list(filter(None, row))
        cells = cells if cells[1:] else cells[0].split()
        is_weight = as_number(cells[-1]) is not None if weighted else _FRACTION.fullmatch(cells[-1])
        yield (line, cells[:-1], cells[-1]) if cells[2:] and is_weight else (line, cells, "")
