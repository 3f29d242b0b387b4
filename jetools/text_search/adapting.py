"""Fits the rows of a collection's words to that collection, with no queries or judgements."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Counts, Floats, Ids, unit_rows
from jetools.runtime.progress import Progress
from jetools.runtime.simd import active_build
from jetools.runtime.threads import spans
from jetools.text_search import _kernels, _ranking
from jetools.text_search.embedder import BATCH_DOCUMENTS, COUNT, DOCUMENT, WORD, count_terms

# A word's agreement is drawn to the median as if it had been seen in so many more texts with that.
PSEUDO_TEXTS = 5
# Tuning harms collections of single sentences, so it needs documents of this median length.
TUNED_LENGTH = 64
# A step of tuning takes so many texts, cropped to so many tokens.
STEP_TEXTS, CROP = 256, 200
# About so many tokens of a text become its query.
QUERY_TOKENS = 24
RATE, MOST_STEPS = 0.3, 1000


@dataclasses.dataclass(frozen=True)
class Tuning:
    """The defaults suit a search.

    A query's target is the rest of its text, and the share `shared` of its own tokens. Each text is
    drawn about `epochs` times, in no fewer than `fewest_steps` steps.
    """

    temperature: float = 0.15
    shared: float = 0.3
    epochs: int = 12
    fewest_steps: int = 200


@dataclasses.dataclass(frozen=True)
class Sample:
    """Some documents of a collection: `ids` of words, and how many of them each document has."""

    ids: Ids
    lengths: Counts

    @property
    def ends(self) -> Counts:
        return np.cumsum(self.lengths)

    def sums(self, rows: Floats) -> Floats:
        """Each document's sum of its words' `rows`, with repeats damped."""
        terms = count_terms(self.ids, self.ends, np.zeros(len(rows), np.uint32))
        return _sums(terms, rows, len(self.lengths))

    @property
    def gains_from_tuning(self) -> bool:
        lengths = self.lengths[self.lengths > 0]
        return len(lengths) >= STEP_TEXTS and bool(np.median(lengths) >= TUNED_LENGTH)


def word_weights(sample: Sample, rows: Floats) -> Floats:
    """How much each word says about the texts that hold it, with 1 for the median word.

    That is the root of the mean dot product between those texts' centred unit vectors, each made
    from `rows` without the word itself. Texts with a function word have nothing else in common.
    """
    build, (words, dim) = active_build(), rows.shape
    terms = count_terms(sample.ids, sample.ends, np.zeros(words, np.uint32))
    texts = np.bincount(terms[:, WORD], minlength=words)
    firsts = np.arange(0, len(sample.lengths) + BATCH_DOCUMENTS, BATCH_DOCUMENTS, dtype=np.uint32)
    batches = np.split(terms, np.searchsorted(terms[:, DOCUMENT], firsts[1:-1]))
    terms[:, DOCUMENT] %= BATCH_DOCUMENTS
    total = sum(unit_rows(_sums(batch, rows, BATCH_DOCUMENTS)).sum(axis=0) for batch in batches)
    mean = np.asarray(total / max(int(np.count_nonzero(sample.lengths)), 1), np.float32)
    totals, squares = np.zeros((words, dim), np.float32), np.zeros(words)
    for batch in batches:
        sums = _sums(batch, rows, BATCH_DOCUMENTS)
        _ranking.sum_contexts(build, batch, rows, sums, mean, totals, squares)
    products = np.einsum("ij,ij->i", totals, totals) - squares
    agreement = products / np.maximum(texts * (texts - 1), 1)
    measured = agreement[texts >= PSEUDO_TEXTS]
    if not len(measured) or (median := np.median(measured)) < 1e-6:
        return np.ones(words, np.float32)
    texts[texts == 1] = 0
    shrunk = (texts * agreement / median + PSEUDO_TEXTS) / (texts + PSEUDO_TEXTS)
    return np.asarray(np.sqrt(np.maximum(shrunk, 1e-4)), np.float32)


def tune(
    sample: Sample, rows: Floats, weights: Floats, stems: Ids, seed: int, tuning: Tuning
) -> None:
    """Moves `rows` so that some words of a text find the rest of it among other texts.

    Each stem learns one offset, by row-wise AdaGrad on the cross-entropy of a step's cosines. Its
    words move by that offset times their `weights`.
    """
    random, usable = np.random.default_rng(seed), np.flatnonzero(sample.lengths > 1)
    starts = sample.ends - sample.lengths
    offsets, squares = np.zeros_like(rows), np.full(len(rows), 1e-12, np.float32)
    steps = min(max(tuning.epochs * len(usable) // STEP_TEXTS, tuning.fewest_steps), MOST_STEPS)
    places = np.empty(len(rows), np.uint32)
    with Progress("tuning", steps, "steps") as progress:
        for step in range(steps):
            texts = random.choice(usable, min(STEP_TEXTS, len(usable)), replace=False)
            ids, ends = _queries_and_targets(
                sample.ids, starts[texts], sample.lengths[texts], tuning.shared, random
            )
            terms = count_terms(ids, ends, seen := np.zeros(len(rows), np.uint32))
            # From here on, words are numbered by their place among this step's.
            used = np.flatnonzero(seen)
            places[used] = np.arange(len(used))
            terms[:, WORD] = places[terms[:, WORD]]
            moved = rows[used] + weights[used, None] * offsets[stems[used]]
            by_text = _gradients(_sums(terms, moved, len(ends)), tuning.temperature)
            by_word = _sums(terms.take([WORD, DOCUMENT, COUNT], axis=1), by_text, len(used))
            heads, groups = np.unique(stems[used], return_inverse=True)
            members = np.column_stack([groups, np.arange(len(used)), np.ones_like(groups)])
            by_stem = _sums(members.astype(np.uint32), weights[used, None] * by_word, len(heads))
            squares[heads] += np.einsum("ij,ij->i", by_stem, by_stem)
            rate = RATE * min(1, 2 * (1 - step / steps))
            offsets[heads] -= by_stem * (rate / np.sqrt(squares[heads, None]))
            progress.advance(1)
    for piece in spans(len(rows), BATCH_DOCUMENTS):
        rows[piece] += weights[piece, None] * offsets[stems[piece]]


def _queries_and_targets(
    ids: Ids, starts: Counts, lengths: Counts, shared: float, random: np.random.Generator
) -> tuple[Ids, Counts]:
    """The ids and ends of a query for each of these texts, and then of a target for each."""
    sizes = np.minimum(lengths, CROP)
    starts = starts + random.integers(lengths - sizes + 1)
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    tokens = ids[np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], sizes)]
    draws = random.random(len(tokens)) / np.repeat(np.minimum(QUERY_TOKENS / sizes, 0.5), sizes)
    kept = np.concatenate([draws < 1, draws > 1 - shared])
    ends = np.cumsum(kept)[np.concatenate([bounds[1:], bounds[-1] + bounds[1:]]) - 1]
    return np.tile(tokens, 2).compress(kept), ends


def _gradients(sums: Floats, temperature: float) -> Floats:
    """Of the loss, up to a factor, for each query's sum and then each target's."""
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    inverses = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    queries, targets = np.split(units := sums * inverses, 2)
    errors = np.exp(queries @ targets.T / temperature)
    errors /= errors.sum(axis=1, keepdims=True)
    errors[np.diag_indices_from(errors)] -= 1
    pulls = np.concatenate([errors @ targets, errors.T @ queries])
    return np.asarray((pulls - units * (pulls * units).sum(axis=1, keepdims=True)) * inverses)


def _sums(terms: Ids, rows: Floats, count: int) -> Floats:
    sums = np.zeros((count, rows.shape[1]), np.float32)
    _kernels.add_terms(active_build(), terms, rows, sums)
    return sums
