"""Learns which words are forms of one another, in any language that inflects by endings."""

import bisect
from collections.abc import Iterator, Sequence

import numpy as np

from jetools.runtime.arrays import Floats, Ids

# Two forms share at least so many letters at the start, and more than either has left.
SHARED_LETTERS = 4
# What is left of each is an ending of at most so many letters.
LONGEST_ENDING = 5
# Forms whose meanings are both known must have a higher cosine than this.
LEAST_COSINE = 0.2
# Only so many of the most frequent words are stemmed, which bounds the time.
STEMMED_WORDS = 200_000
# A word is compared with at most so many heads, however many begin alike.
_MOST_COMPARED = 64


def learn_stems(words: Sequence[str], meanings: Floats) -> Ids:
    """For each of `words`, which go by falling count, the place of the head of its stem.

    A word joins the most alike earlier head of which it may be a form, or else becomes a head.
    `meanings` has a unit vector, or zeros, for each of the first words.
    """
    stems, known = np.arange(len(words), dtype=np.uint32), np.asarray(meanings.any(axis=1))
    groups: dict[str, list[tuple[str, int]]] = {}
    for place, word in enumerate(words[:STEMMED_WORDS]):
        if not _may_inflect(word):
            continue
        heads = groups.setdefault(word[:SHARED_LETTERS], [])
        best = LEAST_COSINE, 0, 0
        for shared, head in _relatives(word, heads):
            has_cosine = place < len(known) and known[place] and known[head]
            cosine = float(meanings[place] @ meanings[head]) if has_cosine else LEAST_COSINE
            best = max(best, (cosine, shared, -head))
        if best[1]:
            stems[place] = -best[2]
        else:
            bisect.insort(heads, (word, place))
    return stems


class Heads:
    """The heads of the learnt `stems` of `words`, for a query's words that the collection lacks."""

    def __init__(self, words: Sequence[str], stems: Ids) -> None:
        stemmed = stems[:STEMMED_WORDS]
        places = np.flatnonzero(stemmed == np.arange(len(stemmed))).tolist()
        self._heads = sorted((words[n], n) for n in places if _may_inflect(words[n]))

    def find(self, word: str) -> int | None:
        """The head that shares the most letters with `word`; of equals, the most frequent."""
        relatives = _relatives(word, self._heads) if _may_inflect(word) else ()
        return min(((-shared, head) for shared, head in relatives), default=(0, None))[1]


def _may_inflect(word: str) -> bool:
    return len(word) >= SHARED_LETTERS and "_" not in word and not any(map(str.isdigit, word))


def _relatives(word: str, heads: list[tuple[str, int]]) -> Iterator[tuple[int, int]]:
    """The shared letters and place of each of the sorted `heads` that `word` may be a form of."""
    start = word[: max(SHARED_LETTERS, len(word) - LONGEST_ENDING, len(word) // 2 + 1)]
    first = bisect.bisect_left(heads, (start,))
    for head, place in heads[first : first + _MOST_COMPARED]:
        if not head.startswith(start):
            return
        shared = len(start)
        while shared < len(word) and head.startswith(word[shared], shared):
            shared += 1
        if len(head) - shared <= min(LONGEST_ENDING, shared - 1):
            yield shared, place
