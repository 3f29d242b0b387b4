"""`jetools index`."""

from typing import Any

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import output_option, quiet_option, resource_options, text_options
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.text_search.settings import EmbedSettings
from jetools.vectors.settings import ModelOptions

_TOKENIZER = {
    "help": "How to split text, unless the model records that.",
    "show_default": "chosen for the text or the model",
}


@click.command("index", epilog="\b\nExample:\n  jetools index tickets.csv -o tickets.index")
@click.argument("corpus", nargs=-1)
@output_option
@click.option(
    "--model",
    metavar="MODEL",
    show_default="trained on CORPUS",
    help="The word vectors to start from: a jetools model, or another tool's.",
)
@click.option("--seed", type=int, default=0, help="Seeds the training and tuning of the vectors.")
@settings_options("settings", EmbedSettings)
@settings_options("loading", ModelOptions, changes={"tokenizer": _TOKENIZER})
@text_options
@resource_options
@quiet_option
def command(corpus: tuple[str, ...], output: str, **options: Any) -> None:
    """Make an index of the documents, for `jetools search`.

    Without CORPUS, standard input is read. The index holds all that a search needs, which includes
    each document's name, its words and how it starts.
    """
    from jetools.api.index import indexing

    with indexing(corpus or (STANDARD_STREAM,), output, **options):
        pass  # The command has no use for the opened index.
