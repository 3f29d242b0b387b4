"""Records to the same records in a random order."""

import dataclasses
import itertools

from jetools.cooccur.settings import ShuffleSettings
from jetools.cooccur.shuffling import SMALLEST_MEMORY, shuffled
from jetools.cooccur.stream import NO_WORDS, RecordWriter, open_records
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import counted, note
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources


def shuffle(
    records: Location,
    output: Location,
    *,
    vocab: Location | None = None,
    tokenizer: str | None = None,
    settings: ShuffleSettings | None = None,
    resources: Resources | None = None,
) -> None:
    """Shuffle records. `vocab` and `tokenizer` are for turning GloVe's records into ours."""
    settings, resources = settings or ShuffleSettings(), (resources or Resources()).beside(output)
    with open_output(output, [records, vocab]) as stream:
        wordless = NO_WORDS if settings.format == "glove" else None
        vocabulary = wordless if vocab is None else load_vocabulary(vocab, tokenizer, resources)
        with open_records(records, vocabulary, resources) as reader:
            if reader.is_glove and settings.format != "glove":
                note("converting GloVe's records; for its own programs, add --format glove")
            header = dataclasses.replace(reader.header, shuffled=True, seed=settings.seed)
            writer = RecordWriter(stream, header, settings.format)
            memory = SMALLEST_MEMORY + resources.spare_memory(SMALLEST_MEMORY, "shuffling")
            with Progress("reading", reader.expected, "records") as progress:
                chunks = progress.over(reader.chunks())
                pieces = shuffled(chunks, settings.seed, resources, memory)
                first = next(pieces, None)  # comes once all the input has been read
            if first is not None:
                with Progress("writing", reader.totals.records, "records") as progress:
                    for piece in progress.over(itertools.chain([first], pieces)):
                        writer.write(piece)
            elif header.shard is None:
                raise JetoolsError(f"{reader.label}: it holds no records. Count them again.")
        totals = writer.finish(reader.corpus_checksum)
    note(f"shuffled {counted(totals.records, 'record')}")
