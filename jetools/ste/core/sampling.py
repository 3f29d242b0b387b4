"""Which tokens are kept, and which words are drawn as negatives."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import AnyArray, Floats, Ids
from jetools.ste.core._tallies import fill_alias_table

# Negatives are drawn by count to this power, as in word2vec.
NOISE_POWER = 0.75


def keep_chances(counts: AnyArray, sample: float) -> Floats:
    """Each word's chance to survive word2vec's subsampling at the threshold `sample`."""
    occurrences = np.maximum(counts, 1).astype(np.float64)
    rarity = sample * occurrences.sum() / occurrences
    keep = np.minimum(np.sqrt(rarity) + rarity, 1) if sample else np.ones(len(counts))
    return np.asarray(keep, np.float32)


@dataclasses.dataclass(frozen=True)
class Sampling:
    """`keep` is each word's chance to survive subsampling; `noise` is an alias table (alias.h)."""

    keep: Floats
    noise: Ids

    @classmethod
    def from_counts(
        cls, counts: AnyArray, sample: float, noise_counts: AnyArray | None = None
    ) -> "Sampling":
        """Negatives are drawn by `noise_counts`, by default the same `counts`."""
        drawn = counts if noise_counts is None else noise_counts
        weights = np.maximum(drawn, 1).astype(np.float64) ** NOISE_POWER
        noise = np.empty((len(counts), 2), np.uint32)
        fill_alias_table(weights / weights.mean(), noise)
        return cls(keep_chances(counts, sample), noise)
