"""`jetools train-ste`."""

from typing import Any

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    checkpoint_options,
    init_from_option,
    mpi_option,
    quiet_option,
    resource_options,
    seed_topics_option,
    text_options,
    trainer_output_option,
    trainer_vocab_option,
    word_options,
)
from jetools.corpus.settings import VocabSettings
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.ste.settings import SteSettings


@click.command(
    "train-ste",
    epilog="\b\nExample:\n  jetools train-ste corpus/ --topics 20 -o ste.bin",
)
@click.argument("corpus", nargs=-1)
@trainer_output_option
@settings_options("settings", SteSettings)
@word_options
@trainer_vocab_option
@seed_topics_option
@init_from_option
@checkpoint_options
@mpi_option
@text_options
@resource_options
@quiet_option
def command(corpus: tuple[str, ...], output: str, words: VocabSettings, **options: Any) -> None:
    """Learn word vectors and topics together (STE).

    CORPUS is any mix of files, folders, archives and URIs, compressed or not. Without one,
    standard input is read.
    """
    from jetools.api.training import train_ste

    train_ste(corpus or [STANDARD_STREAM], output, **words.given, **options)
