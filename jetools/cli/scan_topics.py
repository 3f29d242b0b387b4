"""`jetools scan-topics`."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    json_option,
    quiet_option,
    resource_options,
    text_options,
    trainer_vocab_option,
    word_options,
)
from jetools.cli.printing import print_json, print_table
from jetools.corpus.settings import VocabSettings
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.messages import note
from jetools.ste.settings import SteSettings
from jetools.train.scanning.settings import ScanRow, ScanSettings

MEASURES = ("stability", "coherence", "exclusivity", "heldout")
BAR_CHARACTERS = 8
_TRAINING = ("dim", "window", "epochs", "sample", "split_docs", "passages", "seed", "deterministic")
_USUAL_COUNTS = ",".join(map(str, ScanSettings.topics))


@click.command(
    "scan-topics",
    epilog="\b\nExample:\n  jetools scan-topics corpus/ --topics 5,10,20,40",
)
@click.argument("corpus", nargs=-1)
@settings_options("settings", ScanSettings, changes={"topics": {"default": _USUAL_COUNTS}})
@click.option(
    "--plot", metavar="FILE", help="Also draw the measures, in a .png, .svg or .pdf file."
)
@settings_options("training", SteSettings, *_TRAINING)
@json_option
@word_options
@trainer_vocab_option
@text_options
@resource_options
@quiet_option
def command(corpus: tuple[str, ...], as_json: bool, words: VocabSettings, **options: Any) -> None:
    """Compare several numbers of topics, and suggest one.

    For each number: how far the top words agree between seeds (stability), how often they occur
    together (coherence), how little other topics use them (exclusivity), and how well the first
    half of a held-out passage predicts its second. Higher is better, and the bars run from the
    scan's lowest value to its highest.
    """
    from jetools.api.scan_topics import scan_topics

    rows = scan_topics(corpus or [STANDARD_STREAM], **words.given, **options)
    if as_json:
        print_json(map(dataclasses.asdict, rows))
    else:
        print_table(_table(rows))
    suggested = next(row for row in rows if row.suggested)
    beyond = ", the most that were tried" if len(rows) > 1 and suggested is rows[-1] else ""
    note(f"suggested: --topics {suggested.topics}{beyond}")


def _table(rows: list[ScanRow]) -> Iterator[list[str]]:
    yield ["topics", *MEASURES, ""]
    columns = [_cells([getattr(row, name) for row in rows]) for name in MEASURES]
    for row, *cells in zip(rows, *columns, strict=True):
        yield [str(row.topics), *cells, "suggested" if row.suggested else ""]


def _cells(values: list[float | None]) -> Iterator[str]:
    known = [value for value in values if value is not None]
    for value in values:
        if value is None:
            yield "-"
        else:
            part = (value - min(known)) / (max(known) - min(known) or 1)
            yield f"{value:.3f} {'#' * (1 + round(part * (BAR_CHARACTERS - 1)))}"
