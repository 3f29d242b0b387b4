"""Records to a WeMAP model."""

import contextlib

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
from jetools.wemap.training.run import check_locations, train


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
) -> None:
    """Train on records in any order. `vocab` and `tokenizer` are for GloVe's records.

    With `mpi`, every rank makes this call, and a failure on any rank aborts them all.
    """
    settings, checkpointing = settings or WemapSettings(), checkpointing or Checkpointing()
    resources = (resources or Resources()).beside(output)
    active_build()  # refuses a bad choice of kernels before any work
    with joined_ranks(mpi) as ranks, contextlib.ExitStack() as stack:
        check_locations(ranks, records, output)
        stream = None
        if ranks.leads:
            checkpointing.check(output, [records, vocab])
            stream = stack.enter_context(open_output(output, [records, vocab]))
        settings = resumed_settings(settings, checkpointing)
        given = None if vocab is None else load_vocabulary(vocab, tokenizer, resources)
        reader = stack.enter_context(open_records(records, given, resources))
        summary = train(reader, stream, settings, resources, checkpointing, ranks)
        stack.close()
        note(summary)
