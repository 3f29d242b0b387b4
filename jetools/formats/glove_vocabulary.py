"""Stanford GloVe's vocabulary: a line of "word count" for each word."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from jetools.runtime.arrays import Counts
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.outputs import Output
from jetools.runtime.messages import warn

# GloVe's programs cut a longer token, and lose their place in a vocabulary that holds one.
MAX_WORD_BYTES = 999
_ROW = re.compile(r"[ \t]*([^ \t]+)[ \t]+([0-9]{1,18})[ \t]*")


def is_glove_vocabulary(head: bytes) -> bool:
    """Judged by the first two lines, since a word2vec file also starts with two fields."""
    text = head.decode(errors="replace").lstrip("\ufeff")
    rows = [line for line in re.split("\r\n?|\n", text, maxsplit=2)[:2] if line.strip()]
    return bool(rows) and all(_ROW.fullmatch(row) for row in rows)


def parse_glove_vocabulary(lines: Iterable[str], label: str) -> tuple[list[str], Counts]:
    """The order is kept: GloVe's records refer to words by position."""
    counts: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if row := _ROW.fullmatch(line):
            if row[1] in counts:
                raise JetoolsError(
                    f"{label}: line {number} repeats the word {row[1][:40]!r}. "
                    "Make the vocabulary again with `jetools vocab`."
                )
            counts[row[1]] = int(row[2])
        elif line.strip():
            raise JetoolsError(
                f"{label}: not a vocabulary: line {number} is {line[:40]!r}, not a word and its "
                "count. Make one with `jetools vocab`."
            )
    if not counts:
        raise JetoolsError(f"{label}: it is empty. Did the command that writes it fail?")
    return list(counts), np.fromiter(counts.values(), np.int64, len(counts))


def write_glove_vocabulary(output: Output, words: Sequence[str], counts: Counts) -> None:
    if "<unk>" in words:
        warn(
            "the vocabulary has the word <unk>, which GloVe reserves: its trainer will fail when "
            "it saves the vectors. For that program, rename the word or make it a stop word."
        )
    rows = zip(words, counts.tolist(), strict=True)
    output.write("".join(f"{word} {count}\n" for word, count in rows).encode())
