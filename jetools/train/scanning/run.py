"""A scan: one reading of the corpus, one run of skip-gram, then EM for each number and seed."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from jetools.checkpoint import Checkpointer
from jetools.corpus.batches import TrainingText
from jetools.models import TopicModel
from jetools.runtime.arrays import Counts, Doubles, Ids
from jetools.runtime.messages import counted, note
from jetools.runtime.mpi import Ranks
from jetools.runtime.options import MAX_SEED
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.runtime.threads import parallel_map
from jetools.ste.core.parameters import TopicVectors
from jetools.ste.core.spans import Spans, group_by_length
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.model import KIND, SteModel
from jetools.ste.settings import SteSettings
from jetools.ste.training.fit import fit
from jetools.ste.training.parts import Parts, stretch_keys
from jetools.ste.training.start import Start, start_from_scratch
from jetools.ste.training.token_store import CHUNK_DOCUMENTS, CHUNK_TOKENS
from jetools.topic_analysis import quality
from jetools.train.passages import read_passages
from jetools.train.scanning.measures import COMPARED_WORDS, stability, with_suggestion
from jetools.train.scanning.settings import ScanRow, ScanSettings
from jetools.train.ste_plan import TrainingPlan

# One document in so many is held out, up to so many tokens: more would only cost time.
HELD_ONE_IN, MOST_HELD_TOKENS = 10, 1 << 18


class Scan:
    """Reads the corpus when it is made."""

    def __init__(
        self, text: TrainingText, scan: ScanSettings, settings: SteSettings, resources: Resources
    ) -> None:
        settings = dataclasses.replace(
            settings, topics=max(scan.topics), subwords=False, senses=False
        )
        self._scan, self._plan = scan, TrainingPlan(text, settings, resources, 1, spare_models=1)
        self._held: list[tuple[Ids, Counts]] = [(np.zeros(0, np.uint32), np.zeros(0, np.int64))]
        self._passages = read_passages(text, settings, self._plan, resources, Ranks(), self._hold)
        settings = dataclasses.replace(settings, split_docs=self._passages.longest)
        self._settings = settings.resolved(self._passages.tokens)
        self._plan.confirm(self._passages.counts.word_counts)

    def rows(self) -> list[ScanRow]:
        settings, epochs = self._settings, self._settings.epochs or 1
        warm_epochs = math.ceil(settings.warm_fraction * epochs)
        note(f"training {counted(warm_epochs, 'epoch')} of skip-gram, which all runs start from")
        plain = dataclasses.replace(settings, topics=1, epochs=warm_epochs)
        warm = self._train(plain, start_from_scratch(plain, plain.seed, self._plan.threads)).vectors
        # EM gets the epochs and the rate that would be left of a whole run.
        rate = settings.learning_rate * max(1 - settings.warm_fraction, 1 / epochs)
        rest = dataclasses.replace(
            settings, epochs=max(epochs - warm_epochs, 1), learning_rate=rate
        )
        rows = [self._row(dataclasses.replace(rest, topics=k), warm) for k in self._scan.topics]
        return with_suggestion(rows)

    def _row(self, settings: SteSettings, warm: TopicVectors) -> ScanRow:
        def copy(zeros: TopicVectors) -> TopicVectors:
            zeros.input.shared[:], zeros.output.shared[:] = warm.input.shared, warm.output.shared
            return zeros

        def measure(run: int) -> tuple[list[Counts], list[float]]:
            note(f"{settings.topics} topics: run {run + 1} of {self._scan.seeds}")
            seeded = dataclasses.replace(settings, seed=(settings.seed + run) % (MAX_SEED + 1))
            start = start_from_scratch(seeded, seeded.seed, self._plan.threads)
            model = self._train(seeded, dataclasses.replace(start, vectors=copy, warm_fraction=0))
            by_topic = quality.coherence(model), quality.exclusivity(model)
            measures = [*map(_mean, by_topic), self._heldout(model)]
            return TopicModel(model).top_words(COMPARED_WORDS), measures

        words, measures = zip(*map(measure, range(self._scan.seeds)), strict=True)
        means = [_mean(column) for column in zip(*measures, strict=True)]
        coherence, exclusivity, heldout = (None if math.isnan(m) else round(m, 6) for m in means)
        return ScanRow(settings.topics, round(stability(words), 6), coherence, exclusivity, heldout)

    def _train(self, settings: SteSettings, start: Start) -> SteModel:
        never_saving = Checkpointer(Checkpointing(), KIND)
        return fit(self._passages, settings, start, self._plan, Ranks(), never_saving)

    def _hold(self, corpus: Iterable[Parts]) -> Iterator[Parts]:
        """The parts to train on. A hash picks the others, as a corpus may repeat in a cycle."""
        room = MOST_HELD_TOKENS
        for parts in corpus:
            held = (stretch_keys(parts.places) + 1) * ((5**0.5 - 1) / 2) % 1 < 1 / HELD_ONE_IN
            held &= np.cumsum(parts.lengths * held) <= room
            taken = parts.selected(held)
            self._held.append((taken.ids.copy(), taken.lengths))
            room -= len(taken.ids)
            yield parts.selected(~held)

    def _heldout(self, model: SteModel) -> float:
        passages = Spans.end_to_end(*map(np.concatenate, zip(*self._held, strict=True)))
        inferencer = Inferencer(model)

        def complete(group: slice) -> Doubles:
            return inferencer.completions(passages[group], group.start)

        groups = group_by_length(passages.lengths, CHUNK_TOKENS // 4, CHUNK_DOCUMENTS)
        sums = [np.zeros((1, 2)), *parallel_map(complete, groups, self._plan.threads)]
        total, pairs = np.concatenate(sums).sum(axis=0).tolist()
        return float(total / pairs) if pairs else math.nan


def _mean(values: Doubles | Sequence[float]) -> float:
    """Of those that are not NaN."""
    known = [float(value) for value in values if not math.isnan(value)]
    return sum(known) / len(known) if known else math.nan
