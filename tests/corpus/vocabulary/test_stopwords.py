import collections
import random
import re
from pathlib import Path

import numpy as np
import pytest

import jetools
from jetools.corpus.vocabulary.function_words import LANGUAGES, function_words, language_words

STORED = Path(__file__).parents[2] / "fixtures" / "stop_list" / "vocab.bin"


@pytest.mark.parametrize(
    ("language", "subjects", "glue"),
    [
        ("russian", "россия война деньги работа", "и в не что"),
        ("spanish", "trabajo estado estados poder sentido", "de la que en"),
        ("german", "gott recht mensch zeit", "der und nicht"),
        ("french", "état force valeur", "le de et"),
        ("italian", "città vita stato paese", "di che il"),
        ("malay", "kerajaan ekonomi islam polis", "yang dan di"),
        ("bulgarian", "живот година син", "на и да"),
        ("vietnamese", "người nhà việc", "của và là"),
    ],
)
def test_a_languages_list_takes_function_words_and_leaves_subjects(language, subjects, glue, count):
    assert set(count(f"{subjects} {glue}", stopwords=language).words) == set(subjects.split())


def test_every_language_has_a_list():
    assert all(len(language_words(language)) > 30 for language in LANGUAGES)


def test_function_words_are_those_of_the_texts_language():
    found = function_words(["Krieg", "Die", "und", "war"], np.array([5, 9, 8, 3]))
    assert {"die", "war"} <= found and "the" not in found
    assert not function_words(["sku1", "sku2", "a"], np.array([50, 40, 1]))


@pytest.mark.parametrize("seed", range(3))
def test_an_entry_of_several_words_removes_that_phrase_alone(seed, count, write, chunking):
    draw = random.Random(seed)
    text = " ".join(draw.choices(["a", "bb", "c", "d", ",", "\n"], [9, 9, 9, 3, 3, 1], k=3000))
    kept = re.sub(r"a bb c|a bb|c c|d (, )+a", "|", text)
    stop, glossary = write("stop", "A bb\na bb c\nc c\nd. a"), write("glossary", "bb a")
    chunking(draw.randint(9, 40), draw.randint(10, 60))
    vocabulary = count(text, threads=3, stopwords=stop, phrases=glossary)
    expected = collections.Counter(re.findall(r"\w+", kept)) + collections.Counter(
        bb_a=kept.count("bb a")
    )
    assert dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True)) == expected
    assert vocabulary.tokenization.tokens(text) == re.findall(r"\w+", kept.replace("bb a", "bb_a"))


def test_a_list_on_one_line_is_pointed_out(count, write, messages):
    count("a b", stopwords=write("stop", "a an the of to in on at by for"))
    assert "write each on its own line" in messages.records[0].message
    assert messages.records[0].levelname == "WARNING"


def test_removed_names_are_not_stored_and_stay_out_of_an_update(count, write):
    count("Zelda met Jane Doe", stopwords=write("names", "Zelda\nJane Doe\nOrpington"))
    assert not re.search(rb"(?i)zelda|jane|doe|orpington", count.path.read_bytes())
    updated = count("Orpington saw Zelda, Jane Doe and Jane", extend=count.path)
    assert sorted(updated.words) == ["and", "jane", "met", "saw"]


def test_a_stored_stop_list_still_applies(count):
    assert jetools.info(STORED)["version"] == 2
    updated = count("Zelda saw Jane Doe", extend=STORED, tokenizer="auto")
    assert dict(zip(updated.words, updated.counts, strict=True)) == dict.fromkeys(
        ["and", "jane", "met", "saw"], 1
    )
