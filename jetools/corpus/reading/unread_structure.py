"""Warns of text that still holds markup or printed lists, whose syntax would become words."""

import re
from collections.abc import Iterable, Iterator

from jetools.corpus.reading.documents import Piece
from jetools.formats.oddities import Oddities, Oddity

_MARKUP = (
    "the text of {count} (first: {first}) looks like HTML, XML or wiki markup, whose tags and "
    "entities were counted as words. "
)
_MARKUP_IN_FILE = Oddity(
    "file", _MARKUP + "For HTML give --input-format html, with --documents line for one a line."
)
_MARKUP_IN_FIELD = Oddity("file", _MARKUP + "Strip the markup from the field first.")
_LISTS = Oddity(
    "file",
    "the text of {count} (first: {first}) looks like printed lists of tokens, such as "
    "['a', 'b'], whose brackets and quotes were read too. Write the tokens with spaces between "
    "them, or as lists in a .jsonl file.",
)
_SAMPLE_BYTES = 1 << 14
# Closing tags, breaks, entities, wiki links and templates. Tokenized corpora have </s> and <unk>.
_MARK = re.compile(
    rb"</(?!s>)[a-zA-Z][\w:.-]*>|<br ?/?>|&(?:[a-z]{2,8}|#\d{2,5});|\[\[\w[^\[\]\n]*\]\]|\{\{\w"
)
# One mark in about a hundred words puts "br" or "quot" among the commonest. Three rule out chance.
_BYTES_PER_MARK = 500
_FEWEST_MARKS = 3
_LIST = re.compile(rb"""^ ?\[ ?u?(['"])[^\n]{0,80}?\1 ?(, ?u?['"]|\]$)""", re.MULTILINE)


def warn_of_structure(
    pieces: Iterable[Piece], label: str, is_plain: bool, oddities: Oddities
) -> Iterator[Piece]:
    """Passes on the pieces of one file, and judges the start of their text."""
    pieces, sample = iter(pieces), b""
    for piece in pieces:
        yield piece
        sample += piece.text[: _SAMPLE_BYTES - len(sample)]
        if len(sample) == _SAMPLE_BYTES:
            break
    # Counting a few bytes is far quicker than the patterns, which matters with many small files.
    needed = max(_FEWEST_MARKS, len(sample) // _BYTES_PER_MARK)
    if len(sample) - len(sample.translate(None, b"<&[{")) >= needed <= len(_MARK.findall(sample)):
        oddities.add(_MARKUP_IN_FILE if is_plain else _MARKUP_IN_FIELD, label)
    if b"[" in sample[:200] and 2 * len(_LIST.findall(sample)) > len(sample.split(b"\n")) - 1:
        oddities.add(_LISTS, label)
    yield from pieces
