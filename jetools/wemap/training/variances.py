"""Each context word's noise variance, under an inverse-gamma prior that is fitted to them all.

With n = sum of f and S = sum of f r^2 over a word's pairs, the prior's shape a and scale b maximise

    sum over words of  a log b - log G(a) + log G(a + n/2) - (a + n/2) log(b + S/2)

and the variance is the posterior's mode, (b + S/2) / (a + 1 + n/2).
"""

import math

import numpy as np

from jetools.runtime.arrays import Doubles

# Bounds of the search for the shape a. When all variances are equal its best value is infinite,
# but at the upper bound the prior already decides them.
SHAPE_RANGE = (0.1, 1e4)
# The prior is fitted to a sample of this many words: it has only two parameters, and the fit is a
# serial step of every epoch.
FITTED_WORDS = 2048
# Keeps 1 / variance finite for a word whose pairs are fitted exactly.
SMALLEST_VARIANCE = 1e-10
# A word with a smaller n is left out of the fit: a + n/2 would round to a, and leave no solution.
SMALLEST_WEIGHT = 1e-8
# Under plain SGD, a context's scaled precision is at most this. A few common words have a tiny part
# of the usual variance, and any rate that trains the other words would make theirs diverge.
LARGEST_SGD_PRECISION = 3.0
_GOLDEN = (math.sqrt(5) - 1) / 2


def estimate_variances(weights: Doubles, squared_errors: Doubles) -> Doubles:
    """`weights` is n and `squared_errors` is S. A word without pairs gets the prior's mode.

    The sample for the fit is evenly spaced, so give the words in order of frequency.
    """
    seen = np.flatnonzero(weights > SMALLEST_WEIGHT)
    if not len(seen):
        return np.ones_like(weights)
    squared_errors = np.maximum(squared_errors, SMALLEST_VARIANCE * weights)
    sample = seen[:: -(-len(seen) // FITTED_WORDS)]
    shape, scale = fit_prior(weights[sample], squared_errors[sample])
    return (scale + squared_errors / 2) / (shape + 1 + weights / 2)


def scaled_precisions(variances: Doubles, weights: Doubles, largest: float = math.inf) -> Doubles:
    """1 / variance, scaled to a weighted mean of 1 so that the learning rate keeps its meaning.

    None exceeds `largest`, which is above 1. The others are scaled up to make good what that cuts.
    """
    if not weights.any():
        return np.ones_like(variances)
    precisions = np.asarray(weights.sum() / (weights / variances).sum() / variances)
    while (precisions > largest).any():
        free = precisions < largest
        left = weights.sum() - largest * weights[~free].sum()
        scale = left / (weights[free] * precisions[free]).sum()
        precisions = np.where(free, scale * precisions, largest)
    return precisions


def fit_prior(weights: Doubles, squared_errors: Doubles) -> tuple[float, float]:
    """A golden-section search over log(shape), with the best scale for each shape."""
    half_weights, half_errors = weights / 2, squared_errors / 2

    def evidence(log_shape: float) -> float:
        shape = math.exp(log_shape)
        scale, shapes = _best_scale(shape, half_weights, half_errors), shape + half_weights
        prior = len(shapes) * (shape * math.log(scale) - math.lgamma(shape))
        log_gammas = np.array(list(map(math.lgamma, shapes.tolist())))
        return prior + float((log_gammas - shapes * np.log(scale + half_errors)).sum())

    far, end = map(math.log, SHAPE_RANGE)
    best = far + _GOLDEN * (end - far)
    highest = evidence(best)
    # Each step narrows the bracket by 0.618, so these find the shape to about 0.1%.
    for _ in range(20):
        probe = far + _GOLDEN * (best - far)
        if (height := evidence(probe)) > highest:
            end, best, highest = best, probe, height
        else:
            far, end = end, probe
    return math.exp(best), _best_scale(math.exp(best), half_weights, half_errors)


def _best_scale(shape: float, half_weights: Doubles, half_errors: Doubles) -> float:
    """Solves sum (a + n/2) b / (b + S/2) = words * a by Newton's method.

    The left side rises and is concave in b, so from b = 0 the steps climb without overshooting.
    """
    shapes, scale = shape + half_weights, 0.0
    for _ in range(100):
        inverse = 1 / (scale + half_errors)
        terms = shapes * inverse
        step = (len(shapes) * shape - scale * terms.sum()) / (terms * inverse * half_errors).sum()
        scale += float(step)
        if step < 1e-7 * scale:
            break
    return scale
