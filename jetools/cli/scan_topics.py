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
from jetools.ste.settings import SteSettings
from jetools.train.scanning.settings import MEASURES, ScanRow, ScanSettings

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
    half of a held-out passage predicts its second: its pairs of words by the vectors (heldout), and
    its words by the topics, in nats beyond plain frequencies (word_gain). Higher is better, and +/-
    is the standard deviation between seeds. The suggestion is where word_gain levels off, in a
    search of its own that --topics does not change.
    """
    from jetools.api.scan_topics import scan_topics

    def show(rows: list[ScanRow]) -> None:
        if as_json:
            print_json(map(dataclasses.asdict, rows))
        else:
            print_table(_table(rows))

    scan_topics(corpus or [STANDARD_STREAM], on_rows=show, **words.given, **options)


def _table(rows: list[ScanRow]) -> Iterator[list[str]]:
    yield ["topics", *MEASURES, ""]
    for row in rows:
        cells = [_cell(getattr(row, n), getattr(row, f"{n}_spread", None)) for n in MEASURES]
        yield [str(row.topics), *cells, "suggested" if row.suggested else ""]


def _cell(mean: float | None, spread: float | None) -> str:
    if mean is None:
        return "-"
    return f"{mean:.3f}" if spread is None else f"{mean:.3f} +/- {spread:.3f}"
