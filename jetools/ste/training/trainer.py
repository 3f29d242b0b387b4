"""The training loop: any skip-gram that was asked for, the first topics, then EM."""

import dataclasses
import functools
import math
from collections.abc import Iterator

import numpy as np

from jetools.checkpoint import Checkpointer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Counts
from jetools.runtime.errors import diverged
from jetools.runtime.mpi import Ranks
from jetools.runtime.progress import Progress
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map
from jetools.ste.core._kernels import Kernel
from jetools.ste.core.constants import InferenceConstants
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.parameters import WordTopics
from jetools.ste.core.prior import Prior
from jetools.ste.core.ranking import naming_frequencies
from jetools.ste.core.sampling import Sampling
from jetools.ste.model import SteModel
from jetools.ste.settings import SteSettings
from jetools.ste.training.distributed.balance import balance_sides
from jetools.ste.training.distributed.exchange import Exchange
from jetools.ste.training.hot_rows import HotRows
from jetools.ste.training.schedule import Chunk, Schedule
from jetools.ste.training.start import Start, shorten_common_part
from jetools.ste.training.state import TrainingState
from jetools.ste.training.summaries import Summarizer
from jetools.ste.training.token_store import TokenStore

# A mean loss so many times that of untrained vectors can only come from steps that overshoot.
# A chunk counts as at least so many pairs, so that a few unlucky ones cannot stop a run.
DIVERGED_LOSS, FEWEST_JUDGED_PAIRS = 5, 100


def rank_seed(seed: int, rank: int) -> int:
    """Gives each rank random numbers of its own."""
    return (seed + (rank << 48)) % (1 << 64)


class Trainer:
    """Takes `state` from `start`, or from a checkpoint, to the end of the run."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        documents: TokenStore,
        summarizer: Summarizer,
        state: TrainingState,
        start: Start,
        settings: SteSettings,
        threads: int,
        team: Ranks,
    ) -> None:
        self._vocabulary, self._documents, self._summarizer = vocabulary, documents, summarizer
        self._state, self._start = state, start
        self._settings, self._threads, self._team = settings, threads, team
        self._counts = vocabulary.token_counts if start.counts is None else start.counts
        self._sampling = Sampling.from_counts(
            vocabulary.token_counts, settings.sample, self._counts
        )
        self._prior: Prior | None = None
        self._seed = rank_seed(settings.seed, team.rank)
        all_tokens = sum(team.gather(documents.tokens))
        self._schedule = Schedule(
            settings, start.warm_fraction, documents.tokens, all_tokens, team.size
        )
        self._exchange: Exchange | None = None

    def run(self, checkpointer: Checkpointer) -> SteModel:
        state, schedule = self._state, self._schedule
        save = functools.partial(state.save_if_due, checkpointer)
        # Until there are vectors, there is nothing that a checkpoint could save.
        if not state.restore(checkpointer, schedule.rounds_per_epoch):
            state.vectors = self._start.vectors(state.vectors)
        with checkpointer.watching():
            if not state.has_topics and schedule.first_topic_round <= schedule.rounds:
                self._train_stage("warm start", int(schedule.first_topic_round), checkpointer)
                with checkpointer.abandoning(self._team, save):
                    self._start_topics()
            self._train_stage("training", schedule.rounds, checkpointer)
            with checkpointer.abandoning(self._team, save):
                model = self._summarize()
            checkpointer.request_last_save()
            save()
        return model

    def _train_stage(self, label: str, end: int, checkpointer: Checkpointer) -> None:
        """Up to round `end`. Stages differ in speed, so each estimates its own time left."""
        state, ranks = self._state, self._team.size
        if state.round >= end:
            return
        total = end * self._documents.tokens // self._schedule.rounds_per_epoch * ranks
        with Progress(label, total, "words", state.position * ranks) as progress:
            while state.round < end:
                self._train_until_pause(checkpointer, progress)
                # Ranks' copies differ while an exchange is open, so none could be saved.
                if self._exchange is None:
                    state.save_if_due(checkpointer)

    def _start_topics(self) -> None:
        """Give every document a mixture, and then an offset to each pair that needs one."""
        settings, state, documents = self._settings, self._state, self._documents
        self._prior = None  # its means are for the present pairs
        first_mixtures = self._start.topics(self._summarizer, state.vectors)

        def assign(numbers: Counts) -> None:
            shares = first_mixtures(documents.spans(numbers), numbers)
            documents.mixtures[numbers] = Mixtures.from_dense(
                shares, settings.mixture_width, settings.prune
            )

        for _ in parallel_map(assign, documents.large_chunks(), self._threads):
            pass
        if settings.tied:
            index = self._summarizer.word_usage().frequent_pairs(settings.min_sense_count)
            state.vectors = state.vectors.with_offsets(index)
        elif len(state.vectors.index) < len(self._vocabulary) * settings.topics:
            index = WordTopics.complete(len(self._vocabulary), settings.topics)
            state.vectors = state.vectors.with_offsets(index)
        state.has_topics = True

    def _train_until_pause(self, checkpointer: Checkpointer, progress: Progress) -> None:
        """Train to the end of the epoch or of a phase, or until a checkpoint is due."""
        state, settings, schedule = self._state, self._settings, self._schedule
        first_round, epoch = state.round, state.round // schedule.rounds_per_epoch
        prior = self._prior = self._prior or self._start.prior(state.vectors.index)
        kernel = same = Kernel(active_build(), state.vectors, self._sampling, settings, prior)
        if settings.starts_even and settings.same_topic_chance < 1:
            shared_topic = dataclasses.replace(settings, same_topic=1.0)
            same = Kernel(active_build(), state.vectors, self._sampling, shared_topic, prior)
        exchange = self._exchange = self._exchange or self._open_exchange()
        workers = 1 if settings.deterministic else self._threads
        tokens = self._documents.tokens * schedule.epochs
        hot = HotRows(state.vectors, self._counts, self._sampling.keep, settings, tokens, workers)

        def train(chunk: Chunk) -> tuple[int, float, float]:
            chosen = kernel if schedule.paired_at(chunk.position) else same
            return (chunk.tokens, *self._train_chunk(chosen, hot, chunk))

        chunks = self._chunks(epoch, checkpointer, exchange)
        untrained = math.log(2) * (1 + settings.negative * settings.negative_weight)
        for tokens, loss, pairs in parallel_map(train, chunks, workers):
            if not loss <= DIVERGED_LOSS * untrained * max(pairs, FEWEST_JUDGED_PAIRS):
                raise diverged(settings.peak_rate)
            progress.advance(tokens * self._team.size, state.add_loss(epoch, loss, pairs))
        if exchange and (exchange.paused or state.round in schedule.phase_ends):
            exchange.settle()
            self._exchange = None
            # Balancing stretches the space, which an update must keep.
            if settings.tied and state.round == schedule.rounds and prior is None:
                balance_sides(state.vectors, self._vocabulary.counts)
        if first_round < state.round == schedule.parting_round:
            shorten_common_part(state.vectors)

    def _open_exchange(self) -> Exchange | None:
        if self._team.size == 1:
            return None
        counts, schedule = np.maximum(self._counts, 1), self._schedule
        return Exchange(
            self._team,
            self._state.vectors,
            self._settings,
            counts / counts.sum() * self._sampling.keep * schedule.tokens_per_round,
            self._vocabulary.by_frequency,
            schedule.rate_in_round,
            schedule.rounds_per_epoch,
            self._state.round,
            self._threads,
        )

    def _chunks(
        self, epoch: int, checkpointer: Checkpointer, exchange: Exchange | None
    ) -> Iterator[Chunk]:
        """Advances the state as it hands chunks out; all are trained before it is next saved."""
        schedule, documents, state = self._schedule, self._documents, self._state
        size = schedule.chunk_tokens(self._threads, distributed=exchange is not None)
        done = state.position - epoch * documents.tokens
        shuffled = documents.shuffled_chunks([self._seed, epoch], size, done)
        while state.round < (epoch + 1) * schedule.rounds_per_epoch:
            while not schedule.round_is_over(state.round, state.position):
                numbers, tokens = next(shuffled)
                state.position += tokens
                yield Chunk(numbers, tokens, state.position - tokens)
                self._team.move_messages()
                if not exchange and checkpointer.due():
                    return
            state.round += 1
            if exchange:
                exchange.end_round(checkpointer.due())
            if (exchange and exchange.paused) or state.round in schedule.phase_ends:
                return

    def _train_chunk(self, kernel: Kernel, hot: HotRows, chunk: Chunk) -> tuple[float, float]:
        """Returns the summed loss of a sample of its pairs, and their number."""
        topics, documents = self._settings.topics, self._documents
        spans = documents.spans(chunk.numbers)
        if self._state.has_topics:
            mixtures = documents.mixtures[chunk.numbers]
        else:
            mixtures = Mixtures.from_dense(np.ones((len(spans), 1)), 1)
        rate = self._schedule.rate_at(chunk.position)
        # A random stream for each document and epoch, however the epoch is cut into chunks.
        streams = chunk.numbers + chunk.position // documents.tokens * len(documents)
        with hot.apart() as private:
            losses = kernel.train(spans, mixtures, streams, self._seed, rate, private)
        loss, pairs = losses.sum(axis=0)
        if self._state.has_topics:
            parted = self._schedule.parted_at(chunk.position)
            kept = self._prune(mixtures) if parted else mixtures.pruned(topics)
            documents.mixtures[chunk.numbers] = kept
        return loss, pairs

    def _prune(self, mixtures: Mixtures) -> Mixtures:
        return mixtures.pruned(self._settings.mixture_width, self._settings.prune)

    def _summarize(self) -> SteModel:
        state, summarizer, documents = self._state, self._summarizer, self._documents
        self._prior = None  # frees its means
        for side in (state.vectors.input, state.vectors.output):
            if not math.isfinite(float(side.shared.sum()) + float(side.offsets.sum())):
                raise diverged(self._settings.peak_rate)
        if not state.has_topics:
            for numbers in documents.chunks():
                documents.mixtures.shares[numbers] = 1
        topic_map, typical = summarizer.describe_topics(state.vectors.input.shared)
        usage, counts, names = summarizer.word_usage(), summarizer.counts, self._start.topic_names
        return SteModel(
            self._vocabulary,
            dataclasses.replace(self._settings, subwords=False),
            state.mean_losses(),
            state.vectors,
            usage,
            summarizer.bigram_usage(),
            topic_map,
            [[document.name for document in found] for found in typical],
            counts.documents,
            counts.document_frequencies,
            InferenceConstants.of(self._settings),
            counts.whole_documents,
            [*names, *[""] * (self._settings.topics - len(names))],
            [np.array([d.place for d in found], np.int64).reshape(-1, 3) for found in typical],
            summarizer.cooccurrences(
                usage, naming_frequencies(self._vocabulary, counts.document_frequencies)
            ),
        )
