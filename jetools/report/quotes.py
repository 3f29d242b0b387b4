"""Passages of the typical documents, found in the training corpus by their names."""

from collections.abc import Collection

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.progress import Progress

# Only the start of a document is searched, which bounds the memory and time for very long ones.
SEARCHED_BYTES = 20_000
# A passage is a few lines on a topic's card. The limit on characters is for unspaced scripts.
PASSAGE_WORDS = 45
PASSAGE_CHARACTERS = 400
# Words quoted before a passage's first keyword, so that it is read in context.
LEAD_IN_WORDS = 5
ELLIPSIS = "…"


def read_openings(blocks: Blocks, names: Collection[str]) -> dict[str, str]:
    """The start of each named document. Unlike `read_documents`, this never holds a whole one."""
    openings: dict[str, str] = {}
    start = b""
    with Progress("finding quotations", None, "documents") as progress:
        for block in blocks:
            *ended, unfinished = block.text.split(b"\n")
            for name, document in zip(block.names, ended, strict=True):
                if name in names and name not in openings:
                    openings[name] = (start + document)[:SEARCHED_BYTES].decode(errors="ignore")
                start = b""
            start = (start + unfinished)[:SEARCHED_BYTES]
            progress.advance(len(ended))
    return openings


def passage(text: str, keywords: set[str], tokenizer: Tokenizer) -> list[str]:
    """The passage with the most keywords, as alternating plain and highlighted strings, or []."""
    words = text.split()
    # Line ends survive tokenizing, so each word's tokens stay on a line of their own.
    lines = bytes(tokenizer.separate("\n".join(words).encode())).decode().split("\n")
    hits = [keywords.intersection(line.split()) for line in lines]
    matches = (place for place, hit in enumerate(hits) if hit)
    starts = [max(place - LEAD_IN_WORDS, 0) for place in matches]
    if not starts:
        return []
    # Distinct keywords are counted, so that a table that repeats one of them is not chosen.
    first = max(starts, key=lambda s: len(set().union(*hits[s : s + PASSAGE_WORDS])))
    parts, length, place = [f"{ELLIPSIS} " if first else ""], 0, first
    while place < min(first + PASSAGE_WORDS, len(words)) and length < PASSAGE_CHARACTERS:
        word = words[place][: PASSAGE_CHARACTERS - length]
        if hits[place]:
            parts += [word, " "]
        else:
            parts[-1] += f"{word} "
        length, place = length + len(word) + 1, place + 1
    parts[-1] = parts[-1] + ELLIPSIS if place < len(words) else parts[-1].rstrip()
    return parts
