import json

import numpy as np
import pytest

import jetools
from tests.report.pages import FORMULA, HOSTILE
from tests.ste import planted


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Holds corpus.jsonl, with markup in its words and names, and its ste.bin and wemap.bin."""
    path, random = tmp_path_factory.mktemp("report"), np.random.default_rng(0)
    with open(path / "corpus.jsonl", "w") as file:
        for number in range(400):
            tokens = planted.document(number % planted.TOPICS, random)
            if number % planted.TOPICS == 2:
                tokens[::3] = random.choice(HOSTILE, len(tokens[::3]))
            # Topics 0 and 1 give way to 2 and 3 in 2005, and "side" follows the topic.
            year = 2000 + number // 4 % 5 + 5 * (number % planted.TOPICS > 1)
            fields = {"year": year, "side": [FORMULA, HOSTILE[2]][number % 2]}
            record = {"id": f"{number}{HOSTILE[0]}", "text": " ".join(tokens), **fields}
            print(json.dumps(record), file=file)
    corpus, vocab = path / "corpus.jsonl", path / "vocab.bin"
    jetools.vocab(corpus, vocab)
    small = {"dim": 24, "sample": 1e-2, "deterministic": True}
    settings = jetools.SteSettings(topics=4, window=4, epochs=8, **small)
    jetools.train_ste(corpus, path / "ste.bin", vocab=vocab, settings=settings)
    jetools.count_cooccurrences(corpus, path / "records.bin", vocab=vocab)
    settings = jetools.WemapSettings(epochs=5, **small)
    jetools.train_wemap(path / "records.bin", path / "wemap.bin", settings=settings)
    return path


@pytest.fixture(autouse=True)
def judging_little_text(monkeypatch):
    monkeypatch.setattr("jetools.report.lexicon.AMBIGUITY_TOKENS", 0)


@pytest.fixture
def train(folder, tmp_path):
    """Trains STE briefly with these settings, and returns the model's path."""

    def run(**settings):
        chosen = jetools.SteSettings(**{"dim": 8, "epochs": 2, "deterministic": True, **settings})
        path = tmp_path / "other.bin"
        jetools.train_ste(
            folder / "corpus.jsonl", path, vocab=folder / "vocab.bin", settings=chosen
        )
        return path

    return run
