"""`jetools train-wemap`."""

from typing import Any

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    checkpoint_options,
    init_from_option,
    mpi_option,
    quiet_option,
    resource_options,
    text_options,
    trainer_output_option,
    trainer_vocab_option,
    word_options,
)
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.settings import VocabSettings
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.wemap.settings import WemapSettings


@click.command(
    "train-wemap",
    epilog="\b\nExamples:\n  jetools train-wemap corpus/ -o vectors.vec\n"
    "  jetools train-wemap records.bin --dim 300 -o wemap.bin",
)
@click.argument("data", nargs=-1, metavar="[CORPUS... | RECORDS]")
@click.option(
    "--corpus",
    metavar="CORPUS",
    multiple=True,
    help="Text to train on. The same as giving it as the argument.",
)
@trainer_output_option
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
@word_options
@trainer_vocab_option
@settings_options("counting", CooccurSettings, without=["format"])
@text_options
@checkpoint_options
@mpi_option
@resource_options
@quiet_option
def command(
    data: tuple[str, ...], corpus: tuple[str, ...], words: VocabSettings, **options: Any
) -> None:
    """Train word vectors on text, or on co-occurrence records (WeMAP).

    CORPUS is any mix of files, folders, archives and URIs, compressed or not. RECORDS is from
    `jetools cooccur`, or from GloVe with --vocab. Without either, standard input is read.
    """
    from jetools.api.training import train_wemap

    if corpus:  # `--corpus part-*` reaches a command as one value and then arguments.
        train_wemap(corpus=corpus + data, **words.given, **options)
    else:
        train_wemap(data or [STANDARD_STREAM], **words.given, **options)
