"""What the studies share: the data, models that are reused once trained, and their scores."""

import gzip
import lzma
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import jetools
from benchmarks.harness import Job, Results
from benchmarks.measure import JETOOLS, prepare_text
from jetools.evaluation.settings import Task

ONE_THREAD = jetools.Resources(1, 6 << 30)
# A study gives rows, each with its name and the measures of each of its runs.
Rows = Iterator[tuple[str, list[dict[str, float]]]]


class Study:
    """The output of a command in `folder` is reused, so a study that was stopped goes on."""

    def __init__(self, data: Path, folder: Path, seeds: Sequence[int], wordnet: Path) -> None:
        self.data, self.folder, self.seeds, self.wordnet = data, folder, seeds, wordnet
        folder.mkdir(parents=True, exist_ok=True)
        self._saved = folder / "results.json"
        self._results = Results.load(self._saved) if self._saved.exists() else Results({})

    def run(self, output: str, *command: object) -> Path:
        """The `output` of a command, which runs unless it has before."""
        job = Job(output, command, output)
        if not self._results.times_run(job) or not (self.folder / output).exists():
            self._results.forget([output])
            self._results.run(job, self.folder)
            self._results.save(self._saved, [])
        return self.folder / output

    def command(self, output: str, *arguments: object) -> Path:
        """The `output` of a jetools command, on one thread."""
        limits = "--threads", 1, "--memory", "6G"
        return self.run(output, *JETOOLS, *arguments, *limits, "-o", output)

    def train(self, tool: str, name: str, seed: int, *arguments: object) -> Path:
        """A model by `tool`, which is "wemap" or "ste"."""
        return self.command(
            f"{name}-{tool}-{seed}.bin", f"train-{tool}", *arguments, "--seed", seed
        )

    def wikipedia(self, tool: str, seed: int, name: str = "", *options: object) -> Path:
        """A model of the whole Wikipedia sample. `name` stands for its further `options`."""
        text = *self.parts(*range(7)), "--tokenizer", "words", "--min-count", 10
        return self.train(tool, f"65m{name}", seed, *text, *options)

    def cost(self, output: Path) -> dict[str, float]:
        """The CPU time of the whole process that wrote `output`."""
        return {"CPU s": self._results.runs[output.name][0]["cpu"]}

    def tokens(self, name: str, corpus: Sequence[Path]) -> Path:
        """A file of the tokens of `corpus`, which every tool reads alike."""
        prepare_text(list(map(str, corpus)), self.folder, f"{name}.tokens")
        return self.folder / f"{name}.tokens"

    def parts(self, *numbers: int) -> list[Path]:
        return [self.data / f"corpora/wiki/part-{number:02}.txt.xz" for number in numbers]

    def part(self, number: int) -> list[str]:
        with lzma.open(self.parts(number)[0], "rt", encoding="utf-8") as lines:
            return list(lines)

    def posts(self, split: str) -> tuple[list[str], Any]:
        """The texts of 20 Newsgroups' training or test part, and their groups."""
        texts, groups = [], []
        path = self.data / "corpora/20news-bydate.tar"
        with tarfile.open(next(path.parent.glob(f"{path.name}*"), path)) as archive:
            for member in archive:
                if f"-{split}/" in member.name and (file := archive.extractfile(member)):
                    texts.append(file.read().decode("latin-1"))
                    groups.append(member.name.split("/")[-2])
        return texts, np.array(groups)

    def lines(self, name: str) -> list[str]:
        with gzip.open(self.data / "eval" / name, "rt", encoding="utf-8") as lines:
            return [line.rstrip("\n") for line in lines]

    def corpus(self, name: str, texts: Iterable[str]) -> Path:
        """A file with a text on each line."""
        path = self.folder / f"{name}.txt"
        path.write_text("".join(" ".join(text.split()) + "\n" for text in texts), "utf-8")
        return path

    def scores(
        self,
        task: Task,
        model: Any,
        data: str | Sequence[str | Path],
        resamples: int = 0,
        **options: Any,
    ) -> list[dict[str, Any]]:
        """`data` is under the folder eval."""
        paths = [self.data / "eval" / name for name in ([data] if isinstance(data, str) else data)]
        options |= {"bootstrap": jetools.Bootstrap(resamples=resamples), "resources": ONE_THREAD}
        return [score.as_dict() for score in jetools.evaluate(task, model, paths, **options)]
