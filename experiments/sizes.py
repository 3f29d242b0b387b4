"""Writes the table of the default WeMAP against its peers, and against fixed variances."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.report import table
from experiments.layouts import ROW_NAMES, Column, Score

RIVALS = {name: ROW_NAMES[name] for name in ("skipgram", "stanford-glove")}
RIVALS["fixed-variances"] = "itself, with fixed variances"
COLUMNS = (
    Column("similarity", "mean", "spearman"),
    Column("analogy", "questions-words*", "accuracy"),
)


def _cells(score: Score) -> Iterator[str]:
    yield f"{100 * score['value']:.1f}, {100 * score['against']:.1f}"
    gain, low, high = (100 * score[f"difference{end}"] for end in ("", "_low", "_high"))
    yield f"{gain:+.1f} ({low:+.1f} to {high:+.1f})"


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("sizes", nargs=-1)
def main(folder: Path, sizes: tuple[str, ...]) -> None:
    """Write FOLDER/sizes.md from the scores in FOLDER/SIZE for each of SIZES."""
    rows = []
    for size in sizes:
        for rival, name in RIVALS.items():
            path = folder / size / "scores" / f"{rival}.versus.json"
            if path.exists():
                scores = list(map(json.loads, path.read_text().splitlines()))
                chosen = (next(filter(column.matches, scores)) for column in COLUMNS)
                rows.append([size, name, *(cell for score in chosen for cell in _cells(score))])
    header = ["words", "against"]
    header += [part for c in COLUMNS for part in (f"{c.title}: ours, its", "gain (95% interval)")]
    (folder / "sizes.md").write_text("\n".join(table("The default WeMAP", header, rows)))
    click.echo(f"Wrote {folder / 'sizes.md'}")


if __name__ == "__main__":
    main()
