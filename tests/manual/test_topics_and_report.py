"""The examples of docs/topics.md and docs/report.md."""

import re

import numpy as np
import pytest

import jetools
from tests.ste import planted
from tests.test_manual import run_commands

pytestmark = pytest.mark.full


@pytest.fixture
def folder(tmp_path):
    random = np.random.default_rng(0)
    texts = [" ".join(planted.document(number % 4, random)) for number in range(240)]
    rows = [f"{1790 + n},{['Whig', 'Tory'][n % 2]},{text}\n" for n, text in enumerate(texts)]
    (tmp_path / "corpus.txt").write_text("\n".join(texts))
    for name in ("new.csv", "speeches.csv"):
        (tmp_path / name).write_text("".join(["year,party,text\n", *rows]))
    return tmp_path


def train(folder, corpus):
    settings = jetools.SteSettings(topics=4, dim=16, epochs=3)
    jetools.train_ste(folder / corpus, settings=settings).save(folder / "ste.bin")


def test_topics(folder):
    train(folder, "corpus.txt")
    assert len(re.findall(r"match +topic \d", run_commands("topics.md", folder))) >= 3
    assert len((folder / "shares.csv").read_text().splitlines()) == 241


def test_report(folder):
    train(folder, "speeches.csv")
    run_commands("report.md", folder)
    pages = [(folder / name).read_text() for name in ("report.html", "public.html")]
    assert ["speeches.csv:" in page for page in pages] == [True, False]
