"""Passages of the typical documents, found in the training corpus by their names."""

from collections.abc import Collection

import numpy as np

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.tokens.tokenizers import separate_tokens
from jetools.runtime.progress import Progress

SEARCHED_BYTES = 20_000
PASSAGE_WORDS = 45
PASSAGE_CHARACTERS = 400
ELLIPSIS = "…"


def read_openings(blocks: Blocks, names: Collection[str]) -> dict[str, str]:
    """The start of each named document. Unlike `read_documents`, this never holds a whole one."""
    openings: dict[str, str] = {}
    start = b""
    with Progress("finding quotations", None, "documents") as progress:
        for block, ended_names in blocks:
            *ended, unfinished = block.split(b"\n")
            for name, document in zip(ended_names, ended, strict=True):
                if name in names and name not in openings:
                    openings[name] = (start + document)[:SEARCHED_BYTES].decode(errors="ignore")
                start = b""
            start = (start + unfinished)[:SEARCHED_BYTES]
            progress.advance(len(ended))
    return openings


def passage(text: str, keywords: set[str], tokenizer: str) -> list[str]:
    """The stretch richest in keywords, as plain and marked text by turns; [] if it has none."""
    words = text.split()
    # Line ends survive tokenizing, so each word's tokens stay on a line of their own.
    lines = bytes(separate_tokens("\n".join(words).encode(), tokenizer)).decode().split("\n")
    hits = [keywords.intersection(line.split()) for line in lines]
    starts = [max(place - 5, 0) for place in np.flatnonzero([bool(hit) for hit in hits]).tolist()]
    if not starts:
        return []
    # Different keywords, not repeats of one: a table or a signature should not win.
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
