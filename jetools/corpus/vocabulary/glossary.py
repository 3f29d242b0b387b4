"""Reads the list of `vocab --phrases`: the output of `jetools phrases`, or any glossary."""

import dataclasses
import itertools
import re

from jetools.corpus.tokens.phrase_list import MAX_PHRASE_BYTES, PhraseList
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import LOADED_PHRASE_BYTES
from jetools.formats.lines import read_word_list
from jetools.formats.tables import unquoted
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.resources import Resources

_LINES_AT_ONCE = 1 << 12
# What follows a line's phrase. A spreadsheet may have put commas or semicolons before the count
# and the score.
_OTHER_CELLS = re.compile(r'\t.*|[,;]\d+[,;]"?-?\d+([.,]\d+)?"?$')
_CSV_CELLS = re.compile(r"[\t,;].*")


def with_phrases(
    tokenizer: Tokenizer, location: Location | None, resources: Resources
) -> Tokenizer:
    """The tokenizer with this file's phrases added to any that it has.

    A line's phrase is its first cell. It is cut up as the corpus is, so
    "New York", "new_york" and "New-York" are one phrase to a tokenizer that lower-cases.
    """
    if location is None:
        return tokenizer
    label, phrases = display_name(location), set[str]()
    single, unusable = 0, list[str]()
    rest = _CSV_CELLS if label.lower().endswith(".csv") else _OTHER_CELLS
    lines = (unquoted(rest.sub("", line.strip(), count=1)) for line in read_word_list(location))
    while entries := list(itertools.islice(lines, _LINES_AT_ONCE)):
        text = "\n".join(entries).replace("_", " ").replace("\xa0", " ").encode()
        separated = bytes(tokenizer.separate_words(text)).decode().split("\n")
        for entry, words in zip(entries, separated, strict=True):
            phrase = " ".join(filter(None, words.strip(" \t").split(" ")))
            if "\t" in phrase or len(phrase.encode()) > MAX_PHRASE_BYTES:
                unusable.append(entry[:60])
            elif " " in phrase:
                phrases.add(phrase)
            else:
                single += 1
        held = len(phrases) + len(unusable)
        resources.check_loading(held * LOADED_PHRASE_BYTES, f"the phrases of {label}")
    if unusable:
        warn(
            f"{label}: skipped {counted(len(unusable), 'line')} (first: {unusable[0]!r}) with "
            f"punctuation inside the phrase, or over {MAX_PHRASE_BYTES} bytes. A line has one "
            "phrase; anything else goes after a tab."
        )
    if single:
        note(f"{label}: skipped {counted(single, 'line')} with fewer than two words")
    if not phrases:
        warn(f"{label}: it lists no phrases, so none is joined.")
    listed = PhraseList(sorted(phrases.union(tokenizer.phrases.phrases)))
    return dataclasses.replace(tokenizer, phrases=listed)
