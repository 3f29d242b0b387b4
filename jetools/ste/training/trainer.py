"""The course of a training run: skip-gram, the start of the topics, then EM."""

import dataclasses
import functools
import math
from collections.abc import Iterator

import numpy as np

from jetools.checkpoint import Checkpointer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Counts
from jetools.runtime.mpi import Ranks
from jetools.runtime.progress import Progress
from jetools.runtime.settings import diverged
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map
from jetools.ste.core._kernels import Kernel
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.parameters import WordTopics, randomize
from jetools.ste.core.sampling import Sampling
from jetools.ste.inference.fold_in import FoldIn
from jetools.ste.model import SteModel
from jetools.ste.settings import SteSettings
from jetools.ste.training.distributed.balance import balance_sides
from jetools.ste.training.distributed.exchange import Exchange
from jetools.ste.training.state import TrainingState
from jetools.ste.training.summaries import Summarizer
from jetools.ste.training.token_store import TokenStore

LARGEST_PIECE_TOKENS = 1 << 17
# The rate is constant within a piece, and threads share pieces, so even a small corpus needs many.
PIECES_PER_EPOCH = 128
# On each rank: work enough for many threads, yet a pause is seconds away even on one.
ROUND_TOKENS = 1 << 21
FEWEST_ROUNDS = 40
# For each thread. MPI moves its messages only between pieces.
PIECES_PER_ROUND = 8
FINAL_RATE = 1e-4
INITIAL_LENGTH = 0.3
# A mean loss so many times that of untrained vectors can only come from steps that overshoot.
DIVERGED_LOSS = 5
RESCORES = 2
RESCORE_WEIGHT = 0.3


@dataclasses.dataclass(frozen=True)
class Piece:
    """Some documents of one epoch. `position` counts the tokens of the run before them."""

    numbers: Counts
    tokens: int
    position: int


class Trainer:
    """An epoch is a number of rounds. Between two rounds, ranks exchange their updates."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        documents: TokenStore,
        summarizer: Summarizer,
        settings: SteSettings,
        threads: int,
        team: Ranks,
    ) -> None:
        self._vocabulary, self._documents, self._summarizer = vocabulary, documents, summarizer
        self._settings, self._threads, self._team = settings, threads, team
        self._sampling = Sampling.from_counts(vocabulary.counts, settings.sample)
        self._state = TrainingState(documents, len(vocabulary), settings, team)
        self._seed = (settings.seed + (team.rank << 48)) % (1 << 64)
        self._all_tokens = sum(team.gather(documents.tokens))
        self._epochs = settings.epochs or 1
        self._rounds = max(self._all_tokens // team.size // ROUND_TOKENS, FEWEST_ROUNDS)
        warm = settings.warm_fraction if settings.init == "warm" else 0
        self._exchange: Exchange | None = None
        self._first_topic_round = math.inf
        if settings.topics > 1:
            self._first_topic_round = math.ceil(warm * self._epochs * self._rounds)

    def run(self, checkpointer: Checkpointer) -> SteModel:
        state, size = self._state, self._team.size
        save = functools.partial(state.save_if_due, checkpointer)
        with checkpointer.watching():
            if not state.restore(checkpointer, self._rounds):
                self._randomize()
            total = self._epochs * self._documents.tokens * size
            with Progress("training", total, "words", state.position * size) as progress:
                while True:
                    if not state.has_topics and state.round >= self._first_topic_round:
                        with checkpointer.abandoning(self._team, save):
                            self._start_topics()
                    if state.round >= self._epochs * self._rounds:
                        break
                    self._train_until_pause(checkpointer, progress)
                    # Ranks' copies differ while an exchange is open, so none could be saved.
                    if self._exchange is None:
                        save()
            with checkpointer.abandoning(self._team, save):
                model = self._summarize()
            save()
        return model

    def _randomize(self) -> None:
        settings, state = self._settings, self._state
        if self._first_topic_round == 0 and not settings.tied:
            index = WordTopics.complete(len(self._vocabulary), settings.topics)
            state.vectors = state.vectors.with_offsets(index)
        side = state.vectors.input
        rows = side.offsets if len(side.offsets) else side.shared
        randomize(rows, settings.dim, INITIAL_LENGTH, settings.seed, self._threads)

    def _start_topics(self) -> None:
        """Give every document a mixture, and then the pairs that are used an offset."""
        settings, state, documents = self._settings, self._state, self._documents
        rows = state.vectors.input.shared
        places = self._summarizer.cluster(rows) if settings.init == "warm" else None

        def start(numbers: Counts) -> None:
            if places:
                shares = places.guess(documents.spans(numbers), rows)
            else:
                random = np.random.default_rng([self._seed, numbers[0]])
                shares = random.standard_exponential((len(numbers), settings.topics), np.float32)
            documents.mixtures[numbers] = self._live(Mixtures.from_dense(shares, settings.topics))

        for _ in parallel_map(start, documents.pieces(), self._threads):
            pass
        if settings.tied:
            index = self._summarizer.word_usage().frequent_pairs(settings.min_sense_count)
            state.vectors = state.vectors.with_offsets(index)
        elif places:
            index = WordTopics.complete(len(self._vocabulary), settings.topics)
            state.vectors = state.vectors.with_offsets(index)
        state.has_topics = True

    def _train_until_pause(self, checkpointer: Checkpointer, progress: Progress) -> None:
        """Train to the end of the epoch or of the warm start, or until a checkpoint is due."""
        state, settings = self._state, self._settings
        epoch = state.round // self._rounds
        kernel = Kernel(active_build(), state.vectors, self._sampling, settings)
        fold_in = None
        exchange = self._exchange = self._exchange or self._open_exchange()
        if self._rescores_in(epoch):
            rows = state.vectors.input.shared
            state.topic_map = state.topic_map or self._summarizer.locate_topics(rows)
            fold_in = FoldIn(state.vectors, self._sampling, settings, state.topic_map)

        def train(piece: Piece) -> tuple[int, float, float]:
            return (piece.tokens, *self._train_piece(kernel, fold_in, piece))

        pieces = self._pieces(epoch, checkpointer, exchange)
        untrained = math.log(2) * (1 + settings.negative * settings.negative_weight)
        workers = 1 if settings.deterministic else self._threads
        for tokens, loss, pairs in parallel_map(train, pieces, workers):
            if not loss <= DIVERGED_LOSS * untrained * max(pairs, 100):
                raise diverged(settings.learning_rate)
            progress.advance(tokens * self._team.size, state.add_loss(epoch, loss, pairs))
        last_rounds = (self._first_topic_round, self._epochs * self._rounds)
        if exchange and (exchange.paused or state.round in last_rounds):
            exchange.settle()
            self._exchange = None
            if settings.tied and state.round == last_rounds[1]:
                balance_sides(state.vectors, self._vocabulary.counts)
        if state.round == (epoch + 1) * self._rounds:
            state.topic_map = None

    def _open_exchange(self) -> Exchange | None:
        if self._team.size == 1:
            return None
        counts = np.maximum(self._vocabulary.counts, 1)
        uses = counts / counts.sum() * self._sampling.keep * (self._all_tokens / self._rounds)
        state, last = self._state, self._epochs * self._rounds
        return Exchange(
            self._team,
            state.vectors,
            self._settings,
            uses,
            lambda number: self._rate(number / last),
            self._rounds,
            state.round,
            self._threads,
        )

    def _rate(self, elapsed: float) -> float:
        return self._settings.learning_rate * max(1 - elapsed, FINAL_RATE)

    def _pieces(
        self, epoch: int, checkpointer: Checkpointer, exchange: Exchange | None
    ) -> Iterator[Piece]:
        """Moves the state on as it hands pieces out; all are done before it is next saved."""
        settings, documents, state = self._settings, self._documents, self._state
        # Costly settings get small pieces, so that a signal is still answered soon.
        cost = settings.inner_iterations * (1 if settings.shared_negatives else settings.window)
        cost *= 1 if settings.prune else settings.topics
        size = min(LARGEST_PIECE_TOKENS // cost, documents.tokens // PIECES_PER_EPOCH) + 1
        if exchange:
            size = min(
                size, documents.tokens // (self._rounds * PIECES_PER_ROUND * self._threads) + 1
            )
        done = state.position - epoch * documents.tokens
        shuffled = documents.shuffled_pieces([self._seed, epoch], size, done)
        while state.round < (epoch + 1) * self._rounds:
            while state.position * self._rounds < (state.round + 1) * documents.tokens:
                numbers, tokens = next(shuffled)
                state.position += tokens
                yield Piece(numbers, tokens, state.position - tokens)
                self._team.move_messages()
                if not exchange and checkpointer.due():
                    return
            state.round += 1
            if exchange:
                exchange.end_round(checkpointer.due())
            if (exchange and exchange.paused) or state.round == self._first_topic_round:
                return

    def _train_piece(
        self, kernel: Kernel, fold_in: FoldIn | None, piece: Piece
    ) -> tuple[float, float]:
        settings, documents = self._settings, self._documents
        spans = documents.spans(piece.numbers)
        if self._state.has_topics:
            mixtures = documents.mixtures[piece.numbers]
        else:
            mixtures = Mixtures.from_dense(np.ones((len(spans), 1)), 1)
        if fold_in:
            # Eq. 8 cannot revive a pruned topic, so mix in a fit over all of them.
            fitted = fold_in.fit(spans, np.clip(spans.lengths // 16, 8, 128)).dense(settings.topics)
            blend = RESCORE_WEIGHT * fitted + (1 - RESCORE_WEIGHT) * mixtures.dense(settings.topics)
            mixtures = self._live(Mixtures.from_dense(blend, settings.topics))
        rate = self._rate(piece.position / (self._epochs * documents.tokens))
        streams = piece.numbers + piece.position // documents.tokens * len(documents)
        loss, pairs = kernel.train(spans, mixtures, streams, self._seed, rate).sum(axis=0)
        if self._state.has_topics:
            documents.mixtures[piece.numbers] = self._live(mixtures)
        return loss, pairs

    def _rescores_in(self, epoch: int) -> bool:
        """A few epochs, evenly spaced through EM."""
        settings = self._settings
        if not (self._state.has_topics and settings.prune):
            return False
        first = self._first_topic_round / self._rounds
        places = np.linspace(first, self._epochs, RESCORES + 2)[1:-1]
        return epoch >= first + 1 and epoch in np.round(places)

    def _live(self, mixtures: Mixtures) -> Mixtures:
        return mixtures.pruned(self._settings.mixture_width, self._settings.prune)

    def _summarize(self) -> SteModel:
        state, summarizer, documents = self._state, self._summarizer, self._documents
        for side in (state.vectors.input, state.vectors.output):
            if not math.isfinite(float(side.shared.sum()) + float(side.offsets.sum())):
                raise diverged(self._settings.learning_rate)
        if not state.has_topics:
            for numbers in documents.pieces():
                documents.mixtures.shares[numbers] = 1
        topic_map, typical = summarizer.describe_topics(state.vectors.input.shared)
        return SteModel(
            self._vocabulary,
            self._settings,
            state.mean_losses(),
            state.vectors,
            summarizer.word_usage(),
            summarizer.bigram_usage(),
            topic_map,
            typical,
            summarizer.document_count,
            summarizer.document_frequencies,
        )
