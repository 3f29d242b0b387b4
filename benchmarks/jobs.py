"""The commands that are timed. Equal jobs have equal names, so comparisons share their runs."""

from __future__ import annotations

import dataclasses
import importlib.util
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import JETOOLS, module

TEXT, NEWS = "text.txt", "news.txt"
WINDOW = 10
# GloVe's own demo uses this, which suits a corpus of millions of words better than its default.
X_MAX = 10
QUESTIONS = "eval/analogy/questions-words.txt"


@dataclasses.dataclass(frozen=True)
class Settings:
    """The benchmark's options, which `python -m benchmarks --help` explains."""

    threads: int
    memory: int
    min_count: int
    dim: int
    glove_epochs: dict[int, int]
    pipeline_epochs: int
    glove_options: str
    gensim_epochs: int
    fasttext_epochs: int
    lda_sweeps: int
    glove_dir: str | None
    data_dir: str | None
    fasttext_dir: str | None = None
    release_dir: str | None = None


@dataclasses.dataclass(frozen=True)
class Job:
    """One timed command.

    The jobs in `needs` must run first. `scored` says what to evaluate in `output`, if anything.
    `missing` says why the job cannot run here. A `slow` job has its own number of repeats.
    """

    name: str
    command: tuple[object, ...]
    output: str
    needs: tuple[Job, ...] = ()
    stdin: str | None = None
    to_stdout: bool = False
    scored: tuple[str, ...] = ()
    model_options: tuple[str, ...] = ()
    missing: str | None = None
    slow: bool = False


@dataclasses.dataclass(frozen=True)
class Ours:
    """Builds the jetools jobs for `text`. `tag` is added to their names to keep them unique.

    With `is_release`, they are run by the release in RELEASE_DIR.
    """

    settings: Settings
    threads: int
    memory: int
    text: str = TEXT
    tag: str = ""
    is_release: bool = False

    def vocab(self) -> Job:
        command = ["vocab", self.text, "--min-count", self.settings.min_count]
        return self._job("vocab", command, *[news_text(self.settings)] * (self.text == NEWS))

    def phrases(self) -> Job:
        return self._job("phrases", ["phrases", self.text], extension="txt")

    def cooccur(self) -> Job:
        vocab = self.vocab()
        command = ["cooccur", self.text, "--vocab", vocab.output, "--window", WINDOW]
        return self._job("cooccur", command, vocab)

    def shuffle(self) -> Job:
        records = self.cooccur()
        return self._job("shuffle", ["shuffle", records.output], records)

    def wemap(self, epochs: int | None = None) -> Job:
        """From the text, which a release before `--corpus` must first turn into records."""
        source = self.cooccur() if self.is_release else self.vocab()
        data = [] if self.is_release else ["--corpus", self.text, "--window", WINDOW, "--vocab"]
        command = ["train-wemap", *data, source.output, "--dim", self.settings.dim]
        return self._job("train-wemap", command, source, scored=("vectors",), epochs=epochs)

    def ste(self, topics: int, epochs: int | None = None) -> Job:
        vocab = self.vocab()
        command = ["train-ste", self.text, "--vocab", vocab.output, "--topics", topics]
        command += ["--dim", self.settings.dim]
        scored = ("vectors", "topics") if topics > 1 else ("vectors",)
        job = self._job(f"train-ste K={topics}", command, vocab, scored=scored, epochs=epochs)
        return dataclasses.replace(job, scored=()) if self.text == NEWS else job

    def infer(self, model: Job, text: Job | None = None) -> Job:
        """On the output of `text`, or else on the training text."""
        trainer = model.name.removesuffix(self.tag).removeprefix("jetools ")
        name = f"infer {text.name if text else 'all'} by {trainer}"
        command = ["infer", model.output, text.output if text else self.text]
        if self.text == NEWS:
            return self._job(name, [*command, "--json"], model, scored=("classes",), extension=None)
        return self._job(name, [*command], model, *filter(None, [text]), extension=None)

    def embed(self) -> Job:
        model = self.wemap()
        return self._job("embed", ["embed", model.output, self.text], model, extension="npy")

    def glove(self, dim: int, epochs: int) -> Job:
        """Our GloVe variant, trained on the same shuffled records as Stanford's program."""
        peers = Peers(self.settings)
        records = peers.shuffle()
        command = ["train-wemap", records.output, "--vocab", peers.vocab().output]
        command += ["--variant", "glove"]
        command += map(str, ["--dim", dim, "--epochs", epochs, "--x-max", X_MAX])
        command += shlex.split(self.settings.glove_options)
        name = f"train-wemap glove dim={dim} epochs={epochs}"
        return self._job(name, [*command], records, scored=("vectors",))

    def export(self) -> Job:
        model = self.wemap()
        return self._job("export", ["export", model.output, "--format", "word2vec-binary"], model)

    def analogy(self) -> Job:
        vectors = self.export()
        name, questions = f"jetools eval analogy{self.tag}", _questions(self.settings)
        command = (*JETOOLS, "eval", "analogy", vectors.output, questions, "--json")
        return _analogy_job(name, (*command, "--threads", self.threads), vectors, self.settings)

    def _job(
        self,
        what: str,
        arguments: Sequence[object],
        *needs: Job,
        scored: tuple[str, ...] = (),
        epochs: int | None = None,
        extension: str | None = "bin",
    ) -> Job:
        """With no `extension`, the result comes on standard output."""
        name = f"jetools {what}{f' epochs={epochs}' if epochs else ''}{self.tag}"
        output, folder = _file_name(name, extension or "out"), self.settings.release_dir
        program, missing = list(JETOOLS), None
        if self.is_release:
            program = ["env", f"PYTHONPATH={folder}", f"{folder}/.venv/bin/python", "-m", "jetools"]
            missing = None if folder else "the release: RELEASE_DIR is not set"
        command = [*program, *arguments, "--threads", self.threads, "--memory", f"{self.memory}M"]
        command += ["--epochs", epochs] * bool(epochs) + ["-o", output] * bool(extension)
        return Job(name, (*command,), output, needs, None, not extension, scored, missing=missing)


@dataclasses.dataclass(frozen=True)
class Peers:
    settings: Settings

    def vocab(self) -> Job:
        return self._glove_stage("vocab_count", ["-min-count", self.settings.min_count], TEXT)

    def cooccur(self) -> Job:
        vocab = self.vocab()
        options = ["-vocab-file", vocab.output, "-window-size", WINDOW, *self._memory()]
        return self._glove_stage("cooccur", options, TEXT, vocab)

    def shuffle(self) -> Job:
        records = self.cooccur()
        return self._glove_stage("shuffle", self._memory(), records.output, records)

    def glove(self, dim: int, epochs: int) -> Job:
        name, vocab, records = f"GloVe dim={dim} epochs={epochs}", self.vocab(), self.shuffle()
        output, (program, missing) = _file_name(name, "bin"), self._glove_program("glove")
        command = (
            *(program, "-input-file", records.output, "-vocab-file", vocab.output),
            *("-save-file", output.removesuffix(".bin"), "-binary", 1, "-vector-size", dim),
            *("-iter", epochs, "-x-max", X_MAX, "-threads", self.settings.threads, "-verbose", 0),
        )
        job = Job(name, command, output, (records,), missing=missing, slow=True)
        return dataclasses.replace(
            job, scored=("vectors",), model_options=("--vocab", vocab.output)
        )

    def word2vec(self, kind: str, epochs: int) -> Job:
        """`kind` is "skip-gram" or "CBOW"."""
        options = ["--dim", self.settings.dim, "--epochs", epochs, *["--cbow"] * (kind == "CBOW")]
        return self._library("gensim", f"{kind} epochs={epochs}", "word2vec", options, "vectors")

    def lda(self, topics: int) -> Job:
        options = ["--topics", topics, "--epochs", self.settings.lda_sweeps]
        return self._library("tomotopy", f"LDA K={topics}", "lda", options, "topics")

    def news_lda(self, topics: int) -> Job:
        name, options = (
            f"LDA K={topics} converged",
            ["--topics", topics, "--epochs", 0, "--mixtures"],
        )
        job = self._library("tomotopy", name, "lda", options, "classes", NEWS)
        return dataclasses.replace(job, needs=(news_text(self.settings),), slow=False)

    def fasttext(self, epochs: int) -> Job:
        """Skip-gram with subwords, and its own window of 5, which suits it better than ours."""
        settings, name = self.settings, f"fastText epochs={epochs}"
        output = _file_name(name, "vec")
        # With under ten threads it leaves rows uninitialised. So it gets more, on as many CPUs.
        cpus = sorted(getattr(os, "sched_getaffinity", lambda _: [0])(0))[: settings.threads]
        command = (
            *("taskset", "-c", ",".join(map(str, cpus)), f"{settings.fasttext_dir}/fasttext"),
            *("skipgram", "-input", TEXT, "-output", output.removesuffix(".vec"), "-verbose", 0),
            *("-bucket", 500_000, "-dim", settings.dim, "-epoch", epochs),
            *("-minCount", settings.min_count, "-thread", max(settings.threads, 10)),
        )
        missing = None if settings.fasttext_dir else "fastText: FASTTEXT_DIR is not set"
        return Job(name, command, output, scored=("vectors",), missing=missing, slow=True)

    def analogy(self, vectors: Job) -> Job:
        command = (*module("peers"), "analogy", vectors.output, _questions(self.settings))
        job = _analogy_job("gensim analogy", command, vectors, self.settings)
        return dataclasses.replace(job, missing=job.missing or _not_installed("gensim"), slow=True)

    def _memory(self) -> list[object]:
        return ["-memory", self.settings.memory / 1024]

    def _glove_program(self, program: str) -> tuple[str, str | None]:
        folder = self.settings.glove_dir
        if folder is None:
            return program, "GloVe: GLOVE_DIR is not set"
        for path in (Path(folder, "build", program), Path(folder, program)):
            if path.is_file():
                return str(path), None
        return program, f"GloVe: its programs are not built in {folder}"

    def _glove_stage(self, stage: str, options: list[object], stdin: str, *needs: Job) -> Job:
        program, missing = self._glove_program(stage)
        command, name = (program, *options, "-verbose", 0), f"GloVe {stage}"
        return Job(name, command, _file_name(name, "out"), needs, stdin, True, missing=missing)

    def _library(
        self,
        library: str,
        what: str,
        verb: str,
        options: Sequence[object],
        kind: str,
        text: str = TEXT,
    ) -> Job:
        name, settings = f"{library} {what}", self.settings
        output = _file_name(name, "out")
        limits = ("--threads", settings.threads, "--min-count", settings.min_count)
        command = (*module("peers"), verb, text, output, *options, *limits)
        missing = _not_installed(library)
        return Job(name, command, output, scored=(kind,), missing=missing, slow=True)


def short_documents() -> Job:
    return Job("short documents", (*module("inputs"), "short", TEXT, "short.txt"), "short.txt")


def news_text(settings: Settings) -> Job:
    missing = None if settings.data_dir else "20 Newsgroups: DATA_DIR is not set"
    command = (*module("inputs"), "news", settings.data_dir, NEWS)
    return Job("20 Newsgroups", command, NEWS, missing=missing)


def serial_share(job: Job) -> Job:
    """One of our jobs, watched by benchmarks/serial.py. It leaves the job's own output too."""
    name, arguments = f"{job.name}, serial share", job.command[len(JETOOLS) :]
    command = (*module("serial"), *arguments, *["-o", job.output] * job.to_stdout)
    output, missing = _file_name(name, "json"), None
    if not Path(sys.executable).with_name("py-spy").exists():
        missing = "py-spy: it is not installed"
    return Job(
        name, command, output, job.needs, None, True, ("shares",), missing=missing, slow=True
    )


def side_by_side(job: Job, copies: int) -> Job:
    """One of our jobs, in several processes at once. They share nothing but the machine."""
    name = f"{job.name}, {copies} at once"
    output = _file_name(name, "bin")
    lines = (
        shlex.join(str(target if part == job.output else part) for part in job.command)
        for target in [output, *[os.devnull] * (copies - 1)]
    )
    script = f"{' & '.join(reversed(list(lines)))} && wait"
    return Job(name, ("sh", "-c", script), output, job.needs)


def _questions(settings: Settings) -> str:
    return f"{settings.data_dir}/{QUESTIONS}"


def _analogy_job(name: str, command: tuple[object, ...], vectors: Job, settings: Settings) -> Job:
    missing = None if settings.data_dir else "the analogy questions: DATA_DIR is not set"
    output = _file_name(name, "json")
    return Job(name, command, output, (vectors,), None, True, ("printed",), missing=missing)


def _not_installed(library: str) -> str | None:
    return None if importlib.util.find_spec(library) else f"{library}: it is not installed"


def _file_name(name: str, extension: str) -> str:
    return f"{'-'.join(name.lower().replace(',', '').replace('=', '').split())}.{extension}"
