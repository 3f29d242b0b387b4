"""`jetools merge`."""

import click

from jetools.cli.options import option_group, output_option, quiet_option, resource_options
from jetools.cli.record_options import glove_vocab_option, record_format_option
from jetools.cli.text_options import foreign_tokenizer_option
from jetools.cooccur.settings import MergeSettings
from jetools.corpus.settings import VocabSettings
from jetools.runtime.resources import Resources

merge_options = option_group(
    "settings",
    MergeSettings,
    min_count=click.option(
        "--min-count",
        type=int,
        show_default=str(VocabSettings.min_count),
        help="For vocabularies: leave out words seen fewer times than this in all.",
    ),
    max_vocab=click.option(
        "--max-vocab",
        type=int,
        show_default="no limit",
        help="For vocabularies: keep at most this many words.",
    ),
    format=record_format_option,
)


@click.command("merge", epilog="\b\nExample:\n  jetools merge shards/records-*.bin -o records.bin")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@output_option
@merge_options
@glove_vocab_option
@foreign_tokenizer_option
@resource_options
@quiet_option
def command(
    files: tuple[str, ...],
    output: str,
    settings: MergeSettings,
    vocab: str | None,
    tokenizer: str | None,
    resources: Resources,
) -> None:
    """Sum vocabularies, or records, that were counted apart.

    The files are all the shards of one run with --shard, in any order, or else the counts of
    separate corpora. Records must have been counted with the same vocabulary and options.
    """
    from jetools.api.merge import merge

    merge(files, output, vocab=vocab, tokenizer=tokenizer, settings=settings, resources=resources)
