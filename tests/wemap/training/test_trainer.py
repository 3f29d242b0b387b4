import signal

import numpy as np
import pytest

from jetools import checkpoint
from jetools.api.training import train_wemap
from jetools.formats.container import load_container, write_container
from jetools.runtime.errors import JetoolsError, Stopped, UsageError
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.train import wemap
from jetools.wemap.settings import VARIANTS, WemapSettings
from jetools.wemap.tiling import tiles
from jetools.wemap.training import trainer as training
from tests.wemap import twin
from tests.wemap.synthetic import group_accuracy, load, records_of, write_records, zipf_counts


@pytest.fixture
def train(records, tmp_path):
    """Trains in this process, and returns the model's path."""

    def run(source=records, threads=1, checkpointing=None, vocab=None, **options):
        train_wemap(
            source,
            tmp_path / "model.bin",
            vocab=vocab,
            settings=WemapSettings(**{"dim": 8, "epochs": 4, **options}),
            resources=Resources(threads),
            checkpointing=checkpointing,
        )
        return tmp_path / "model.bin"

    return run


@pytest.fixture
def stop_after(monkeypatch):
    """Sends this process SIGTERM after some more sweeps, and returns a list of their rounds."""
    real, swept, left = training.Trainer._sweep, [], [0]

    def sweep(trainer, rounds, rate):
        swept.extend(rounds)
        left[0] -= 1
        if left[0] == 0:
            signal.raise_signal(signal.SIGTERM)
        return real(trainer, rounds, rate)

    def arm(sweeps):
        left[0] = sweeps
        return swept

    monkeypatch.setattr(training.Trainer, "_sweep", sweep)
    return arm


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_finds_planted_groups_on_many_threads(train, variant):
    model = load(train(variant=variant, threads=8, epochs=20, dim=16))
    assert group_accuracy(model) > 0.9
    assert len(model.losses) == 20 and model.losses[-1] < 0.7 * model.losses[0]
    assert (model.variances == 1).all() == (variant == "glove")
    assert (
        model.options.items()
        >= {"variant": variant, "x_max": WemapSettings(variant).resolved().x_max}.items()
    )


def test_the_loss_is_that_of_the_saved_model(train):
    counts, model = zipf_counts(500), load(train(variant="glove", final_rate=0.0, epochs=30))
    targets, weights = twin.targets_and_weights(counts, WemapSettings("glove").resolved())
    scores = model.word_rows @ model.context_rows.T + model.word_biases[:, None]
    residuals = (scores + model.context_biases - targets)[counts > 0]
    expected = np.average(residuals**2 / 2, weights=weights[counts > 0])
    assert model.losses[-1] == pytest.approx(expected, rel=0.02)


def test_whitening_evens_out_the_vectors_and_keeps_the_predictions(train):
    def predictions(model):
        metric = np.eye(8) if model.metric is None else model.metric
        products = model.word_rows @ metric @ model.context_rows.T
        return products + model.word_biases[:, None] + model.context_biases

    plain, white = (load(train(whitening=power, tying=0.5)) for power in (0, 1))
    np.testing.assert_allclose(predictions(white), predictions(plain), atol=1e-4)
    assert np.linalg.cond(white.word_vectors()) < 1.5 < 3 < np.linalg.cond(plain.word_vectors())


def test_tying_makes_the_two_sides_one(train):
    tied, free = (load(train(tying=tying)) for tying in (1, 0))
    np.testing.assert_allclose(tied.word_rows, tied.context_rows, atol=1e-5)
    assert np.abs(free.word_rows - free.context_rows).mean() > 0.01


def test_plain_sgd_learns_at_the_papers_rate(train):
    model = load(train(variant="wemap2", optimizer="sgd"))
    assert model.options["learning_rate"] == 0.001
    assert model.losses == sorted(model.losses, reverse=True)


def test_deterministic_bytes_whatever_the_threads_memory_and_order(train, tmp_path, monkeypatch):
    expected = train(deterministic=True, blocks=16).read_bytes()
    assert train(deterministic=True, blocks=16, seed=1).read_bytes() != expected
    for threads in (2, 5, 64):
        assert train(deterministic=True, blocks=16, threads=threads).read_bytes() == expected
    shuffled = np.random.default_rng(0).permutation(records_of(zipf_counts(500)))
    source = write_records(tmp_path / "shuffled.bin", shuffled, 500)
    monkeypatch.setattr(tiles, "KEPT_SHARE", 0)
    assert train(source, 3, deterministic=True, blocks=16).read_bytes() == expected


@pytest.mark.parametrize("variant", ["weighted-pmi", "wemap2"])
def test_a_resumed_run_gives_the_same_bytes_and_repeats_no_work(
    train, tmp_path, stop_after, variant
):
    expected = train(deterministic=True, variant=variant).read_bytes()
    (tmp_path / "model.bin").unlink()
    plan = Checkpointing(tmp_path / "state.bin", resume=True)
    stop_after(0).clear()
    # Mid-epoch, at an epoch's end, after a variance update, and after the last round.
    for sweeps, threads in (1, 2), (3, 1), (6, 3), (6, 2):
        swept = stop_after(sweeps)
        with pytest.raises(Stopped):
            train(threads=threads, checkpointing=plan, deterministic=True, variant=variant)
        assert not (tmp_path / "model.bin").exists()
    assert train(checkpointing=plan, deterministic=True, variant=variant).read_bytes() == expected
    assert swept == list(range(4 * 8))


def test_a_stop_while_finishing_loses_no_epoch(train, tmp_path, stop_after, monkeypatch):
    expected = train(deterministic=True).read_bytes()
    plan, real = Checkpointing(tmp_path / "state.bin", resume=True), wemap.whiten

    def stop(*arguments):
        real(*arguments)
        raise Stopped(signal.SIGTERM)

    with monkeypatch.context() as patch, pytest.raises(Stopped, match="SIGTERM; go on with"):
        patch.setattr(wemap, "whiten", stop)
        train(checkpointing=plan, deterministic=True)
    swept = stop_after(0)
    swept.clear()
    assert train(checkpointing=plan, deterministic=True).read_bytes() == expected
    assert swept == []


def test_a_short_run_leaves_no_checkpoint_to_refuse_the_next(train, tmp_path):
    train(checkpointing=Checkpointing(tmp_path / "state.bin"))
    assert [path.name for path in tmp_path.iterdir()] == ["model.bin"]


def test_asymmetric_records_are_trained_untied_unless_tying_is_given(train, tmp_path):
    counting = {"window": 3, "symmetric": False, "distance_weighting": True}
    records = records_of(np.triu(zipf_counts(500)))
    source = write_records(tmp_path / "one-way.bin", records, 500, counting=counting)
    model = load(train(source))
    assert (model.options["tying"], model.counting) == (0, counting)
    assert np.abs(model.word_rows - model.context_rows).mean() > 0.01
    assert load(train(source, tying=1)).options["tying"] == 1


def test_another_run_or_a_damaged_checkpoint_is_refused(train, tmp_path):
    plan = Checkpointing(tmp_path / "state.bin", resume=True, interval=0)
    train(checkpointing=plan, epochs=1)
    with pytest.raises(JetoolsError, match=r"--dim was 8 and is now 9; --theta was .* now 0.5\."):
        train(checkpointing=plan, epochs=1, dim=9, theta=0.5)
    other = write_records(tmp_path / "other.bin", records_of(2 * zipf_counts(500)), 500)
    with pytest.raises(JetoolsError, match=r"run: other records\."):
        train(other, checkpointing=plan, epochs=1)

    saved = load_container(plan.path)
    fewer = {name: array for name, array in saved.arrays.items() if name != "word.states"}
    later = {**saved.header, "state": {"round": 99, "losses": []}}
    for header, arrays in (saved.header, fewer), (later, saved.arrays):
        with open_output(plan.path) as output:
            write_container(output, "checkpoint", header, arrays)
        with pytest.raises(JetoolsError, match="corrupt"):
            train(checkpointing=plan, epochs=1)


def test_a_failed_checkpoint_does_not_end_the_run(train, tmp_path, monkeypatch, caplog):
    def fail(*_):
        raise JetoolsError("the disk is full.")

    monkeypatch.setattr(checkpoint, "write_container", fail)
    assert len(load(train(checkpointing=Checkpointing(tmp_path / "s", interval=0))).losses) == 4
    assert "goes on without" in caplog.text


@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 5), ("adagrad", 1000), ("sgd", 1e30)])
def test_divergence_stops_the_first_sweep(train, tmp_path, stop_after, optimizer, rate):
    swept = stop_after(0)
    with pytest.raises(JetoolsError, match="diverged at --learning-rate"):
        train(variant="wemap", optimizer=optimizer, learning_rate=rate, threads=2)
    assert len(swept) <= 2 and not list(tmp_path.iterdir())


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(
    "counts", [[[3]], [[0, 1], [0, 0]], [[1e-30, 0, 0], [0, 0, 0], [1e30, 0, 1]]], ids=str
)
def test_odd_records_give_a_finite_model(train, tmp_path, variant, counts):
    source = write_records(tmp_path / "odd.bin", records_of(np.array(counts)), len(counts))
    model = load(train(source, threads=4, variant=variant))
    assert np.isfinite(model.word_vectors()).all() and (model.variances > 0).all()


def test_gloves_records_need_their_own_vocabulary(train, tmp_path):
    def vocabulary(size):
        path = tmp_path / f"vocab-{size}.txt"
        path.write_text("".join(f"w{n} {100 * (size - n)}\n" for n in range(size)))
        return path

    records = records_of(zipf_counts(500))
    theirs = write_records(tmp_path / "glove.bin", records, 500, "glove")
    expected = load(train()).word_vectors()
    np.testing.assert_array_equal(
        load(train(theirs, vocab=vocabulary(500))).word_vectors(), expected
    )
    for size, problem in (490, "beyond the 490"), (520, "stop at word 500 of the 520"):
        with pytest.raises(JetoolsError, match=problem):
            train(theirs, vocab=vocabulary(size))
    half = write_records(tmp_path / "half.bin", records[: len(records) // 2], 500, "glove")
    with pytest.raises(JetoolsError, match="cut short"):
        train(half, vocab=vocabulary(500))
    # A small corpus, counted with a large one's vocabulary, is in order.
    few = records[np.random.default_rng(0).random(len(records)) < 0.002]
    train(write_records(tmp_path / "few.bin", few, 500, "glove"), vocab=vocabulary(500))


@pytest.mark.parametrize(
    "options",
    [{"dim": 0}, {"epochs": 0}, {"theta": 0}, {"alpha": np.nan}, {"variant": "x"}, {"target": "x"}],
    ids=str,
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(UsageError, match=f"--{next(iter(options))}"):
        WemapSettings(**options)


def test_the_published_variants_have_the_papers_objectives():
    plain = {"sample": 0, "weight_decay": 0, "tying": 0, "whitening": 0, "negative_power": 0}
    published = {
        "glove": {"target": "log", "alpha": 0.75, "x_max": 100, "learn_variances": False},
        "wemap": {"target": "log", "alpha": 0},
        "wemap1": {"target": "log", "alpha": 0.75, "x_max": 100},
        "wemap2": {"target": "pmi", "alpha": 0, "theta": 1e-5, "negative": 2, "negative_weight": 1},
    }
    for variant, values in published.items():
        expected = {**plain, "theta": 0, "negative": 0, "learn_variances": True, **values}
        assert vars(WemapSettings(variant).resolved()).items() >= expected.items()


def test_plain_sgd_survives_a_context_with_next_to_no_noise(train, monkeypatch):
    def one_tiny_variance(weights, _squared_errors):
        return np.where(np.arange(len(weights)) == 0, 1e-3, 1.0)

    monkeypatch.setattr(training, "estimate_variances", one_tiny_variance)
    options = {"variant": "wemap", "optimizer": "sgd", "learning_rate": 0.01, "epochs": 10}
    assert load(train(**options)).variances.min() == pytest.approx(1e-3)
    monkeypatch.setattr(training, "LARGEST_SGD_PRECISION", np.inf)
    with pytest.raises(JetoolsError, match="diverged"):
        train(**options)
