"""`jetools report`."""

from typing import Any

import click

from jetools.cli.options import model_options, quiet_option, resource_options, text_options
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import STANDARD_STREAM, display_name
from jetools.runtime.messages import note


@click.command(
    "report", epilog="\b\nExample:\n  jetools report ste.bin --corpus corpus/ -o report.html"
)
@click.argument("model", default=STANDARD_STREAM)
@click.argument("more_corpus", nargs=-1, metavar="[--corpus CORPUS...]")
@click.option(
    "-o", "--output", metavar="FILE", default="report.html", help="Where to write the page."
)
@click.option(
    "--corpus",
    metavar="CORPUS",
    multiple=True,
    help="An STE model's training text, to quote typical documents from. Give the same files "
    "and text options as train-ste had.",
)
@text_options
@model_options
@resource_options
@quiet_option
def command(
    model: str, more_corpus: tuple[str, ...], output: str, corpus: tuple[str, ...], **options: Any
) -> None:
    """Write one HTML page for exploring a model, offline.

    It has a search box for neighbours, a map of frequent words, the training curve and the
    settings. STE adds topics, senses and the most ambiguous words; WeMAP adds its variances. The
    map is by t-SNE with the `report` extra, and by PCA without it.
    """
    # `--corpus part-*` reaches us as one value and then arguments.
    if more_corpus and not corpus:
        raise UsageError("a report is of one model. If the rest is text, put --corpus before it.")
    from jetools.api.report import write_report

    write_report(model, output, corpus=[*corpus, *more_corpus], **options)
    if output != STANDARD_STREAM:
        note(f"wrote {display_name(output)}; open it in a browser")
