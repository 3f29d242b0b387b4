"""Options of the commands that read or write co-occurrence records."""

import click

from jetools.cooccur.settings import RECORD_FORMATS

record_format_option = click.option(
    "--format",
    type=click.Choice(RECORD_FORMATS),
    default=RECORD_FORMATS[0],
    help="glove writes the files of Stanford GloVe, which have no header or checksums.",
)
glove_vocab_option = click.option(
    "--vocab", metavar="FILE", help="The vocabulary of GloVe's records; ours hold their own."
)
