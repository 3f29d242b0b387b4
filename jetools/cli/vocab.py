"""`jetools vocab`."""

import click

from jetools.cli.options import option_group, output_option, quiet_option, resource_options
from jetools.cli.text_options import sharded_text_options
from jetools.corpus.settings import TOKENIZERS, VOCABULARY_FORMATS, TextOptions, VocabSettings
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.resources import Resources

vocab_options = option_group(
    "settings",
    VocabSettings,
    min_count=click.option(
        "--min-count",
        type=int,
        default=VocabSettings.min_count,
        help="Leave out words seen fewer times than this.",
    ),
    max_vocab=click.option(
        "--max-vocab", type=int, show_default="no limit", help="Keep at most this many words."
    ),
    tokenizer=click.option(
        "--tokenizer",
        type=click.Choice(TOKENIZERS),
        default=VocabSettings.tokenizer,
        help="whitespace keeps tokens as they are; words lower-cases raw text and drops its "
        "punctuation.",
    ),
    stopwords=click.option(
        "--stopwords",
        metavar="FILE|english",
        show_default="none",
        help="Words to leave out: a file of them, or the built-in English list.",
    ),
    format=click.option(
        "--format",
        type=click.Choice(VOCABULARY_FORMATS),
        default=VocabSettings.format,
        help='glove writes lines of "word count".',
    ),
)


@click.command(
    "vocab", epilog="\b\nExample:\n  jetools vocab corpus/ --tokenizer words -o vocab.bin"
)
@click.argument("corpus", nargs=-1)
@output_option
@vocab_options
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
