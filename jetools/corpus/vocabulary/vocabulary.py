"""The words that a model knows, their counts, and how text was cut into them."""

import dataclasses
import functools
import hashlib

import numpy as np

from jetools.corpus.tokens.encoder import Encoder
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.formats.container import Container, Header, corrupt
from jetools.formats.strings import pack_strings, unpack_strings
from jetools.runtime.arrays import AnyArray, Counts
from jetools.runtime.messages import counted
from jetools.runtime.resources import Resources

# Memory for each loaded word: a Python string, a list entry, an offset and a count.
_LOADED_WORD_BYTES = 96


@dataclasses.dataclass(frozen=True, eq=False)
class Vocabulary:
    """A word's id is its position, in any order. `options` says how the words were counted."""

    words: list[str]
    counts: Counts
    tokenizer: Tokenizer = dataclasses.field(default_factory=Tokenizer)
    text_field: str | None = None
    options: Header = dataclasses.field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.words)

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @functools.cached_property
    def by_frequency(self) -> Counts:
        """The ids by falling count; of words with equal counts, the lower id first."""
        return np.argsort(-self.counts, kind="stable")

    def encoder(self, keep_unknown: bool = False) -> Encoder:
        return Encoder(self.words, self.tokenizer, keep_unknown)

    def digest(self) -> str:
        """Equal for vocabularies that give every word the same id and count."""
        digest = hashlib.sha256()
        for array in self.arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    def header(self) -> Header:
        """Merge this into the header of a file that embeds the vocabulary."""
        described = {**self.tokenizer.header(), "text_field": self.text_field}
        return {"vocabulary": {**described, "options": self.options}}

    def arrays(self) -> dict[str, AnyArray]:
        return {**pack_strings("vocabulary.words", self.words), "vocabulary.counts": self.counts}

    @classmethod
    def from_container(cls, container: Container) -> "Vocabulary":
        words = unpack_strings(container, "vocabulary.words")
        counts = container.array("vocabulary.counts", np.int64, len(words))
        if (counts < 0).any():
            raise corrupt(container.label, "a word count is negative")
        return cls(
            words,
            counts,
            Tokenizer.from_container(container),
            container.field("vocabulary.text_field", (str, type(None))),
            container.field("vocabulary.options", dict),
        )


def check_room_for_words(container: Container, resources: Resources | None) -> None:
    """As Python strings, a file's words take several times the bytes that they have on disk."""
    if resources:
        text = container.array("vocabulary.words.bytes", np.uint8, None)
        words = len(container.array("vocabulary.words.ends", np.int64, None))
        what = f"the {counted(words, 'word')} of {container.label}"
        resources.check_loading(words * _LOADED_WORD_BYTES + 3 * len(text), what)
