"""Records to a WeMAP model."""

import contextlib
import os
from collections.abc import Collection

from jetools.api.earlier import open_earlier
from jetools.checkpoint import resumed_settings
from jetools.cooccur.stream import open_records
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import note
from jetools.runtime.mpi import joined_ranks
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.runtime.simd import active_build
from jetools.wemap.settings import WemapSettings
from jetools.wemap.training.knowledge import Knowledge, check_sources
from jetools.wemap.training.run import check_locations, following_records, train
from jetools.wemap.training.updating import inherited_settings, inherited_shape


def train_wemap(
    records: Location,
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
) -> None:
    """Train on records in any order. `vocab` and `tokenizer` are for GloVe's records.

    `init_from` is a model to go on from. Without `settings` it gives those too, and otherwise the
    fields named in `inherit`. `lexicon` and `antonyms` list related and opposite words.

    With `mpi`, every rank makes this call, and a failure on any rank aborts them all.
    """
    inherit = vars(WemapSettings()) if settings is None else inherit
    settings, checkpointing = settings or WemapSettings(), checkpointing or Checkpointing()
    resources = (resources or Resources()).beside(output)
    check_sources(settings, init_from, lexicon, antonyms)
    active_build()  # refuses a bad choice of kernels before any work
    with joined_ranks(mpi) as ranks, contextlib.ExitStack() as stack:
        check_locations(ranks, records, output, [lexicon, antonyms])
        stream = None
        if ranks.leads:
            inputs = [records, vocab, init_from, lexicon, antonyms]
            checkpointing.check(output, inputs)
            stream = stack.enter_context(open_output(output, inputs, costly=True))
        settings = resumed_settings(settings, checkpointing)
        earlier = None if init_from is None else open_earlier(init_from, resources)
        if earlier is not None:
            settings = inherited_shape(settings, earlier, inherit)
        given = None if vocab is None else load_vocabulary(vocab, tokenizer, resources)
        reader = stack.enter_context(open_records(records, given, resources))
        settings = following_records(settings, reader.header, checkpointing)
        if earlier is not None:
            settings = inherited_settings(settings, earlier)
        knowledge = Knowledge.gather(reader.header, earlier, lexicon, antonyms, settings, resources)
        outcome = train(reader, stream, settings, resources, checkpointing, ranks, None, knowledge)
        stack.close()
        if ranks.leads and outcome.spare_checkpoint and checkpointing.path is not None:
            with contextlib.suppress(OSError):
                os.remove(checkpointing.path)
        note(outcome.summary)
