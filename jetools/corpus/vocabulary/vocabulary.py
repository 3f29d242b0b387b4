"""The words that a model knows, their counts, and how text was cut into them."""

import dataclasses
import functools
import hashlib
from collections.abc import Collection

import numpy as np

from jetools.corpus.settings import TextField, as_text_field
from jetools.corpus.tokens.choosing import are_ids
from jetools.corpus.tokens.encoder import Encoder
from jetools.corpus.tokens.phrase_list import phrase_token
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.stopwords import DIGEST
from jetools.formats.container import Container, Header, corrupt
from jetools.formats.strings import pack_strings, unpack_strings
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.messages import counted
from jetools.runtime.resources import Resources
from jetools.runtime.threads import spans

# Memory for each loaded word: a Python string, a list entry, an offset and a count.
LOADED_WORD_BYTES = 96
# The same for a phrase, with its prefixes in a dictionary and a hash table.
LOADED_PHRASE_BYTES = 600
_ROWS_AT_ONCE = 1 << 10
_COMMONEST_WORDS = 1000


@dataclasses.dataclass(frozen=True, eq=False)
class Vocabulary:
    """A word's id is its position, in any order. `options` says how the words were counted.

    A word's count includes its uses inside phrases.
    """

    words: list[str]
    counts: Counts
    tokenization: Tokenizer = dataclasses.field(default_factory=Tokenizer)
    text_field: TextField = None
    options: Header = dataclasses.field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def tokenizer(self) -> str:
        """The name of the rules, as --tokenizer takes it."""
        return self.tokenization.rules

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @functools.cached_property
    def by_frequency(self) -> Counts:
        """The ids by falling count; of words with equal counts, the lower id first."""
        return np.argsort(-self.counts, kind="stable")

    @functools.cached_property
    def holds_ids(self) -> bool:
        """Whether the words are item ids or codes, whose spelling and phrases mean nothing.

        Both the commonest words and all of them must look so: prose may have a long tail of
        numbers, and another tool's words may be sorted with the numbers first.
        """
        commonest = self.by_frequency[:_COMMONEST_WORDS]
        return are_ids(self.words) and are_ids([self.words[n] for n in commonest.tolist()])

    @functools.cached_property
    def token_counts(self) -> Counts:
        """The counts once phrases are joined: 0 for a word that never stands alone."""
        if not self.tokenization.phrases:
            return self.counts
        words, phrases = self._phrase_words
        alone = self.counts.copy()
        np.subtract.at(alone, words, self.counts[phrases])
        return np.maximum(alone, 0)

    def blend_phrases(self, rows: Floats) -> None:
        """Gives the words of phrases the training that their phrases took from them, in place.

        A word's contexts are those of its uses alone and those of its phrases. So its row becomes
        the mean of its own and theirs, weighted by their counts.
        """
        if not self.tokenization.phrases:
            return
        words, phrases = self._phrase_words
        totals = self.token_counts.copy()
        np.add.at(totals, words, self.counts[phrases])
        blended = np.unique(words)
        for span in spans(len(blended), _ROWS_AT_ONCE):
            ids = blended[span]
            rows[ids] *= (self.token_counts[ids] / totals[ids])[:, None]
        shares = (self.counts[phrases] / totals[words]).astype(np.float32)
        for span in spans(len(words), _ROWS_AT_ONCE):
            np.add.at(rows, words[span], shares[span, None] * rows[phrases[span]])

    @functools.cached_property
    def _phrase_words(self) -> tuple[Counts, Counts]:
        """For each word of each phrase that occurs, the ids of the word and of the phrase."""
        spelt = {phrase_token(phrase): phrase.split(" ") for phrase in self.tokenization.phrases}
        wanted = set(spelt).union(*spelt.values())
        ids = {word: number for number, word in enumerate(self.words) if word in wanted}
        pairs = [
            (ids[word], ids[token])
            for token, words in spelt.items()
            for word in words
            if token in ids and word in ids and word not in spelt and self.counts[ids[token]]
        ]
        table = np.array(pairs, np.int64).reshape(-1, 2)
        return table[:, 0], table[:, 1]

    def without(self, words: Collection[str]) -> "Vocabulary":
        unwanted = set(words)
        kept = [number for number, word in enumerate(self.words) if word not in unwanted]
        words = [self.words[number] for number in kept]
        return dataclasses.replace(self, words=words, counts=self.counts[kept])

    def encoder(self, keep_unknown: bool = False, mark_breaks: bool = False) -> Encoder:
        return Encoder(self.words, self.tokenization, keep_unknown, mark_breaks)

    def digest(self) -> str:
        """Equal for vocabularies that give every word the same id and count."""
        digest = hashlib.sha256()
        for array in self.arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    def header(self) -> Header:
        """Merge this into the header of a file that embeds the vocabulary."""
        described: Header = {**self.tokenization.header(), "text_field": self.text_field}
        if isinstance(self.text_field, tuple):
            described["requires"] = [*described.get("requires", ()), "text-fields"]
        if any(str(word).startswith(DIGEST) for word in self.options.get("stopwords", ())):
            described["requires"] = [*described.get("requires", ()), "stopword-digests"]
        return {"vocabulary": {**described, "options": self.options}}

    def arrays(self) -> dict[str, AnyArray]:
        words = pack_strings("vocabulary.words", self.words)
        return {**words, "vocabulary.counts": self.counts, **self.tokenization.phrases.arrays()}

    @classmethod
    def from_container(cls, container: Container) -> "Vocabulary":
        words = unpack_strings(container, "vocabulary.words")
        # A copy, as the mapped file may be overwritten while the vocabulary is in use.
        counts = container.array("vocabulary.counts", np.int64, len(words)).copy()
        if (counts < 0).any():
            raise corrupt(container.label, "a word count is negative")
        return cls(
            words,
            counts,
            Tokenizer.from_container(container),
            stored_text_field(container),
            container.field("vocabulary.options", dict),
        )


def stored_text_field(container: Container) -> TextField:
    names = container.field("vocabulary.text_field", (str, list, type(None)))
    if not all(isinstance(name, str) for name in names or ()):
        raise corrupt(container.label, "the name of a text field is not text")
    return as_text_field(names)


def check_room_for_words(container: Container, resources: Resources | None) -> None:
    """As Python strings, a file's words take several times the bytes that they have on disk."""
    if resources:
        text = container.array("vocabulary.words.bytes", np.uint8, None)
        words = len(container.array("vocabulary.words.ends", np.int64, None))
        what = f"the {counted(words, 'word')} of {container.label}"
        phrases = len(container.arrays.get("vocabulary.phrases.ends", ()))
        needed = words * LOADED_WORD_BYTES + 3 * len(text) + phrases * LOADED_PHRASE_BYTES
        resources.check_loading(needed, what)
