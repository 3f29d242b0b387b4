"""`jetools phrases`."""

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    json_option,
    output_option,
    quiet_option,
    resource_options,
    text_options,
)
from jetools.corpus.settings import PhraseSettings, TextOptions
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.resources import Resources


@click.command("phrases", epilog="\b\nExample:\n  jetools phrases corpus/ -o phrases.tsv")
@click.argument("corpus", nargs=-1)
@output_option
@settings_options("settings", PhraseSettings)
@json_option
@text_options
@resource_options
@quiet_option
def command(
    corpus: tuple[str, ...],
    output: str,
    settings: PhraseSettings,
    as_json: bool,
    text: TextOptions,
    resources: Resources,
) -> None:
    """Find the multi-word terms of a corpus.

    Each line has a phrase, its count and its score, separated by tabs, best first. Edit the list
    if you like, and give it to `jetools vocab --phrases`.

    CORPUS is any mix of files, folders, archives and URIs, compressed or not. Without one,
    standard input is read.
    """
    from jetools.api.phrases import phrases

    sources = corpus or [STANDARD_STREAM]
    phrases(sources, output, settings=settings, text=text, resources=resources, as_json=as_json)
