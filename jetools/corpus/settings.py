"""How text is read and counted."""

import dataclasses
import os
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.options import Settings, check_choice, option

TOKENIZERS = ("whitespace", "words", "unicode")
AUTO = "auto"
DROPPABLE = ("numbers", "urls", "emoji")
INPUT_FORMATS = (
    "auto",
    "text",
    "jsonl",
    "csv",
    "wikiextractor",
    "html",
    "mediawiki",
    "parquet",
    "excel",
)
MAX_WORDS = 2**31 - 1
# Longer runs that recur are quotations or boilerplate, not terms.
MAX_PHRASE_WORDS = 8
USUAL_NPMI = 0.4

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
        shown="as a byte-order mark says, else UTF-8 or Windows-1252",
    )
    documents: str = option(
        "auto",
        "What a document of plain text is. auto: a line, or a file where a folder or archive "
        "holds many small files of prose.",
        choices=("auto", "line", "file", "paragraph"),
    )
    text_field: TextField = option(
        None,
        "The column or JSON key that holds the text. May be repeated, to join several.",
        metavar="NAME",
        shown="the vocabulary's, else text",
    )
    id_field: str | None = option(
        None,
        "The column or JSON key that names a document.",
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
    quoting: str = option(
        "auto",
        "What a double quote at the start of a table's cell means. csv: the cell is quoted. "
        "none: it is text. auto: csv, but text in a tab-separated file where it must be.",
        choices=("auto", "csv", "none"),
    )
    strip_html: bool | None = option(
        None,
        "Remove HTML's tags and entities from every document, or from none.",
        shown="from the cells and fields that clearly hold them",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "text_field", as_text_field(self.text_field))
        check_encoding(self.encoding)
        if self.shard is not None and not (
            len(self.shard) == 2 and 0 <= self.shard[0] < self.shard[1]
        ):
            raise UsageError(
                f"--shard {'/'.join(map(str, self.shard))} does not exist. Shards count from 0, so "
                "I is below N."
            )


def _tokenizer_field() -> Any:
    return option(
        AUTO,
        "unicode lower-cases raw text and finds its words, numbers, URLs and emoji; words keeps "
        "only its runs of letters and digits; whitespace keeps tokens as they are. auto: unicode "
        "for prose, and whitespace for ids, segmented text and GloVe's files.",
        choices=(AUTO, *TOKENIZERS),
    )


def stop_lists(value: Any) -> tuple[str, ...]:
    """The names and files in a `stopwords` field, which may hold none, one or several."""
    items = value if isinstance(value, list | tuple) else () if value is None else (value,)
    return tuple(os.fspath(item) if isinstance(item, os.PathLike) else item for item in items)


def _check_with_stop_lists(settings: Settings, given: Any) -> None:
    """Checks all fields. One stop list stays as it was given, and only several make a tuple."""
    object.__setattr__(settings, "stopwords", lists := stop_lists(given))
    Settings.__post_init__(settings)
    if len(lists) < 2:
        single = given if isinstance(given, os.PathLike) else next(iter(lists), None)
        object.__setattr__(settings, "stopwords", single)


@dataclasses.dataclass(frozen=True)
class VocabSettings(Settings):
    """`jetools vocab --help` explains each."""

    min_count: int = option(5, "Leave out words seen fewer times than this.", range=(0, 2**62))
    max_vocab: int | None = option(
        None, "Keep at most this many words.", range=(1, MAX_WORDS), shown="no limit"
    )
    tokenizer: str = _tokenizer_field()
    stopwords: tuple[str, ...] | str | PurePath | None = option(
        None,
        "Words to leave out: a file of them, or a language such as english or german. May be "
        "repeated.",
        metavar="FILE|LANGUAGE",
        shown="none",
    )
    format: str = option(
        "jetools", 'glove writes lines of "word count".', choices=("jetools", "glove")
    )
    phrases: Location | None = option(
        None,
        "Terms to join into single words, one on each line: from `jetools phrases`, or a glossary.",
        metavar="FILE",
        shown="none",
    )
    drop: tuple[str, ...] = option(
        (),
        f"Kinds of token to leave out, separated by commas: {', '.join(DROPPABLE)}.",
        metavar="KINDS",
        shown="none",
    )
    max_doc_share: float | None = option(
        None,
        "Leave out words that are in more than this share of the documents.",
        range=(0, 1),
        metavar="F",
        shown="no limit",
    )
    extend: Location | None = option(
        None,
        "A model, a vocabulary or another tool's vectors, whose words, ids, tokenizer and phrases "
        "are kept. The corpus adds to its counts and words.",
        metavar="MODEL",
        shown="none",
    )

    def __post_init__(self) -> None:
        _check_with_stop_lists(self, self.stopwords)
        kinds = {kind.strip() for item in self.drop for kind in item.split(",")}
        for kind in kinds:
            check_choice("--drop", kind, DROPPABLE)
        object.__setattr__(self, "drop", tuple(sorted(kinds)))


@dataclasses.dataclass(frozen=True)
class PhraseSettings(Settings):
    """`jetools phrases --help` explains each."""

    tokenizer: str = _tokenizer_field()
    min_count: int = option(10, "Leave out phrases seen fewer times than this.", range=(1, 2**62))
    max_words: int = option(4, "The most words in a phrase.", range=(2, MAX_PHRASE_WORDS))
    top: int | None = option(
        None, "Write only the best N.", range=(1, MAX_WORDS), metavar="N", shown="no limit"
    )
    min_npmi: float | None = option(
        None,
        "How strongly a phrase's parts must go together, from 0 (by chance) to 1 (always).",
        range=(-1, 1),
        metavar="F",
        shown=f"{USUAL_NPMI}, or 0 with --top",
    )
    stopwords: tuple[str, ...] | str | PurePath | None = option(
        None,
        "Words that may not start or end a phrase: a file of them, a language, or auto for the "
        "text's own. May be repeated.",
        metavar="FILE|LANGUAGE",
        shown="those of the text's language",
    )

    def __post_init__(self) -> None:
        _check_with_stop_lists(self, self.stopwords)
