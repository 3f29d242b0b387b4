"""Drives the C kernel of a tokenizer that normalises text: `words` or `unicode`.

The kernel works from a table of characters, which is filled in here as they are met. It defers
the few runs whose normal form depends on their context; Python normalises a block's all at once.
"""

import dataclasses
import functools
import itertools
import re
import unicodedata
from collections.abc import Callable
from typing import Literal

import numpy as np

from jetools.corpus import _text
from jetools.runtime.arrays import AnyArray, Ids
from jetools.runtime.simd import active_build

# Keep in step with csrc/text/text.h.
CONTEXTUAL = 1 << 31
_CODE_POINTS = 0x110000
# Covers any long run of combining marks. NFKC makes marks of the last two, which are letters.
_MANY_MARKS = re.compile(r"(?:[^\w\0-\xff]|[\uff9e\uff9f]){64,}")


def code_points(text: str) -> Ids:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def normalise(form: Literal["NFC", "NFKC"], text: str) -> str:
    """`unicodedata.normalize`, whose own sorting takes quadratic time on a run of marks."""

    def in_order(match: re.Match[str]) -> str:
        apart = "".join(
            unicodedata.normalize("NFD" if form == "NFC" else "NFKD", c) for c in match[0]
        )
        groups = itertools.groupby(apart, lambda c: unicodedata.combining(c) > 0)
        return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)

    return unicodedata.normalize(form, _MANY_MARKS.sub(in_order, text))


@dataclasses.dataclass(frozen=True)
class Folding:
    """`entry` gives a character's entry in the table.

    `prepare` normalises the deferred runs, one to a line; it also gets the block's size in bytes.
    """

    is_unicode: bool
    entry: Callable[[str], int]
    prepare: Callable[[str, int], str]

    def __call__(self, text: bytes) -> bytes | AnyArray:
        """UTF-8 text as its tokens among spaces, tabs and the LFs that it had."""
        folded, deferred, met_unknown = self._fold(text, normalised=False)
        if not deferred:
            return folded
        runs = deferred.decode()
        normal = self.prepare(runs, len(text))
        if met_unknown:
            self._learn(runs, self._characters)
        lines, _, met_unknown = self._fold(normal.encode(), normalised=True)
        if met_unknown:
            self._learn(normal, self._characters)
            lines, _, _ = self._fold(normal.encode(), normalised=True)
        out = np.empty(len(folded) + len(lines), np.uint8)
        return out[: _text.splice(active_build(), folded, lines, out)]

    def _fold(self, text: bytes, normalised: bool) -> tuple[AnyArray, bytes, bool]:
        out, deferred = np.empty(2 * len(text) + 64, np.uint8), np.empty(len(text) + 1, np.uint8)
        size, deferred_size, met_unknown = _text.fold(
            active_build(), self.is_unicode, text, self._characters, normalised, out, deferred
        )
        return out[:size], deferred[:deferred_size].tobytes(), met_unknown

    @functools.cached_property
    def _characters(self) -> Ids:
        table = np.zeros(_CODE_POINTS, np.uint32)
        self._learn("".join(map(chr, range(128))), table)
        return table

    def _learn(self, text: str, table: Ids) -> None:
        codes = code_points(text)
        for code in set(codes[table[codes] == 0].tolist()):
            table[code] = self.entry(chr(code))
