"""The pairs of words that a lexicon links. A model stores them, so that its updates keep them."""

import dataclasses
import hashlib

import numpy as np

from jetools.formats.container import Container, corrupt
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, unit_rows
from jetools.runtime.threads import spans

# Values gathered at a time, which bounds the memory of a thread.
PIECE_FLOATS = 1 << 16
LARGEST_WEIGHT = 1e6


@dataclasses.dataclass(frozen=True, eq=False)
class Links:
    """Word i is linked to `others[starts[i]:starts[i + 1]]`, with those `weights`, and back."""

    starts: Counts
    others: Counts
    weights: Floats

    @classmethod
    def of_pairs(cls, words: int, first: Counts, second: Counts, weights: Floats) -> "Links":
        """A pair that is given twice, either way round, keeps its larger weight."""
        keys = np.concatenate([first * words + second, second * words + first])
        weights = np.tile(weights, 2)
        order = np.lexsort((-weights, keys))
        order = order[np.diff(keys[order], prepend=-1) > 0]
        owners, others = np.divmod(keys[order], words)
        return cls(np.searchsorted(owners, np.arange(words + 1)), others, weights[order])

    @property
    def degrees(self) -> Counts:
        return np.diff(self.starts)

    def without(self, other: "Links") -> "Links":
        kept = ~np.isin(self._keys(), other._keys())
        starts = np.concatenate([[0], np.cumsum(kept)])[self.starts]
        return Links(starts, self.others[kept], self.weights[kept])

    def means(self, vectors: Floats, ids: Counts) -> tuple[Doubles, Floats]:
        """The sum of each word's weights, and the weighted mean of its links' unit vectors."""
        degrees = self.starts[ids + 1] - self.starts[ids]
        ends, dim = np.cumsum(degrees), vectors.shape[1]
        totals, sums = np.zeros(len(ids)), np.zeros((len(ids), dim), np.float32)
        for piece in spans(int(ends[-1]), max(PIECE_FLOATS // dim, 1)):
            numbers = np.arange(piece.start, piece.stop)
            owners = np.searchsorted(ends, numbers, side="right")
            places = self.starts[ids[owners] + 1] - (ends[owners] - numbers)
            firsts, weights = np.flatnonzero(np.diff(owners, prepend=-1)), self.weights[places]
            units = unit_rows(vectors[self.others[places]])
            sums[owners[firsts]] += np.add.reduceat(weights[:, None] * units, firsts)
            totals[owners[firsts]] += np.add.reduceat(weights, firsts)
        sums /= np.where(totals > 0, totals, 1)[:, None]
        return totals, sums

    def renumbered(self, new_ids: Counts, words: int) -> "Links":
        """For a vocabulary of `words`, in which word i has `new_ids[i]`, or -1 if it is gone."""
        first, second = np.repeat(new_ids, self.degrees), new_ids[self.others]
        kept = (first >= 0) & (second >= 0)
        return Links.of_pairs(words, first[kept], second[kept], self.weights[kept])

    def arrays(self, name: str) -> dict[str, AnyArray]:
        return {f"{name}.{part}": array for part, array in vars(self).items()}

    @classmethod
    def read(cls, container: Container, name: str, words: int) -> "Links | None":
        if f"{name}.starts" not in container.arrays:
            return None
        starts = container.array(f"{name}.starts", np.int64, words + 1)
        others = container.array(f"{name}.others", np.int64, int(starts[-1]))
        weights = container.array(f"{name}.weights", np.float32, len(others))
        in_range = (others >= 0) & (others < words) & (weights > 0) & (weights <= LARGEST_WEIGHT)
        if starts[0] or (starts[1:] < starts[:-1]).any() or not in_range.all():
            raise corrupt(container.label, f"a link of its {name} is impossible")
        return cls(starts, others, weights)

    def digest(self) -> str:
        return hashlib.sha256(self._keys().tobytes() + self.weights.tobytes()).hexdigest()

    def _keys(self) -> Counts:
        words = len(self.starts) - 1
        return np.repeat(np.arange(words) * words, self.degrees) + self.others
