"""Reads --lexicon and --antonyms: on each line a word, its related words, and perhaps a weight."""

import array
import itertools
import re
from collections.abc import Iterator

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.lines import read_lines
from jetools.formats.tables import list_separator, split_line
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.resources import Resources
from jetools.vectors.table import MISSING
from jetools.wemap.links import LARGEST_WEIGHT, Links

# The layout is decided once, from so many of the first lines.
SAMPLE_LINES = 1000
# The peak memory for a pair that is read, while it is stored both ways round and sorted.
_PAIR_BYTES = 128
# Memory is checked whenever so many more pairs have been read.
_CHECKED_PAIRS = 1 << 16
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")
_LAYOUT = (
    "A line needs a word and its related words, with spaces, tabs or commas between all of them"
)


def read_links(location: Location, vocabulary: Vocabulary, resources: Resources) -> Links:
    """The pairs whose words are both in the vocabulary. Says how many those are."""
    label, finder = display_name(location), _Finder(vocabulary)
    first, second, weights = array.array("q"), array.array("q"), array.array("f")
    listed = checked = 0
    for (word, *relatives), weight in _entries(location, label):
        listed += len(relatives)
        if (own := finder.find(word)) == MISSING or not np.float32(weight):
            continue
        for other in map(finder.find, relatives):
            if other not in (MISSING, own):
                first.append(own)
                second.append(other)
                weights.append(weight)
        if len(first) > checked + _CHECKED_PAIRS:
            checked = len(first)
            resources.check_loading(checked * _PAIR_BYTES, f"the pairs of {label}")
    if not first:
        raise JetoolsError(
            f"{label}: none of its {counted(listed, 'pair')} links two words of the vocabulary. "
            f"{_LAYOUT}."
        )
    links = Links.of_pairs(len(vocabulary), np.array(first), np.array(second), np.array(weights))
    linked = links.degrees > 0
    share = vocabulary.counts[linked].sum() / max(vocabulary.counts.sum(), 1)
    note(
        f"{label}: {len(first):,} of its {counted(listed, 'pair')} matched; they link "
        f"{counted(int(linked.sum()), 'word')}, which cover {share:.0%} of the tokens"
    )
    return links


class _Finder:
    """Finds an entry as it is spelt, or else as the vocabulary's tokenizer would write it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._ids, self._tokenizer = vocabulary.ids, vocabulary.tokenization

    def find(self, entry: str) -> int:
        if (number := self._ids.get(entry)) is not None:
            return number
        tokens = self._tokenizer.tokens(entry.replace("_", " "))
        joined = "_".join(tokens)
        # A tokenizer drops signs, and "C++" or "A-" is not the word "c" or "a".
        if len(joined) < len(entry):
            return MISSING
        return self._ids.get(joined, MISSING)


def _entries(location: Location, label: str) -> Iterator[tuple[list[str], float]]:
    """Each line's words and weight.

    A file has weights if most lines of three cells or more end in a number. Otherwise a number
    is a word, as in "twelve dozen 12".
    """
    numbered = enumerate(read_lines(location), 1)
    lines = ((n, line) for n, line in numbered if line.strip() and not line.startswith("# "))
    head = list(itertools.islice(lines, SAMPLE_LINES))
    separator = list_separator([line for _, line in head], 2)

    def cells_of(line: str) -> list[str]:
        return [cell for cell in split_line(line, separator) if cell]

    def ends_in_number(cells: list[str]) -> bool:
        return len(cells) > 2 and _NUMBER.fullmatch(cells[-1]) is not None

    long = [cells for _, line in head if len(cells := cells_of(line)) > 2]
    weighted = 2 * sum(map(ends_in_number, long)) > len(long)
    if weighted:
        note(f"{label}: a number at the end of a line is taken as its weight")
    fractions = unweighted = 0
    for number, line in itertools.chain(head, lines):
        cells, weight = cells_of(line), 1.0
        size = len(cells)
        if weighted and ends_in_number(cells):
            weight = float(cells.pop().replace(",", "."))
        fractions += not weighted and ends_in_number(cells) and "." in cells[-1]
        unweighted += weighted and len(cells) == size and size > 1
        if not 0 <= weight <= LARGEST_WEIGHT:
            raise JetoolsError(
                f"{label}: line {number} has the weight {weight:g}, but weights go from 0 to "
                "1,000,000. List opposites in the file of --antonyms."
            )
        if cells:
            yield cells, weight
    if unweighted:
        warn(f"{label}: {counted(unweighted, 'line')} without a weight got the weight 1.")
    if fractions:
        warn(
            f"{label}: most lines have no weight, so the last number of "
            f"{counted(fractions, 'line')} was taken as a word. Give every line a weight."
        )
