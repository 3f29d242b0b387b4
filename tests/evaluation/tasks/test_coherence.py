import itertools
import json
import math

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

from jetools.api.evaluate import evaluate
from jetools.corpus.batches import TokenBatch
from jetools.evaluation.settings import CoherenceTask
from jetools.evaluation.tasks.windows import count_windows
from jetools.runtime.errors import JetoolsError


@pytest.mark.parametrize("seed", range(12))
def test_window_counts_match_brute_force_however_the_text_is_cut(seed):
    generator = np.random.default_rng(seed)
    width, words = int(generator.integers(2, 8)), 5
    documents = [generator.integers(8, size=n) for n in generator.integers(15, size=30)]
    ids, ends = np.concatenate(documents).astype(np.uint32), np.cumsum(list(map(len, documents)))
    cuts = [0, *sorted(generator.integers(len(ids), size=seed * 8)), len(ids) + 1]
    batches = [
        TokenBatch(ids[start:stop], ends[(ends >= start) & (ends < stop)] - start, None)
        for start, stop in itertools.pairwise(cuts)
    ]
    pairs = np.array([[0, 1], [3, 1], [1, 3], [2, 4]])
    counts = count_windows(batches, words, pairs, width, threads=1 + seed % 2)
    windows = [
        set(document[start : start + width].tolist())
        for document in filter(len, documents)
        for start in range(max(len(document) - width + 1, 1))
    ]
    assert counts.windows == len(windows)
    assert counts.words.tolist() == [sum(word in w for w in windows) for word in range(words)]
    assert counts.pairs.tolist() == [sum(set(pair) <= w for w in windows) for pair in pairs]


def test_pmi_and_npmi_on_paper(tmp_path, jetools):
    # Of the 4 windows of two tokens (cat dog, dog x, x y, cat), 2 hold cat, 2 dog and 1 both, so
    # that pair has a PMI of 0. x and y have log((1/4) / (2/4 * 1/4)) = log 2, an NPMI of 1/2.
    # A pair with an unseen word has the lowest scores: log 1e-12, and -1.
    (tmp_path / "reference.txt").write_text("Cat, dog x y\ncat\n")
    (tmp_path / "topics.txt").write_text("cat dog\nx y\nx unseen\n")
    result = jetools("eval", "coherence", "topics.txt", "reference.txt", "--window", 2, "--json")
    pmi, npmi = map(json.loads, result.stdout.splitlines())
    assert (pmi["metric"], pmi["value"]) == ("pmi", pytest.approx(math.log(2e-12) / 3))
    assert (npmi["metric"], npmi["value"]) == ("npmi", pytest.approx(-1 / 6))
    assert (npmi["top"], npmi["covered"], npmi["total"]) == (2, 5, 6)
    assert "lacks 1 top word" in result.stderr


@pytest.mark.parametrize("topic", ["ice cream, cone, van", "ice_cream cone van"])
@pytest.mark.parametrize("written", ["Ice cream", "ice_cream"])
def test_a_phrase_matches_with_spaces_or_underscores(tmp_path, topic, written):
    (tmp_path / "topics").write_text(topic + "\n")
    (tmp_path / "reference").write_text(f"{written} cone van\ncream ice\n")
    _, npmi = evaluate(CoherenceTask(), tmp_path / "topics", tmp_path / "reference")
    assert (npmi.value, npmi.covered) == (pytest.approx(1), 3)


def test_an_unknown_word_scores_below_one_that_never_meets_the_others(tmp_path):
    (tmp_path / "reference").write_text("a b\nc d\n")
    (tmp_path / "real").write_text("a b c\n")
    (tmp_path / "junk").write_text("a b zzz\n")
    rows = evaluate(
        CoherenceTask(), tmp_path / "real", tmp_path / "reference", against=tmp_path / "junk"
    )
    assert [row.comparison.difference > 0 for row in rows] == [True, True]


def test_agrees_with_gensim_and_compares_two_sets_of_topics(tmp_path):
    # gensim miscounts a word that occurs twice in a window, so these documents repeat none.
    generator = np.random.default_rng(0)
    texts = [
        [f"w{i}" for i in generator.permutation(np.r_[20 * (n % 4) + np.arange(20), 80:99])[:25]]
        for n in range(80)
    ]
    (tmp_path / "reference").write_text("".join(" ".join(text) + "\n" for text in texts))
    expected = []
    for name, step in {"good": 1, "mixed": 7}.items():
        topics = [[f"w{(20 * z + step * i) % 80}" for i in range(10)] for z in range(4)]
        (tmp_path / name).write_text("".join(json.dumps({"words": t}) + "\n" for t in topics))
        theirs = CoherenceModel(
            topics=topics,
            texts=texts,
            dictionary=Dictionary(texts),
            coherence="c_npmi",
            processes=1,
        )
        expected.append(theirs.get_coherence())
    task = CoherenceTask(top=(10,))
    _, npmi = evaluate(task, tmp_path / "good", tmp_path / "reference", against=tmp_path / "mixed")
    assert [npmi.value, npmi.comparison.against] == pytest.approx(expected)
    assert npmi.comparison.significant


@pytest.mark.parametrize(
    ("topics", "problem"),
    [
        ("a b\nalone\n", "line 2"),
        ("2 3\na 0.1 0.2 0.3\nb 0.4 0.5 0.6\n", "vectors have no topics"),
        ("never seen\n", "covers none"),
    ],
)
def test_unusable_topics_are_refused(tmp_path, topics, problem):
    (tmp_path / "topics").write_text(topics)
    (tmp_path / "reference").write_text("a b c\n")
    with pytest.raises(JetoolsError, match=problem):
        evaluate(CoherenceTask(), tmp_path / "topics", tmp_path / "reference")
