"""Which tokens are kept, and which words are drawn as negatives."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import AnyArray, Floats, Ids, paged_zeros
from jetools.ste.core._tallies import fill_alias_table

# Negatives are drawn by count to this power, as in word2vec.
NOISE_POWER = 0.75
# Words take turns with so many samples of negatives, so that no one sample's quirks favour a topic.
NOISE_GROUPS = 16
# Bounds the cache of expected terms to 32 MB.
MOST_CACHE_BITS = 22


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
        occurrences = np.maximum(counts, 1).astype(np.float64)
        rarity = sample * occurrences.sum() / occurrences
        keep = np.minimum(np.sqrt(rarity) + rarity, 1) if sample else np.ones(len(counts))
        drawn = counts if noise_counts is None else noise_counts
        weights = np.maximum(drawn, 1).astype(np.float64) ** NOISE_POWER
        noise = np.empty((len(counts), 2), np.uint32)
        fill_alias_table(weights / weights.mean(), noise)
        return cls(keep.astype(np.float32), noise)


@dataclasses.dataclass(frozen=True)
class ExpectedNoise:
    """Fixed samples of negatives, a row of `words` for each (je_ste_noise in csrc/ste/ste.h)."""

    words: Ids
    topics: int
    cache: AnyArray

    @classmethod
    def from_counts(cls, counts: AnyArray, each: int, topics: int) -> "ExpectedNoise":
        """Each sample has evenly spaced quantiles of the noise, and a multiple of four of them."""
        ends = np.cumsum(np.maximum(counts, 1).astype(np.float64) ** NOISE_POWER)
        size = NOISE_GROUPS * 4 * -(-each // 4)
        words = np.searchsorted(ends, (np.arange(size) + 0.5) / size * ends[-1]).astype(np.uint32)
        cache = paged_zeros(noise_cells(len(counts), topics), np.uint64)
        return cls(np.ascontiguousarray(words.reshape(-1, NOISE_GROUPS).T), topics, cache)


def noise_cells(words: int, topics: int) -> int:
    return 1 << min((words * topics).bit_length(), MOST_CACHE_BITS)
