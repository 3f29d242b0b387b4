import json
import logging
from unittest import mock

import numpy as np
import pytest

import jetools as library
from experiments.topics import planted_texts
from jetools.ste.training.parts import Parts
from jetools.train.scanning import holding
from jetools.train.scanning.measures import stability
from tests.ste.conftest import SMALL


def suggested(texts, topics, **options):
    rows = library.scan_topics(texts, topics=topics, seeds=2, dim=32, epochs=1, **options)
    return [row.topics for row in rows if row.suggested]


def test_the_planted_number_is_suggested_from_one_reading(folder, tmp_path):
    once = iter(map(str.split, (folder / "train.txt").read_text().splitlines()))
    settings, plot = library.ScanSettings((8, 2)), tmp_path / "scan.svg"
    two, four, eight = library.scan_topics(
        once, vocab=folder / "vocab.bin", settings=settings, training=SMALL, epochs=2, plot=plot
    )
    assert [(row.topics, row.suggested) for row in (two, four, eight)] == [(2, 0), (4, 1), (8, 0)]
    assert four.stability > 0.9 > eight.stability
    assert four.heldout > two.heldout + four.heldout_spread and four.coherence > two.coherence
    assert four.word_gain > 1.5 * two.word_gain and eight.word_gain < 1.05 * four.word_gain
    assert "Suggested: 4 topics" in plot.read_text()


@pytest.mark.full
@pytest.mark.parametrize("subjects", [5, 20, 50])
@pytest.mark.parametrize("words", [10, 300])
def test_the_suggestion_is_within_a_quarter_of_the_planted_number(subjects, words):
    [found] = suggested(planted_texts(subjects, words, seed=0), [2])
    assert found == pytest.approx(subjects, rel=0.25)


def test_text_without_subjects_settles_no_number(caplog):
    caplog.set_level(logging.INFO)
    noise = np.random.default_rng(0).integers(0, 200, (400, 30))
    assert not suggested([[f"w{word}" for word in text] for text in noise], [2])
    assert "do not settle" in caplog.text


def test_documents_are_held_out_of_all_parts_of_a_corpus(monkeypatch):
    monkeypatch.setattr(holding, "MOST_HELD_TOKENS", 200)

    def parts(first):
        """A hundred documents, each of which is its own number twice."""
        numbers, zeros = np.arange(first, first + 100), np.zeros(100, np.int64)
        ids, places = numbers.repeat(2).astype(np.uint32), np.column_stack([numbers, zeros])
        return Parts(ids, np.zeros(200, np.uint8), zeros + 2, places, zeros, [""])

    held = holding.HeldOut()
    trained = np.concatenate([p.ids for p in held.remainder(map(parts, range(0, 5000, 100)))])
    assert len(trained) == pytest.approx(9000, abs=20)
    assert not np.isin(held.passages.ids, trained).any()
    assert np.bincount(held.passages.ids // 1000) == pytest.approx([40] * 5, abs=4)


def test_a_large_corpus_is_scanned_on_a_sample(folder, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr("jetools.ste.settings.SAMPLE_DOCUMENTS", 200)
    assert suggested(folder / "train.txt", [4], sample=0.01) == [4]
    assert "train on 200 of the" in caplog.text


def test_the_rows_outlive_a_plot_that_fails(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("jetools.api.scan_topics.draw", mock.Mock(side_effect=OSError))
    rows = []
    with pytest.raises(OSError):
        suggested(folder / "train.txt", [4], plot=tmp_path / "scan.svg", on_rows=rows.extend)
    assert 4 in [row.topics for row in rows]


def test_stability_matches_each_topic_once_in_any_order():
    first = [["a", "b"], ["c", "d"]]
    assert stability([first, first[::-1]]) == 1
    assert stability([first, [["a", "c"], ["x", "y"]]]) == 0.25


def test_the_command(jetools, folder):
    scan = ["scan-topics", folder / "train.txt", "--vocab", folder / "vocab.bin", "--epochs", 2]
    rows = list(map(json.loads, jetools(*scan, "--topics", "2,3", "--json").stdout.splitlines()))
    assert [row["topics"] for row in rows] == [2, 3, 4]
    assert {"stability", "coherence", "exclusivity", "heldout"} <= rows[0].keys()
    assert "such as 5,10,20" in jetools(*scan, "--topics", "few", status=2).stderr
    assert ".png" in jetools(*scan, "--plot", "scan.doc", status=2).stderr


def test_a_count_of_one_is_refused():
    with pytest.raises(library.UsageError, match="--topics must be from 2"):
        library.ScanSettings((1, 5))


@pytest.mark.parametrize("seed", [0, 7])
def test_subjects_are_suggested_and_not_their_families(seed):
    random = np.random.default_rng(seed)

    def words(kind, size, count):
        odds = 1 / np.arange(2, size + 2)
        return [f"{kind}w{word}" for word in random.choice(size, count, p=odds / odds.sum())]

    subjects = random.integers(20, size=4000)
    texts = [
        words("c", 300, 5) + words(f"f{z % 4}", 100, 4) + words(f"s{z}", 60, 3) for z in subjects
    ]
    [found] = suggested([random.permutation(text).tolist() for text in texts], [2])
    assert 15 <= found <= 25
