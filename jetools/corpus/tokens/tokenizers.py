"""How text is cut into tokens. docs/formats.md states each set of rules."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

import numpy as np

from jetools.corpus.reading.documents import INNER_SPACE, Piece
from jetools.corpus.tokens.phrase_list import PhraseList
from jetools.corpus.tokens.spellings import SPELLINGS, respelt
from jetools.corpus.tokens.stop_phrases import StopPhrases
from jetools.corpus.tokens.unicode import separate_unicode
from jetools.corpus.tokens.words import separate_words
from jetools.formats.container import Container, Header
from jetools.runtime.arrays import AnyArray
from jetools.runtime.errors import JetoolsError
from jetools.runtime.options import check_choice
from jetools.runtime.threads import parallel_map

Result = TypeVar("Result")

_NO_PHRASES = PhraseList()
_INNER_SPACE = INNER_SPACE.encode()
_TOKEN = re.compile(r"[^ \t\n]+")


def _separate_at_whitespace(text: bytes) -> bytes:
    return text.replace(b"\r", b"") if b"\r" in text else text


# By the names in settings.TOKENIZERS. Files record the name, and a mended rule applies to them too.
_RULES: dict[str, Callable[[bytes], bytes | AnyArray]] = {
    "whitespace": _separate_at_whitespace,
    "words": separate_words,
    "unicode": separate_unicode,
}


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    """A vocabulary owns one, so that every later stage cuts text as the counting did.

    If it is `spaced`, an item of a token list is one token even if it has spaces.
    `spellings` names the rules of languages that apply as well.
    """

    rules: str = "whitespace"
    phrases: PhraseList = dataclasses.field(default=_NO_PHRASES, repr=False)
    spaced: bool = False
    stop_phrases: StopPhrases = dataclasses.field(default=StopPhrases(), repr=False)
    spellings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("--tokenizer", self.rules, _RULES)

    def __str__(self) -> str:
        return self.rules

    @property
    def plain(self) -> "Tokenizer":
        """The same rules, without phrases or stop phrases."""
        return Tokenizer(self.rules, spaced=self.spaced, spellings=self.spellings)

    def separate(self, text: bytes) -> bytes | AnyArray:
        """UTF-8 text rewritten so that spaces and tabs separate its tokens. Each LF is kept.

        The text must not stop inside a document: `map_blocks` is for text that may.
        """
        return self.phrases.join(self.separate_words(text))

    def separate_words(self, text: bytes) -> bytes | AnyArray:
        """`separate` without joining phrases. A tab stands where punctuation was dropped."""
        return self.stop_phrases.remove(self.cut(text))[0]

    def cut(self, text: bytes) -> bytes | AnyArray:
        """The rules alone, which know neither phrases nor stop phrases."""
        if not self.spaced and _INNER_SPACE in text:
            text = text.replace(_INNER_SPACE, b" ")
        if not self.spellings:
            return _RULES[self.rules](text)
        words = _RULES[self.rules](bytes(respelt(text, self.spellings, after=False)))
        return respelt(words, self.spellings, after=True)

    def map_blocks(
        self,
        work: Callable[[Piece, bytes | AnyArray], Result],
        blocks: Iterable[Piece],
        threads: int,
        are_cut: bool = False,
    ) -> Iterator[Result]:
        """Calls `work` on threads, with each block of a corpus and its `separate_words`.

        Words at a block's end that may start a phrase are moved to the next block's text. So a
        thread waits for the one before it, but only until that has separated its words.
        `are_cut` says that the blocks have been through `cut` already.
        """
        separated = bytes if are_cut else self.cut
        if not (self.phrases or self.stop_phrases):
            return parallel_map(lambda b: work(b, separated(b.text)), blocks, threads)

        def linked() -> Iterator[tuple[Piece, Future[bytes], Future[bytes]]]:
            received: Future[bytes] = Future()
            received.set_result(b"")
            for block in blocks:
                yield block, received, (received := Future())

        def run(job: tuple[Piece, Future[bytes], Future[bytes]]) -> Result:
            block, received, passed_on = job
            rest = b""
            try:
                text = np.frombuffer(separated(block.text), np.uint8)
                if start := received.result():
                    text = np.concatenate([np.frombuffer(start, np.uint8), text])
                kept, cut = self.stop_phrases.remove(text, whole=False)
                text = np.frombuffer(kept, np.uint8)
                cut = self.phrases.unfinished(text[:cut])
                rest = b"".join(word + b" " for word in text[cut:].tobytes().split(b" ") if word)
            finally:
                passed_on.set_result(rest)
            return work(block, text[:cut])

        return parallel_map(run, linked(), threads)

    def tokens(self, text: str) -> list[str]:
        found = _TOKEN.findall(bytes(self.separate(text.encode(errors="replace"))).decode())
        return [token.replace(INNER_SPACE, " ") for token in found] if self.spaced else found

    def header(self) -> Header:
        """This tokenizer's part of the "vocabulary" section of a file's header."""
        needs = {
            "phrases": bool(self.phrases),
            "spaced-tokens": self.spaced,
            "spellings": bool(self.spellings),
            "stop-phrases": bool(self.stop_phrases),
            "unicode-tokenizer": self.rules == "unicode",
        }
        features = [name for name, needed in needs.items() if needed]
        described = {"tokenizer": self.rules, **self.stop_phrases.header()}
        if self.spellings:
            described["spellings"] = list(self.spellings)
        return {**described, "requires": features} if features else described

    @classmethod
    def from_container(cls, container: Container) -> "Tokenizer":
        rules = container.field("vocabulary.tokenizer", str)
        if rules not in _RULES:
            raise JetoolsError(
                f"{container.label}: made with the tokenizer {rules!r}, which this jetools lacks. "
                "Upgrade jetools."
            )
        features = container.field("vocabulary.requires", (list, type(None))) or ()
        phrases = PhraseList.from_container(container) if "phrases" in features else _NO_PHRASES
        spellings = tuple(
            map(str, container.field("vocabulary.spellings", (list, type(None))) or ())
        )
        if not set(spellings) <= SPELLINGS.keys():
            raise JetoolsError(f"{container.label}: it needs a newer jetools to spell its words.")
        stop_phrases = StopPhrases.from_container(container)
        return cls(rules, phrases, "spaced-tokens" in features, stop_phrases, spellings)
