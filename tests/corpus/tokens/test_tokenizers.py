import collections
import random
import re
import unicodedata

import numpy as np
import pytest

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_table import CountTable, IdTable

TRICKY = (
    "aZ9'’ \t\n\r-_.=ΣσİßȺéÅ東한\u0301\u0323\u0338\u00ad\ufeff\u2060\u200c\u200d\u00a0"
    "\u1100\u1161\u11a8\u0915\u094d\u0bc6\u0bbe\u0958\u212b\u0663½\U00010400\U0001f600\x0b\x7f"
)


def words_by_the_book(text):
    """The definition in docs/formats.md, applied to a string of the characters' classes."""
    text = re.sub("[\u00ad\ufeff\u2060]", "", text).replace("’", "'")
    text = unicodedata.normalize("NFC", text).lower()
    links = {"'": "'", "\u200c": "J", "\u200d": "J"}
    classes = "".join(links.get(c) or unicodedata.category(c)[0] for c in text)
    tokens = re.finditer(r"[LMN]+(?:(?:(?<=[LM])'(?=L)|J+)[LMN]+)*", classes)
    return [text[token.start() : token.end()] for token in tokens]


def random_text(rng):
    alphabet = rng.choice([TRICKY, "abC1' ", "abcdefgH'.\n " * 20 + TRICKY, "a" * 30 + " "])
    return "".join(rng.choices(alphabet, k=rng.choice([0, 1, 9, 63, 64, 65, 128, 300, 1500])))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t stop-gap snake_case 'tis dogs'", "don't stop gap snake case tis dogs"),
        ("3.14 B2B 1990's a'1 a''b", "3 14 b2b 1990 s a 1 a b"),
        ("Cafe\u0301 CAFÉ co\u00adoperate", "café café cooperate"),
        ("ΟΔΟΣ हिन्दी", "οδος हिन्दी"),
        ("می\u200cروم \u200cx\u200d", "می\u200cروم x"),
    ],
)
def test_words(text, expected):
    assert Tokenizer("words").tokens(text) == expected.split(" ")


def test_whitespace_splits_as_glove_does():
    assert Tokenizer("whitespace").tokens(" A,\tb\u00a0c\r\nd\re\x0cf ") == [
        "A,",
        "b\u00a0c",
        "de\x0cf",
    ]


def test_words_follows_its_definition_and_keeps_the_lines(build):
    rng = random.Random(1)
    for _ in range(300):
        text = random_text(rng)
        lines = bytes(Tokenizer("words").separate(text.encode())).decode().split("\n")
        assert [line.split() for line in lines] == list(map(words_by_the_book, text.split("\n")))


def test_words_normalises_every_character_that_has_other_forms():
    changing = [
        character
        for character in map(chr, range(0x80, 0x20000))
        if unicodedata.decomposition(character)[:1] not in ("", "<")
        or character.lower() != character
    ]
    text = " ".join(f"{c} x{c}x {unicodedata.normalize('NFD', c)}" for c in [*changing, "각"])
    # The second time, the characters are known and C handles what it can by itself.
    assert (
        Tokenizer("words").tokens(text)
        == Tokenizer("words").tokens(text)
        == words_by_the_book(text)
    )


@pytest.mark.full
def test_words_on_every_code_point():
    text = " ".join(f"a{chr(c)}'b" for c in range(0x110000) if not 0xD800 <= c < 0xE000)
    assert (
        Tokenizer("words").tokens(text)
        == Tokenizer("words").tokens(text)
        == words_by_the_book(text)
    )


def test_tables_see_the_tokens_that_python_sees(build):
    rng = random.Random(2)
    for _ in range(100):
        text = random_text(rng)
        lines = [re.findall("[^ \t]+", line) for line in text.split("\n")]
        expected = collections.Counter(token for line in lines for token in line)
        table = CountTable(1 << 20, level=0)
        assert table.count(text.encode(), 0) == (len(text.encode()), expected.total())
        (counts,) = table.export()
        assert dict(zip(counts.words(), counts.counts, strict=True)) == expected

        known = list(expected)[::2]
        kept = [[known.index(token) for token in line if token in known] for line in lines]
        ids, ends = IdTable(known).encode(text.encode())
        assert [part.tolist() for part in np.split(ids, ends)] == kept
