"""--init-from: an earlier model as the start of training, and as a prior on it."""

from collections.abc import Mapping

import numpy as np

from jetools.cooccur.stream import RecordsHeader
from jetools.formats.container import Header
from jetools.runtime.arrays import Counts, Doubles, Floats
from jetools.runtime.messages import note
from jetools.vectors.updating.earlier import EarlierModel, Match
from jetools.vectors.whitening import Whitening
from jetools.wemap.model import WemapModel
from jetools.wemap.settings import Configuration, WemapSettings
from jetools.wemap.training.priors import BOTH, SAMPLED_WORDS, EpochState, Terms, spread_of

# The commonest words' rows lie about this far from their mean in the default variant. Vectors of
# another objective are scaled to it, so that their products have the size of the targets.
FOREIGN_LENGTH = 3.0
# The precision of a word that the new text lacks. It is infinite, as far as float32 can tell.
PINNED = 1e20
# An update does not inherit these, which say how to reach the optimum and not where it is.
_OF_ONE_RUN = (
    *("optimizer", "epochs", "learning_rate", "final_rate", "forgetting"),
    *("blocks", "seed", "deterministic", "anchor"),
)


def same_objective(earlier: EarlierModel, variant: str, target: str | None) -> WemapModel | None:
    """The earlier model, if its rows and biases were fitted to the targets of this run."""
    model = earlier.trained
    if not isinstance(model, WemapModel) or model.options.get("variant") != variant:
        return None
    return model if target in (None, model.options.get("target")) else None


def heritable_options(earlier: EarlierModel, settings: WemapSettings) -> Header:
    """The options that shaped the earlier model, unless `settings` asks for another objective."""
    if not isinstance(earlier.trained, WemapModel):
        return {}
    options = earlier.trained.options
    variant = str(settings.given.get("variant", options.get("variant")))
    if not same_objective(earlier, variant, settings.target):
        return {"variant": variant}
    return {name: value for name, value in options.items() if name not in _OF_ONE_RUN}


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


def _of_side(side: str, words: Floats, contexts: Floats, ids: Counts) -> Floats:
    if side == BOTH:
        return np.asarray((words[ids] + contexts[ids]) / 2, np.float32)
    return np.asarray((words if side == "word" else contexts)[ids])


class Update:
    """The start and the `Prior` that an earlier model gives.

    Training works on rows as they were before whitening, and `whitening` takes the result back to
    the earlier model's space. Vectors from another objective are scaled to the length that rows
    have here and serve for both sides, and `whitening` then only undoes that scaling.
    """

    is_start, follows_rows = True, False

    def __init__(self, match: Match, config: Configuration) -> None:
        self.match, self._anchor = match, config.anchor
        self._model = model = same_objective(match.earlier, config.variant, config.target)
        identity = np.eye(config.dim, dtype=np.float32)
        self.whitening: Whitening | None = None
        self._to_training = identity
        if model is None:
            note(f"{match.earlier.label} has another objective; only its vectors are used")
            scale = FOREIGN_LENGTH / ((self._spread()[1] * config.dim) ** 0.5 or 1)
            self._to_training = identity * scale
            self.whitening = Whitening(identity / scale, identity * scale**2)
        elif model.metric is not None:
            spreads, axes = np.linalg.eigh(model.metric.astype(np.float64))
            roots = (((axes * spreads**p) @ axes.T).astype(np.float32) for p in (0.5, -0.5))
            self._to_training, transform = roots
            self.whitening = Whitening(transform, np.array(model.metric))
        self._centre, self._variance = self._spread()

    def start(self, ids: Counts, side: str, rows: Floats, biases: Floats) -> None:
        """Overwrites the random `rows` and the `biases` of these words on one side.

        A new word starts from its spelling, and keeps its random row if that gives no guess.
        """
        known = self.match.known[ids]
        guesses = self.match.vectors(ids[~known]) / 2 @ self._to_training
        guessed = guesses.any(axis=1)
        rows[np.flatnonzero(~known)[guessed]] = guesses[guessed]
        rows[known] = self._rows(side, self.match.old_ids[ids[known]])
        if self._model is None:
            # These cancel what a common offset of the vectors adds to their products.
            biases[:] = self._centre @ self._centre / 2 - rows @ self._centre
        else:
            old = self._model.word_biases, self._model.context_biases
            biases[known] = _of_side(side, *old, self.match.old_ids[ids[known]])

    def decay_shares(self, ids: Counts) -> Doubles:
        """What is left of --weight-decay. Old rows already reflect it, so it joins their prior."""
        return np.asarray(1 - min(self._anchor, 1) * self.match.known[ids], np.float64)

    def terms(self, state: EpochState) -> Terms:
        """The old text weighs as much for each token as the new text is measured to."""
        match = self.match
        seen = match.new_counts > 0
        old_weights = match.old_evidence * state.weights / np.where(seen, match.new_counts, 1)
        precisions = (
            self._anchor * self._variance * old_weights + min(self._anchor, 1) * state.decay
        )
        precisions = np.where(seen, np.minimum(precisions, PINNED), PINNED) * match.known

        def of_words(ids: Counts, sides: Mapping[str, Floats]) -> tuple[Doubles, list[Floats]]:
            return precisions[ids], [self._rows(side, match.old_ids[ids]) for side in sides]

        return of_words

    def kept_variances(self, fitted: Floats) -> Floats:
        """The `fitted` variances, with the old ones for the words that the new text lacks."""
        if self._model is None:
            return fitted
        unseen = self.match.known & (self.match.new_counts == 0)
        return np.where(unseen, self._model.variances[self.match.old_ids], fitted)

    def _rows(self, side: str, old_ids: Counts) -> Floats:
        if self._model is None:
            return np.asarray(self.match.earlier.vectors[old_ids] / 2 @ self._to_training)
        rows = _of_side(side, self._model.word_rows, self._model.context_rows, old_ids)
        return np.asarray(rows @ self._to_training)

    def _spread(self) -> tuple[Floats, float]:
        commonest = self.match.earlier.vocabulary.by_frequency[:SAMPLED_WORDS]
        return spread_of(self._rows("context", commonest))
