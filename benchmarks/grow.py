"""Makes a far larger text from a sample, in which new words and new pairs keep coming."""

import itertools
import string
from collections import defaultdict
from collections.abc import Iterator

import click
import numpy as np

from jetools.runtime.arrays import AnyArray, Counts
from jetools.runtime.io.outputs import open_output

# In each copy, this share of the words stands for another word, within so many ranks of frequency
# for each rank of its own. That makes new pairs of words, and so new records.
SWAPPED_SHARE, RANK_SPREAD = 0.5, 0.2


def spellings(words: AnyArray, counts: Counts, copy: int) -> AnyArray:
    """How this copy writes each word. One seen n times becomes a new word once in n + 1 copies."""
    if not copy:
        return words
    random, ranked = np.random.default_rng(copy), np.argsort(-counts, kind="stable")
    ranks = np.flatnonzero(random.random(len(words)) < SWAPPED_SHARE)
    shuffled = ranks[np.argsort((ranks + 1) * (1 + RANK_SPREAD * random.random(len(ranks))))]
    spelt = words.copy()
    spelt[ranked[ranks]] = words[ranked[shuffled]]
    ending = "".join(string.ascii_lowercase[int(digit)] for digit in str(copy))
    spelt[random.random(len(words)) < 1 / (counts + 1)] += f"q{ending}".encode()
    return spelt


def copies_of(path: str, copies: int) -> Iterator[bytes]:
    numbers: dict[bytes, int] = defaultdict(itertools.count().__next__)
    with open(path, "rb") as file:
        lines = [np.fromiter(map(numbers.__getitem__, line.split()), np.int32) for line in file]
    words, counts = np.array(list(numbers), object), np.bincount(np.concatenate(lines))
    for copy in range(copies):
        spelt = spellings(words, counts, copy)
        yield from (b" ".join(spelt[line].tolist()) + b"\n" for line in lines)


@click.command()
@click.argument("text")
@click.option("-o", "--output", required=True)
@click.option("--copies", default=16, type=click.IntRange(min=1))
def main(text: str, output: str, copies: int) -> None:
    """Write altered copies of TEXT, which has blanks between its tokens. They serve only timing."""
    with open_output(output, [text], binary=False) as file:
        for line in copies_of(text, copies):
            file.write(line)


if __name__ == "__main__":
    main()
