"""The numbers that the solver keeps beside each word's vector."""

import math

import numpy as np

from jetools.runtime.arrays import Counts, Doubles, Floats
from jetools.wemap.settings import Configuration
from jetools.wemap.training.objective import dampings, decay_precision, marginals

# The columns of the array, as in je_word of csrc/wemap/als.h.
BIAS, SHIFT, DAMPING, CHANCE, PRECISION, DECAY, PULL = range(COLUMNS := 7)


def word_numbers(config: Configuration, sums: Doubles, lengths: Counts) -> Floats:
    """A row for each word, given the sum and the number of its records.

    Gradient descent would draw `negative` x damping x length unobserved pairs for a word, and pick
    each partner by its share. A pair's weight here is the geometric mean of the two directions'
    expected draws, which is a product of one `CHANCE` for each word.
    """
    words = np.zeros((len(sums), COLUMNS), np.float32)
    damping = dampings(config, sums)
    shares = sums**config.negative_power * (damping if config.negative_power else 1)
    shifts = np.log(marginals(config, sums, len(sums))) - target_floor(config) / 2
    words[:, SHIFT], words[:, PRECISION] = shifts, 1
    words[:, DAMPING] = _in_16_bits(damping)
    words[:, CHANCE] = _in_16_bits(np.sqrt(damping * lengths * shares / shares.sum()))
    words[:, DECAY] = decay_precision(config, int(lengths.sum()), len(sums))
    # Every pair starts as if its words were independent, with a PMI of 0.
    words[:, BIAS] = np.log(marginals(config, sums, len(sums), "pmi"))
    words[:, BIAS] -= shifts + target_floor(config) / 2
    return words


def target_floor(config: Configuration) -> float:
    """What is taken off log(count + theta), so that an unobserved pair has the target 0."""
    return math.log(config.theta) if config.negative else 0.0


def _in_16_bits(values: Doubles) -> Floats:
    """Rounded to the upper half of a float32, which is what the table has room for."""
    bits = values.astype(np.float32).view(np.uint32)
    return np.asarray((bits + 0x8000 & 0xFFFF0000).view(np.float32))
