"""CPU time of `unicode` against `words`: python -m benchmarks.tokenizers CORPUS..."""

import functools
import os
import sys
import time
from collections.abc import Callable

import jetools
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.tokens.tokenizers import Tokenizer

RULES = ("words", "unicode")
REPEATS = 3


def best_seconds(work: Callable[[str], object]) -> list[float]:
    """For each tokenizer, the least CPU time of runs that take turns."""
    seconds: dict[str, list[float]] = {rules: [] for rules in RULES}
    for rules in RULES * REPEATS:
        start = time.process_time()
        work(rules)
        seconds[rules].append(time.process_time() - start)
    return [min(times) for times in seconds.values()]


def tokenize(blocks: list[bytes], rules: str) -> None:
    for block in blocks:
        Tokenizer(rules).separate(block)


def count(corpus: str, rules: str) -> None:
    settings = jetools.VocabSettings(tokenizer=rules)
    jetools.vocab(corpus, os.devnull, settings=settings, resources=jetools.Resources(threads=1))


def main(corpora: list[str]) -> None:
    print("corpus\twork\twords, MB/s\tunicode, MB/s\tratio")
    for corpus in corpora:
        blocks = [b.text for b in Blocks(corpus, jetools.TextOptions(), jetools.Resources(1))]
        megabytes = sum(map(len, blocks)) / 1e6
        for name, work in (
            ("tokenizing", functools.partial(tokenize, blocks)),
            ("vocab", functools.partial(count, corpus)),
        ):
            words, unicode = (megabytes / seconds for seconds in best_seconds(work))
            print(f"{corpus}\t{name}\t{words:.0f}\t{unicode:.0f}\t{unicode / words:.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
