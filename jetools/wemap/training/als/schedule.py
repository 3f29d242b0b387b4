"""The solver's passes. Frequent words go first, as they have few records and shape the space."""

import dataclasses
from collections.abc import Iterator

from jetools.runtime.arrays import Counts

# The numbers of most frequent words that are fitted to one another first, and the passes over each.
HEADS = ((2048, 4), (8192, 3))
# Steps are longer than the line search's, which speeds up the whole (successive over-relaxation).
# The last pass only makes up for the search counting a quarter of the pairs twice. One step from
# zero falls short of a new word's place.
OVER_RELAXATION, LAST_RELAXATION, NEW_RELAXATION = 1.6, 1.25, 1.15
# A small corpus needs more epochs, and can afford them: it gets about this many tokens' worth.
TOKENS_IN_ALL_EPOCHS = 20_000_000
FEWEST_EPOCHS, MOST_EPOCHS = 2, 12
# An update and a lexicon move the rows by their priors, which takes more passes than fitting does.
FEWEST_INFORMED_EPOCHS = 4


@dataclasses.dataclass(frozen=True)
class Pass:
    """Fits the words from `first` to `end` to the words below `known`.

    If `first` is not 0, the words are new, and none of them is known yet. `is_epoch` says that all
    words take part, and `learns` that the variances are estimated afterwards.
    """

    first: int
    end: int
    known: int
    relaxation: float
    is_epoch: bool = False
    learns: bool = False


def default_epochs(counts: Counts, is_informed: bool) -> int:
    """For a vocabulary with these `counts`, and a run with or without informed priors."""
    fewest = FEWEST_INFORMED_EPOCHS if is_informed else FEWEST_EPOCHS
    wanted = round(TOKENS_IN_ALL_EPOCHS / max(float(counts.sum(dtype=float)), 1))
    return min(max(wanted, fewest), MOST_EPOCHS)


def head_passes(words: int) -> Iterator[Pass]:
    """The passes that lead from random vectors for the first head to a start for all `words`."""
    known = 0
    for size, passes in HEADS:
        size = min(size, words)
        if size == known:
            return
        if known:
            yield Pass(known, size, known, NEW_RELAXATION)
        if not known or size < words:
            for number in range(passes):
                yield Pass(0, size, size, OVER_RELAXATION, learns=number == passes - 1)
        known = size
    if known < words:
        yield Pass(known, words, known, NEW_RELAXATION)


def epoch_passes(words: int, epochs: int, is_informed: bool) -> Iterator[Pass]:
    """A longer step would overshoot a strong prior's mean, so informed runs take none."""
    for epoch in range(epochs):
        relaxation = LAST_RELAXATION if epoch == epochs - 1 else OVER_RELAXATION
        yield Pass(0, words, words, 1 if is_informed else relaxation, is_epoch=True, learns=True)
