"""The phrases that a tokenizer joins into single tokens, such as bank_of_england."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.tokens.word_table import fixed_table
from jetools.formats.container import Container, corrupt
from jetools.formats.strings import pack_strings, unpack_strings
from jetools.runtime.arrays import AnyArray
from jetools.runtime.simd import active_build

# Keep in step with csrc/text/phrases.h.
MAX_PHRASE_BYTES = 255
_PREFIX, _LISTED, _JOINED = 1, 2, 4

_NAME = "vocabulary.phrases"


def phrase_token(phrase: str) -> str:
    """How a phrase, written with a space between its words, is spelt in a vocabulary."""
    return phrase.replace(" ", "_")


class PhraseList:
    """Matches from the left, and takes the longest phrase at each place.

    Each of `phrases` has single spaces between its words. One whose `joined` is false was too
    rare for the vocabulary: it still matches, so that the counts of the others hold, but it stays
    as separate words. The methods take text from `Tokenizer.separate_words`, on any thread.
    """

    def __init__(self, phrases: Iterable[str] = (), joined: Iterable[bool] | None = None) -> None:
        self.phrases = tuple(phrases)
        self.joined = (True,) * len(self.phrases) if joined is None else tuple(joined)
        self._hash = hash((self.phrases, self.joined))
        flags: dict[str, int] = {}
        for phrase, is_joined in zip(self.phrases, self.joined, strict=True):
            *prefixes, whole = itertools.accumulate(phrase.split(" "), "{}_{}".format)
            for prefix in prefixes:
                flags[prefix] = flags.get(prefix, 0) | _PREFIX
            flags[whole] = flags.get(whole, 0) | _LISTED | (_JOINED if is_joined else 0)
        self._table = fixed_table(WordCounts.of(list(flags), np.fromiter(flags.values(), np.int64)))

    def __len__(self) -> int:
        return len(self.phrases)

    def __iter__(self) -> Iterator[str]:
        """The phrases that are joined."""
        return itertools.compress(self.phrases, self.joined)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PhraseList) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return PhraseList, (self.phrases, self.joined)

    def joining_only(self, wanted: Callable[[str], bool]) -> "PhraseList":
        """The same list, which joins the phrases whose tokens are `wanted`."""
        return PhraseList(self.phrases, map(wanted, map(phrase_token, self.phrases)))

    def join(self, text: bytes | AnyArray) -> bytes | AnyArray:
        if not self.phrases:
            return text
        out = np.frombuffer(text, np.uint8).copy()
        self._table.join_phrases(active_build(), text, out)
        return out

    def occurrences(self, text: bytes | AnyArray) -> AnyArray:
        """The phrases of the text alone, as tokens, whether or not they are joined."""
        out = np.empty(len(text) + 1, np.uint8)
        return out[: self._table.list_phrases(active_build(), text, out)]

    def unfinished(self, text: bytes | AnyArray) -> int:
        """Where a phrase starts that more text could complete or lengthen, or else the end."""
        return self._table.unfinished_phrase(active_build(), text)

    def arrays(self) -> dict[str, AnyArray]:
        if not self.phrases:
            return {}
        joined = np.array(self.joined, np.uint8)
        return {**pack_strings(_NAME, self.phrases), f"{_NAME}.joined": joined}

    @classmethod
    def from_container(cls, container: Container) -> "PhraseList":
        phrases = unpack_strings(container, _NAME)
        joined = container.array(f"{_NAME}.joined", np.uint8, len(phrases))
        if any(" " not in p or len(p.encode()) > MAX_PHRASE_BYTES for p in phrases):
            raise corrupt(container.label, "a phrase has one word, or is too long")
        return cls(phrases, joined.astype(bool).tolist())
