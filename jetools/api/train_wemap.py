"""Records, or text, to a WeMAP model."""

import contextlib
import dataclasses
import os
from collections.abc import Collection

from jetools.checkpoint import resumed_settings
from jetools.cooccur.run import CountedRecords
from jetools.cooccur.settings import CooccurSettings
from jetools.cooccur.stream import RecordSource, open_records
from jetools.corpus.reading.sources import Corpus, as_sources, corpus_files
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import note
from jetools.runtime.mpi import joined_ranks
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.runtime.simd import active_build
from jetools.train.earlier import open_earlier
from jetools.train.text import read_text
from jetools.train.wemap import check_locations, following_records, train
from jetools.wemap.settings import WemapSettings
from jetools.wemap.training.knowledge import Knowledge, check_sources
from jetools.wemap.training.updating import inherited_settings, inherited_shape


def train_wemap(
    records: Location | None,
    output: Location,
    *,
    vocab: Location | None = None,
    tokenizer: str | None = None,
    settings: WemapSettings | None = None,
    resources: Resources | None = None,
    checkpointing: Checkpointing | None = None,
    mpi: bool = False,
    init_from: Location | None = None,
    lexicon: Location | None = None,
    antonyms: Location | None = None,
    inherit: Collection[str] = (),
    corpus: Corpus | None = None,
    counting: CooccurSettings | None = None,
    text: TextOptions | None = None,
) -> None:
    """Train on records in any order. `vocab` and `tokenizer` are for GloVe's records.

    With None for the records, they are counted in `corpus`, by `vocab`, `counting` and `text`.

    `init_from` is a model to go on from. Without `settings` it gives those too, and otherwise the
    fields named in `inherit`. `lexicon` and `antonyms` list related and opposite words.

    With `mpi`, every rank makes this call, and a failure on any rank aborts them all.
    """
    inherit = dataclasses.asdict(WemapSettings()) if settings is None else inherit
    settings, checkpointing = settings or WemapSettings(), checkpointing or Checkpointing()
    resources = (resources or Resources()).beside(output)
    if (records is None) == (corpus is None):
        raise UsageError("train-wemap takes either records or --corpus. Give one of them.")
    if corpus is None and (counting or text):
        raise UsageError(
            "options for counting and reading text need --corpus. Add it, or drop them."
        )
    if corpus is not None and vocab is None:
        raise UsageError("--corpus needs --vocab FILE, from `jetools vocab`.")
    sources, text = [] if corpus is None else as_sources(corpus), text or TextOptions()
    data = list(corpus_files(sources, text)) if records is None else [records]
    check_sources(settings, init_from, lexicon, antonyms)
    active_build()  # refuses a bad choice of kernels before any work
    with joined_ranks(mpi) as ranks, contextlib.ExitStack() as stack:
        check_locations(ranks, data, output, [lexicon, antonyms])
        stream = None
        if ranks.leads:
            inputs = [*data, vocab, init_from, lexicon, antonyms]
            checkpointing.check(output, inputs)
            stream = stack.enter_context(open_output(output, inputs, costly=True))
        settings = resumed_settings(settings, checkpointing)
        earlier = None if init_from is None else open_earlier(init_from, resources)
        if earlier is not None:
            settings = inherited_shape(settings, earlier, inherit)
        reader: RecordSource
        if records is not None:
            given = None if vocab is None else load_vocabulary(vocab, tokenizer, resources)
            reader, reserved = stack.enter_context(open_records(records, given, resources)), 0
        else:
            assert vocab is not None
            counting = counting or CooccurSettings()
            words = VocabSettings(tokenizer=tokenizer) if tokenizer else VocabSettings()
            read = stack.enter_context(read_text(sources, vocab, words, text, resources))
            reader = CountedRecords(read, counting, resources)
            reserved = reader.reserved
        settings = following_records(settings, reader.header, checkpointing)
        if earlier is not None:
            settings = inherited_settings(settings, earlier)
        knowledge = Knowledge.gather(reader.header, earlier, lexicon, antonyms, settings, resources)
        outcome = train(
            reader, stream, settings, resources, checkpointing, ranks, None, knowledge, reserved
        )
        stack.close()
        if ranks.leads and outcome.spare_checkpoint and checkpointing.path is not None:
            with contextlib.suppress(OSError):
                os.remove(checkpointing.path)
        note(outcome.summary)
