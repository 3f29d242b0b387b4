"""The similarity of two words, each in a context of its own: the core of SCWS and WiC."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jetools.models import Model
from jetools.runtime.arrays import Counts, Doubles, Floats, unit_rows
from jetools.runtime.threads import spans
from jetools.vectors.table import MISSING

CONTEXT_WEIGHT = 0.25
METHODS = ("avgsimc", "maxsimc", "contextual", "plain")


class Occurrence(NamedTuple):
    """`word` stands between two pieces of text, where it is written as `form`."""

    before: str
    word: str
    form: str
    after: str


def similarities(
    model: Model, pairs: Sequence[tuple[Occurrence, Occurrence]]
) -> dict[str, Doubles]:
    """Each pair's similarity by each of METHODS; NaN where a word is unknown."""
    centre = _mean_context(model)
    values = np.full((len(METHODS), len(pairs)), np.nan)
    for place, pair in enumerate(pairs):
        first, second = (_vectors(model, occurrence, centre) for occurrence in pair)
        if first is not None and second is not None:
            values[:, place] = np.einsum("ij,ij->i", first, second)
    # Rounding errors must not rank one word's likeness to itself above another's.
    values[values > 1 - 1e-6] = 1
    return dict(zip(METHODS, values, strict=True))


def _vectors(model: Model, occurrence: Occurrence, centre: Floats) -> Floats | None:
    """A vector for each of METHODS, such that a dot product gives that method's similarity."""
    table = model.table
    found = table.find_folded([occurrence.word, occurrence.form])
    word = int(found[0] if found[0] != MISSING else found[1])
    if word == MISSING:
        return None
    before, after = model.token_ids(occurrence.before), model.token_ids(occurrence.after)
    plain = expected = likeliest = table.unit(word)
    if model.ste is not None:
        tokens = np.concatenate([before, [word], after]).astype(np.uint32)
        posterior = model.inferencer.token_posteriors(tokens)[len(before)]
        senses = unit_rows(model.ste.sense_vectors(word))
        # AvgSimC's double sum over topics is the dot product of two expected unit vectors.
        expected, likeliest = posterior @ senses, senses[posterior.argmax()]
    context = _context_vector(model, np.concatenate([before, after]), centre)
    mixed = unit_rows(unit_rows(expected) + CONTEXT_WEIGHT * context)
    return np.array([expected, likeliest, mixed, plain], np.float32)


def _context_vector(model: Model, ids: Counts, centre: Floats) -> Floats:
    """The direction in which the TF-IDF-weighted mean of these words departs from the corpus's."""
    weights = model.inverse_document_frequencies[ids]
    return unit_rows(weights @ (model.table.unit(ids) - centre))


def _mean_context(model: Model) -> Floats:
    table = model.table
    weights = np.maximum(model.vocabulary.counts, 1) * model.inverse_document_frequencies
    weights /= weights.sum()
    parts = [weights[block] @ table.unit(block) for block in spans(len(table), 8192)]
    return np.asarray(np.sum(parts, axis=0), np.float32)
