"""`jetools train-wemap`."""

from typing import Any

import click

from jetools.cli.fields import settings_options, untyped_options
from jetools.cli.options import (
    checkpoint_options,
    foreign_tokenizer_option,
    init_from_option,
    mpi_option,
    output_option,
    quiet_option,
    resource_options,
    text_options,
)
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.wemap.settings import WemapSettings


@click.command(
    "train-wemap",
    epilog="\b\nExamples:\n  jetools train-wemap --corpus corpus/ --vocab vocab.bin -o wemap.bin\n"
    "  jetools train-wemap records.bin --dim 300 -o wemap.bin",
)
@click.argument("records", nargs=-1, metavar="[RECORDS]")
@click.option(
    "--corpus",
    metavar="CORPUS",
    multiple=True,
    help="Count this text, with the words of --vocab, in place of reading records.",
)
@output_option
@settings_options(
    "settings",
    WemapSettings,
    "variant",
    "dim",
    "epochs",
    "optimizer",
    ...,
    "seed",
    "deterministic",
    "blocks",
    "anchor",
    "lexicon_strength",
    "antonym_strength",
)
@init_from_option
@click.option(
    "--lexicon",
    metavar="FILE",
    help="Draw related words together. A line has a word, its relatives, and perhaps a weight.",
)
@click.option("--antonyms", metavar="FILE", help="Push opposites apart. Laid out as --lexicon.")
@click.option(
    "--vocab", metavar="FILE", help="The vocabulary for --corpus, or that of GloVe's records."
)
@settings_options("counting", CooccurSettings, without=["format"])
@text_options
@foreign_tokenizer_option
@checkpoint_options
@mpi_option
@resource_options
@quiet_option
def command(
    records: tuple[str, ...],
    output: str,
    corpus: tuple[str, ...],
    counting: CooccurSettings,
    text: TextOptions,
    **options: Any,
) -> None:
    """Train word vectors on co-occurrence records, or straight on text.

    RECORDS is from `jetools cooccur`, or from GloVe with --vocab, and need not be shuffled. Without
    it or --corpus, standard input is read.
    """
    from jetools.api.train_wemap import train_wemap

    options["inherit"] = untyped_options()
    if corpus:  # `--corpus part-*` reaches a command as one value and then arguments
        train_wemap(None, output, corpus=corpus + records, counting=counting, text=text, **options)
    elif records[1:]:
        raise UsageError("this takes one file of records; `jetools merge` sums several.")
    elif counting != CooccurSettings() or text != TextOptions():
        raise UsageError("the records are already counted. Options for text need --corpus.")
    else:
        train_wemap(records[0] if records else STANDARD_STREAM, output, **options)
