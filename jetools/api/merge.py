"""Vocabularies, or records, that were counted apart, to their sum."""

import os
from collections.abc import Iterable

from jetools.api.file_kinds import file_kind
from jetools.cooccur.run import merge_records
from jetools.cooccur.settings import MergeSettings
from jetools.corpus.shards import check_distinct
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.corpus.vocabulary.merging import merge_vocabularies
from jetools.runtime.errors import UsageError
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources


def merge(
    files: Location | Iterable[Location],
    output: Location,
    *,
    vocab: Location | None = None,
    tokenizer: str | None = None,
    settings: MergeSettings | None = None,
    resources: Resources | None = None,
) -> None:
    """Sum vocabularies, or records, that were counted apart, as `jetools merge` does.

    Args:
        files: The vocabularies, or the files of records.
        output: Where to write their sum.
        vocab: The vocabulary of GloVe's records, which hold none.
        tokenizer: The tokenizer of that vocabulary, if it is GloVe's too.
        settings: The output's format, and for vocabularies which words to keep.
        resources: The threads, memory and temporary folder.
    """
    settings, resources = settings or MergeSettings(), (resources or Resources()).beside(output)
    locations = [files] if isinstance(files, str | os.PathLike) else list(files)
    if not locations:
        raise UsageError("there is nothing to merge. Name the files.")
    check_distinct(locations)
    with open_input(locations[0]) as first:
        are_records = file_kind(first) == "records"
        if are_records and (settings.min_count, settings.max_vocab) != (None, None):
            raise UsageError(
                f"{first.label} holds records, and --min-count and --max-vocab are for "
                "vocabularies. Leave them out."
            )
        if not are_records and (vocab, tokenizer) != (None, None):
            raise UsageError(
                f"{first.label} does not hold records, which --vocab and --tokenizer are for. "
                "Leave them out."
            )
        binary = are_records or settings.format != "glove"
        with open_output(output, [*locations, vocab], binary) as stream:
            if are_records:
                vocabulary = None if vocab is None else load_vocabulary(vocab, tokenizer, resources)
                merge_records(first, locations[1:], vocabulary, stream, settings.format, resources)
            else:
                sources: list[Location | Input] = [first, *locations[1:]]
                merge_vocabularies(sources, stream, settings.for_vocabularies(), resources)
