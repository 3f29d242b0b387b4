"""How text is read and counted."""

import dataclasses
import re
from collections.abc import Sequence

from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.options import Settings, option

TOKENIZERS = ("whitespace", "words")
INPUT_FORMATS = ("auto", "text", "jsonl", "csv", "wikiextractor")
MAX_WORDS = 2**31 - 1

# The columns or JSON keys that hold a document's text: none given, one, or several to be joined.
TextField = tuple[str, ...] | str | None


def as_text_field(names: Sequence[str] | str | None) -> TextField:
    """The one form in which these names are compared and stored: a tuple only for several."""
    distinct = tuple(dict.fromkeys(field_names(names)))
    return distinct if len(distinct) > 1 else next(iter(distinct), None)


def field_names(names: Sequence[str] | str | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode("utf-8" if encoding is None else encoding)
    except (LookupError, ValueError) as error:
        raise UsageError(
            f"--encoding {encoding or repr('')} is not a known text encoding. "
            "Give a name such as utf-8, latin-1, cp1251 or gb18030."
        ) from error


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not match:
        raise UsageError(f"--shard takes I/N, such as 0/8, not {text!r}.")
    return int(match[1]), int(match[2])


@dataclasses.dataclass(frozen=True)
class TextOptions(Settings):
    """`include` holds glob patterns; `shard` is (I, N), with I counted from 0."""

    encoding: str | None = option(
        None,
        "The encoding of the text.",
        metavar="NAME",
        shown="UTF-8 or UTF-16, else Windows-1252",
    )
    documents: str = option(
        "auto",
        "What a document of plain text is. auto: a line, or a file where a folder or archive "
        "holds many small ones.",
        choices=("auto", "line", "file", "paragraph"),
    )
    text_field: str | None = option(
        None,
        "The JSON key or CSV column that holds the text.",
        metavar="NAME",
        shown="the vocabulary's, else text",
    )
    id_field: str | None = option(
        None,
        "The JSON key or CSV column that names a document.",
        metavar="NAME",
        shown="id, if there is one",
    )
    include: tuple[str, ...] = option(
        (), "Read only the matching files of folders and archives. May be repeated.", metavar="GLOB"
    )
    skip_unreadable: bool = option(
        False, "Count and skip binary files and malformed records instead of stopping."
    )
    shard: tuple[int, int] | None = option(
        None,
        "Read only share I (from 0) of N of the documents; `jetools merge` sums the results.",
        metavar="I/N",
        parse=parse_shard,
    )
    input_format: str = option(
        "auto",
        "The layout of the files. csv covers tabs and other separators.",
        choices=INPUT_FORMATS,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_encoding(self.encoding)
        if self.shard is not None and not (
            len(self.shard) == 2 and 0 <= self.shard[0] < self.shard[1]
        ):
            raise UsageError(
                f"--shard {'/'.join(map(str, self.shard))} does not exist. Shards count from 0, so "
                "I is below N."
            )


@dataclasses.dataclass(frozen=True)
class VocabSettings(Settings):
    """`jetools vocab --help` explains each."""

    min_count: int = option(5, "Leave out words seen fewer times than this.", range=(0, 2**62))
    max_vocab: int | None = option(
        None, "Keep at most this many words.", range=(1, MAX_WORDS), shown="no limit"
    )
    tokenizer: str = option(
        "whitespace",
        "whitespace keeps tokens as they are; words lower-cases raw text and drops its "
        "punctuation.",
        choices=TOKENIZERS,
    )
    stopwords: Location | None = option(
        None,
        "Words to leave out: a file of them, or the built-in English list.",
        metavar="FILE|english",
        shown="none",
    )
    format: str = option(
        "jetools", 'glove writes lines of "word count".', choices=("jetools", "glove")
    )
