"""`jetools shuffle`."""

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    foreign_tokenizer_option,
    glove_vocab_option,
    output_option,
    quiet_option,
    resource_options,
)
from jetools.cooccur.settings import ShuffleSettings
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.resources import Resources


@click.command("shuffle", epilog="\b\nExample:\n  jetools shuffle records.bin -o shuffled.bin")
@click.argument("records", default=STANDARD_STREAM)
@output_option
@settings_options("settings", ShuffleSettings)
@glove_vocab_option
@foreign_tokenizer_option
@resource_options
@quiet_option
def command(
    records: str,
    output: str,
    settings: ShuffleSettings,
    vocab: str | None,
    tokenizer: str | None,
    resources: Resources,
) -> None:
    """Put co-occurrence records in a random order.

    RECORDS is from `jetools cooccur` or GloVe's cooccur; without it, standard input is read.
    GloVe's records need --vocab, unless they go out again with --format glove.
    """
    from jetools.api.shuffle import shuffle

    shuffle(
        records, output, vocab=vocab, tokenizer=tokenizer, settings=settings, resources=resources
    )
