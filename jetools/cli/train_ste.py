"""`jetools train-ste`."""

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
    seed_topics_option,
    text_options,
)
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.ste.settings import SteSettings


@click.command(
    "train-ste",
    epilog="\b\nExample:\n  jetools train-ste corpus/ --vocab vocab.bin --topics 20 -o ste.bin",
)
@click.argument("corpus", nargs=-1)
@click.option("--vocab", metavar="FILE", required=True, help="From `jetools vocab`, or GloVe's.")
@output_option
@settings_options("settings", SteSettings)
@seed_topics_option
@init_from_option
@checkpoint_options
@mpi_option
@foreign_tokenizer_option
@text_options
@resource_options
@quiet_option
def command(corpus: tuple[str, ...], output: str, **options: Any) -> None:
    """Learn word vectors and topics together (STE).

    CORPUS is any mix of files, folders, archives and URIs, compressed or not. Without one,
    standard input is read.
    """
    from jetools.api.train_ste import train_ste

    train_ste(corpus or [STANDARD_STREAM], output, inherit=untyped_options(), **options)
