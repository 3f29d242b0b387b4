"""The cooccur, shuffle and merge stages: each plans its memory, does its work and reports."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from jetools.cooccur.counting import count_records
from jetools.cooccur.matrix import matrix_needs
from jetools.cooccur.merging import RecordFiles, sum_records
from jetools.cooccur.settings import CooccurSettings, ShuffleSettings
from jetools.cooccur.shuffling import shuffle_needs, shuffled
from jetools.cooccur.stream import RecordReader, RecordsHeader, RecordWriter, no_records
from jetools.corpus.batches import TokenBatch, encode_blocks, reader_memory
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import TextOptions
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.io.outputs import Output
from jetools.runtime.messages import counted, note
from jetools.runtime.planner import plan_memory
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources

# Bytes per word that are freed between planning and counting: the words as Python strings, and
# the arrays that built the table of ids.
_FREED_WORD_BYTES = 100


def count_corpus(
    sources: Corpus,
    output: Output,
    vocab: Location,
    tokenizer: str | None,
    settings: CooccurSettings,
    text: TextOptions,
    resources: Resources,
) -> None:
    """Loads the vocabulary itself, so that it can free the words before it counts."""
    vocabulary = load_vocabulary(vocab, tokenizer, resources)
    words = len(vocabulary)
    header = RecordsHeader(vocabulary, settings.recorded(), shard=text.shard)
    writer = RecordWriter(output, header, settings.format)
    needs = dataclasses.replace(
        matrix_needs(words, other_bytes=-_FREED_WORD_BYTES * words),
        reading=functools.partial(reader_memory, vocabulary),
    )
    plan = plan_memory(resources, needs)
    blocks = Blocks(sources, text, resources, vocabulary.text_field)
    # Right whenever the vocabulary was counted on this corpus, as it usually is.
    expected = int(vocabulary.counts.sum()) // (text.shard[1] if text.shard else 1)
    batches = with_progress(encode_blocks(blocks, vocabulary), expected)
    del vocabulary, header, needs
    for _ in count_records(batches, words, settings, resources, plan, np.asarray, writer.claim):
        pass
    if writer.is_empty and text.shard is None:
        raise nothing_to_count(display_name(vocab))
    totals = writer.finish(blocks.checksum if text.shard else None)
    note(f"wrote {counted(totals.records, 'record')}")


def shuffle_records(
    reader: RecordReader, output: Output, settings: ShuffleSettings, resources: Resources
) -> None:
    if reader.is_glove and settings.format != "glove":
        note("converting GloVe's records; for its own programs, add --format glove")
    header = dataclasses.replace(reader.header, shuffled=True, seed=settings.seed)
    writer = RecordWriter(output, header, settings.format)
    plan = plan_memory(resources, shuffle_needs())
    with Progress("reading", reader.expected, "records") as progress:
        chunks = progress.over(reader.chunks(plan.threads))
        pieces = shuffled(chunks, settings.seed, resources, plan, writer.claim)
        first = next(pieces, None)  # comes once all the input has been read
    if first is not None:
        with Progress("writing", reader.totals.records, "records") as progress:
            for _ in progress.over(itertools.chain([first], pieces)):
                pass
    elif header.shard is None:
        raise no_records(reader.label)
    totals = writer.finish(reader.corpus_checksum)
    note(f"shuffled {counted(totals.records, 'record')}")


def merge_records(
    first: Input,
    others: Sequence[Location],
    vocabulary: Vocabulary | None,
    output: Output,
    format: str,
    resources: Resources,
) -> None:
    """`vocabulary` is for GloVe's records, which hold none."""
    with contextlib.closing(RecordFiles(first, vocabulary, resources)) as files:
        files.add(others)
        header = RecordsHeader(files.header.vocabulary, files.header.options)
        writer = RecordWriter(output, header, format)
        plan = plan_memory(resources, matrix_needs(len(header.vocabulary), files.memory))
        with Progress("reading", files.expected, "records") as progress:
            chunks = progress.over(files.chunks(plan.threads))
            for _ in sum_records(chunks, header, resources, plan, writer.claim):
                pass
    if writer.is_empty:
        raise JetoolsError("none of the files holds a record. Check the corpus and --vocab.")
    totals = writer.finish()
    note(f"merged {counted(len(others) + 1, 'file')} into {counted(totals.records, 'record')}")


def with_progress(batches: Iterable[TokenBatch], expected: int) -> Iterator[TokenBatch]:
    with Progress("reading", expected, "words") as progress:
        for batch in batches:
            yield batch
            progress.advance(len(batch.ids))


def nothing_to_count(vocabulary_label: str) -> JetoolsError:
    return JetoolsError(
        f"no document has two words that are in the vocabulary of {vocabulary_label}, so there is "
        "nothing to count. Check the corpus, --documents, and --vocab or --min-count."
    )
