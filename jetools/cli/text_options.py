"""The options of every command that reads text. They reach it as `text`, a TextOptions."""

import click

from jetools.cli.options import Decorator, option_group
from jetools.corpus.settings import (
    DOCUMENT_UNITS,
    INPUT_FORMATS,
    TOKENIZERS,
    TextOptions,
    parse_shard,
)

_READING: dict[str, Decorator] = {
    "documents": click.option(
        "--documents",
        type=click.Choice(DOCUMENT_UNITS),
        default=TextOptions.documents,
        help="What a document of plain text is. auto: a line, or a file where a folder or "
        "archive holds many small ones.",
    ),
    "input_format": click.option(
        "--input-format",
        type=click.Choice(INPUT_FORMATS),
        default=TextOptions.input_format,
        help="The layout of the files. csv covers tabs and other separators.",
    ),
    "text_field": click.option(
        "--text-field",
        metavar="NAME",
        show_default="the vocabulary's, else text",
        help="The JSON key or CSV column that holds the text.",
    ),
    "id_field": click.option(
        "--id-field",
        metavar="NAME",
        show_default="id, if there is one",
        help="The JSON key or CSV column that names a document.",
    ),
    "include": click.option(
        "--include",
        metavar="GLOB",
        multiple=True,
        help="Read only the matching files of folders and archives. May be repeated.",
    ),
    "encoding": click.option(
        "--encoding",
        metavar="NAME",
        show_default="UTF-8 or UTF-16, else Windows-1252",
        help="The encoding of the text.",
    ),
    "skip_unreadable": click.option(
        "--skip-unreadable",
        is_flag=True,
        help="Count and skip binary files and malformed records instead of stopping.",
    ),
}
_SHARD = click.option(
    "--shard",
    metavar="I/N",
    callback=lambda _ctx, _option, text: None if text is None else parse_shard(text),
    help="Read only share I (from 0) of N of the documents; `jetools merge` sums the results.",
)

text_options = option_group("text", TextOptions, **_READING)
sharded_text_options = option_group("text", TextOptions, **_READING, shard=_SHARD)
foreign_tokenizer_option = click.option(
    "--tokenizer",
    type=click.Choice(TOKENIZERS),
    show_default="the one recorded, else whitespace",
    help="How to split text, where the vocabulary or model is another tool's.",
)
