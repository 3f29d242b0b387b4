import json

import numpy as np
import pytest

import jetools as library
from jetools.train.scanning.measures import stability
from tests.ste.conftest import SMALL


def test_the_planted_number_is_suggested_from_one_reading(folder, tmp_path):
    once = iter(map(str.split, (folder / "train.txt").read_text().splitlines()))
    settings, plot = library.ScanSettings((8, 2, 4)), tmp_path / "scan.svg"
    two, four, eight = library.scan_topics(
        once, vocab=folder / "vocab.bin", settings=settings, training=SMALL, plot=plot
    )
    assert [(row.topics, row.suggested) for row in (two, four, eight)] == [(2, 0), (4, 1), (8, 0)]
    assert four.stability > 0.9 > eight.stability
    assert four.heldout > two.heldout and four.coherence > two.coherence
    assert "Suggested: 4 topics" in plot.read_text()


def test_stability_matches_each_topic_once_in_any_order():
    first = np.array([[1, 2], [3, 4]])
    assert stability([first, first[::-1]]) == 1
    assert stability([first, np.array([[1, 3], [8, 9]])]) == 0.25


def test_the_command(jetools, folder):
    scan = ["scan-topics", folder / "train.txt", "--vocab", folder / "vocab.bin", "--epochs", 2]
    rows = list(map(json.loads, jetools(*scan, "--topics", "2,3", "--json").stdout.splitlines()))
    assert [row["topics"] for row in rows] == [2, 3]
    assert {"stability", "coherence", "exclusivity", "heldout"} <= rows[0].keys()
    assert "such as 5,10,20" in jetools(*scan, "--topics", "few", status=2).stderr
    assert ".png" in jetools(*scan, "--plot", "scan.doc", status=2).stderr


def test_a_count_of_one_is_refused():
    with pytest.raises(library.UsageError, match="--topics must be from 2"):
        library.ScanSettings((1, 5))
