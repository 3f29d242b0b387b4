"""How text is cut into tokens. docs/formats.md states each set of rules."""

import dataclasses
import re
from collections.abc import Callable

from jetools.corpus.tokens.words import separate_words
from jetools.formats.container import Container, Header
from jetools.runtime.arrays import AnyArray
from jetools.runtime.errors import JetoolsError
from jetools.runtime.options import check_choice

_TOKEN = re.compile(r"[^ \t\n]+")


def _separate_at_whitespace(text: bytes) -> bytes:
    return text.replace(b"\r", b"") if b"\r" in text else text


# By the names in settings.TOKENIZERS. Files record the name, so released rules never change.
_RULES: dict[str, Callable[[bytes], bytes | AnyArray]] = {
    "whitespace": _separate_at_whitespace,
    "words": separate_words,
}


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    """A vocabulary owns one, so that every later stage cuts text as the counting did."""

    rules: str = "whitespace"

    def __post_init__(self) -> None:
        check_choice("--tokenizer", self.rules, _RULES)

    def __str__(self) -> str:
        return self.rules

    def separate(self, text: bytes) -> bytes | AnyArray:
        """UTF-8 text rewritten so that spaces and tabs separate its tokens. Each LF is kept."""
        return _RULES[self.rules](text)

    def tokens(self, text: str) -> list[str]:
        return _TOKEN.findall(bytes(self.separate(text.encode(errors="replace"))).decode())

    def header(self) -> Header:
        """This tokenizer's part of the "vocabulary" section of a file's header."""
        return {"tokenizer": self.rules}

    @classmethod
    def from_container(cls, container: Container) -> "Tokenizer":
        rules = container.field("vocabulary.tokenizer", str)
        if rules not in _RULES:
            raise JetoolsError(
                f"{container.label}: made with the tokenizer {rules!r}, which this jetools lacks. "
                "Upgrade jetools."
            )
        return cls(rules)
