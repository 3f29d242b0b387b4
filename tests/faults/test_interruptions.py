"""Both trainers, against signals, kills and disks that fill while they save."""

import itertools
import os
import random
import signal
import sys

import pytest

import jetools
from jetools.ste.training import kmeans as clustering
from jetools.ste.training import summaries as survey
from tests.faults.files import TRAIN

SAVING = "--checkpoint state --resume --checkpoint-interval"
each_trainer = pytest.mark.parametrize("train", TRAIN.values(), ids=TRAIN)


def signal_at_call(number, due):
    """Sends the signal at the `due`th call of a Python function after the first checkpoint.

    Unlike a sleep, that picks the same moment on any machine, and may fall within a save.
    """

    def prepare():
        calls, replace = itertools.count(), os.replace

        def watch(_frame, _event, _argument):
            if next(calls) == due:
                sys.settrace(None)
                signal.raise_signal(number)

        def replace_and_watch(*paths):
            replace(*paths)
            os.replace = replace
            sys.settrace(watch)

        os.replace = replace_and_watch

    return prepare


@each_trainer
def test_kills_at_random_moments_change_no_byte(start, folder, train):
    start(f"{train} -o unbroken").finish()
    chance, kills = random.Random(0), 0
    while not (folder / "out").exists():
        line = f"{train} -o out {SAVING} 0 --threads {chance.randint(1, 3)}"
        # The range grows, so that the steps after the last checkpoint get to end.
        due = chance.randrange(3000 + 300 * kills)
        job = start(line, prepare=signal_at_call(signal.SIGKILL, due))
        assert ("resuming" in job.finish(0, -signal.SIGKILL)) == (kills > 0)
        kills += job.status != 0
        assert kills < 200
    assert kills >= 3
    assert (folder / "out").read_bytes() == (folder / "unbroken").read_bytes()


@each_trainer
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP], ids=str)
def test_a_stop_signal_saves_and_the_same_line_goes_on(start, folder, train, number):
    start(f"{train} -o unbroken").finish()
    job = start(f"{train} -o out {SAVING} 0", prepare=signal_at_call(number, 1000))
    assert "go on with --resume" in job.error(128 + number)
    assert not (folder / "out").exists()
    assert "resuming" in start(f"{train} -o out {SAVING} 600").finish()
    assert (folder / "out").read_bytes() == (folder / "unbroken").read_bytes()


@each_trainer
def test_sigusr1_saves_and_training_goes_on(start, folder, train):
    endless = f"{train} --epochs 100000 -o out {SAVING}"
    start(f"{endless} 0").wait_for("saved").send(signal.SIGTERM).finish(143)
    states = [jetools.info("state")["state"]]

    def ask_every_moment():
        signal.signal(signal.SIGVTALRM, lambda *_: signal.raise_signal(signal.SIGUSR1))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.03, 0.03)

    job = start(f"{endless} 600", prepare=ask_every_moment)
    for _ in range(2):
        job.wait_for("saved").wait_for("saved")
        states.append(jetools.info("state")["state"])
    assert states[0] != states[1] != states[2]
    job.send(signal.SIGTERM).finish(143)


@pytest.mark.parametrize(
    ("owner", "name", "due"),
    [
        (clustering, "nearest_centroids", 1),
        (survey.Summarizer, "word_usage", 1),
        (survey.Summarizer, "word_usage", 2),
    ],
    ids=["k-means", "first count", "last count"],
)
def test_a_stop_does_not_wait_for_the_passes_between_epochs(start, folder, owner, name, due):
    def prepare():
        calls, work = itertools.count(1), getattr(owner, name)

        def stopped_work(*arguments):
            if next(calls) < due:
                return work(*arguments)
            signal.raise_signal(signal.SIGTERM)
            work(*arguments)
            raise AssertionError("the pass ran to its end")

        setattr(owner, name, stopped_work)

    line = f"{TRAIN['ste']} -o out --threads 1 {SAVING} 600"
    assert "go on with --resume" in start(line, prepare=prepare).error(143)
    assert "resuming" in start(line).finish()
    assert (folder / "out").read_bytes() == (folder / "ste.bin").read_bytes()


@pytest.mark.parametrize("kind", TRAIN)
def test_a_disk_too_full_for_a_checkpoint_keeps_the_last_one(start, folder, kind):
    last = (folder / f"{kind}.checkpoint").read_bytes()
    (folder / "state").write_bytes(last)
    log = start(f"{TRAIN[kind]} -o /dev/null {SAVING} 0", largest_file=len(last) // 2).finish()
    assert "Training goes on without this checkpoint" in log
    assert (folder / "state").read_bytes() == last


@pytest.mark.parametrize("kind", TRAIN)
def test_a_checkpoint_is_never_overwritten_or_misused(start, folder, kind):
    line = f"{TRAIN[kind]} -o out --checkpoint {kind}.checkpoint"
    last = (folder / f"{kind}.checkpoint").read_bytes()
    assert "Add --resume" in start(line).error(2)
    assert "--dim was 4 and is now 5" in start(f"{line} --resume --dim 5").error()
    assert "different files" in start(f"{line} --resume -o {kind}.checkpoint").error(2)
    assert (folder / f"{kind}.checkpoint").read_bytes() == last


@each_trainer
def test_divergence_names_the_rate_and_writes_no_model(start, folder, train):
    assert "--learning-rate 1e+20" in start(f"{train} --learning-rate 1e20 -o out").error()
    assert not (folder / "out").exists()


@each_trainer
@pytest.mark.parametrize("option", ["--dim 4097", "--threads 4097", "--memory 127M"])
def test_a_limit_is_a_usage_error(start, train, option):
    assert option.split()[0] in start(f"{train} {option} -o out").error(2)
