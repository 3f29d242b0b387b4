"""`jetools report`."""

from typing import Any

import click

from jetools.cli.fields import Command
from jetools.cli.options import model_options, quiet_option, resource_options, text_options
from jetools.cli.topic_options import (
    bin_option,
    date_format_option,
    labels_option,
    more_corpus_argument,
    where_option,
    whole_corpus,
)
from jetools.runtime.io.locations import STANDARD_STREAM, display_name
from jetools.runtime.messages import note


def findings_options(command: Command) -> Command:
    """The options of the report that the pipeline has too, under the names of `write_report`."""
    by_option = click.option(
        "--by",
        metavar="FIELD",
        multiple=True,
        help="Chart the topics by this column or JSON key of the corpus. May be repeated; --bin "
        "is for the first that holds numbers or dates.",
    )
    title_option = click.option("--title", metavar="TEXT", help="The heading of the page.")
    command = click.option(
        "--no-quotes",
        "quotes",
        flag_value=False,
        default=True,
        help="Leave all passages and the names of documents out of the page.",
    )(command)
    command = where_option(labels_option(title_option(command)))
    return by_option(bin_option(date_format_option(command)))


@click.command(
    "report",
    epilog="\b\nExample:\n  jetools report ste.bin --corpus speeches.csv --by year --by party",
)
@click.argument("model", default=STANDARD_STREAM)
@more_corpus_argument
@click.option(
    "-o", "--output", metavar="FILE", default="report.html", help="Where to write the page."
)
@click.option(
    "--corpus",
    metavar="CORPUS",
    multiple=True,
    help="An STE model's training text, to quote from, to map and to compare. Give the same files "
    "and text options as train-ste had.",
)
@findings_options
@text_options
@model_options
@resource_options
@quiet_option
def command(
    model: str, more_corpus: tuple[str, ...], output: str, corpus: tuple[str, ...], **options: Any
) -> None:
    """Write one HTML page for exploring a model, offline.

    It has a search box for neighbours, a map of frequent words, the training curve and the
    settings. STE adds topics and senses, with --corpus quotations and a map of the documents, and
    with --by the topics' trends and the words whose use changes. WeMAP adds its variances.
    """
    from jetools.api.report import write_report

    write_report(model, output, corpus=whole_corpus(corpus, more_corpus), **options)
    if output != STANDARD_STREAM:
        note(f"wrote {display_name(output)}; open it in a browser")
