"""`jetools merge`."""

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    foreign_tokenizer_option,
    glove_vocab_option,
    output_option,
    quiet_option,
    resource_options,
)
from jetools.cooccur.settings import MergeSettings
from jetools.runtime.resources import Resources


@click.command("merge", epilog="\b\nExample:\n  jetools merge shards/records-*.bin -o records.bin")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@output_option
@settings_options("settings", MergeSettings)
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
