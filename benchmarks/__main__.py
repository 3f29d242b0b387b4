"""`make bench`: jetools and its peers on one text, in one run."""

import math
import os
import re
import time
from pathlib import Path
from typing import Any

import click

from benchmarks.comparisons import ROWS, SCALING_TEXTS, comparisons
from benchmarks.harness import Results
from benchmarks.jobs import TEXT, Settings
from benchmarks.measure import (
    JETOOLS,
    Failed,
    describe_machine,
    located,
    measure,
    module,
    output_of,
    prepare_text,
)
from benchmarks.plot import plot
from benchmarks.report import markdown, summarize
from benchmarks.schedule import Schedule

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True)
_COUNT = click.IntRange(min=1)


def _rows(_ctx: click.Context, _option: click.Parameter, text: str) -> list[str]:
    rows = list(dict.fromkeys(filter(None, text.split(","))))
    if not set(rows) <= set(ROWS):
        raise click.BadParameter(f"choose from {', '.join(ROWS)}")
    return rows


def _epochs(_ctx: click.Context, _option: click.Parameter, text: str) -> dict[int, int]:
    try:
        return {int(dim): int(epochs) for dim, epochs in (p.split(":") for p in text.split(","))}
    except ValueError as error:
        raise click.BadParameter("give DIM:EPOCHS pairs, such as 100:15,300:5") from error


@click.command(context_settings={"show_default": True})
@click.argument("corpus", nargs=-1, required=True)
@click.option("--folder", default="results/bench", help="For the work and the results.")
@click.option("--rows", default=",".join(ROWS), callback=_rows, help="What to compare, in order.")
@click.option("--only", default="", metavar="REGEX", help="Run the comparisons with such titles.")
@click.option("--repeats", default=3, type=_COUNT, help="Runs of each command.")
@click.option("--slow-repeats", type=_COUNT, help="The same for slow peers, and the large corpus.")
@click.option("--minutes", default=math.inf, help="Start no run after so long.")
@click.option("--resume", is_flag=True, help="Keep the folder's runs, and add those still wanted.")
@click.option("--again", metavar="TEXT", help="With --resume: drop the runs named with this.")
@click.option("--tokens", default=0, help="Use only about so many of CORPUS; 0 for all.")
@click.option(
    "--scaling-corpus", multiple=True, help="Timed whole and as a tenth. Default: CORPUS."
)
@click.option(
    "--scaling-copies", default=1, help="Time it whole and grown to so many copies instead."
)
@click.option("--scaling-memory", default=1024, help="--memory of the scaling runs, in MiB.")
@click.option("--threads", default=2, type=_COUNT, help="Every tool's limit.")
@click.option("--memory", default=4096, help="MiB, for jetools and for GloVe's counting.")
@click.option("--min-count", default=10)
@click.option("--dim", default=100)
@click.option("--glove-epochs", default="100:15,300:15", callback=_epochs, help="DIM:EPOCHS,...")
@click.option("--pipeline-epochs", default=15, help="GloVe's epochs in the pipeline row.")
@click.option("--glove-options", default="", help="More options for `train-wemap --variant glove`.")
@click.option("--gensim-epochs", default=5)
@click.option("--fasttext-epochs", default=5)
@click.option("--lda-sweeps", default=200)
@click.option("--glove-dir", envvar="GLOVE_DIR", type=_FOLDER, help="Stanford GloVe, built.")
@click.option("--fasttext-dir", envvar="FASTTEXT_DIR", type=_FOLDER, help="fastText, built.")
@click.option("--pword2vec-dir", envvar="PWORD2VEC_DIR", type=_FOLDER, help="pWord2Vec, built.")
@click.option("--release-dir", envvar="RELEASE_DIR", type=_FOLDER, help="A jetools release, built.")
@click.option("--data-dir", envvar="DATA_DIR", type=_FOLDER, help="Holds eval/, to score quality.")
def main(**options: Any) -> None:
    """Time jetools and each peer on CORPUS; write results.md, results.json and quality.png."""
    started, folder = time.monotonic(), Path(options["folder"]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    # The jobs run in the folder, where a relative path would mean something else.
    options["corpus"] = tuple(map(located, options["corpus"]))
    settings = Settings(**{name: options[name] for name in Settings.__dataclass_fields__})
    try:
        results = _starting_results(options, folder)
    except Failed as error:
        raise click.ClickException(str(error)) from error
    # Report every row that has results, including those saved before a --resume.
    every = comparisons(settings, ROWS, options["scaling_memory"])

    def save() -> None:
        summary = summarize(every, results)
        results.save(folder / "results.json", summary)
        (folder / "results.md").write_text(markdown(summary, results))

    schedule = Schedule(settings, folder, results, save, started + 60 * options["minutes"])
    chosen = comparisons(settings, options["rows"], options["scaling_memory"])
    chosen = [each for each in chosen if re.search(options["only"], each.title)]
    try:
        schedule.run(chosen, options["repeats"], options["slow_repeats"] or options["repeats"])
    finally:
        save()
        drawn = plot(summarize(every, results), folder / "quality.png")
        click.echo((folder / "results.md").read_text())
        plotted = " and quality.png" if drawn else ""
        click.echo(
            f"Wrote results.md, results.json{plotted} in {os.path.relpath(folder)}", err=True
        )
    if schedule.failed:
        raise click.ClickException(f"these failed: {'; '.join(sorted(schedule.failed))}")


def _starting_results(options: dict[str, Any], folder: Path) -> Results:
    setup = {
        "version": output_of([*JETOOLS, "--version"], folder),
        "machine": describe_machine(),
        "tokens": prepare_text(options["corpus"], folder, TEXT, options["tokens"]),
        **{name: options[name] for name in ("threads", "dim", "min_count")},
    }
    results = Results(setup)
    if options["resume"] and (folder / "results.json").exists():
        results = Results.load(folder / "results.json")
        if changed := [key for key in setup if results.setup[key] != setup[key]]:
            raise click.UsageError(f"cannot --resume, as these differ: {', '.join(changed)}.")
        results.skipped.clear()
    if options["again"]:
        results.forget([name for name in results.runs if options["again"] in name])
    if "scaling" in options["rows"]:
        corpus = options["scaling_corpus"] or options["corpus"]
        small, large = SCALING_TEXTS
        sizes, copies = {"memory": options["scaling_memory"]}, options["scaling_copies"]
        if copies == 1:
            sizes[large] = prepare_text(corpus, folder, large)
            sizes[small] = prepare_text(corpus, folder, small, sizes[large] // 10)
        else:
            sizes[small] = prepare_text(corpus, folder, small)
            sizes[large] = copies * sizes[small]
        if results.setup.get("scaling") != sizes:
            if copies > 1:
                (folder / f"{large}.made").unlink(missing_ok=True)
                measure([*module("grow"), small, "--copies", copies, "-o", large], folder)
            results.forget([name for name in results.runs if name.endswith(("small", "large"))])
        results.setup["scaling"] = sizes
    return results


if __name__ == "__main__":
    main()
