"""The commands that are timed. Equal jobs have equal names, so comparisons share their runs."""

from __future__ import annotations

import dataclasses
import importlib.util
import os
import shlex
import shutil
from pathlib import Path

from benchmarks.measure import JETOOLS, module

TEXT = "text.txt"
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
    """Builds the jetools jobs for `text`. `tag` is added to their names to keep them unique."""

    settings: Settings
    threads: int
    memory: int
    text: str = TEXT
    tag: str = ""

    def vocab(self) -> Job:
        return self._job("vocab", ["vocab", self.text, "--min-count", self.settings.min_count])

    def cooccur(self) -> Job:
        vocab = self.vocab()
        command = ["cooccur", self.text, "--vocab", vocab.output, "--window", WINDOW]
        return self._job("cooccur", command, vocab)

    def shuffle(self) -> Job:
        records = self.cooccur()
        return self._job("shuffle", ["shuffle", records.output], records)

    def wemap(self, *options: object) -> Job:
        records = self.cooccur()
        command = ["train-wemap", records.output, "--dim", self.settings.dim, *options]
        return self._job("train-wemap", command, records, scored=("vectors",))

    def ste(self, topics: int, *options: object) -> Job:
        vocab = self.vocab()
        command = ["train-ste", self.text, "--vocab", vocab.output, "--topics", topics]
        command += ["--dim", self.settings.dim, *options]
        scored = ("vectors", "topics") if topics > 1 else ("vectors",)
        return self._job(f"train-ste K={topics}", command, vocab, scored=scored)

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
        self, what: str, arguments: list[object], *needs: Job, scored: tuple[str, ...] = ()
    ) -> Job:
        name = f"jetools {what}{self.tag}"
        output = _file_name(name, "bin")
        limits = ["--threads", self.threads, "--memory", f"{self.memory}M"]
        return Job(
            name, (*JETOOLS, *arguments, "-o", output, *limits), output, needs, scored=scored
        )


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

    def skipgram(self) -> Job:
        options = ["--dim", self.settings.dim, "--epochs", self.settings.gensim_epochs]
        return self._library("gensim", "skip-gram", "word2vec", options, "vectors")

    def lda(self, topics: int) -> Job:
        options = ["--topics", topics, "--epochs", self.settings.lda_sweeps]
        return self._library("tomotopy", f"LDA K={topics}", "lda", options, "topics")

    def fasttext(self) -> Job:
        settings = self.settings
        command = (
            *("fasttext", "skipgram", "-input", TEXT, "-output", "fasttext", "-verbose", 0),
            *("-minn", 0, "-maxn", 0, "-ws", WINDOW, "-neg", 5, "-t", 1e-4, "-dim", settings.dim),
            *("-epoch", settings.fasttext_epochs, "-minCount", settings.min_count),
            *("-thread", settings.threads),
        )
        missing = None if shutil.which("fasttext") else "fastText: no `fasttext` on the PATH"
        name = f"fastText epochs={settings.fasttext_epochs}"
        return Job(name, command, "fasttext.vec", scored=("vectors",), missing=missing, slow=True)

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

    def _library(self, library: str, what: str, verb: str, options: list[object], kind: str) -> Job:
        name, settings = f"{library} {what}", self.settings
        output = _file_name(name, "out")
        limits = ("--threads", settings.threads, "--min-count", settings.min_count)
        command = (*module("peers"), verb, TEXT, output, *options, *limits)
        missing = _not_installed(library)
        return Job(name, command, output, scored=(kind,), missing=missing, slow=True)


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
