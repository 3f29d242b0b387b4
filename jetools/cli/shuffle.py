"""`jetools shuffle`."""

import click

from jetools.cli.options import option_group, output_option, quiet_option, resource_options
from jetools.cli.record_options import glove_vocab_option, record_format_option
from jetools.cli.text_options import foreign_tokenizer_option
from jetools.cooccur.settings import ShuffleSettings
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.resources import Resources

shuffle_options = option_group(
    "settings",
    ShuffleSettings,
    seed=click.option(
        "--seed",
        type=int,
        default=ShuffleSettings.seed,
        help="Fixes the order, whatever the threads and memory.",
    ),
    format=record_format_option,
)


@click.command("shuffle", epilog="\b\nExample:\n  jetools shuffle records.bin -o shuffled.bin")
@click.argument("records", default=STANDARD_STREAM)
@output_option
@shuffle_options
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
