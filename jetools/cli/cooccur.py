"""`jetools cooccur`."""

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    foreign_tokenizer_option,
    output_option,
    quiet_option,
    resource_options,
    sharded_text_options,
)
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.settings import TextOptions
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.resources import Resources


@click.command(
    "cooccur", epilog="\b\nExample:\n  jetools cooccur corpus/ --vocab vocab.bin -o records.bin"
)
@click.argument("corpus", nargs=-1)
@click.option(
    "--vocab", metavar="FILE", required=True, help="From `jetools vocab` or GloVe's vocab_count."
)
@output_option
@settings_options("settings", CooccurSettings)
@foreign_tokenizer_option
@sharded_text_options
@resource_options
@quiet_option
def command(
    corpus: tuple[str, ...],
    vocab: str,
    output: str,
    settings: CooccurSettings,
    tokenizer: str | None,
    text: TextOptions,
    resources: Resources,
) -> None:
    """Count the pairs of words that occur near each other.

    CORPUS is any mix of files, folders, archives and URIs, compressed or not. Without one,
    standard input is read. Words outside the vocabulary are removed before distances are
    measured, and no window crosses the end of a document.
    """
    from jetools.api.cooccur import count_cooccurrences

    count_cooccurrences(
        corpus or [STANDARD_STREAM],
        output,
        vocab=vocab,
        settings=settings,
        tokenizer=tokenizer,
        text=text,
        resources=resources,
    )
