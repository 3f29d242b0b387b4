import signal

import numpy as np
import pytest

import jetools
from jetools.cooccur import compact
from jetools.cooccur.stream import RecordsHeader, RecordWriter
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import load_container, write_container
from jetools.runtime.errors import JetoolsError, Stopped, UsageError
from jetools.runtime.io.outputs import open_output
from jetools.wemap.settings import VARIANTS, WemapSettings
from jetools.wemap.training.als import schedule, solver
from jetools.wemap.training.variances import estimate_variances
from tests.wemap import twin
from tests.wemap.synthetic import (
    group_accuracy,
    records_of,
    vocabulary_of,
    write_records,
    zipf_counts,
)

SYMMETRIC = {"symmetric": True}


@pytest.fixture
def train(symmetric_records, tmp_path, monkeypatch):
    """Has small heads and tasks, so that 500 words take every path."""
    monkeypatch.setattr(schedule, "HEADS", ((50, 3), (201, 2)))
    monkeypatch.setattr(solver, "FEWEST_TASK_RECORDS", 2000)
    monkeypatch.setattr(solver, "PUBLISHED_ROWS", 60)

    def run(source=symmetric_records, **options):
        options = {"dim": 8, "epochs": 3, "threads": 1, "subwords": False, **options}
        return jetools.train_wemap(source, tmp_path / "model.bin", **options).trained

    return run


def symmetric(folder, counts):
    return write_records(folder / "records", records_of(counts), len(counts), counting=SYMMETRIC)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_solver_finds_planted_groups_under_each_objective(train, variant):
    model = train(variant=variant, optimizer="als", epochs=8)
    assert group_accuracy(model) > 0.9 and model.word_rows is model.context_rows
    assert len(model.losses) == 8 and model.losses[-1] < model.losses[0]
    assert (model.variances == 1).all() == (variant == "glove")


def test_the_model_is_a_minimum_of_the_documented_objective(train):
    counts, model = zipf_counts(500), train(epochs=40, whitening=0, dim=3)
    targets, weights = twin.targets_and_weights(counts, WemapSettings().resolved())
    sums, lengths = counts.sum(axis=1), np.count_nonzero(counts, axis=1)
    kept = np.minimum(1, np.sqrt(1000 / sums))
    chances = np.sqrt(kept * lengths * kept * sums**0.75 / (kept * sums**0.75).sum())
    weights = np.where(counts > 0, weights, 2 * 0.1 * np.outer(chances, chances))
    roots = model.variances**-0.5
    roots /= np.sqrt(np.average(roots**2, weights=weights @ roots))
    weights *= np.outer(roots, roots)
    rows, biases = model.word_rows, model.word_biases
    residuals = rows @ rows.T + biases[:, None] + biases - targets
    assert model.losses[-1] == pytest.approx(np.average(residuals**2 / 2, weights=weights), 0.01)
    decay = 4 * lengths.mean() / 500 * rows
    gradient = (weights * residuals) @ rows + decay
    assert np.linalg.norm(gradient) < 0.15 * np.linalg.norm(decay)
    assert abs(np.average(residuals, 1, weights)).max() < 0.01
    sums = [(weights * power).sum(axis=1) / roots for power in (1, residuals**2)]
    np.testing.assert_allclose(model.variances, estimate_variances(*sums), rtol=0.03)


def test_noisy_words_get_larger_variances(train, tmp_path):
    random, noisy = np.random.default_rng(0), np.arange(300) % 10 == 0
    noise = np.triu(random.normal(size=(300, 300)) * (0.1 + (noisy[:, None] | noisy)))
    model = train(symmetric(tmp_path, 20 * np.exp(noise + np.triu(noise, 1).T)), dim=2)
    assert model.variances[noisy].min() > 3 * model.variances[~noisy].max()


def test_threads_spilling_and_the_order_of_records_change_no_byte(train, tmp_path, monkeypatch):
    def written(*source, **options):
        train(*source, **options)
        return (tmp_path / "model.bin").read_bytes()

    expected = written()
    assert written(seed=1) != expected
    assert written(threads=2) == written(threads=7) == expected
    shuffled = np.random.default_rng(0).permutation(records_of(zipf_counts(500)))
    monkeypatch.setattr(compact.CompactRows, "_reserve", lambda *_: None)
    source = write_records(tmp_path / "shuffled", shuffled, 500, counting=SYMMETRIC)
    assert written(source, threads=3) == expected


def test_the_order_of_the_vocabulary_changes_no_words_values(train, tmp_path):
    order, ranked = np.random.default_rng(0).permutation(500), vocabulary_of(500)
    vocabulary = Vocabulary([ranked.words[n] for n in order], ranked.counts[order])
    with open_output(tmp_path / "mixed") as output:
        writer = RecordWriter(output, RecordsHeader(vocabulary, SYMMETRIC))
        writer.write(records_of(zipf_counts(500)[np.ix_(order, order)]))
        writer.finish()
    saving = {"checkpoint": tmp_path / "state", "checkpoint_interval": 0, "resume": True}
    expected, mixed = train(), train(tmp_path / "mixed", **saving)
    for model in mixed, train(tmp_path / "mixed", **saving):
        for name in "word_rows", "word_biases", "variances":
            np.testing.assert_array_equal(getattr(model, name), getattr(expected, name)[order])


@pytest.mark.parametrize("informed", [pytest.param(False, marks=pytest.mark.full), True])
def test_a_run_stopped_in_every_step_gives_the_same_bytes(train, tmp_path, monkeypatch, informed):
    options = {"epochs": 2}
    if informed:
        train(symmetric(tmp_path, zipf_counts(400, seed=1)))
        (tmp_path / "lexicon").write_text("w1 w2 w490")
        options |= {"init_from": (tmp_path / "model.bin").rename(tmp_path / "old.bin")}
        options |= {"lexicon": tmp_path / "lexicon"}
    train(**options)
    expected, real, steps = (tmp_path / "model.bin").read_bytes(), solver.Solver._solve, []

    def solve(self, current, block):
        """Stops within a step at its first try, and after the step at its second."""
        if current.relaxation:
            steps.append((self._pass, block))
            if steps.count(steps[-1]) == 1 and len(steps) % 3:
                signal.raise_signal(signal.SIGTERM)
        yield from real(self, current, block)
        if current.relaxation:
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(solver.Solver, "_solve", solve)
    for attempt in range(100):
        try:
            train(checkpoint=tmp_path / "state", resume=True, threads=attempt % 2 + 1, **options)
        except Stopped:
            continue
        break
    assert (tmp_path / "model.bin").read_bytes() == expected
    assert steps == sorted(steps) and len(set(steps)) == 4 * (2 if informed else 9) < attempt < 99


def test_another_run_or_a_damaged_checkpoint_is_refused(train, tmp_path):
    saving = {"checkpoint": tmp_path / "state", "checkpoint_interval": 0, "resume": True}
    train(**saving)
    with pytest.raises(JetoolsError, match=r"run: other counts\."):
        train(symmetric(tmp_path, 2 * zipf_counts(500)), **saving)
    saved = load_container(tmp_path / "state")
    arrays = {name: np.array(array) for name, array in saved.arrays.items()}
    for state, damaged in [
        ({"pass": 99}, arrays),
        ({"block": 2}, arrays),
        ({}, {name: arrays[name] for name in arrays.keys() - {"biases"}}),
        ({}, arrays | {"precisions": 0 * arrays["precisions"]}),
    ]:
        header = {**saved.header, "state": saved.header["state"] | state}
        with open_output(tmp_path / "state") as output:
            write_container(output, "checkpoint", header, damaged)
        with pytest.raises(JetoolsError, match="corrupt"):
            train(**saving)


@pytest.mark.parametrize("options", [{}, {"weight_decay": 0}, {"negative": 0, "dim": 3}], ids=str)
@pytest.mark.parametrize(
    "counts",
    [[[3]], [[0, 1], [1, 0]], [[1e-30, 0, 1e9], [0, 0, 0], [1e9, 0, 1]], zipf_counts(30).tolist()],
    ids=lambda counts: str(len(counts)),
)
def test_fewer_words_than_dimensions_settle(train, tmp_path, counts, options):
    model = train(symmetric(tmp_path, np.array(counts)), **{"dim": 100, "epochs": 30, **options})
    assert abs(model.word_rows).max() < 10 and (model.variances > 0).all()
    # Tied vectors cannot fit two words that avoid themselves, and the prior then raises the loss.
    assert model.losses[-1] < max(model.losses[0], 0.5) or len(counts) == 2


def test_what_the_solver_cannot_do_goes_to_adagrad_or_is_refused(train, records):
    assert train().options.items() >= {"optimizer": "als", "learning_rate": None}.items()
    for given in {"learning_rate": 0.3}, {"blocks": 4}, {"tying": 0.5}, {"fresh_negatives": False}:
        assert train(**given).options.items() >= {"optimizer": "adagrad", **given}.items()
        with pytest.raises(UsageError, match="is for gradient descent"):
            train(optimizer="als", **given)
    assert train(records).options["optimizer"] == "adagrad"
    with pytest.raises(UsageError, match="do not say that they are symmetric"):
        train(records, optimizer="als")
