"""How text is read and counted. Free of NumPy, so that --help stays quick."""

import dataclasses
import re
from collections.abc import Collection

from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.settings import check_range

TOKENIZERS = ("whitespace", "words")
DOCUMENT_UNITS = ("auto", "line", "file", "paragraph")
INPUT_FORMATS = ("auto", "text", "jsonl", "csv", "wikiextractor")
VOCABULARY_FORMATS = ("jetools", "glove")
MAX_WORDS = 2**31 - 1


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise UsageError(
            f"--encoding {encoding} is not a known text encoding. "
            "Give a name such as utf-8, latin-1, cp1251 or gb18030."
        ) from error


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not match:
        raise UsageError(f"--shard takes I/N, such as 0/8, not {text!r}.")
    return int(match[1]), int(match[2])


@dataclasses.dataclass(frozen=True)
class TextOptions:
    """`include` holds glob patterns; `shard` is (I, N), with I counted from 0."""

    encoding: str | None = None
    documents: str = "auto"
    text_field: str | None = None
    id_field: str | None = None
    include: tuple[str, ...] = ()
    skip_unreadable: bool = False
    shard: tuple[int, int] | None = None
    input_format: str = "auto"

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        check_choice("--documents", self.documents, DOCUMENT_UNITS)
        check_choice("--input-format", self.input_format, INPUT_FORMATS)
        patterns = (self.include,) if isinstance(self.include, str) else tuple(self.include or ())
        object.__setattr__(self, "include", patterns)
        if self.shard is not None and not 0 <= self.shard[0] < self.shard[1]:
            index, count = self.shard
            raise UsageError(
                f"--shard {index}/{count} does not exist. Shards count from 0, so I is below N."
            )


@dataclasses.dataclass(frozen=True)
class VocabSettings:
    """`stopwords` is "english" or a file of words to leave out."""

    min_count: int = 5
    max_vocab: int | None = None
    tokenizer: str = "whitespace"
    stopwords: Location | None = None
    format: str = "jetools"

    def __post_init__(self) -> None:
        check_range("--min-count", self.min_count, 0, 2**62)
        if self.max_vocab is not None:
            check_range("--max-vocab", self.max_vocab, 1, MAX_WORDS)
        check_choice("--tokenizer", self.tokenizer, TOKENIZERS)
        check_choice("--format", self.format, VOCABULARY_FORMATS)
