"""`jetools train-wemap`."""

import click

from jetools.cli.fields import settings_options, untyped_options
from jetools.cli.options import (
    checkpoint_options,
    foreign_tokenizer_option,
    glove_vocab_option,
    init_from_option,
    mpi_option,
    output_option,
    quiet_option,
    resource_options,
)
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.wemap.settings import WemapSettings


@click.command(
    "train-wemap",
    epilog="\b\nExample:\n  jetools cooccur corpus/ --vocab vocab.bin | jetools train-wemap -o "
    "wemap.bin",
)
@click.argument("records", default=STANDARD_STREAM)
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
@glove_vocab_option
@foreign_tokenizer_option
@checkpoint_options
@mpi_option
@resource_options
@quiet_option
def command(
    records: str,
    output: str,
    settings: WemapSettings,
    init_from: str | None,
    lexicon: str | None,
    antonyms: str | None,
    vocab: str | None,
    tokenizer: str | None,
    checkpointing: Checkpointing,
    mpi: bool,
    resources: Resources,
) -> None:
    """Train word vectors on co-occurrence records.

    RECORDS is from `jetools cooccur`, or from GloVe with --vocab, and need not be shuffled. Without
    it, standard input is read.
    """
    from jetools.api.train_wemap import train_wemap

    train_wemap(
        records,
        output,
        vocab=vocab,
        tokenizer=tokenizer,
        settings=settings,
        resources=resources,
        checkpointing=checkpointing,
        mpi=mpi,
        init_from=init_from,
        lexicon=lexicon,
        antonyms=antonyms,
        inherit=untyped_options(),
    )
