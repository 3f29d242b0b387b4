"""Each context word's noise variance, under an inverse-gamma prior that is fitted to them all.

With n = sum of f and S = sum of f r^2 over a word's pairs, the prior's shape a and scale b maximise

    sum over words of  a log b - log G(a) + log G(a + n/2) - (a + n/2) log(b + S/2)

and the variance is the posterior's mode, (b + S/2) / (a + 1 + n/2).
"""

import math

import numpy as np

from jetools.runtime.arrays import Doubles

# The shape runs away when all variances are equal; by this value the prior already decides them.
SHAPE_RANGE = (0.1, 1e4)
# Two numbers need no more data than this, and the fit is a serial step of every epoch.
FITTED_WORDS = 2048
SMALLEST_VARIANCE = 1e-10
# Less than this is lost in rounding beside the prior's shape, and then the fit has no solution.
SMALLEST_WEIGHT = 1e-8
_GOLDEN = (math.sqrt(5) - 1) / 2


def estimate_variances(weights: Doubles, misfits: Doubles) -> Doubles:
    """`weights` is n and `misfits` is S. A word without pairs gets the prior's mode."""
    seen = np.flatnonzero(weights > SMALLEST_WEIGHT)
    if not len(seen):
        return np.ones_like(weights)
    misfits = np.maximum(misfits, SMALLEST_VARIANCE * weights)
    sample = seen[:: -(-len(seen) // FITTED_WORDS)]
    shape, scale = fit_prior(weights[sample], misfits[sample])
    return (scale + misfits / 2) / (shape + 1 + weights / 2)


def scaled_precisions(variances: Doubles, weights: Doubles) -> Doubles:
    """1 / variance, scaled to a weighted mean of 1 so that the learning rate keeps its meaning."""
    if not weights.any():
        return np.ones_like(variances)
    return np.asarray(weights.sum() / (weights / variances).sum() / variances)


def fit_prior(weights: Doubles, misfits: Doubles) -> tuple[float, float]:
    """A golden-section search over log(shape), with the best scale for each shape."""
    half_weights, half_misfits = weights / 2, misfits / 2

    def evidence(log_shape: float) -> float:
        shape = math.exp(log_shape)
        scale, shapes = _best_scale(shape, half_weights, half_misfits), shape + half_weights
        prior = len(shapes) * (shape * math.log(scale) - math.lgamma(shape))
        return prior + float((log_gamma(shapes) - shapes * np.log(scale + half_misfits)).sum())

    far, end = map(math.log, SHAPE_RANGE)
    best = far + _GOLDEN * (end - far)
    highest = evidence(best)
    for _ in range(20):
        probe = far + _GOLDEN * (best - far)
        if (height := evidence(probe)) > highest:
            end, best, highest = best, probe, height
        else:
            far, end = end, probe
    return math.exp(best), _best_scale(math.exp(best), half_weights, half_misfits)


def _best_scale(shape: float, half_weights: Doubles, half_misfits: Doubles) -> float:
    """Solves sum (a + n/2) b / (b + S/2) = words * a by Newton's method.

    The left side rises and is concave in b, so from b = 0 the steps climb without overshooting.
    """
    shapes, scale = shape + half_weights, 0.0
    for _ in range(100):
        inverse = 1 / (scale + half_misfits)
        terms = shapes * inverse
        step = (len(shapes) * shape - scale * terms.sum()) / (terms * inverse * half_misfits).sum()
        scale += float(step)
        if step < 1e-7 * scale:
            break
    return scale


def log_gamma(x: Doubles) -> Doubles:
    """Stirling's series at x + 4, which is good to 4e-8 for any x > 0."""
    z = x + 4
    series = (1 / 12 - (1 / 360 - 1 / (1260 * z * z)) / (z * z)) / z
    stirling = (z - 0.5) * np.log(z) - z + math.log(2 * math.pi) / 2 + series
    return np.asarray(stirling - np.log(x * (x + 1) * (x + 2) * (x + 3)))
