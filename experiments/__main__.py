"""`make studies`: the tables of docs/results.md."""

import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from benchmarks.measure import Failed
from benchmarks.report import table
from experiments import (
    items,
    lexicons,
    published_ste,
    search,
    senses,
    texts,
    topics,
    updates,
    variants,
    words,
)
from experiments.study import Rows, Study
from jetools import JetoolsError

# The slowest studies come last.
STUDIES: dict[str, Callable[[Study], Rows]] = {
    run.__name__.replace("_", "-"): run
    for run in (
        *(words.english, words.german, updates.updates, lexicons.wordnet),
        *(topics.short, topics.news, topics.planted),
        *(senses.splits, senses.labelled, senses.contexts),
        *(search.questions, search.titles, texts.tickets, texts.sentences),
        *(items.next_item, items.graph),
        *(variants.variants, published_ste.full_budget, published_ste.published),
    )
}


def markdown(name: str, rows: Rows) -> str:
    """A table with each measure's mean over a row's runs, and its range."""
    found = dict(rows)
    measures = list(dict.fromkeys(measure for runs in found.values() for measure in runs[0]))
    body = (
        [row, *(_cell([run[measure] for run in runs if measure in run]) for measure in measures)]
        for row, runs in found.items()
    )
    return "\n".join(table(name, ["", *measures], body))


def _cell(values: Sequence[float]) -> str:
    if len(set(values)) < 2:
        return "".join(f"{value:.4g}" for value in values[:1])
    return f"{statistics.mean(values):.4g} ({min(values):.4g} to {max(values):.4g})"


@click.command(
    context_settings={"show_default": True},
    epilog="\n\n".join(f"{name}: {run.__doc__}" for name, run in STUDIES.items()),
)
@click.argument("data_dir", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("folder", type=click.Path(resolve_path=True, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(STUDIES)), metavar="[STUDY]...")
@click.option("--seed", "seeds", multiple=True, default=(1, 2, 3), help="May be repeated.")
@click.option(
    "--wordnet",
    type=click.Path(resolve_path=True, path_type=Path),
    default="/usr/share/wordnet",
    help="The folder of WordNet's database.",
)
def main(
    data_dir: Path, folder: Path, names: Sequence[str], seeds: Sequence[int], wordnet: Path
) -> None:
    """Run each STUDY, or all, and write its table to FOLDER/STUDY.md. Models are reused."""
    study, failed = Study(data_dir, folder, seeds, wordnet), []
    for name in names or STUDIES:
        try:
            text = markdown(name, STUDIES[name](study))
        except (Failed, JetoolsError, OSError) as error:
            failed.append(f"{name}: {error}")
        else:
            (folder / f"{name}.md").write_text(text, "utf-8")
            click.echo(text)
    if failed:
        raise click.ClickException("\n".join(failed))


if __name__ == "__main__":
    main()
