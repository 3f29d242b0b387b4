"""The commands that are timed. Equal jobs have equal names, so comparisons share their runs."""

from __future__ import annotations

import dataclasses
import importlib.util
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import SEED, Job
from benchmarks.measure import JETOOLS, module

TEXT, RAW, NEWS, TWEETS = "text.txt", "as-written.txt", "news.txt", "tweets.txt"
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
    pword2vec_dir: str | None = None
    corpus: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class Ours:
    """Builds the jetools jobs for `text`. `tag` is added to their names to keep them unique.

    TEXT and NEWS are split into tokens already, as the peers need. Any other text is read with the
    default options. With `is_release`, the jobs are run by the release in RELEASE_DIR.
    """

    settings: Settings
    threads: int
    memory: int
    text: str = TEXT
    tag: str = ""
    is_release: bool = False

    def vocab(self) -> Job:
        return self._job("vocab", ["vocab", self.text, *self._counting()])

    def cooccur(self) -> Job:
        vocab = self.vocab()
        command = ["cooccur", self.text, "--vocab", vocab.output, "--window", WINDOW]
        return self._job("cooccur", command, vocab)

    def shuffle(self) -> Job:
        records = self.cooccur()
        return self._job("shuffle", ["shuffle", records.output], records)

    def wemap(self, epochs: int | None = None, dim: int | None = None) -> Job:
        words, needs = self._words()
        command = ["train-wemap", *["--corpus"] * self.is_release, self.text, *words]
        command += ["--dim", dim or self.settings.dim, "--seed", SEED]
        name = f"train-wemap dim={dim}" if dim else "train-wemap"
        return self._job(name, command, *needs, scored=("vectors",), epochs=epochs)

    def ste(self, topics: int, epochs: int | None = None) -> Job:
        words, needs = self._words()
        command = ["train-ste", self.text, *words, "--topics", topics]
        command += ["--dim", self.settings.dim, "--seed", SEED]
        scored = ("vectors", "topics") if topics > 1 else ("vectors",)
        job = self._job(f"train-ste K={topics}", command, *needs, scored=scored, epochs=epochs)
        return dataclasses.replace(job, scored=()) if self.text == NEWS else job

    def scan(self, *topics: int) -> Job:
        words, needs = self._words()
        command = ["scan-topics", self.text, *words, "--topics", ",".join(map(str, topics))]
        return self._job("scan-topics", [*command, "--seeds", 2], *needs, extension=None)

    def pipeline(self) -> Job:
        return self._job("pipeline", ["pipeline", self.text, "--force"], extension="results")

    def from_text(self, job: Job) -> tuple[Job, ...]:
        """A trainer's job, after the counting of its vocabulary if it cannot do that itself."""
        return *self._words()[1], job

    def neighbors(self) -> Job:
        model = self.wemap()
        name = f"all words{self.tag}"
        output = _file_name(name, "txt")
        words = Job(name, (*module("inputs"), "words", model.output, output), output, (model,))
        job = self._job("neighbors", ["neighbors", model.output], words, extension=None)
        return dataclasses.replace(job, stdin=output)

    def infer(self, model: Job, text: Job | None = None) -> Job:
        """On the output of `text`, or else on the training text."""
        trainer = model.name.partition(",")[0].removeprefix("jetools ")
        name = f"infer {text.name if text else 'all'} by {trainer}"
        command = ["infer", model.output, text.output if text else self.text]
        if self.text == NEWS:
            return self._job(name, [*command, "--json"], model, scored=("classes",), extension=None)
        return self._job(name, [*command], model, *filter(None, [text]), extension=None)

    def embed(self, model: Job) -> Job:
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

    def _counting(self) -> list[object]:
        if self.text in (RAW, TWEETS):
            return ["--tokenizer", "unicode"] if self.is_release else []
        return ["--tokenizer", "whitespace", "--min-count", self.settings.min_count]

    def _words(self) -> tuple[list[object], list[Job]]:
        """A trainer's options for its vocabulary, and the job that must count it first, if any."""
        if self.is_release:
            return ["--vocab", self.vocab().output], [self.vocab()]
        return self._counting(), []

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
        is_pipeline = arguments[0] == "pipeline"
        if self.is_release:
            program = ["env", f"PYTHONPATH={folder}", f"{folder}/.venv/bin/python", "-m"]
            program.append("jetools.cli.pipeline" if is_pipeline else "jetools")
            arguments = arguments[is_pipeline:]
            missing = None if folder else "the release: RELEASE_DIR is not set"
        command = [*program, *arguments, "--threads", self.threads, "--memory", f"{self.memory}M"]
        command += ["--epochs", epochs] * bool(epochs)
        command += [output] if is_pipeline else ["-o", output] * bool(extension)
        needs = (*_maker_of(self.text, self.settings), *needs)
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
        options = ["--dim", self.settings.dim, "--epochs", epochs, "--seed", SEED]
        options += ["--cbow"] * (kind == "CBOW")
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
        return dataclasses.replace(job, needs=_maker_of(NEWS, self.settings), slow=False)

    def fasttext(self, epochs: int) -> Job:
        """Skip-gram with subwords, and its own window of 5, which suits it better than ours."""
        settings, name = self.settings, f"fastText epochs={epochs}"
        output = _file_name(name, "vec")
        command = fasttext_command(settings.fasttext_dir, TEXT, output, settings.threads)
        command += ("-dim", settings.dim, "-epoch", epochs, "-minCount", settings.min_count)
        command += ("-seed", SEED)
        missing = None if settings.fasttext_dir else "fastText: FASTTEXT_DIR is not set"
        return Job(name, command, output, scored=("vectors",), missing=missing, slow=True)

    def pword2vec(self, epochs: int) -> Job:
        """With gensim's settings, and a batch that holds a whole window."""
        settings, name = self.settings, f"pWord2Vec epochs={epochs}"
        output = _file_name(name, "bin")
        command = (
            *(f"{settings.pword2vec_dir}/pWord2Vec", "-train", TEXT, "-output", output),
            *("-size", settings.dim, "-window", WINDOW, "-batch-size", 2 * WINDOW + 1),
            *("-negative", 5, "-sample", 1e-4, "-iter", epochs, "-min-count", settings.min_count),
            *("-threads", settings.threads, "-binary", 1, "-debug", 0),
        )
        missing = None if settings.pword2vec_dir else "pWord2Vec: PWORD2VEC_DIR is not set"
        return Job(name, command, output, scored=("vectors",), missing=missing)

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


def fasttext_command(
    folder: str | None, text: object, output: str, cpus: int
) -> tuple[object, ...]:
    """With under ten threads fastText leaves rows uninitialised, so ten share the `cpus`."""
    allowed = sorted(getattr(os, "sched_getaffinity", lambda _: [0])(0))[:cpus]
    return (
        *("taskset", "-c", ",".join(map(str, allowed)), f"{folder}/fasttext", "skipgram"),
        *("-input", text, "-output", Path(output).stem, "-bucket", 500_000),
        *("-thread", max(cpus, 10), "-verbose", 0),
    )


def short_documents() -> Job:
    return Job("short documents", (*module("inputs"), "short", TEXT, "short.txt"), "short.txt")


def _maker_of(text: str, settings: Settings) -> tuple[Job, ...]:
    """The job that writes `text`, unless it is written before any job runs."""
    if text == RAW:
        return (Job("the raw text", (*module("inputs"), "raw", *settings.corpus, RAW), RAW),)
    if text not in (NEWS, TWEETS):
        return ()
    missing = None if settings.data_dir else f"{text}: DATA_DIR is not set"
    command = (*module("inputs"), Path(text).stem, settings.data_dir, text)
    return (Job(text, command, text, missing=missing),)


def replayed(job: Job, cores: int) -> Job:
    """One of our jobs, simulated on so many cores by benchmarks/replay.py."""
    name = f"{job.name}, simulated on {cores} cores"
    arguments = _writing_to(job, f"replayed-{job.output}")[len(JETOOLS) :]
    command = (*module("replay"), "--cores", cores, *arguments)
    return Job(name, command, _file_name(name, "json"), job.needs, None, True, ("gain",), slow=True)


def side_by_side(job: Job, copies: int) -> Job:
    """One of our jobs, in several processes at once. They share nothing but the machine."""
    name = f"{job.name}, {copies} at once"
    output = _file_name(name, job.output.rpartition(".")[2])
    targets = [*(f"{number}-{output}" for number in range(1, copies)), output]
    lines = (
        shlex.join(_writing_to(job, target)) + f" > {target}" * job.to_stdout for target in targets
    )
    return Job(name, ("sh", "-c", f"{' & '.join(lines)} && wait"), output, job.needs)


def _writing_to(job: Job, output: str) -> list[str]:
    """The job's command with another output, and with the first seed."""
    return [{job.output: output, SEED: "1"}.get(part, part) for part in map(str, job.command)]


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
