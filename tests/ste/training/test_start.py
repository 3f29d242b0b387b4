import dataclasses
import tempfile

import numpy as np
import pytest

from jetools import Model, train_ste, train_wemap
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.formats.container import write_container
from jetools.runtime.io.outputs import open_output
from jetools.ste.core.parameters import TopicVectors, WordTopics
from jetools.ste.settings import SteSettings
from jetools.ste.training.start import PMI_SCALE, Start, pmi_vectors
from jetools.train.ste_start import wemap_vectors
from tests.ste import planted
from tests.ste.conftest import SMALL


def trained(folder, vocabulary, start=None, **changes):
    with tempfile.TemporaryDirectory() as place, pytest.MonkeyPatch.context() as patch:
        with open_output(path := f"{place}/vocab.bin") as output:
            write_container(output, "vocabulary", vocabulary.header(), vocabulary.arrays())
        if start is not None:
            patch.setattr("jetools.train.ste.start_from_scratch", lambda *_: start)
        return train_ste(folder / "train.txt", vocab=path, settings=SMALL, **changes).trained


def planted_topics(model):
    return [planted.planted_topic(topic.words) for topic in Model(model, "ste").topics(8)]


@pytest.mark.parametrize("topic_of_group", [[0, 1, 2, 3], [2, 0, 3, 1]])
def test_training_begins_from_the_given_vectors_and_topics(folder, model, topic_of_group):
    def vectors(zeros):
        zeros.input.shared[:] = model.vectors.input.shared
        zeros.output.shared[:] = model.vectors.output.shared
        return zeros

    def mixtures(_documents, numbers):
        return np.eye(4)[topic_of_group][numbers % 4]

    start = Start(vectors, lambda *_: mixtures, warm_fraction=0)
    result = trained(folder, model.vocabulary, start, epochs=1, learning_rate=1e-6)
    np.testing.assert_allclose(result.vectors.input.shared, model.vectors.input.shared, atol=0.01)
    assert planted_topics(result) == np.argsort(topic_of_group).tolist()


def test_the_start_scores_pairs_as_their_pmi_says():
    """Up to a scale, and a bias of the output word that makes positives and negatives balance."""
    random, counts = np.random.default_rng(0), 10**5 // np.arange(1, 501)
    rows = random.normal(0, [0, 0.2, 0.3, 0.5], (500, 4))
    shares = counts / counts.sum()
    rows -= shares @ rows
    settings, zeros = SteSettings(dim=4, sample=0), TopicVectors.zeros(500, 4, 10)
    vectors = pmi_vectors(rows.astype(np.float32) + 3, counts, settings, 2, zeros)
    rest = vectors.input.shared @ vectors.output.shared.T - PMI_SCALE**2 * rows @ rows.T
    assert np.ptp(rest, axis=0).max() < 1e-3
    noise = counts**0.75 / (counts**0.75).sum()
    np.testing.assert_allclose(rest[0], np.log(shares / (5 * noise)), atol=0.1)


def test_a_trained_wemap_model_gives_the_start_that_would_have_been_fitted(folder, monkeypatch):
    text, shared = folder / "train.txt", {"vocab": folder / "vocab.bin", "dim": SMALL.dim}
    wemap = train_wemap(text, **shared, window=SMALL.window, deterministic=True).trained
    still = {"epochs": 1, "learning_rate": 1e-9, "senses": False, "subwords": False}

    def scores(given):
        monkeypatch.setattr(
            "jetools.train.ste.wemap_vectors",
            lambda a, b, _, *rest: wemap_vectors(a, b, given, *rest),
        )
        vectors = train_ste(text, **shared, settings=SMALL, **still).trained.vectors
        return vectors.input.shared @ vectors.output.shared.T

    fitted = scores(None)
    assert wemap.metric is not None
    np.testing.assert_allclose(scores(wemap), fitted, atol=0.02)
    doubled = dataclasses.replace(wemap, word_rows=2 * wemap.word_rows)
    assert np.abs(scores(doubled) - fitted).max() > 1
    unsuited = dataclasses.replace(doubled, options=wemap.options | {"variant": "glove"})
    assert np.array_equal(scores(unsuited), fitted)


def test_offsets_survive_a_change_of_the_pairs():
    before = WordTopics.of(np.array([0, 1, 1]), np.array([1, 0, 1]), 2, 2)
    after = WordTopics.of(np.array([0, 0, 1]), np.array([0, 1, 1]), 2, 2)
    vectors = TopicVectors.zeros(2, 1, 2).with_offsets(before)
    vectors.input.offsets[:, 0], vectors.output.offsets[:, 0] = [1, 2, 3], [4, 5, 6]
    changed = vectors.with_offsets(after)
    assert changed.input.offsets[:, 0].tolist() == [0, 1, 3]
    assert changed.output.offsets[:, 0].tolist() == [0, 4, 6]


def test_a_vocabulary_in_any_order_gives_the_planted_topics(folder):
    vocabulary = load_vocabulary(folder / "vocab.bin")
    order = np.random.default_rng(0).permutation(len(vocabulary))
    words = [vocabulary.words[word] for word in order]
    shuffled = dataclasses.replace(vocabulary, words=words, counts=vocabulary.counts[order])
    assert set(planted_topics(trained(folder, shuffled))) == {0, 1, 2, 3}
