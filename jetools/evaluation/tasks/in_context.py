"""The similarity of two words, each in a context of its own: the core of SCWS and WiC."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jetools.evaluation.scoring.scores import Flags
from jetools.evaluation.tasks.unseen import look_up
from jetools.models import Model, Spans
from jetools.runtime.arrays import Counts, Doubles, Floats, unit_rows
from jetools.runtime.threads import spans
from jetools.vectors.table import MISSING

# The length of the context's vector beside the word's unit vector. It is well under 1 so that the
# context shades the word's meaning and does not replace it.
CONTEXT_WEIGHT = 0.25
# Pairs whose topics are inferred in one call. It affects only speed and memory.
BATCH_PAIRS = 64
METHODS = ("avgsimc", "maxsimc", "contextual", "plain", "expected")

# Gives a word's unit vector in a context, from its id and its topic posterior there.
_OwnVector = Callable[[int, Floats], Floats]


class Occurrence(NamedTuple):
    """`word` stands between two pieces of text, where it is written as `form`."""

    before: str
    word: str
    form: str
    after: str


class _Use(NamedTuple):
    """An occurrence as ids: its word is `ids[place]`, or else is unseen and has a `guess`."""

    ids: Counts
    place: int
    guess: Floats | None = None


def similarities(
    model: Model, pairs: Sequence[tuple[Occurrence, Occurrence]], unseen: str = "skip"
) -> dict[str, Doubles]:
    """Each pair's similarity by each of METHODS; NaN where a word has no vector."""
    centre = _mean_context(model)
    own_vector = _own_vectors(model)
    values = np.full((len(METHODS), len(pairs)), np.nan)
    encoded = (
        (_encode(model, first, unseen), _encode(model, second, unseen)) for first, second in pairs
    )
    known = [(place, a, b) for place, (a, b) in enumerate(encoded) if a and b]
    for batch in spans(len(known), BATCH_PAIRS):
        uses = [use for _, first, second in known[batch] for use in (first, second)]
        posteriors = _posteriors(model, uses)
        rows = np.array(
            [
                _vectors(model, *both, centre, own_vector)
                for both in zip(uses, posteriors, strict=True)
            ]
        )
        places = [place for place, _, _ in known[batch]]
        values[:, places] = np.einsum("pmi,pmi->mp", rows[::2], rows[1::2])
    # Pairs of a word with itself must tie, which rounding errors in the cosine would prevent.
    values[values > 1 - 1e-6] = 1
    return dict(zip(METHODS, values, strict=True))


def guessed_pairs(
    model: Model, pairs: Sequence[tuple[Occurrence, Occurrence]], unseen: str
) -> Flags | None:
    """The pairs that need a guess, if guesses are made."""
    if unseen != "guess":
        return None
    ids = model.table.find_folded(w for pair in pairs for use in pair for w in (use.word, use.form))
    return np.asarray((ids.reshape(-1, 2, 2) == MISSING).all(axis=2).any(axis=1))


def _encode(model: Model, occurrence: Occurrence, unseen: str) -> _Use | None:
    lemma, form = model.table.find_folded([occurrence.word, occurrence.form])
    before, after = model.token_ids(occurrence.before), model.token_ids(occurrence.after)
    if lemma == form == MISSING:
        found = look_up(model, [occurrence.word], unseen)
        # Word 0 holds the place, so that the batch has a row for it. Its topics are not used.
        ids = np.concatenate([before, [0], after])
        return _Use(ids, len(before), found.vectors[0]) if found.guessed[0] else None
    return _Use(np.concatenate([before, [form if lemma == MISSING else lemma], after]), len(before))


def _posteriors(model: Model, uses: Sequence[_Use]) -> Floats:
    """Each word's probability of each topic in its context; a model without topics has one."""
    if not model.has_topics:
        return np.ones((len(uses), 1), np.float32)
    bounds = np.cumsum([0, *(len(use.ids) for use in uses)])
    ids = np.concatenate([use.ids for use in uses]).astype(np.uint32)
    rows = model.topic_model("inference").token_topics(Spans(ids, bounds[:-1], bounds[1:]))
    return np.asarray(rows[bounds[:-1] + [use.place for use in uses]])


def _own_vectors(model: Model) -> _OwnVector:
    """With topics, the expected sense, less the shift that a topic gives to all of its words."""
    if not model.has_topics:
        return lambda word, _posterior: model.table.unit(word)
    senses = model.topic_model("finding senses").topic_vectors(drift=False)
    return lambda word, posterior: unit_rows(posterior @ unit_rows(senses(word)))


def _vectors(
    model: Model, use: _Use, posterior: Floats, centre: Floats, own_vector: _OwnVector
) -> Floats:
    """A vector for each of METHODS, such that a dot product gives that method's similarity."""
    context = _context_vector(model, np.delete(use.ids, use.place), centre)
    if use.guess is not None:
        plain = unit_rows(use.guess)
        return np.array([plain, plain, unit_rows(plain + CONTEXT_WEIGHT * context), plain, plain])
    word = int(use.ids[use.place])
    plain = model.table.unit(word)
    senses = plain[None]
    if model.has_topics:
        senses = unit_rows(model.topic_model("finding senses").topic_vectors()(word))
    # AvgSimC's double sum over topics is the dot product of two expected unit vectors.
    average, own = posterior @ senses, own_vector(word, posterior)
    mixed = unit_rows(own + CONTEXT_WEIGHT * context)
    return np.array([average, senses[posterior.argmax()], mixed, plain, own], np.float32)


def _context_vector(model: Model, ids: Counts, centre: Floats) -> Floats:
    """The direction in which the TF-IDF-weighted mean of these words departs from the corpus's."""
    weights = model.inverse_document_frequencies[ids]
    return unit_rows(weights @ (model.table.unit(ids) - centre))


def _mean_context(model: Model) -> Floats:
    """The TF-IDF-weighted mean of the unit vectors over the whole training corpus."""
    table = model.table
    weights = np.maximum(model.vocabulary.counts, 1) * model.inverse_document_frequencies
    weights /= weights.sum()
    parts = [weights[block] @ table.unit(block) for block in spans(len(table), 8192)]
    return np.asarray(np.sum(parts, axis=0), np.float32)
