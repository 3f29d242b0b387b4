"""`train-wemap` on text, with a given vocabulary."""

import pytest

from tests.ste import planted

TRAIN = ("train-wemap", "--dim", 8, "--deterministic")


@pytest.fixture
def text(jetools, tmp_path):
    for number in range(2):
        planted.write(tmp_path / f"{number}.txt", 100, seed=number)
    jetools("vocab", "0.txt", "1.txt", "-o", "vocab")
    return "0.txt", "1.txt", "--vocab", "vocab"


@pytest.mark.parametrize("counting", [(), ("--window", 3, "--asymmetric")], ids=str)
def test_text_gives_the_bytes_that_its_records_give(jetools, text, counting):
    records = jetools("cooccur", *text, *counting).stdout
    expected = jetools(*TRAIN, input=records).stdout
    assert jetools(*TRAIN, "--corpus", *text, *counting, "--memory", "200M").stdout == expected


def test_options_that_do_not_go_together_are_refused(jetools, text):
    assert "--vocab gives one" in jetools(*TRAIN, *text, "--min-count", 1, status=2).stderr
    assert "would replace" in jetools(*TRAIN, "--corpus", *text, "-o", "1.txt", status=2).stderr
    unknown = jetools(*TRAIN, "--corpus", "-", "--vocab", "vocab", input=b"no such\n", status=1)
    assert "nothing to count" in unknown.stderr
