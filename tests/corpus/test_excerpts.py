import itertools
import random

import pytest

from jetools.corpus.excerpts import SENTENCE_BYTES, Openings, sentence_lines


def test_text_is_cut_after_sentences_and_where_none_ends():
    text = b"One 1.5 ends. Two? Three\nfour " + b"word " * 500 + b"x" * 1000
    lines, bounds = sentence_lines(text)
    cut = [lines[start:end] for start, end in itertools.pairwise(bounds)]
    assert cut[:3] == [b"One 1.5 ends.\n", b"Two?\n", b"Three\n"]
    assert cut == lines.splitlines(keepends=True) and lines.split() == text.split()
    assert max(map(len, cut[:-1])) < 3 * SENTENCE_BYTES


@pytest.mark.parametrize("block_bytes", [1, 7, 100, 10_000])
def test_openings_do_not_depend_on_where_blocks_end(block_bytes):
    draw, openings = random.Random(0), Openings(12)
    texts = ["".join(draw.choices("abc ", k=draw.choice([0, 3, 12, 40]))) for _ in range(200)]
    corpus = "".join(f"{text}\n" for text in texts).encode()
    for start in range(0, len(corpus), block_bytes):
        block = corpus[start : start + block_bytes]
        openings.add(block, block.count(b"\n"))
    assert [openings.take(n) for n in range(0, 200, 3)] == [text[:12] for text in texts[::3]]
