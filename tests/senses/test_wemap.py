import collections
import json

import pytest

import jetools as library
from tests.ste import planted

OPTIONS = {"dim": 24, "senses": True, "subwords": False}


@pytest.fixture(scope="module")
def path(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("wemap") / "senses.bin"
    library.train_wemap(folder / "train.txt", path, **OPTIONS)
    return path


def counts_by_topic(model):
    return {planted.planted_topic(dict(s.neighbors)): s.count for s in model.senses("bank", 3)}


def true_counts(path):
    texts = path.read_text().splitlines()
    return collections.Counter(n % 4 for n, t in enumerate(texts) for w in t.split() if w == "bank")


def test_the_planted_senses_are_stored_with_their_true_counts(path, folder):
    model = library.load(path)
    assert model.has_senses and "senses" in model.facts()["steps"]
    assert counts_by_topic(model) == true_counts(folder / "train.txt")
    [river] = model.senses("river", 3)
    assert river.topics == [] and dict(river.neighbors) == pytest.approx(
        dict(model.neighbors("river", 3))
    )


def test_a_given_vocabulary_leads_to_the_same_counts(folder):
    model = library.train_wemap(folder / "train.txt", vocab=folder / "vocab.bin", **OPTIONS)
    assert counts_by_topic(model) == true_counts(folder / "train.txt")


def test_the_command_picks_a_sense_by_its_context(jetools, path):
    asked = "neighbors", path, "bank", "--top", 1, "--json"
    row = json.loads(jetools(*asked, "--context", "loan money bank vault t1w0").stdout)
    assert planted.planted_topic([row["neighbor"]]) == 1
    assert row["topics"] == [] and row["count"] > 0 and row["confidence"] > 0.9


def test_an_update_keeps_the_senses_and_adds_the_new_uses(path, folder, tmp_path):
    more = planted.write(tmp_path / "more.txt", 20, seed=5)
    updated = library.train_wemap(more, init_from=path)
    assert counts_by_topic(updated) == true_counts(folder / "train.txt") + true_counts(more)


def test_text_that_cannot_be_read_again_is_refused_before_training(folder, tmp_path):
    text, vocab = folder / "train.txt", folder / "vocab.bin"
    library.count_cooccurrences(text, tmp_path / "records", vocab=vocab)
    with pytest.raises(library.UsageError, match="which records lack"):
        library.train_wemap(tmp_path / "records", **OPTIONS)
    with pytest.raises(library.UsageError, match="several times"):
        library.train_wemap(map(str.split, text.read_text().splitlines()), vocab=vocab, **OPTIONS)


def test_a_model_without_senses_names_the_option(folder):
    model = library.train_wemap(folder / "train.txt", dim=8)
    with pytest.raises(library.JetoolsError, match="train-wemap --senses"):
        model.senses("bank")
