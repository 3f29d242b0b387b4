"""Text and a vocabulary to co-occurrence records."""

import itertools
from collections.abc import Iterable, Iterator

from jetools.cooccur.counting import count_records
from jetools.cooccur.matrix import smallest_memory
from jetools.cooccur.settings import CooccurSettings
from jetools.cooccur.stream import RecordsHeader, RecordWriter
from jetools.corpus.batches import TokenBatch, check_room_to_read, encode_blocks
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.sources import Corpus, as_sources, corpus_files
from jetools.corpus.settings import TextOptions
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import counted, note
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources

# Freed before counting starts: the words as Python strings, and what built the table of ids.
_RELEASED_WORD_BYTES = 100


def count_cooccurrences(
    corpus: Corpus,
    output: Location,
    *,
    vocab: Location,
    settings: CooccurSettings | None = None,
    tokenizer: str | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> None:
    """Count the pairs of words that share a window. `tokenizer` is for GloVe's vocabularies."""
    settings, text = settings or CooccurSettings(), text or TextOptions()
    resources = (resources or Resources()).beside(output)
    sources = as_sources(corpus)
    with open_output(output, itertools.chain([vocab], corpus_files(sources, text))) as stream:
        vocabulary = load_vocabulary(vocab, tokenizer, resources)
        words = len(vocabulary)
        header = RecordsHeader(vocabulary, settings.recorded(), shard=text.shard)
        writer = RecordWriter(stream, header, settings.format)
        needed, what = smallest_memory(words), f"a vocabulary of {counted(words, 'word')}"
        check_room_to_read(vocabulary, resources, needed - _RELEASED_WORD_BYTES * words, what)
        blocks = Blocks(sources, text, resources, vocabulary.text_field)
        # Right whenever the vocabulary was counted on this corpus, as it usually is.
        expected = int(vocabulary.counts.sum()) // (text.shard[1] if text.shard else 1)
        batches = _with_progress(encode_blocks(blocks, vocabulary), expected)
        del vocabulary, header
        memory = needed + resources.spare_memory(needed + blocks.plan.memory, what)
        for records in count_records(batches, words, settings, resources, memory):
            writer.write(records)
        if writer.is_empty and text.shard is None:
            raise JetoolsError(
                f"no document has two words that are in {display_name(vocab)}, so there is nothing "
                "to count. Check the corpus, --vocab and --documents."
            )
        totals = writer.finish(blocks.checksum if text.shard else None)
    note(f"wrote {counted(totals.records, 'record')}")


def _with_progress(batches: Iterable[TokenBatch], expected: int) -> Iterator[TokenBatch]:
    with Progress("reading", expected, "words") as progress:
        for batch in batches:
            yield batch
            progress.advance(len(batch.ids))
