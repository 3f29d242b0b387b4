"""Finds syntax that would become words: it is removed, warned of, or stops the reading."""

import itertools
import re
from collections.abc import Iterable, Iterator

from jetools.corpus.reading.documents import Piece
from jetools.corpus.reading.findings import Findings, UnreadableError
from jetools.corpus.reading.markup import without_clear_html
from jetools.corpus.settings import TextOptions
from jetools.formats.oddities import Oddity

_MARKUP = Oddity(
    "file",
    "the text of {count} (first: {first}) looks like HTML, XML or wiki markup, whose tags and "
    "entities were counted as words. To remove those of HTML, give --strip-html.",
)
_LISTS = Oddity(
    "file",
    "the text of {count} (first: {first}) looks like printed lists of tokens, such as "
    "['a', 'b'], whose brackets and quotes were read too. Write the tokens with spaces between "
    "them, or as lists in a .jsonl file.",
)
_TABLE = Oddity(
    "file",
    "{count} (first: {first}) seems to be a table, but was read as plain text. To read one column "
    "alone, give --text-field with its name or number.",
)
_SAMPLE_BYTES = 1 << 14
# Closing tags, breaks, entities, wiki links and templates. Tokenized corpora have </s> and <unk>.
_MARK = re.compile(
    rb"</(?!s>)[a-zA-Z][\w:.-]*>|<br ?/?>|&(?:[a-z]{2,8}|#\d{2,5});|\[\[\w[^\[\]\n]*\]\]|\{\{\w"
)
# One mark in about a hundred words puts "br" or "quot" among the commonest. Three rule out chance.
_BYTES_PER_MARK = 500
_FEWEST = 3
_LIST = re.compile(rb"""^ ?\[ ?u?(['"])[^\n]{0,80}?\1 ?(, ?u?['"]|\]$)""", re.MULTILINE)
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,40}m")
_LABEL = re.compile(rb"__label__\S*")
# A first line of several cells, one of which is "text".
_TEXT_COLUMN = re.compile(rb'[^\n]{0,500}[\t,;|]"?text"?[\t,;|\n]|"?text"?[\t,;|][^ ]', re.I)
# A line that starts with the name of a field, as bibliographies and indented JSON write it.
_KEY = re.compile(
    rb'^ *("\w+" ?:|[A-Z][A-Z0-9] |%[A-Z0-9] |[A-Z]{2,4} *- |[\w-]+-[^\0-\x7f]+:)', re.M
)


def without_syntax(
    pieces: Iterable[Piece], label: str, is_plain: bool, options: TextOptions, findings: Findings
) -> Iterator[Piece]:
    """The pieces of one file without HTML, labels or colour codes. Their start is then judged."""
    is_judged, sample, has_labels = options.input_format != "text", b"", None
    for piece in pieces:
        text = piece.text
        if options.strip_html or (options.strip_html is None and not is_plain):
            piece.text = without_clear_html(text, always=bool(options.strip_html))
            if len(piece.text) != len(text):
                piece.text = without_clear_html(piece.text)  # it may have been escaped twice
                findings.decided("removed HTML's tags and entities (see --no-strip-html)", label, 0)
        if has_labels is None:
            has_labels = is_judged and is_plain and text.startswith(b"__label__")
        if has_labels:
            piece.text = _LABEL.sub(b"", piece.text)
            findings.decided("left out fastText's labels (see --input-format text)", label, 0)
        if is_judged and b"\x1b" in piece.text:
            piece.text = _COLOUR.sub(b"", piece.text)
        sample += piece.text[: _SAMPLE_BYTES - len(sample)]
        yield piece
    # Counting a few bytes is far quicker than the patterns, which matters with many small files.
    needed = max(_FEWEST, len(sample) // _BYTES_PER_MARK)
    has_signs = len(sample) - len(sample.translate(None, b"<&[{")) >= needed
    if (
        is_judged
        and has_signs
        and options.strip_html is None
        and needed <= len(_MARK.findall(sample))
    ):
        findings.add(_MARKUP, label)
    if is_judged and b"[" in sample[:200] and 2 * len(_LIST.findall(sample)) > sample.count(b"\n"):
        findings.add(_LISTS, label)


def check_plain(head: bytes, label: str, findings: Findings) -> None:
    """Stops at records with a field on each line, and warns of a table. `head` starts the file."""
    sample = head[:_SAMPLE_BYTES]
    rows = sample.split(b"\n", 20)[:-1]
    tabs = {row.count(b"\t") for row in rows}
    is_table = len(rows) > _FEWEST and len(tabs) == 1 and min(tabs) > 1 and b" " in rows[-1]
    if is_table or _TEXT_COLUMN.match(sample):
        findings.add(_TABLE, label)
    # The keys of records recur, each mostly before the same next one. Codes in a list do not.
    keys = _KEY.findall(sample)
    distinct, lines = len(set(keys)), len(re.findall(rb"\n\w", sample))
    recur = 2 * len(keys) > max(lines, 4 * distinct) and distinct > _FEWEST
    if recur and len(set(itertools.pairwise(keys))) < 2 * distinct and not sample.isupper():
        shown = ", ".join(key.decode(errors="replace").strip() for key in keys[:_FEWEST])
        raise UnreadableError(
            f"{label}: its lines are fields of records ({shown}, ...), whose names would become "
            "the commonest words. Export it as a table or as JSON Lines, or read it as it is with "
            "--input-format text."
        )
