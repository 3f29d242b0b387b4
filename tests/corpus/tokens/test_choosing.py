import gzip

import numpy as np
import pytest

import jetools
from jetools.corpus.batches import read_token_batches
from jetools.corpus.reading import blocks
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.corpus.tokens.choosing import suitable_rules
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.errors import UsageError
from jetools.runtime.resources import Resources


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("The River Bank\nthe river bank", "unicode"),
        ("no capitals and no punctuation", "unicode"),
        ("STORM CLOSES THE RIVER CROSSING", "unicode"),
        ("In 1990-91 the well-known COVID-19 did not yet exist at all.", "unicode"),
        ("Река вышла из берегов", "unicode"),
        ("我们在 2020 年用 Python 写了这个程序。", "unicode"),
        ("北京\n天气\n上海地铁", "unicode"),
        ("วันนี้อากาศดีมากเลยครับ เราไปเที่ยวกันเถอะ", "unicode"),
        ("经济 现代化 区块链 历史。", "whitespace"),
        ("วันนี้ อากาศ ดี มาก", "whitespace"),
        ("SKU-003-M SKU-001-S gift", "whitespace"),
        ("17 4 1200", "whitespace"),
        ("JFK LAX SFO", "whitespace"),
        ("red-mug tea-pot spoon", "whitespace"),
        ("the|DET bank|NOUN", "whitespace"),
    ],
)
def test_prose_is_cut_and_other_tokens_stay(text, rules):
    assert suitable_rules(f"{text}\n" * 3)[0] == rules


def test_the_choice_is_that_of_the_corpus_start_however_it_is_read(
    write, chunking, monkeypatch, tmp_path, messages
):
    """Shard 1 alone, the first block alone, or the whole corpus would each look like ids."""
    monkeypatch.setattr(blocks, "SAMPLE_BYTES", 1000)
    text = b"1 2\n" * 20 + b"The river and its Bank.\nA-1\n" * 40 + b"A-1 B-2\n" * 500
    for corpus, size in (write("a", text), 32), (write("b.gz", gzip.compress(text)), 1 << 16):
        chunking(size, size)
        for shard in None, (0, 2), (1, 2):
            jetools.vocab(corpus, tmp_path / "v.bin", text=TextOptions(shard=shard))
    assert messages.text.count("chose --tokenizer unicode") == 6


def test_gloves_format_keeps_tokens_as_they_are(write, tmp_path, messages):
    corpus, output = write("a", "The river\n" * 5), tmp_path / "v.txt"
    jetools.vocab(corpus, output, settings=VocabSettings(format="glove"))
    assert output.read_text() == "The 5\nriver 5\n" and "Give --tokenizer" in messages.text
    with pytest.raises(UsageError, match="Give --tokenizer"):
        jetools.vocab(corpus, output, settings=VocabSettings(format="glove", stopwords="english"))


def test_ids_form_no_phrases(write, tmp_path):
    for pair, found in ("SKU1 SKU2", False), ("tea pot", True):
        others = "".join(f"{pair[0]}{n}x\n" if not found else "cup\n" for n in range(200))
        jetools.phrases(write("a", f"{pair}\n" * 20 + others), tmp_path / "p.tsv")
        assert (tmp_path / "p.tsv").read_text().startswith(pair) == found


def test_a_vocabulary_of_prose_may_have_many_numbers():
    numbers = list(map(str, range(3000)))
    words = ["".join(chr(97 + int(digit)) for digit in number) for number in numbers]

    def holds_ids(tokens):
        return Vocabulary(tokens, np.arange(len(tokens), 0, -1)).holds_ids

    assert holds_ids([*words[:100], *numbers])
    assert not holds_ids([*words[:900], *numbers]) and not holds_ids([*numbers[:900], *words])


def test_an_item_of_a_list_is_one_token_unless_a_tokenizer_is_named(tmp_path):
    baskets, path = [["Red Mug", "Red", 7, np.int64(7)]] * 5, tmp_path / "v.bin"
    jetools.vocab(baskets, path)
    vocabulary = load_vocabulary(path)
    assert vocabulary.words == ["7", "Red", "Red Mug"]
    assert vocabulary.encoder().document(["Red Mug", "Red Pen", 7]).tolist() == [2, 0]
    [batch] = read_token_batches(baskets[:1], vocabulary, TextOptions(), Resources())
    assert batch.ids.tolist() == [2, 1, 0, 0]
    jetools.vocab([["Tea Pot", "Red Mug"]] * 5, tmp_path / "x", settings=VocabSettings(extend=path))
    extended = load_vocabulary(tmp_path / "x")
    assert extended.words[2:] == ["Red Mug", "Tea Pot"] and extended.counts[2] == 10
    for rules, words in ("whitespace", ["7", "Red", "Mug"]), ("unicode", ["7", "red", "mug"]):
        jetools.vocab(baskets, path, settings=VocabSettings(tokenizer=rules))
        assert load_vocabulary(path).words == words
        assert load_vocabulary(path).encoder().document(["Red Mug"]).tolist() == [1, 2]
