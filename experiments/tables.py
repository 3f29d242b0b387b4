"""Writes the papers' tables from the scores in a results folder, with the published figures."""

import csv
import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.report import table
from experiments.layouts import LAYOUTS, ROW_NAMES, Column, Layout, Score

PUBLISHED = Path(__file__).with_name("published.tsv")
# The column title for the published NER figures when that licensed corpus was not scored here.
CONLL = "CoNLL-2003"
SHOWN_TOPICS = 8
# Rows of ours that have no published figures, and the published row that each is shown beside.
STAND_INS = {"glove": "stanford-glove", "ste-same": "ste-same-paper", "ste-diff": "ste-diff-paper"}


def read_scores(folder: Path, task: str) -> dict[str, list[Score]]:
    """The scores of one task, keyed by the name of the model or baseline."""
    rows: dict[str, list[Score]] = {}
    for path in sorted(folder.glob(f"scores/*.{task}.json")):
        for score in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            rows.setdefault(score.get("baseline", path.name.partition(".")[0]), []).append(score)
    return {name: rows[name] for name in ROW_NAMES if name in rows}


def read_published(task: str) -> dict[str, list[float]]:
    rows = csv.DictReader(PUBLISHED.read_text().splitlines(), delimiter="\t")
    published = {r["row"]: [*map(float, r["values"].split())] for r in rows if r["table"] == task}
    return published | {ours: published[row] for ours, row in STAND_INS.items() if row in published}


def score_table(layout: Layout, rows: dict[str, list[Score]]) -> Iterator[str]:
    published, digits = read_published(layout.task), 1 if layout.percent else 3
    datasets = list(dict.fromkeys(s["dataset"] for scores in rows.values() for s in scores))
    if layout.task == "ner":
        conll = [name for name in datasets if name.lower().startswith(("conll", "eng"))] or [CONLL]
        datasets = list(dict.fromkeys([*conll[:1], *datasets]))
    columns = layout.columns or [
        Column(f"{name.partition('.')[0]} {metric}", name, metric)
        for name in datasets
        for metric in layout.metrics
    ]
    found = {
        name: [next(filter(column.matches, scores), None) for column in columns]
        for name, scores in rows.items()
    }

    def cell(score: Score | None, theirs: float | None) -> str:
        ours = f"{score['value'] * (100 if layout.percent else 1):.{digits}f}" if score else ""
        return ours if theirs is None else f"{ours} ({theirs:.{digits}f})".strip()

    body = [
        [
            ROW_NAMES[name],
            *itertools.starmap(cell, itertools.zip_longest(s, published.get(name, []))),
        ]
        for name, s in found.items()
    ]
    by_column = [
        [score for score in column if score] for column in zip(*found.values(), strict=True)
    ]
    if body:
        body.append(["*least coverage*", *map(_coverage, by_column)])
        body.append(["*widest 95% interval*", *(_margin(s, layout) for s in by_column)])
    return table(layout.title, ["", *(column.title for column in columns)], body)


def _coverage(scores: list[Score]) -> str:
    return f"{min(s['covered'] / s['total'] for s in scores):.0%}" if scores else ""


def _margin(scores: list[Score], layout: Layout) -> str:
    halves = [(s["high"] - s["low"]) / 2 for s in scores if s["low"] is not None]
    if not halves:
        return ""
    return f"±{100 * max(halves):.1f}" if layout.percent else f"±{max(halves):.3f}"


def example_tables(folder: Path) -> Iterator[str]:
    senses = [
        [ROW_NAMES[name], word, f"{share:.0%}", ", ".join(row["neighbor"] for row in rows)]
        for name, found in read_scores(folder, "neighbors").items()
        for (word, _, share), rows in itertools.groupby(
            found, lambda row: (row["word"], row["topic"], row.get("share", 1))
        )
    ]
    yield from table("STE, Table 1: senses", ["", "word", "share", "neighbours"], senses)
    topics = read_scores(folder, "topics").get("ste-same", [])
    largest = sorted(topics, key=lambda topic: -topic["share"])[:SHOWN_TOPICS]
    rows = ([f"{topic['share']:.0%}", ", ".join(topic["bigrams"])] for topic in largest)
    yield from table(
        "STE, Table 5: the largest topics of 20 Newsgroups", ["share", "bigrams"], rows
    )


def preamble(folder: Path) -> list[str]:
    # The tables may be published, so they name the corpus without its local folder.
    settings = re.sub(r"[^\s=]*/", "", (folder / "settings.txt").read_text())
    return [
        "# The papers' tables",
        "",
        "Written by `make reproduce` with the settings below; experiments/README.md explains.",
        "Scores are times 100, except coherence. Published figures are in brackets.",
        "",
        *("```", *settings.splitlines(), "```", ""),
    ]


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. Default: FOLDER.md.",
)
def main(folder: Path, output: Path | None) -> None:
    """Write the tables as Markdown, from the scores that FOLDER holds so far."""
    output = output or Path(f"{folder.resolve()}.md")
    lines = preamble(folder)
    for layout in LAYOUTS:
        lines += score_table(layout, read_scores(folder, layout.task))
    lines += example_tables(folder)
    output.write_text("\n".join(lines), encoding="utf-8")
    click.echo(f"Wrote {output}")


if __name__ == "__main__":
    main()
