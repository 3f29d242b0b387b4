"""The records that a trainer learns from: read from a file, or counted while they are drawn."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence

from jetools.cooccur.compact import WORD_BYTES, CompactRows
from jetools.cooccur.counting import count_records, count_rows
from jetools.cooccur.matrix import matrix_needs
from jetools.cooccur.merging import sum_rows
from jetools.cooccur.run import nothing_to_count, with_progress
from jetools.cooccur.settings import CooccurSettings
from jetools.cooccur.stream import RecordReader, RecordsHeader, Totals, no_records
from jetools.corpus.batches import TokenBatch, TrainingText
from jetools.formats.records import RECORD, Records
from jetools.runtime.memory import release_freed_memory
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Needs, Plan, plan_memory, threads_that_fit
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import Result

# Counting for gradient descent takes one part in so many of the spare memory. A token costs it 8
# bytes, and gives the trainer a few records of 20.
_COUNTING_PART = 6


class CountedRecords:
    """A corpus's records, counted while they are drawn, so that they never reach a file.

    `after_reading` is called once the `text` has been read, and may free it.
    """

    is_glove = False

    def __init__(self, text: TrainingText, settings: CooccurSettings, resources: Resources) -> None:
        self.header, self.totals = RecordsHeader(text.vocabulary, settings.recorded()), Totals()
        self.label, self.text = text.label, text
        self.settings, self._resources = settings, resources
        self.after_reading: Callable[[], None] = lambda: None

    def plan_beside(self, drawing: Needs) -> Plan:
        """Divides --memory between counting and the work that calls `map`. Returns its plan."""
        own = matrix_needs(len(self.header.vocabulary))
        fixed = drawing.fixed + own.fixed + own.per_thread + own.buffers
        both = dataclasses.replace(drawing, fixed=fixed, reading=self.text.reader_memory)
        plan = plan_memory(self._resources, both)
        spare = (plan.buffers - drawing.buffers) // _COUNTING_PART
        self._plan = _summing_plan(own, spare, self._resources)
        return Plan(plan.threads, plan.buffers - spare)

    def map(
        self, work: Callable[[Sequence[Records]], Result], threads: int, most: int
    ) -> Iterator[Result]:
        """As `RecordReader.map`, but with the threads and buffers that `plan_beside` kept."""
        counting = len(self.header.vocabulary), self.settings, self._resources, self._plan
        for count, result in count_records(
            self.batches(), *counting, lambda records: (len(records), work([records]))
        ):
            self.totals.records += count
            yield result
        if not self.totals.records:
            raise nothing_to_count(self.text.vocabulary_label)

    def batches(self) -> Iterator[TokenBatch]:
        tokens = int(self.header.vocabulary.token_counts.sum())
        yield from with_progress(self.text.batches(self._resources), tokens)
        self.after_reading()
        release_freed_memory()


RecordSource = RecordReader | CountedRecords


@dataclasses.dataclass(frozen=True)
class RowsPlan:
    """How the records are summed, the `room` for them in memory, and the plan for what follows."""

    summing: Plan
    room: int
    following: Plan


def plan_rows(source: RecordSource, following: Needs, resources: Resources) -> RowsPlan:
    """Divides --memory for `compact_rows`. One refusal covers it and the `following` work.

    That work starts once the sums are done, so they may use its memory meanwhile.
    """
    vocabulary = source.header.vocabulary
    own, tables = matrix_needs(len(vocabulary)), WORD_BYTES * len(vocabulary)
    least = own.fixed + own.per_thread + own.buffers
    if isinstance(source, CountedRecords):
        following = dataclasses.replace(following, reading=source.text.reader_memory)
    fixed = max(following.fixed, least)
    plan = plan_memory(resources, dataclasses.replace(following, fixed=fixed + tables))
    # Summing takes at most half of the spare memory. It needs no more than to hold all its input,
    # which for text is taken to be as long as the one that the vocabulary was counted on.
    spare = plan.buffers // 2
    if isinstance(source, CountedRecords):
        whole = 12 * int(vocabulary.counts.sum(dtype=float))
    else:
        whole = (RECORD.itemsize + 4) * (source.expected or spare)
    spare = min(spare, max(2 * (whole + resources.threads * own.per_thread), spare // 4))
    summing = _summing_plan(own, fixed - least + spare, resources)
    return RowsPlan(summing, plan.buffers - spare, plan)


@contextlib.contextmanager
def compact_rows(
    source: RecordSource, plan: RowsPlan, resources: Resources, ranks: Ranks
) -> Iterator[CompactRows]:
    """This rank's rows, by falling frequency, with the `lengths` and `sums` of all ranks' rows."""
    with CompactRows(source.header.vocabulary.by_frequency, ranks, plan.room, resources) as rows:
        if isinstance(source, CountedRecords):
            count_rows(source.batches(), rows, source.settings, resources, plan.summing)
        else:
            with Progress("reading", source.expected, "records") as progress:
                chunks = progress.over(source.chunks(min(plan.summing.threads, 4)))
                sum_rows(chunks, source.header, rows, resources, plan.summing)
        ranks.add_up(rows.lengths)
        ranks.add_up(rows.sums)
        if not rows.lengths.any():
            if isinstance(source, CountedRecords):
                raise nothing_to_count(source.text.vocabulary_label)
            raise no_records(source.label)
        yield rows


def _summing_plan(own: Needs, spare: int, resources: Resources) -> Plan:
    """For a `CountMatrix` with these needs, which has `spare` bytes beyond the least."""
    threads = threads_that_fit(spare, own.per_thread, resources.threads)
    return Plan(threads, own.buffers + spare - (threads - 1) * own.per_thread)
