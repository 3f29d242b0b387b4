import collections
import itertools
import json
import math
import random

import pytest

from jetools.api.phrases import phrases
from jetools.corpus.phrases import finding, ngrams, ranking
from jetools.corpus.settings import PhraseSettings
from jetools.corpus.vocabulary.tally import Tally
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources


@pytest.fixture
def find(write, tmp_path):
    def run(text, threads=1, **settings):
        chosen = PhraseSettings(**{"tokenizer": "unicode", **settings})
        phrases(write("c", text), tmp_path / "out", settings=chosen, resources=Resources(threads))
        rows = [line.split("\t") for line in (tmp_path / "out").read_text().splitlines()]
        return [(words, int(count), float(score)) for words, count, score in rows]

    return run


def planted(terms, glue="the of and"):
    rng, lines = random.Random(0), []
    fillers = [f"w{n}" for n in range(300)] + glue.split() * 50
    for term in terms * 40:
        lines.append(" ".join([*rng.choices(fillers, k=9), term, *rng.choices(fillers, k=9)]))
    return "\n".join(lines)


def test_planted_terms_are_found_and_nothing_else(find):
    terms = ["Bank of England", "New York Times", "ice-cream", "C++ compiler", "red, green"]
    others = ["up\ndown", "in 1999 alone", "see http://a.org", "Pink Floyd's", "v x y z q r"]
    found = {words: count for words, count, _ in find(planted(terms + others))}
    assert found == dict.fromkeys(
        ["bank of england", "new york times", "ice cream", "c++ compiler"], 40
    )


def test_tokens_with_punctuation_make_no_phrase(find):
    text = planted(["New York", "The Hague", "red, green", "a , b"])
    assert [row[0] for row in find(text, tokenizer="whitespace")] == ["New York"]


def test_stop_words_are_those_of_the_texts_language(find, messages):
    text = planted(["Frankfurt am Main", "zwischen Berlin"], "der die und von")
    assert [row[0] for row in find(text)] == ["frankfurt am main"]
    assert "stop words of german" in messages.text
    assert "zwischen berlin" in [row[0] for row in find(text, stopwords="english")]


def test_subjects_negations_and_bound_pronouns_make_phrases(find):
    spanish = planted(["Estados Unidos", "Banco de España"], "el de la en y")
    assert {row[0] for row in find(spanish)} == {"estados unidos", "banco de españa"}
    english = planted(["toys r us", "not working", "why bother not", "them apples"], "the of us")
    assert {row[0] for row in find(english)} == {"toys r us", "not working"}


def test_a_removed_name_is_in_no_phrase(find, write):
    text = planted(["Mary Zelda Smith", "Jane Doe", "Bank of England", "the Hague"])
    names = write("names", "Zelda\nJane Doe\nof\n")
    assert [row[0] for row in find(text, stopwords=["auto", names])] == ["bank of england"]


def by_brute_force(text, min_count, max_words):
    clauses = [clause.split() for clause in text.replace(",", "\n").split("\n")]
    counts = collections.Counter(
        tuple(clause[at : at + size])
        for clause in clauses
        for size in range(1, max_words + 2)
        for at in range(len(clause) - size + 1)
    )
    runs = {r: c for r, c in counts.items() if c >= min_count and "of" not in (r[0], r[-1])}
    total, extended, chance = sum(map(len, clauses)), collections.Counter(), collections.Counter()
    for run, count in runs.items():
        edges = [at for at, word in enumerate(run) if word != "of"]
        for last, first in itertools.pairwise(edges):
            left, right = run[: last + 1], run[first:]
            chance[run] = max(chance[run], counts[left] * counts[right] / total)
            extended |= {left: count, right: count}
    scores = {}
    for run, count in runs.items():
        if 2 <= len(run) <= max_words and (own := count - extended[run]) >= min_count:
            npmi = math.log(count / chance[run]) / math.log(total / count)
            scores[" ".join(run)] = count, pytest.approx(npmi * math.log1p(own), abs=1e-4)
    return scores


@pytest.mark.parametrize(("min_count", "max_words"), [(1, 2), (3, 4), (5, 8), (260, 3)])
def test_any_blocks_threads_and_budget_match_brute_force(
    min_count, max_words, find, chunking, monkeypatch
):
    rng = random.Random(min_count)
    tokens = ["b", "c", "e", "of", ",", "f", "g", "h", "\n"]
    text = " ".join(rng.choices(tokens, [30, 12, 6, 6, 3, 2, 1, 1, 1], k=5000))
    settings = {"min_count": min_count, "max_words": max_words, "min_npmi": -1, "stopwords": "en"}
    found = find(text, **settings)
    assert found and {w: (c, s) for w, c, s in found} == by_brute_force(text, min_count, max_words)
    assert [row[2] for row in found] == sorted((row[2] for row in found), reverse=True)

    chunking(rng.randint(20, 90), rng.randint(20, 300))
    monkeypatch.setattr(ngrams, "_IDS_AT_ONCE", 37)
    monkeypatch.setattr(ranking, "_MEASURED_AT_ONCE", 50)
    monkeypatch.setattr("jetools.corpus.tokens.store._room", lambda _: 4000)
    monkeypatch.setattr(finding, "TOKENS_PER_COUNTER", 500)
    monkeypatch.setattr(finding, "Tally", lambda _, *rest: Tally(200_000, *rest))
    assert find(text, threads=3, top=40, **settings) == found[:40]


def test_a_text_with_no_phrases_gives_an_empty_list(find):
    assert find("just three words") == []
    with pytest.raises(JetoolsError, match="no words"):
        find("...")


def test_the_command_reads_a_pipe_and_feeds_vocab(jetools, tmp_path):
    text, options = planted(["Bank of England"]).encode(), ("--tokenizer", "unicode")
    row = json.loads(jetools("phrases", *options, "--json", input=text).stdout)
    assert (row["phrase"], row["count"]) == ("bank of england", 40)
    (tmp_path / "p").write_bytes(jetools("phrases", *options, input=text).stdout)
    words = jetools("vocab", *options, "--phrases", "p", "--format", "glove", input=text).stdout
    assert {b"bank_of_england 40", b"england 40"} <= set(words.splitlines())
