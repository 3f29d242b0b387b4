"""`jetools trends`."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import click

from jetools.cli.options import json_option, quiet_option, resource_options, text_options
from jetools.cli.printing import print_json, print_table
from jetools.cli.topic_options import bin_option, date_format_option, labels_option, where_option
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.topic_trends.rows import (
    FEW_DOCUMENTS,
    AdjustedTrend,
    TopicTrend,
    WordChange,
    WordInGroup,
    reference_group,
)

BAR_CHARACTERS = 24


@click.command(
    "trends", epilog="\b\nExample:\n  jetools trends ste.bin speeches.csv --by year --bin 10"
)
@click.argument("model")
@click.argument("corpus", nargs=-1)
@click.option(
    "--by",
    metavar="FIELD",
    required=True,
    multiple=True,
    help="The column or JSON key that groups the documents: categories, numbers or dates. "
    "Give two for a group of each pair of values.",
)
@bin_option
@date_format_option
@where_option
@click.option(
    "--adjust",
    metavar="FIELD",
    multiple=True,
    help="Give the shares that the groups would have if they were alike in this field.",
)
@click.option(
    "--word",
    metavar="WORD",
    multiple=True,
    help="List this word's neighbours in each group. May be repeated.",
)
@click.option(
    "--changed",
    type=int,
    metavar="N",
    help="List the N words whose use differs most between the groups.",
)
@click.option("--top", default=10, help="Neighbours to list for --word.")
@labels_option
@json_option
@text_options
@resource_options
@quiet_option
def command(model: str, corpus: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Compare periods or groups of documents with an STE model.

    Gives each topic's mean share in each group with a 95% interval, and the share of the text that
    no topic explains. Copies of a document count once. --word and --changed compare the contexts of
    words instead. The p of --changed is corrected for the number of words tried.
    """
    from jetools.api.trends import trends

    rows: list[Any] = trends(model, corpus or (STANDARD_STREAM,), **options)
    field = ", ".join(dict.fromkeys(options["by"]))
    if as_json:
        print_json(map(dataclasses.asdict, rows))
    elif options["changed"]:
        print_table(_change_rows(rows))
    else:
        print_table((_word_rows if options["word"] else _share_rows)(rows, field))


def _share_rows(rows: list[TopicTrend], field: str) -> Iterator[list[str]]:
    """Topic by topic, with bars on each topic's own scale, so that its course can be seen."""
    effects = ["effect", "95% interval"] * isinstance(rows[0], AdjustedTrend)
    yield ["topic", "label", field, "documents", "share", "95% interval", *effects, ""]
    reference = rows[reference_group([row.documents for row in rows])].group
    peaks: dict[int | None, float] = {}
    for row in rows:
        peaks[row.topic] = max(row.share, peaks.get(row.topic, 0.001))
    for row in sorted(rows, key=lambda row: (row.topic is None, row.topic)):
        interval = f"{row.low:5.1%} to {row.high:5.1%}"
        is_enough = row.documents >= FEW_DOCUMENTS
        cells = [f"{row.share:5.1%}", interval if is_enough else "too few"]
        if isinstance(row, AdjustedTrend):
            interval = f"{row.effect_low:+6.1%} to {row.effect_high:+6.1%}"
            effect = [f"{row.effect:+6.1%}", interval if is_enough else "too few"]
            cells += ["", ""] if row.group == reference else effect
        topic = "" if row.topic is None else str(row.topic)
        bar = "#" * round(BAR_CHARACTERS * row.share / peaks[row.topic])
        yield [topic, row.label, row.group_label, f"{row.documents:,}", *cells, bar]


def _word_rows(rows: list[WordInGroup], field: str) -> Iterator[list[str]]:
    yield ["word", field, "count", "neighbors"]
    yield from ([r.word, r.group_label, f"{r.count:,}", " ".join(r.neighbors)] for r in rows)


def _change_rows(rows: list[WordChange]) -> Iterator[list[str]]:
    yield ["word", "score", "95% interval", "p"]
    for row in rows:
        yield [row.word, f"{row.score:.3f}", f"{row.low:.3f} to {row.high:.3f}", f"{row.p:.3f}"]
