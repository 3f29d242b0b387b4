"""Detects GloVe records that are cut short, as they hold no vocabulary and no end marker."""

import numpy as np

from jetools.runtime.arrays import Doubles
from jetools.runtime.errors import JetoolsError

# The unused words at the end must be this many, and this share of the vocabulary, to count: a few
# words may well have no neighbours, such as those alone on their lines.
FEWEST_MISSING, SMALLEST_MISSING_SHARE = 8, 0.005


def check_glove_records(label: str, word_sums: Doubles) -> None:
    """Refuse records that have nearly every word up to some point, and none after it.

    A smaller corpus counted with this vocabulary thins out gradually instead, and passes.
    """
    present = word_sums > 0
    end = int(np.flatnonzero(present)[-1]) + 1
    missing = len(present) - end
    if missing < max(FEWEST_MISSING, SMALLEST_MISSING_SHARE * len(present)):
        return
    if present[max(0, end - missing) : end].mean() > 0.95:
        raise JetoolsError(
            f"{label}: the records stop at word {end:,} of the {len(present):,} in --vocab, so "
            "they are cut short or were counted with another vocabulary. Count them again, or "
            "give their own vocabulary."
        )
