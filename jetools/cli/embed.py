"""`jetools embed`."""

from typing import Any

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    output_option,
    quiet_option,
    resource_options,
    text_model_options,
    text_options,
)
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.text_search.settings import EmbedSettings


@click.command("embed", epilog="\b\nExample:\n  jetools embed wemap.bin tickets.csv -o tickets.npy")
@click.argument("model")
@click.argument("corpus", nargs=-1)
@output_option
@settings_options("settings", EmbedSettings)
@text_model_options
@text_options
@resource_options
@quiet_option
def command(model: str, corpus: tuple[str, ...], output: str, **options: Any) -> None:
    """Write a vector for each document, as a .npy file.

    MODEL is a jetools model, or vectors from word2vec, GloVe or fastText. Without CORPUS, standard
    input is read. The rows are float32, of length 1 and in the documents' order, so a dot product
    is a cosine. A document without words gets zeros.
    """
    from jetools.api.embed import embed

    embed(model, corpus or (STANDARD_STREAM,), output, **options)
