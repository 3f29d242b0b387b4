"""All that changes during training, and so all that a checkpoint holds."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from jetools.checkpoint import Checkpointer, Snapshot
from jetools.formats.container import Arrays, Container, Rows, corrupt
from jetools.runtime.arrays import AnyArray
from jetools.runtime.mpi import Ask, Ranks
from jetools.ste.core.parameters import TopicVectors
from jetools.ste.settings import SteSettings
from jetools.ste.training.token_store import TokenStore


class TrainingState:
    """`position` counts this rank's tokens so far, and `round` the rounds that have ended."""

    def __init__(
        self, documents: TokenStore, size: int, settings: SteSettings, team: Ranks
    ) -> None:
        self._documents, self._size, self._settings, self._team = documents, size, settings, team
        documents.reset_mixtures(settings.mixture_width)
        self._loss_sums = np.zeros((settings.epochs or 1, 2))
        # Each rank has arrays of its own; the vectors are the same on all.
        self._local = {**vars(documents.mixtures), "losses": self._loss_sums}
        self._local_shapes = team.gather({name: array.shape for name, array in self._local.items()})
        self.vectors = TopicVectors.zeros(size, settings.dim, settings.topics)
        self.position = self.round = 0
        self.has_topics = False

    def add_loss(self, epoch: int, loss: float, pairs: float) -> float:
        """Returns the epoch's mean so far."""
        self._loss_sums[epoch] += loss, pairs
        return float(self._loss_sums[epoch, 0] / max(self._loss_sums[epoch, 1], 1))

    def mean_losses(self) -> list[float]:
        sums = np.sum(self._team.gather(self._loss_sums), axis=0)
        return [loss / max(pairs, 1) for loss, pairs in sums.tolist()]

    def save_if_due(self, checkpointer: Checkpointer) -> None:
        positions = self._team.gather(self.position)

        def snapshot(ask: Ask) -> Snapshot:
            header = {"positions": positions, "round": self.round, "has_topics": self.has_topics}
            header["mixture_width"] = self._settings.mixture_width
            return header, {
                **self.vectors.arrays(),
                **self._rank_arrays(ask, self._settings.mixture_width),
            }

        checkpointer.poll_together(self._team, snapshot, self._local_rows)

    def restore(self, checkpointer: Checkpointer, rounds: int) -> bool:
        """Whether there was a checkpoint to go on from. An epoch has so many `rounds`."""
        settings, vectors, documents = self._settings, self.vectors, self._documents
        shared = {"input.shared": vectors.input.shared, "output.shared": vectors.output.shared}

        def into(state: Container) -> Arrays:
            width = min(max(state.field("mixture_width", int), 1), settings.mixture_width)
            return {**shared, **self._rank_arrays(lambda _request: [], width)}

        saved = checkpointer.restore(into)
        if saved is None:
            return False
        self.vectors = TopicVectors.read(saved, self._size, settings.dim, settings.topics)
        positions = saved.field("positions", list)
        self.round, self.has_topics = saved.field("round", int), saved.field("has_topics", bool)
        topics = documents.mixtures.topics
        if (
            [type(position) for position in positions] != [int] * self._team.size
            or not np.isfinite(self._loss_sums).all()
            or any(topics[numbers].max() >= settings.topics for numbers in documents.chunks())
        ):
            raise corrupt(saved.label, "a position, a loss or a topic is out of range")
        self.position, epoch = positions[self._team.rank], self.round // rounds
        if not (
            0 <= self.round <= len(self._loss_sums) * rounds
            and epoch * documents.tokens <= self.position <= (epoch + 1) * documents.tokens
        ):
            raise corrupt(saved.label, "its place in the training is impossible")
        return True

    def _rank_arrays(self, ask: Ask, width: int) -> dict[str, Rows]:
        """The mixtures have `width` columns. In a file they may have fewer than in this run."""
        return {
            f"rank.{rank}.{name}": _RankRows(
                self._local[name].dtype,
                shape if name == "losses" else (shape[0], width),
                rank,
                name,
                ask,
                self._fill,
            )
            for rank, shapes in enumerate(self._local_shapes)
            for name, shape in shapes.items()
        }

    def _local_rows(self, request: tuple[int, str, slice]) -> AnyArray | None:
        rank, name, rows = request
        self._documents.release()
        return self._local[name][rows] if rank == self._team.rank else None

    def _fill(self, request: tuple[int, str, slice], values: AnyArray) -> None:
        if (rows := self._local_rows(request)) is not None:
            rows[:, : values.shape[1]] = values


@dataclasses.dataclass(frozen=True)
class _RankRows:
    """One rank's array, read and written in slices: it may be on another machine, or on disk."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    rank: int
    name: str
    ask: Ask
    fill: Callable[[tuple[int, str, slice], AnyArray], None]

    def __getitem__(self, rows: slice, /) -> AnyArray:
        return np.asarray(self.ask((self.rank, self.name, rows))[self.rank])

    def __setitem__(self, rows: slice, values: AnyArray, /) -> None:
        self.fill((self.rank, self.name, rows), values)
