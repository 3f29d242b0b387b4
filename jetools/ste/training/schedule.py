"""When things happen in a run: rounds, learning rates and chunk sizes.

An epoch is a fixed number of rounds; MPI ranks exchange their updates between two rounds. A round
is a number of chunks, each of which one thread trains.
"""

import dataclasses
import math

from jetools.runtime.arrays import Counts
from jetools.ste.settings import SteSettings

# A signal is answered only between chunks, so a chunk must not take long.
LARGEST_CHUNK_TOKENS = 1 << 17
# The rate is constant within a chunk, and each thread needs its own, so a small corpus needs many.
CHUNKS_PER_EPOCH = 128
# From WeMAP's vectors the rate matters less, and a smaller chunk would cost more to hand out than
# to train.
SMALLEST_CHUNK_TOKENS = 512
# For each thread, under MPI, whose messages advance only between chunks.
CHUNKS_PER_ROUND = 8
# On each rank: enough work for many threads, yet only seconds for one, as a checkpoint under MPI
# waits for the end of a round.
ROUND_TOKENS = 1 << 21
# Keeps the ranks' copies close on a small corpus, and lets the warm start end within an epoch.
FEWEST_ROUNDS = 40
# The rate falls linearly to this part of --learning-rate, as in word2vec.
FINAL_RATE = 1e-4


@dataclasses.dataclass(frozen=True)
class Chunk:
    """The documents with these `numbers`. `position` counts the tokens of the run before them."""

    numbers: Counts
    tokens: int
    position: int


class Schedule:
    """`tokens` is the size of this rank's text, and `all_tokens` that of all `ranks` together.

    The first `warm_fraction` of the run is plain skip-gram.
    """

    def __init__(
        self, settings: SteSettings, warm_fraction: float, tokens: int, all_tokens: int, ranks: int
    ) -> None:
        self._settings, self._tokens = settings, tokens
        self.epochs = settings.epochs or 1
        self.rounds_per_epoch = max(all_tokens // ranks // ROUND_TOKENS, FEWEST_ROUNDS)
        self.rounds = self.epochs * self.rounds_per_epoch
        self.tokens_per_round = all_tokens / self.rounds_per_epoch
        self.first_topic_round = math.inf
        if settings.topics > 1:
            self.first_topic_round = math.ceil(warm_fraction * self.epochs * self.rounds_per_epoch)
        self.parting_round = math.inf
        if settings.published and settings.starts_even:
            self.parting_round = math.ceil(settings.even_start.parted * self.rounds)
        # Training pauses at these rounds, with no chunk under way and no exchange open.
        self.phase_ends = self.first_topic_round, self.parting_round, self.rounds

    def rate_in_round(self, number: int) -> float:
        return self._rate(number / self.rounds)

    def rate_at(self, position: int) -> float:
        """The learning rate after so many of this rank's tokens."""
        return self._rate(position / (self.epochs * self._tokens))

    def parted_at(self, position: int) -> bool:
        """Whether topics may be pruned after so many of this rank's tokens."""
        return self._has_passed(self._settings.even_start.parted, position)

    def paired_at(self, position: int) -> bool:
        """Whether the two words of a pair may have different topics by then."""
        return self._has_passed(self._settings.even_start.paired, position)

    def round_is_over(self, number: int, position: int) -> bool:
        return position * self.rounds_per_epoch >= (number + 1) * self._tokens

    def chunk_tokens(self, threads: int, distributed: bool) -> int:
        settings = self._settings
        # Settings that make a token slower get smaller chunks, which then take about as long.
        cost = settings.inner_iterations * (1 if settings.shared_negatives else settings.window)
        cost *= 1 if settings.prune and not settings.starts_even else settings.topics
        size = min(LARGEST_CHUNK_TOKENS // cost, self._tokens // CHUNKS_PER_EPOCH)
        if settings.starts_from_wemap:
            size = max(size, SMALLEST_CHUNK_TOKENS // cost)
        if distributed:
            size = min(size, self._tokens // (self.rounds_per_epoch * CHUNKS_PER_ROUND * threads))
        return size + 1

    def _has_passed(self, part: float, position: int) -> bool:
        return not self._settings.starts_even or position >= part * self.epochs * self._tokens

    def _rate(self, elapsed: float) -> float:
        settings, peak = self._settings, self._settings.peak_rate
        parted = settings.even_start.parted if settings.starts_even else 0
        if elapsed >= parted:
            return peak * max((1 - elapsed) / (1 - parted), FINAL_RATE)
        first, last = peak / 200, peak
        if rates := settings.even_start.parting_rates:
            first, last = (rate / settings.inner_iterations for rate in rates)
        return float(first * (last / first) ** (elapsed / parted))
