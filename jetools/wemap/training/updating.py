"""--init-from: an earlier model as the start of training, and as a prior on it."""

import dataclasses
from collections.abc import Collection

import numpy as np

from jetools.cooccur.stream import RecordsHeader
from jetools.formats.container import ArraySources, Header, RowSource
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats
from jetools.runtime.messages import note
from jetools.vectors.updating.earlier import EarlierModel, Match
from jetools.vectors.updating.movement import report_movement
from jetools.vectors.whitening import Whitening
from jetools.wemap.model import WemapModel
from jetools.wemap.settings import WemapSettings
from jetools.wemap.training.parameters import BIAS, BOTH, DECAY, Parameters
from jetools.wemap.training.priors import SAMPLED_WORDS, EpochState, Terms, spread_of
from jetools.wemap.training.start import Start

# The commonest words' rows lie about this far from their mean in the default variant. Vectors of
# another objective are scaled to it, so that their products have the size of the targets.
FOREIGN_LENGTH = 3.0
# The precision of a word that the new text lacks. It is infinite, as far as float32 can tell.
PINNED = 1e20
# These say how to reach the optimum and not where it is, so an update does not inherit them.
_SCHEDULE = ("epochs", "learning_rate", "final_rate", "forgetting", "triangle")
# Each of these steps replaces the other, so giving one leaves both to the variant.
_SPELLING_STEPS = ("spelling", "subwords")


def same_variant(earlier: EarlierModel, settings: WemapSettings) -> WemapModel | None:
    """The earlier model, if its rows and biases were fitted to the targets of this run."""
    model = earlier.trained
    if not isinstance(model, WemapModel) or model.options.get("variant") != settings.variant:
        return None
    return model if settings.target in (None, model.options.get("target")) else None


def inherited_shape(
    settings: WemapSettings, earlier: EarlierModel, inherit: Collection[str]
) -> WemapSettings:
    """`dim` and `variant` become the earlier model's, if `inherit` names them."""
    if "dim" in inherit:
        settings = dataclasses.replace(settings, dim=earlier.table.dim)
    earlier.check_dim(settings.dim)
    if "variant" in inherit and isinstance(model := earlier.trained, WemapModel):
        variant = WemapSettings.from_stored(model.options).variant
        settings = dataclasses.replace(settings, variant=variant)
    return settings


def inherited_settings(settings: WemapSettings, earlier: EarlierModel) -> WemapSettings:
    """Options that were left to the variant take the earlier model's values."""
    if (model := same_variant(earlier, settings)) is None:
        return settings
    theirs = vars(WemapSettings.from_stored(model.options).recipe())
    given = {name for name in theirs if getattr(settings, name) is not None}
    own = {*given, *_SCHEDULE, *(_SPELLING_STEPS if given.intersection(_SPELLING_STEPS) else ())}
    return dataclasses.replace(settings, **{n: v for n, v in theirs.items() if n not in own})


def tokens_behind(header: RecordsHeader, sums: Doubles) -> Doubles:
    """Each word's count in the text of the records, as the vocabulary's may be of other text.

    `sums` are of the records in which it is the word, plus those in which it is the context.
    """
    options = header.options
    if not isinstance(window := options.get("window"), int) or window < 1:  # GloVe's records
        return sums * float(header.vocabulary.counts.sum() / sums.sum())
    weighted, symmetric = options.get("distance_weighting"), options.get("symmetric")
    one_way = float((1 / np.arange(1, window + 1)).sum()) if weighted else window
    return sums / (one_way * (4 if symmetric else 2))


@dataclasses.dataclass(frozen=True)
class _Sum:
    """The sum of the two sides, computed when read."""

    dtype = np.dtype(np.float32)

    word: AnyArray | RowSource
    context: AnyArray | RowSource
    shape: tuple[int, ...]

    def __getitem__(self, words: slice, /) -> AnyArray:
        return np.asarray(self.word[words] + self.context[words])


def _of_side(side: str, words: Floats, contexts: Floats, ids: Counts) -> Floats:
    if side == BOTH:
        return np.asarray((words[ids] + contexts[ids]) / 2, np.float32)
    return np.asarray((words if side == "word" else contexts)[ids])


class Update:
    """The `Start` and the `Prior` that an earlier model gives.

    Training works on rows as they were before whitening, and `whitening` takes the result back to
    the earlier model's space. Vectors from another objective are scaled to the length that rows
    have here and serve for both sides, and `whitening` then only undoes that scaling.
    """

    is_start, follows_rows = True, False

    def __init__(self, match: Match, settings: WemapSettings, fallback: Start) -> None:
        self.match, self._anchor, self._fallback = match, settings.anchor, fallback
        self._model = model = same_variant(match.earlier, settings)
        self.evidence = match.evidence(settings.anchor)
        identity = np.eye(settings.dim, dtype=np.float32)
        self.whitening: Whitening | None = None
        self._to_training = identity
        if model is None:
            note(f"{match.earlier.label} has another objective; only its vectors are used")
            scale = FOREIGN_LENGTH / ((self._spread()[1] * settings.dim) ** 0.5 or 1)
            self._to_training = identity * scale
            self.whitening = Whitening(identity / scale, identity * scale**2)
        elif model.metric is not None:
            spreads, axes = np.linalg.eigh(model.metric.astype(np.float64))
            roots = (((axes * spreads**p) @ axes.T).astype(np.float32) for p in (0.5, -0.5))
            self._to_training, transform = roots
            self.whitening = Whitening(transform, np.array(model.metric))
        self._centre, self._variance = self._spread()

    def fill(self, parameters: Parameters, block: int) -> None:
        """A new word starts from its spelling, or at random if that gives no guess."""
        self._fallback.fill(parameters, block)
        ids = parameters.grid.block_words(block)
        known = self.match.known[ids]
        guesses = self.match.vectors(ids[~known]) / 2 @ self._to_training
        guessed = guesses.any(axis=1)
        for name, side in parameters.sides.items():
            rows, states = side.block_rows(block), side.block_states(block)
            rows[np.flatnonzero(~known)[guessed]] = guesses[guessed]
            rows[known] = self._rows(name, self.match.old_ids[ids[known]])
            # The old rows already reflect --weight-decay, so it becomes a part of their prior.
            states[known, DECAY] *= 1 - min(self._anchor, 1)
            if self._model is None:
                # These cancel what a common offset of the vectors adds to their products.
                states[:, BIAS] = self._centre @ self._centre / 2 - rows @ self._centre
            else:
                biases = self._model.word_biases, self._model.context_biases
                states[known, BIAS] = _of_side(name, *biases, self.match.old_ids[ids[known]])

    def terms(self, state: EpochState) -> Terms:
        """The old text weighs as much for each token as the new text is measured to."""
        match = self.match
        seen = match.new_counts > 0
        old_weights = match.old_evidence * state.weights / np.where(seen, match.new_counts, 1)
        precisions = (
            self._anchor * self._variance * old_weights + min(self._anchor, 1) * state.decay
        )
        precisions = np.where(seen, np.minimum(precisions, PINNED), PINNED) * match.known

        def of_block(block: int) -> tuple[Doubles, list[Floats]]:
            ids = state.parameters.grid.block_words(block)
            old_ids = match.old_ids[ids]
            return precisions[ids], [self._rows(side, old_ids) for side in state.parameters.sides]

        return of_block

    def completed(self, arrays: ArraySources) -> tuple[ArraySources, Header]:
        """The finished arrays with what an update adds, and the model's "origin"."""
        match, arrays = self.match, {**arrays, "evidence": self.evidence}
        if self._model is not None:
            unseen = match.known & (match.new_counts == 0)
            old = self._model.variances[match.old_ids]
            arrays["variances"] = np.where(unseen, old, arrays["variances"][:])
        vectors = arrays.get("vectors")
        if vectors is None:
            vectors = _Sum(arrays["word.rows"], arrays["context.rows"], arrays["word.rows"].shape)
        return arrays, {**match.earlier.origin(), **report_movement(match, vectors).header()}

    def _rows(self, side: str, old_ids: Counts) -> Floats:
        if self._model is None:
            return np.asarray(self.match.earlier.vectors[old_ids] / 2 @ self._to_training)
        rows = _of_side(side, self._model.word_rows, self._model.context_rows, old_ids)
        return np.asarray(rows @ self._to_training)

    def _spread(self) -> tuple[Floats, float]:
        commonest = self.match.earlier.vocabulary.by_frequency[:SAMPLED_WORDS]
        return spread_of(self._rows("context", commonest))
