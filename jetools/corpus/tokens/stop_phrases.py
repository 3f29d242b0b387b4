"""The entries of several words in a stop list, which a tokenizer removes from the text."""

import dataclasses
import functools
from collections.abc import Iterable

import numpy as np

from jetools.corpus.tokens import _stop_phrases
from jetools.formats.container import Container, Header, corrupt
from jetools.runtime.arrays import AnyArray

_KEYS = ("starts", "phrases")


@dataclasses.dataclass(frozen=True)
class StopPhrases:
    """They are often names, so only digests are kept: of the `phrases`, and of their `starts`."""

    starts: frozenset[int] = frozenset()
    phrases: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return len(self.phrases)

    def including(self, phrases: Iterable[str]) -> "StopPhrases":
        """These and `phrases`, whose words have a space between them, or a tab for punctuation."""
        found = [_stop_phrases.digests(phrase.encode()) for phrase in phrases]
        starts = self.starts.union(*(digests[:-1] for digests in found))
        return StopPhrases(starts, self.phrases.union(digests[-1] for digests in found))

    def remove(self, text: bytes | AnyArray, whole: bool = True) -> tuple[bytes | AnyArray, int]:
        """Separated `text` with a tab for each phrase, and how far that has been done.

        Unless the text is `whole`, the words at its end that may start a phrase are left alone.
        """
        if not self.phrases:
            return text, len(text)
        out = np.frombuffer(text, np.uint8).copy()
        return out, _stop_phrases.remove(out, *self._sorted, whole)

    @functools.cached_property
    def _sorted(self) -> tuple[AnyArray, AnyArray]:
        return np.array(sorted(self.starts), np.uint64), np.array(sorted(self.phrases), np.uint64)

    def header(self) -> Header:
        """Their part of the "vocabulary" section of a file's header."""
        starts, phrases = ([f"{digest:016x}" for digest in one.tolist()] for one in self._sorted)
        return {"stop_phrases": {"starts": starts, "phrases": phrases}} if phrases else {}

    @classmethod
    def from_container(cls, container: Container) -> "StopPhrases":
        if container.field("vocabulary.stop_phrases", object) is None:
            return cls()
        stored = (container.field(f"vocabulary.stop_phrases.{k}", list) for k in _KEYS)
        try:
            starts, phrases = (frozenset(int(text, 16) % 2**64 for text in one) for one in stored)
        except (TypeError, ValueError):
            starts = phrases = frozenset()
        if not (starts and phrases):
            raise corrupt(container.label, "its stop phrases are not digests")
        return cls(starts, phrases)
