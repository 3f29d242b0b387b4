"""The options of every command that opens a model, ours or another tool's."""

import click

from jetools.cli.options import option_group
from jetools.corpus.settings import TOKENIZERS
from jetools.vectors.settings import SIDES, ModelOptions

_side = click.option(
    "--side",
    type=click.Choice(SIDES),
    show_default="the model's own",
    help="Use the word vectors, the context vectors, or their sum.",
)
vocab_option = click.option(
    "--vocab", metavar="FILE", help="The words of GloVe's binary files, which do not hold them."
)
_tokenizer = click.option(
    "--tokenizer",
    type=click.Choice(TOKENIZERS),
    show_default="words if they are lower-cased, else whitespace",
    help="How to split text for another tool's vectors.",
)

model_options = option_group("loading", ModelOptions, side=_side, vocab=vocab_option)
text_model_options = option_group(
    "loading", ModelOptions, side=_side, vocab=vocab_option, tokenizer=_tokenizer
)
