import collections
import random

import pytest

from jetools.corpus.settings import VocabSettings
from jetools.corpus.vocabulary.stopwords import digest
from jetools.runtime.errors import JetoolsError, UsageError

TEXT = "the cat of the house and word dog"


@pytest.mark.parametrize("tokenizer", ["whitespace", "words"])
@pytest.mark.parametrize(
    "content",
    [
        "the\nof\nand\n",
        "the\tof\tand",
        "the, of, and,\n",
        "the;of;and",
        "the|of|and",
        "the | of | and",
        '"the"\n"of"\n"and"\n',
        "'the', 'of', 'and'",
        " | A list for a dog\n\nthe  | as in the house\nof |of the cat\nand\n",
        "the # as in the house\nof\nand",
    ],
)
def test_stop_lists_in_the_usual_layouts(content, tokenizer, count, write, messages):
    vocabulary = count(TEXT, stopwords=write("stop", content), tokenizer=tokenizer)
    assert vocabulary.options["stopwords"] == sorted(map(digest, ["and", "of", "the"]))
    assert vocabulary.words == ["cat", "dog", "house", "word"]
    assert "3 of 3 stop words matched" in messages.text


@pytest.mark.parametrize(
    "content",
    [
        '["the","of","\\u0061nd"]',
        '{\n "stopwords": [\n  "the",\n  "of",\n  "and"\n ]\n}',
        "STOP = {'the', 'of',  # not the cat\n 'and'}",
        'stops <- c("the", "of", "and")',
        "word,lexicon\nthe,cat\nof,cat\nand,dog\n",
        '"","word"\n"1","the"\n"2","of"\n"3","and"\n',
        "the\t120\nof\t80\nand\t7\n",
    ],
)
def test_tables_and_code_are_not_taken_for_stop_lists(content, count, write):
    with pytest.raises(JetoolsError, match="not a plain list"):
        count(TEXT, stopwords=write("stop", content))


def test_punctuation_can_be_a_stop_word(count, write):
    listed = [",", ";", "|", "#", "[", '"', "1,000", "#tag", "'s"]
    stop = write("stop", "\n".join(listed))
    assert count(" ".join([*listed, "1"]), stopwords=stop, tokenizer="whitespace").words == ["1"]


def test_stop_lists_add_up_and_go_by_language(count, write, messages):
    lists = ["english", "German", "fr", write("stop", "cat\nzebra")]
    assert count("the cat und Hund avec chien", stopwords=lists).words == ["chien", "hund"]
    assert "4 of " in messages.text
    count("hund", stopwords="english")
    assert messages.records[-2].levelname == "WARNING" and "0 of " in messages.messages[-2]
    with pytest.raises(JetoolsError, match=r"no such file or language.*german"):
        count(TEXT, stopwords="klingon")
    assert VocabSettings(stopwords="english").stopwords == "english"


def test_drop_comes_before_max_vocab(count):
    text = "1,500 3.14 3.14 http://a.org/1 me@a.org www.a.org 🚲 ❤️ 1st b2b b2b 東 #1a"

    def words(drop, **settings):
        return set(count(text, tokenizer="whitespace", drop=drop, **settings).words)

    everything = set(text.split())
    assert everything - words("numbers") == {"1,500", "3.14"}
    assert everything - words("urls") == {"http://a.org/1", "me@a.org", "www.a.org"}
    assert everything - words("emoji") == {"🚲", "❤️"}
    assert words("numbers, urls,emoji", max_vocab=1) == {"b2b"}
    with pytest.raises(UsageError, match="--drop must be one of"):
        words("verbs")
    with pytest.raises(UsageError, match="--tokenizer unicode"):
        count(text, drop="urls")


@pytest.mark.parametrize("seed", range(3))
def test_max_doc_share_counts_documents_across_blocks(seed, count, chunking):
    rng = random.Random(seed)
    weights = [1 / rank for rank in range(1, 41)]
    lines = [rng.choices(range(40), weights, k=rng.randrange(50)) for _ in range(50)]
    spread = collections.Counter(f"w{n}" for line in lines for n in set(line))
    limit = sorted(spread.values())[25]
    chunking(rng.randint(9, 40), rng.randint(10, 200))
    text = "".join(" ".join(f"w{n}" for n in line) + "\n" for line in lines)
    vocabulary = count(text, threads=3, max_doc_share=limit / 50)
    assert set(vocabulary.words) == {word for word, found in spread.items() if found <= limit}
    with pytest.raises(JetoolsError, match="with 1 document, every word"):
        count("a b", max_doc_share=0.5)
