"""The step of train-wemap that finds senses, for which the leader reads the text again."""

import dataclasses
import os

import numpy as np

from jetools.cooccur.sources import CountedRecords, RecordSource
from jetools.corpus.batches import StreamedText, TrainingText
from jetools.corpus.reading.sources import Source, is_location
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import is_local_file, is_remote
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Needs, Plan, threads_that_fit
from jetools.senses.passes import SenseFinder, sense_needs
from jetools.senses.uses import chunks_of
from jetools.train.run import Request, Run
from jetools.train.steps import Step, add_senses
from jetools.wemap.model import WemapModel
from jetools.wemap.settings import Configuration
from jetools.wemap.training.fit import Fitted


def text_for_senses(records: RecordSource, request: Request) -> TrainingText:
    """Keeps the text of the `records`, or refuses before training one that cannot be read again."""
    if not isinstance(records, CountedRecords):
        raise UsageError(
            f"{records.label}: senses are found in the text, which records lack. Train on the "
            "text, or give --no-senses."
        )
    if isinstance(records.text, StreamedText) and not all(map(_is_lasting, request.sources)):
        raise UsageError(
            "with --vocab, --senses reads the text several times. Name its files, or leave out "
            "--vocab."
        )
    records.after_reading = lambda: None
    return records.text


def with_senses(other: Needs, text: TrainingText, config: Configuration, run: Run) -> Needs:
    """The larger of what the `other` step and this one need on one thread."""
    words = len(text.vocabulary)
    # The finished vectors and their weights for guesses are held meanwhile.
    own = sum(sense_needs(words, config.dim)) + 6 * words * config.dim
    own += text.reader_memory(run.resources)
    return Needs("finding senses", max(own, other.fixed + other.per_thread))


def sense_step(
    text: TrainingText, config: Configuration, fitted: Fitted, plan: Plan, run: Run
) -> Step[WemapModel]:
    """The threads and the sampled uses share the memory that the `plan` gave to the records."""
    words, earlier = len(text.vocabulary), run.earlier and run.earlier.trained
    threads = threads_that_fit(plan.buffers, sense_needs(words, config.dim)[1], plan.threads)
    reading = dataclasses.replace(run.resources, threads=threads)

    def step(model: WemapModel) -> WemapModel:
        # A vocabulary may have been counted on another text.
        counts = np.zeros(words, np.int64)
        for batch in text.batches(reading):
            np.add.at(counts, batch.ids, 1)
        finder = SenseFinder(
            lambda: chunks_of(text.batches(reading)),
            counts,
            0,
            config.seed,
            plan.buffers // 2,
            threads,
            Ranks(),
        )
        past = None
        if fitted.update and isinstance(earlier, WemapModel) and earlier.inventory:
            past = earlier.inventory.carried_over(fitted.update.match, config.anchor)
        return add_senses(model, finder, past)

    return step


def _is_lasting(source: Source) -> bool:
    return is_location(source) and (
        is_local_file(source) or is_remote(source) or os.path.isdir(source)
    )
