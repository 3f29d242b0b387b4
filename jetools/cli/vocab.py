"""`jetools vocab`."""

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    output_option,
    quiet_option,
    resource_options,
    sharded_text_options,
)
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.resources import Resources


@click.command("vocab", epilog="\b\nExample:\n  jetools vocab corpus/ -o vocab.bin")
@click.argument("corpus", nargs=-1)
@output_option
@settings_options("settings", VocabSettings)
@sharded_text_options
@resource_options
@quiet_option
def command(
    corpus: tuple[str, ...],
    output: str,
    settings: VocabSettings,
    text: TextOptions,
    resources: Resources,
) -> None:
    """Count the words of a corpus.

    CORPUS is any mix of files, folders, archives and URIs, compressed or not. Without one,
    standard input is read.
    """
    from jetools.api.vocab import vocab

    vocab(corpus or [STANDARD_STREAM], output, settings=settings, text=text, resources=resources)
