"""Reads --lexicon and --antonyms: on each line a word, its related words, and perhaps a weight."""

import array
import dataclasses
import hashlib
import itertools
import re
from collections.abc import Iterator

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.lines import read_lines
from jetools.formats.tables import list_separator, split_line
from jetools.runtime.arrays import Counts, Doubles, Floats, unit_rows
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.resources import Resources
from jetools.runtime.threads import spans
from jetools.vectors.table import MISSING

# The layout is decided once, from so many of the first lines.
SAMPLE_LINES = 1000
# The peak memory for a pair that is read, while it is stored both ways round and sorted.
_PAIR_BYTES = 128
# Memory is checked whenever so many more pairs have been read.
_CHECKED_PAIRS = 1 << 16
# Values gathered at a time, which bounds the memory of a thread.
PIECE_FLOATS = 1 << 16
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")
_LAYOUT = (
    "A line needs a word and its related words, with spaces, tabs or commas between all of them"
)


@dataclasses.dataclass(frozen=True, eq=False)
class Links:
    """Word i is linked to `others[starts[i]:starts[i + 1]]`, with those `weights`, and back."""

    starts: Counts
    others: Counts
    weights: Floats

    @classmethod
    def of_pairs(cls, words: int, first: Counts, second: Counts, weights: Floats) -> "Links":
        """A pair that is given twice, either way round, keeps its larger weight."""
        keys = np.concatenate([first * words + second, second * words + first])
        weights = np.tile(weights, 2)
        order = np.lexsort((-weights, keys))
        order = order[np.diff(keys[order], prepend=-1) > 0]
        owners, others = np.divmod(keys[order], words)
        return cls(np.searchsorted(owners, np.arange(words + 1)), others, weights[order])

    @property
    def degrees(self) -> Counts:
        return np.diff(self.starts)

    def without(self, other: "Links") -> "Links":
        kept = ~np.isin(self._keys(), other._keys())
        starts = np.concatenate([[0], np.cumsum(kept)])[self.starts]
        return Links(starts, self.others[kept], self.weights[kept])

    def means(self, vectors: Floats, ids: Counts) -> tuple[Doubles, Floats]:
        """The sum of each word's weights, and the weighted mean of its links' unit vectors."""
        degrees = self.starts[ids + 1] - self.starts[ids]
        ends, dim = np.cumsum(degrees), vectors.shape[1]
        totals, sums = np.zeros(len(ids)), np.zeros((len(ids), dim), np.float32)
        for piece in spans(int(ends[-1]), max(PIECE_FLOATS // dim, 1)):
            numbers = np.arange(piece.start, piece.stop)
            owners = np.searchsorted(ends, numbers, side="right")
            places = self.starts[ids[owners] + 1] - (ends[owners] - numbers)
            firsts, weights = np.flatnonzero(np.diff(owners, prepend=-1)), self.weights[places]
            units = unit_rows(vectors[self.others[places]])
            sums[owners[firsts]] += np.add.reduceat(weights[:, None] * units, firsts)
            totals[owners[firsts]] += np.add.reduceat(weights, firsts)
        sums /= np.where(totals > 0, totals, 1)[:, None]
        return totals, sums

    def digest(self) -> str:
        return hashlib.sha256(self._keys().tobytes() + self.weights.tobytes()).hexdigest()

    def _keys(self) -> Counts:
        words = len(self.starts) - 1
        return np.repeat(np.arange(words) * words, self.degrees) + self.others


def read_links(location: Location, vocabulary: Vocabulary, resources: Resources) -> Links:
    """The pairs whose words are both in the vocabulary. Says how many those are."""
    label, finder = display_name(location), _Finder(vocabulary)
    first, second, weights = array.array("q"), array.array("q"), array.array("f")
    listed = checked = 0
    for (word, *relatives), weight in _entries(location, label):
        listed += len(relatives)
        if (own := finder.find(word)) == MISSING or not weight:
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
        if not 0 <= weight <= 1e6:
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
