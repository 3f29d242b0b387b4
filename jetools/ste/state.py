"""All that changes during training, and so all that a checkpoint holds."""

from collections.abc import Iterator, Mapping

import numpy as np

from jetools.formats.checkpoint import Checkpointer, Snapshot
from jetools.formats.container import corrupt
from jetools.runtime.arrays import AnyArray
from jetools.ste.documents import Documents
from jetools.ste.settings import SteSettings
from jetools.ste.topic_map import TopicMap
from jetools.ste.vectors import TopicVectors


class TrainingState:
    """`position` counts the tokens trained on; `topic_map` is set in an epoch that rescores."""

    def __init__(self, documents: Documents, size: int, settings: SteSettings) -> None:
        self._documents, self._size, self._settings = documents, size, settings
        self._loss_sums = np.zeros((settings.epochs or 1, 2))
        self.vectors = TopicVectors.zeros(size, settings.dim, settings.topics)
        self.position = 0
        self.has_topics = False
        self.topic_map: TopicMap | None = None

    def add_loss(self, epoch: int, loss: float, pairs: float) -> float:
        """Returns the epoch's mean so far."""
        self._loss_sums[epoch] += loss, pairs
        return float(self._loss_sums[epoch, 0] / max(self._loss_sums[epoch, 1], 1))

    def mean_losses(self) -> list[float]:
        return [loss / max(pairs, 1) for loss, pairs in self._loss_sums.tolist()]

    def snapshot(self) -> Snapshot:
        arrays = {"losses": self._loss_sums, **self.vectors.arrays()}
        arrays |= self.topic_map.arrays() if self.topic_map else {}
        header = {"position": self.position, "has_topics": self.has_topics}
        return header, _WithMixtures(arrays, self._documents)

    def restore(self, checkpointer: Checkpointer) -> bool:
        """Whether there was a checkpoint to go on from."""
        settings, vectors = self._settings, self.vectors
        existing: dict[str, AnyArray] = {
            "losses": self._loss_sums,
            "input.shared": vectors.input.shared,
            "output.shared": vectors.output.shared,
        }
        saved = checkpointer.restore(_WithMixtures(existing, self._documents))
        if saved is None:
            return False
        self.vectors = TopicVectors.read(saved, self._size, settings.dim, settings.topics)
        self.position = saved.field("position", int)
        self.has_topics = saved.field("has_topics", bool)
        if "map.centroids" in saved.arrays:
            self.topic_map = TopicMap.read(saved, self.vectors.input.shared, settings.topics)
        mixtures = self._documents.mixtures
        if not 0 <= self.position <= len(self._loss_sums) * self._documents.tokens or any(
            mixtures.topics[numbers].max() >= settings.topics
            for numbers in self._documents.pieces()
        ):
            raise corrupt(saved.label, "its position or a topic is out of range")
        return True


class _WithMixtures(Mapping[str, AnyArray]):
    """Adds the mixtures a shelf at a time, so that spilled ones are never all in memory."""

    def __init__(self, arrays: dict[str, AnyArray], documents: Documents) -> None:
        self._arrays, self._documents = dict(arrays), documents
        for number, shelf in enumerate(documents.shelves):
            self._arrays[f"mixtures.{number}.topics"] = documents.mixtures.topics[shelf]
            self._arrays[f"mixtures.{number}.shares"] = documents.mixtures.shares[shelf]

    def __getitem__(self, name: str) -> AnyArray:
        self._documents.release()
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)
