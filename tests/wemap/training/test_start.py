import numpy as np
import pytest

from jetools import train_wemap
from jetools.cooccur.stream import RecordsHeader, RecordWriter
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.io.outputs import open_output
from jetools.vectors import whitening
from jetools.wemap.training import fit, variances
from tests.wemap.synthetic import (
    family_name,
    load,
    records_of,
    vocabulary_of,
    zipf_counts,
)

WORDS = 403


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Trains with the word of frequency rank `order[n]` as id n."""

    def trained(order, start=None, **options):
        ranked = vocabulary_of(WORDS, family_name)
        # Some words differ only in case, so that they tie in alphabetical order.
        ranked.words[4:200:8] = [word.upper() for word in ranked.words[0:196:8]]
        vocabulary = Vocabulary([ranked.words[n] for n in order], ranked.counts[order])
        with open_output(tmp_path / "records") as output:
            writer = RecordWriter(output, RecordsHeader(vocabulary))
            writer.write(records_of(zipf_counts(WORDS)[np.ix_(order, order)]))
            writer.finish()
        with monkeypatch.context() as patch:
            if start is not None:
                patch.setattr(fit, "RandomStart", lambda *_: start)
            files = tmp_path / "records", tmp_path / "m"
            train_wemap(*files, dim=32, epochs=4, deterministic=True, threads=2, **options)
        return load(tmp_path / "m")

    return trained


def test_the_order_of_the_vocabulary_changes_no_words_values(train, monkeypatch):
    monkeypatch.setattr(whitening, "FITTED_WORDS", 100)
    monkeypatch.setattr(variances, "FITTED_WORDS", 100)
    order = np.random.default_rng(0).permutation(WORDS)
    ranked, mixed = train(np.arange(WORDS), subwords=False), train(order, subwords=False)
    assert mixed.losses == ranked.losses
    np.testing.assert_array_equal(mixed.metric, ranked.metric)
    assert ranked.metric is not None
    for name in "word_rows", "context_rows", "word_biases", "variances":
        np.testing.assert_array_equal(getattr(mixed, name), getattr(ranked, name)[order])


def test_training_goes_on_from_the_rows_of_a_given_start(train):
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(2, WORDS, 32)).astype(np.float32)

    class GivenRows:
        def fill(self, parameters, block):
            words = parameters.grid.block_words(block)
            parameters.word.block_rows(block)[:] = rows[0, words]
            parameters.context.block_rows(block)[:] = rows[1, words]

    model = train(generator.permutation(WORDS), GivenRows(), variant="glove", learning_rate=1e-6)
    np.testing.assert_allclose([model.word_rows, model.context_rows], rows, atol=0.01)
    assert (model.word_rows != rows[0]).any()
