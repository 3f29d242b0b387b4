"""What the studies share: the data, models that are reused once trained, and their scores."""

import gzip
import lzma
import tarfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

import jetools
from jetools.evaluation.settings import Task

ONE_THREAD = jetools.Resources(1, 6 << 30)
SEEDS = (1, 2, 3)


class Study:
    """A model in `folder` is reused, so a study that was stopped goes on."""

    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder
        folder.mkdir(parents=True, exist_ok=True)

    def parts(self, *numbers: int) -> list[Path]:
        return [self.data / f"corpora/wiki/part-{number:02}.txt.xz" for number in numbers]

    def part(self, number: int) -> list[str]:
        with lzma.open(self.parts(number)[0], "rt", encoding="utf-8") as lines:
            return list(lines)

    def posts(self, split: str) -> tuple[list[str], Any]:
        """The texts of 20 Newsgroups' training or test part, and their groups."""
        texts, groups = [], []
        with tarfile.open(next(self.data.glob("corpora/20news-bydate.tar*"))) as archive:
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
        if not (path := self.folder / f"{name}.txt").exists():
            path.write_text("".join(" ".join(text.split()) + "\n" for text in texts), "utf-8")
        return path

    def train(
        self,
        name: str,
        corpus: Path | list[Path],
        settings: jetools.WemapSettings | jetools.SteSettings,
        counting: jetools.VocabSettings,
        **options: Any,
    ) -> Path:
        """From text to model on one thread. `seconds` then gives the CPU time of all stages."""
        model, vocab = (self.folder / f"{name}.{end}" for end in ("bin", "vocab"))
        if not model.exists():
            began, text = time.process_time(), options.get("text")
            jetools.vocab(corpus, vocab, settings=counting, text=text, resources=ONE_THREAD)
            options |= {"vocab": vocab, "settings": settings, "resources": ONE_THREAD}
            if isinstance(settings, jetools.SteSettings):
                jetools.train_ste(corpus, model, **options)
            else:
                jetools.train_wemap(None, model, corpus=corpus, **options)
            model.with_suffix(".cpu").write_text(f"{time.process_time() - began:.1f}")
        return model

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


def seconds(model: Path) -> float:
    return float(model.with_suffix(".cpu").read_text())


def show_means(name: str, runs: Iterable[dict[str, float]]) -> None:
    """A line with each measure's mean over the runs, and its range."""
    done = list(runs)
    columns = {measure: [run[measure] for run in done] for measure in done[0]}
    cells = [
        f"{measure} {np.mean(values):.4g} ({min(values):.4g} to {max(values):.4g})"
        for measure, values in columns.items()
    ]
    click.echo(f"{name}, {len(done)} runs: {'; '.join(cells)}")


def study_group(purpose: str | None) -> click.Group:
    """A command whose subcommands get the `Study` of DATA_DIR and FOLDER."""

    @click.group(help=purpose)
    @click.argument("data_dir", type=click.Path(exists=True, path_type=Path))
    @click.argument("folder", type=click.Path(path_type=Path))
    @click.pass_context
    def main(context: click.Context, data_dir: Path, folder: Path) -> None:
        context.obj = Study(data_dir, folder)

    return main


seeds_option: Callable[[Any], Any] = click.option(
    "--seed", "seeds", type=int, multiple=True, default=SEEDS, help="May be repeated."
)
