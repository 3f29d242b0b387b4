"""Options that several subcommands share."""

import logging

import click

from jetools.cli.fields import field_option, settings_options
from jetools.corpus.settings import TOKENIZERS, TextOptions, VocabSettings
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.io.overlap import guarded_output
from jetools.runtime.messages import logger
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.vectors.settings import ModelOptions

_TEXT_FIELDS = ("documents", "input_format", "text_field", "id_field", "include", ...)


def _guard_standard_output(ctx: click.Context, _option: click.Parameter, as_json: bool) -> bool:
    """Every command that prints results has --json. None may read the file that it prints to."""
    if not ctx.resilient_parsing:
        ctx.with_resource(guarded_output(STANDARD_STREAM))
    return as_json


def _silence(_ctx: click.Context, _option: click.Parameter, quiet: bool) -> None:
    if quiet:
        logger.setLevel(logging.WARNING)


output_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    default=STANDARD_STREAM,
    show_default="standard output",
    help="Where to write the result.",
)
json_option = click.option(
    "--json",
    "as_json",
    is_flag=True,
    callback=_guard_standard_output,
    help="Print one JSON object per line.",
)
quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=_silence,
    help="Show only warnings and errors.",
)
resource_options = settings_options("resources", Resources)
checkpoint_options = settings_options("checkpointing", Checkpointing, ..., "resume")
text_options = settings_options("text", TextOptions, *_TEXT_FIELDS, without=["shard"])
sharded_text_options = settings_options("text", TextOptions, *_TEXT_FIELDS, "shard")
model_options = settings_options("loading", ModelOptions, without=["tokenizer"])
text_model_options = settings_options("loading", ModelOptions)
vocab_option = field_option(ModelOptions, "vocab")
glove_vocab_option = click.option(
    "--vocab", metavar="FILE", help="The vocabulary of GloVe's records; ours hold their own."
)
foreign_tokenizer_option = click.option(
    "--tokenizer",
    type=click.Choice(TOKENIZERS),
    show_default="the one recorded, else whitespace",
    help="How to split text, where the vocabulary or model is another tool's.",
)
trainer_output_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    default=STANDARD_STREAM,
    show_default="standard output",
    help="Where to write the model. A name that ends in .vec gets word2vec's text.",
)
trainer_vocab_option = click.option(
    "--vocab",
    metavar="FILE",
    show_default="counted in the text",
    help="A vocabulary from `jetools vocab`, or GloVe's.",
)
word_options = settings_options("words", VocabSettings, without=["format", "extend"])
mpi_option = click.option(
    "--mpi", is_flag=True, help="Train together with the other ranks of mpirun or srun."
)


init_from_option = click.option(
    "--init-from",
    metavar="MODEL",
    help="Go on from this model, or another tool's vectors, and stay in its space. Its words are "
    "kept, and the options that shaped it become the defaults.",
)
seed_topics_option = click.option(
    "--seed-topics",
    metavar="FILE",
    help="Lines such as `energy: oil, gas, coal`. Each becomes a named topic; the others are free.",
)
