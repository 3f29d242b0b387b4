import os
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

import jetools
from jetools.api import pipeline as stages
from jetools.cli.pipeline import command
from jetools.runtime.stamps import stamped_folder
from tests.ste import planted

FROM_WORDS = {"vocab.bin", "wemap.bin", "ste.bin", "report.html", "wemap.html"}
OUTPUTS = {"phrases.tsv", *FROM_WORDS}
SMALL = ["--topics", "2", "--dim", "8", "--window", "2", "--threads", "1"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the pipeline on corpus/, and returns the outputs that it wrote."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").mkdir()
    planted.write(tmp_path / "corpus/a.txt", 12, seed=0, phrases=8)

    def versions():
        return {(path.name, path.stat().st_mtime_ns) for path in tmp_path.glob("out/[!.]*")}

    def run(*options, places=("corpus", "out")):
        before = versions()
        CliRunner().invoke(command, [*places, *SMALL, *options], catch_exceptions=False)
        return {name for name, _ in versions() - before}

    return run


def test_only_what_an_option_shapes_is_redone(run):
    assert run() == OUTPUTS
    assert run("--threads", "2", "--memory", "8G") == set()
    assert run("--topics", "3") == {"ste.bin", "report.html"}
    assert jetools.info("out/ste.bin")["topics"] == 3
    assert run("--dim", "4") == FROM_WORDS - {"vocab.bin"}
    assert run("--dim", "4", "--force") == OUTPUTS


def test_changed_files_are_noticed(run, tmp_path):
    stopwords = ("--stopwords", "stop.txt")
    (tmp_path / "stop.txt").write_text("the\n")
    run(*stopwords)
    old = planted.write(tmp_path / "corpus/b.txt", 4, seed=1, phrases=8)
    os.utime(old, (0, 0))  # as when it is moved in from an archive
    assert run(*stopwords) == OUTPUTS
    old.unlink()
    assert run(*stopwords) == OUTPUTS
    (tmp_path / "stop.txt").write_text("the\nof\n")
    assert run(*stopwords) == OUTPUTS
    (tmp_path / "out/wemap.bin").write_text("damaged")
    (tmp_path / "corpus/.hidden").write_text("not read")
    assert run(*stopwords) == {"wemap.bin.1", *FROM_WORDS - {"vocab.bin"}}


def test_a_failed_stage_is_the_first_to_be_redone(run):
    with pytest.raises(jetools.JetoolsError, match="too few"):
        run("--topics", "4000")
    assert run() == {"ste.bin", "report.html"}


@pytest.mark.parametrize(
    ("places", "message"),
    [
        (("corpus", "corpus/out"), "inside the corpus"),
        (("corpus", "corpus/a.txt"), "must be a local folder"),
        (("-", "out"), "local file first"),
        (("missing", "out"), "missing: cannot read it"),
        (("corpus", "out", "--by", "year"), "year"),
        (("corpus", "out", "--anchor", "2"), "Add --init-from"),
        (("corpus", "out", "--phrases", "a", "--no-phrases"), "contradict"),
        (("corpus", "out", "--seed", "-1"), "--seed must be"),
    ],
)
def test_refusals_come_before_any_work(run, tmp_path, places, message):
    with pytest.raises(jetools.JetoolsError, match=message):
        run(places=places)
    assert {path.name for path in tmp_path.rglob("*")} == {"corpus", "a.txt"}


def test_two_runs_do_not_share_a_folder(run, tmp_path):
    with (
        stamped_folder(tmp_path / "out", jetools.__version__, force=False),
        pytest.raises(jetools.JetoolsError, match="another run"),
    ):
        run()


def test_stopped_training_goes_on(run, tmp_path, monkeypatch, caplog):
    from jetools.ste.training.trainer import Trainer

    start_topics = Trainer._start_topics

    def interrupt(trainer):
        start_topics(trainer)
        signal.raise_signal(signal.SIGTERM)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_start_topics", interrupt)
        with pytest.raises(jetools.Stopped, match="SIGTERM; run the same command"):
            run()
    with caplog.at_level("INFO", "jetools"):
        assert run() == {"ste.bin", "report.html"}
    assert "resuming from" in caplog.text
    assert not list(tmp_path.rglob("*.checkpoint"))


def test_an_error_is_a_line_and_an_exit_status(tmp_path):
    (tmp_path / "empty.txt").touch()
    program = [sys.executable, "-m", "jetools.cli.pipeline", "empty.txt", "out", "--quiet"]
    result = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("jetools-pipeline: error: empty.txt")
    assert result.stderr.count("\n") == 1


def test_a_file_that_the_pipeline_did_not_make_is_kept(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/wemap.bin").write_text("mine")
    assert run() == {*OUTPUTS, "wemap.bin.1"}
    assert (tmp_path / "out/wemap.bin.1").read_text() == "mine"


def test_a_model_trained_by_hand_into_the_folder_is_kept(run, tmp_path):
    run()
    jetools.train_ste("corpus", "out/ste.bin", topics=3, dim=4, threads=1)
    mine = (tmp_path / "out/ste.bin").read_bytes()
    assert "ste.bin.1" in run("--title", "Another")
    assert (tmp_path / "out/ste.bin.1").read_bytes() == mine


def test_nothing_is_redone_after_a_move_but_all_after_a_document_is_renamed(run, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "corpus").rename("old/corpus")
    (tmp_path / "old/stop.txt").write_text("the\n")
    run("--stopwords", str(tmp_path / "old/stop.txt"), places=("old/corpus", "old/out"))
    for name in "corpus", "out", "stop.txt":
        (tmp_path / "old" / name).rename(name)
    assert run("--stopwords", "stop.txt") == set()
    (tmp_path / "corpus/a.txt").rename("corpus/b.txt")
    assert run("--stopwords", "stop.txt") == OUTPUTS


def test_a_stopped_forced_run_advises_a_command_that_keeps_its_work(run, monkeypatch):
    def stop(*_arguments, **_options):
        raise jetools.Stopped(signal.SIGTERM)

    monkeypatch.setattr(stages.ste_run, "train", stop)
    with pytest.raises(jetools.Stopped, match="same command without --force"):
        run("--force")


def test_phrases_are_found_unasked_and_edits_to_their_list_are_never_lost(run, tmp_path):
    text = planted.write(tmp_path / "corpus/a.txt", 80, seed=0)
    # Words with digits would be taken for ids, which form no phrases.
    text.write_text(text.read_text().translate(str.maketrans("0123456789", "abcdefghij")))
    run()
    assert "firsta_lasta" in jetools.load("out/ste.bin")
    assert jetools.info("out/vocab.bin")["tokenizer"] == "unicode"
    (tmp_path / "out/phrases.tsv").write_text("loan money\n")
    assert run() == FROM_WORDS
    assert [word for word in jetools.load("out/wemap.bin") if "_" in word] == ["loan_money"]
    assert run("--tokenizer", "words") == {*OUTPUTS, "phrases.tsv.1"}
    assert (tmp_path / "out/phrases.tsv.1").read_text() == "loan money\n"
    run("--no-phrases", "--records", places=("corpus", "bare"))
    assert {p.name for p in tmp_path.glob("bare/[!.]*")} == FROM_WORDS | {"records.bin"}
    assert "firsta_lasta" not in jetools.load("bare/wemap.bin")


def test_a_removed_name_is_in_no_file(run, tmp_path):
    text = planted.write(tmp_path / "corpus/a.txt", 80, seed=0)
    text.write_text(text.read_text().translate(str.maketrans("0123456789", "abcdefghij")))
    (tmp_path / "names.txt").write_text("firsta\n")
    run("--stopwords", "names.txt", "--no-quotes")
    assert "firstb_lastb" in jetools.load("out/ste.bin")
    assert [
        path.name for path in tmp_path.glob("out/[!.]*") if b"firsta" in path.read_bytes()
    ] == []


def test_topics_keep_their_numbers_when_the_corpus_grows(run, tmp_path):
    def subjects():
        return [set(topic.words) for topic in jetools.load("out/ste.bin").topics(top=10)]

    planted.write(tmp_path / "corpus/a.txt", 80, seed=0)
    run("--topics", "4")
    before, steps = subjects(), set()
    for seed in 1, 2:
        planted.write(tmp_path / f"corpus/{seed}.txt", 8, seed=seed)
        run("--topics", "4", "--seed", str(seed), "--documents", "line")
        closest = [max(range(4), key=lambda z: len(before[z] & words)) for words in subjects()]
        assert closest == [0, 1, 2, 3]
        steps |= set(jetools.load("out/ste.bin").ste.steps)
    assert "numbering" in steps


def test_one_line_goes_from_a_table_to_a_page_of_findings(run, tmp_path):
    texts = (tmp_path / "corpus/a.txt").read_text().splitlines()
    rows = [f"{2000 + number % 3},{text}\n" for number, text in enumerate(texts)]
    (tmp_path / "t.csv").write_text("".join(["year,text\n", *rows]))
    (tmp_path / "seeds").write_text("Money matters: the, of\n")
    (tmp_path / "labels").write_text("1,The rest\n")
    options = ["--by", "year", "--seed-topics", "seeds", "--labels", "labels", "--title", "Mine"]
    run(*options, places=("t.csv", "out"))
    page = (tmp_path / "out/report.html").read_text()
    assert all(part in page for part in ("Mine", "Money matters", "The rest", '"2002"'))
    (tmp_path / "labels").write_text("1,Others\n")
    assert run(*options, places=("t.csv", "out")) == {"report.html"}


def test_the_monthly_job_follows_the_earlier_results(run, tmp_path):
    run("--tokenizer", "words")
    planted.write(tmp_path / "new.txt", 12, seed=1, phrases=8)

    def update(*arguments):
        CliRunner().invoke(command, ["new.txt", *arguments], catch_exceptions=False)

    update("next", "--init-from", "out", "--records")
    for name in "wemap.bin", "ste.bin":
        old, new = jetools.load(f"out/{name}"), jetools.load(f"next/{name}")
        assert new.words[: len(old)] == old.words and new.facts()["origin"]["kind"] == old.kind
    assert (new.tokenizer, new.table.dim, new.ste.topic_count) == ("words", 8, 2)
    assert jetools.info("next/records.bin")["options"]["window"] == 2
    with pytest.raises(jetools.UsageError, match="replace what they start from"):
        update("out", "--init-from", "out")
    with pytest.raises(jetools.UsageError, match="it has --dim 8"):
        update("third", "--init-from", "out", "--dim", "9")
    assert not (tmp_path / "third").exists()


def test_a_corpus_that_changes_between_stages_ends_the_run(run, tmp_path, monkeypatch):
    def count_and_append(*arguments, **options):
        jetools.vocab(*arguments, **options)
        planted.write(tmp_path / "corpus/late.txt", 2, seed=3)

    monkeypatch.setattr(stages, "vocab", count_and_append)
    with pytest.raises(jetools.JetoolsError, match="the corpus changed"):
        run()
