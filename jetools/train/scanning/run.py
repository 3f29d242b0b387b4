"""A scan: one reading of the corpus, one fit of WeMAP, then EM for each number and seed."""

import dataclasses
import math
from typing import Any

import numpy as np

from jetools.checkpoint import Checkpointer
from jetools.corpus.batches import TrainingText
from jetools.runtime.arrays import Doubles
from jetools.runtime.messages import note
from jetools.runtime.mpi import Ranks
from jetools.runtime.options import MAX_SEED
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.runtime.threads import parallel_map
from jetools.ste.core.parameters import TopicVectors
from jetools.ste.core.spans import group_by_length
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.model import KIND, SteModel
from jetools.ste.settings import SteSettings
from jetools.ste.training.fit import Passages, fit
from jetools.ste.training.start import Start, start_from_scratch
from jetools.ste.training.summaries import CorpusCounts, Summarizer
from jetools.ste.training.token_store import CHUNK_DOCUMENTS, CHUNK_TOKENS, TokenStore
from jetools.topic_analysis import quality
from jetools.topic_analysis.matching import compared_words
from jetools.train.passages import read_passages
from jetools.train.scanning.holding import HeldOut
from jetools.train.scanning.measures import mean_and_spread, stability
from jetools.train.scanning.settings import MEASURES, ScanRow, ScanSettings
from jetools.train.scanning.suggestion import Completion, Suggestion, small_cluster_count, suggest
from jetools.train.ste_plan import TrainingPlan
from jetools.train.ste_start import wemap_vectors


class Scan:
    """Reads the corpus and fits WeMAP when it is made."""

    def __init__(
        self, text: TrainingText, scan: ScanSettings, settings: SteSettings, resources: Resources
    ) -> None:
        settings = dataclasses.replace(
            settings, topics=max(scan.topics), subwords=False, senses=False
        )
        self._scan, self._resources, self._held = scan, resources, HeldOut()
        self._plan = plan = TrainingPlan(text, settings, resources, 1, spare_models=1)
        read = read_passages(text, settings, plan, resources, Ranks(), self._held.remainder)
        settings = dataclasses.replace(settings, split_docs=read.longest)
        self._settings = settings.resolved(read.tokens, len(read.store))
        self._vectors = wemap_vectors(read, self._settings, None, resources, Ranks())
        self._passages = self._sampled(read)

    def rows(self) -> list[ScanRow]:
        """A row for each number that was asked for, and for the suggested one."""
        suggestion = self.suggestion()
        counts = sorted({*self._scan.topics, suggestion.topics or self._scan.topics[0]})
        largest = dataclasses.replace(self._settings, topics=counts[-1])
        self._plan.confirm(self._passages.counts.word_counts, largest)
        rows = [self._row(count, count == suggestion.topics) for count in counts]
        note(suggestion.verdict)
        return rows

    def _sampled(self, passages: Passages) -> Passages:
        """The runs train on as many passages as train-ste finds its first topics in."""
        settings, plan = self._settings, self._plan
        if len(passages.store) <= settings.sample_size:
            return passages
        random = np.random.default_rng(settings.seed)
        chosen = np.sort(random.choice(len(passages.store), settings.sample_size, replace=False))
        note(f"the runs train on {len(chosen):,} of the {len(passages.store):,} passages")
        parts = passages.store.parts(chosen)
        store = TokenStore(parts, settings.topics, plan.table_bytes, self._resources)
        counts = CorpusCounts.of(store, len(store), len(passages.vocabulary), plan.threads, Ranks())
        return dataclasses.replace(passages, store=store, counts=counts, tokens=store.tokens)

    def suggestion(self) -> Suggestion:
        """The number of topics that the held-out text suggests."""
        store, counts, plan = self._passages.store, self._passages.counts, self._plan
        many = small_cluster_count(len(store))
        settings = dataclasses.replace(self._settings, topics=many, starts=1)
        zeros = TopicVectors.zeros(len(self._vectors), settings.dim, many)
        rows = self._start(settings).vectors(zeros).input.shared
        store.reset_mixtures(1)
        summarizer = Summarizer(store, counts, settings, plan.threads, plan.table_bytes, Ranks())
        return suggest(summarizer, rows, self._held, settings)

    def _row(self, topics: int, is_suggested: bool) -> ScanRow:
        def measure(run: int) -> tuple[list[list[str]], list[float]]:
            note(f"{topics} topics: run {run + 1} of {self._scan.seeds}")
            seed = (self._settings.seed + run) % (MAX_SEED + 1)
            settings = dataclasses.replace(self._settings, topics=topics, seed=seed)
            unsaved = Checkpointer(Checkpointing(), KIND)
            model = fit(
                self._passages, settings, self._start(settings), self._plan, Ranks(), unsaved
            )
            by_topic = quality.coherence(model), quality.exclusivity(model)
            gain = Completion(model.usage, self._passages.counts.idf, self._held).gain_per_word()
            measures = [*map(_mean, by_topic), self._heldout(model), gain]
            return compared_words(model), measures

        words, measures = zip(*map(measure, range(self._scan.seeds)), strict=True)
        fields: dict[str, Any] = {"suggested": is_suggested}
        for name, values in zip(MEASURES[1:], zip(*measures, strict=True), strict=True):
            fields[name], fields[f"{name}_spread"] = mean_and_spread(values)
        return ScanRow(topics, round(stability(words), 6), **fields)

    def _start(self, settings: SteSettings) -> Start:
        counts, threads = self._passages.vocabulary.token_counts, self._plan.threads
        return start_from_scratch(settings, settings.seed, threads, lambda: self._vectors, counts)

    def _heldout(self, model: SteModel) -> float:
        passages, inferencer = self._held.passages, Inferencer(model)

        def complete(group: slice) -> Doubles:
            return inferencer.completions(passages[group], group.start)

        groups = group_by_length(passages.lengths, CHUNK_TOKENS // 4, CHUNK_DOCUMENTS)
        sums = [np.zeros((1, 2)), *parallel_map(complete, groups, self._plan.threads)]
        total, pairs = np.concatenate(sums).sum(axis=0).tolist()
        return float(total / pairs) if pairs else math.nan


def _mean(values: Doubles) -> float:
    """Of those that are not NaN."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan
