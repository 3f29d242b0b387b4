"""Decides which words have several senses, from a sample of their uses (docs/senses.md).

The kernel groups a word's uses by their contexts, and joins the most alike groups until the rest
are too unlike. What is too unlike follows from the other words of the same text and vectors.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.simd import active_build
from jetools.senses import _senses
from jetools.senses.contexts import ByteSpace
from jetools.vectors.nearest import lined_zeros

# A word is judged on at most so many uses, and not on fewer than these.
MOST_USES = 512
FEWEST_USES = 48
# At most so many of them are from one document, so that no document dominates.
USES_PER_DOCUMENT = 3
# The uses form two groups, and one more for every so many.
USES_PER_GROUP = 64
# A sense needs this share of the uses, and this many.
SMALLEST_SHARE, FEWEST_IN_SENSE = 0.03, 12
# Every mean product of contexts is raised by so many standard errors, so that noise splits no word.
DOUBT = 2.5
# A word is split if its two least alike parts have under this part of the usual word's likeness.
SECOND_SENSE = 0.9
# Where contexts vary so little that the usual likeness is higher than this, it counts as this.
MOST_USUAL_LIKENESS = 0.5
# Once a word is known to be ambiguous, its further senses may be this many times as alike.
FURTHER_SENSE = 4 / 3
# A sense's focus is the mean product of two of its contexts. A word with under this part of the
# usual focus, such as "important", goes with any subject, and its groups are only the subjects.
LEAST_FOCUS = 0.5


@dataclasses.dataclass(frozen=True)
class Sample:
    """Word n has the uses from `bounds[n]` to before `bounds[n + 1]`, by document.

    A use has its document's number and the address of its window, which lies in one of `windows`.
    """

    bounds: Counts
    documents: Counts
    addresses: AnyArray
    windows: Sequence[AnyArray]


@dataclasses.dataclass(frozen=True)
class Verdicts:
    """A row for each of some words, with the fields of `je_verdict` in csrc/senses/senses.h."""

    senses: Counts
    likeness: Floats
    focus: Floats
    sharpness: Floats
    priors: Floats
    means: Floats


@dataclasses.dataclass(frozen=True)
class Judge:
    """Splits a word with a likeness under `likeness` and enough `focus`. Threads may share one."""

    space: ByteSpace
    likeness: float = -1.0
    focus: float = 0.0

    def calibrated(self, usual: Sequence[Verdicts]) -> "Judge":
        """The judge whose thresholds follow from these verdicts on ordinary words."""
        rows = np.hstack([np.array([v.likeness, v.focus])[:, v.senses > 0] for v in usual])
        if not rows.size:
            return self
        likeness, focus = np.median(rows, axis=1).tolist()
        likeness = SECOND_SENSE * min(likeness, MOST_USUAL_LIKENESS)
        return Judge(self.space, likeness, LEAST_FOCUS * focus)

    def verdicts(self, sample: Sample, words: slice) -> Verdicts:
        """For these words of the sample."""
        size, stride = words.stop - words.start, self.space.stride
        likeness, focus, sharpness = np.zeros((3, size), np.float32)
        found = Verdicts(
            np.zeros(size, np.int64),
            likeness,
            focus,
            sharpness,
            priors=np.zeros((size, _senses.MOST_SENSES), np.float32),
            means=np.zeros((size, _senses.MOST_SENSES, stride), np.float32),
        )
        rule = {
            "most_uses": MOST_USES,
            "fewest_uses": FEWEST_USES,
            "uses_per_document": USES_PER_DOCUMENT,
            "uses_per_group": USES_PER_GROUP,
            "fewest_in_sense": FEWEST_IN_SENSE,
            "smallest_share": SMALLEST_SHARE,
            "doubt": DOUBT / self.space.dim**0.5,
            "second_sense": self.likeness,
            "further_sense": FURTHER_SENSE * self.likeness,
        }
        bounds = sample.bounds[words.start : words.stop + 1]
        uses = (a[bounds[0] : bounds[-1]].copy() for a in (sample.addresses, sample.documents))
        addresses, documents = uses
        work = lined_zeros(_senses.judging_floats(MOST_USES, stride))
        _senses.judge(
            active_build(), self.space, rule, addresses, documents, bounds - bounds[0], work, found
        )
        found.senses[(found.senses > 1) & (found.focus < self.focus)] = 1
        return found
