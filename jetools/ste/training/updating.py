"""--init-from: an earlier model as the start of training, and as a prior on it."""

import dataclasses

import numpy as np

from jetools.formats.container import Header
from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.errors import UsageError
from jetools.runtime.messages import counted, note
from jetools.runtime.threads import spans
from jetools.ste.core.parameters import TopicVectors, WordTopics, sum_rows
from jetools.ste.core.prior import Prior
from jetools.ste.core.usage import WordUsage
from jetools.ste.inference.table_fold_in import TableFoldIn
from jetools.ste.model import SteModel
from jetools.ste.settings import SteSettings, skip_gram_epochs
from jetools.ste.training.clustering import FirstMixtures
from jetools.ste.training.kmeans import Anchors
from jetools.ste.training.past import Past, renumbered
from jetools.ste.training.start import Start
from jetools.ste.training.summaries import Summarizer
from jetools.vectors.inventory import SenseInventory
from jetools.vectors.updating.earlier import EarlierModel, Match

# The commonest words' input rows are about this long in a model trained from scratch. Vectors of
# another objective are scaled to it, so that the learning rate suits them.
FOREIGN_LENGTH = 2.5
# The sigmoid's mean slope in a trained model: summed over a pair and its negatives, and for one
# score. Times the variance of the other side's rows, it is the curvature that these add.
PAIR_SLOPE, SCORE_SLOPE = 0.8, 0.2
# That variance is measured on so many of the commonest words, which make up most pairs.
SAMPLED_WORDS = 2000
# A word that the new text lacks counts as seen this often, which pins it.
FEWEST_USES = 1e-3
ROWS_AT_ONCE = 4096
# The options that shape the objective, and so the space. Those of a group imply one another.
_INHERITED = (
    *("topics", "shrinkage", "min_sense_count", "live_topics", "prune", "window"),
    *("dynamic_window", "negative", "shared_negatives", "sample", "evidence_weight"),
    *("variant same_topic", "tied subwords", "passages split_docs", "keep_copies"),
)


def heritable_options(earlier: EarlierModel, settings: SteSettings) -> Header:
    """The options that shaped the earlier model, but for groups of which one option was given."""
    if not isinstance(earlier.trained, SteModel):
        return {}
    groups = [
        names for names in map(str.split, _INHERITED) if settings.given.keys().isdisjoint(names)
    ]
    return {name: earlier.trained.options[name] for names in groups for name in names}


def check_update(earlier: EarlierModel, settings: SteSettings, is_seeded: bool) -> None:
    """Refuses settings with which the earlier model cannot go on."""
    if settings.init == "random":
        raise UsageError(
            "--init-from and --init random are two different starts. Give one of them."
        )
    if (model := with_topics(earlier, settings)) is None:
        return
    if is_seeded:
        raise UsageError("an update keeps its topics. Drop --seed-topics, or add --fresh-topics.")
    # Topics from a random start have no shared space in which to place further ones.
    most = settings.topics if model.topic_map.centroids.any() else model.topic_count
    if not model.topic_count <= settings.topics <= most or settings.tied != model.settings.tied:
        tying = "--tied" if model.settings.tied else "--untied"
        raise UsageError(
            f"{earlier.label}: an update keeps its {counted(model.topic_count, 'topic')}. Give "
            f"--topics {model.topic_count} and {tying}, or --fresh-topics to use only its vectors."
        )


def with_topics(earlier: EarlierModel, settings: SteSettings) -> SteModel | None:
    """The earlier model, if this run keeps its topics."""
    model = earlier.trained
    has_topics = isinstance(model, SteModel) and model.topic_count > 1
    return model if isinstance(model, SteModel) and has_topics and settings.keep_topics else None


def update_epochs(match: Match, settings: SteSettings, tokens: int) -> int:
    """The epochs that old and new text together would get after a warm start.

    If the topics must first be found, the new text gets a whole run.
    """
    if settings.topics > 1 and with_topics(match.earlier, settings) is None:
        return skip_gram_epochs(tokens)
    epochs = skip_gram_epochs(tokens + int(match.old_evidence.sum()))
    return max(round(epochs * (1 - (settings.warm_fraction or 0))), 1)


class Update:
    """`match` must have the counts of the new text.

    Vectors of another objective give only the input rows; the output rows are then learnt freely.
    """

    def __init__(self, match: Match, settings: SteSettings) -> None:
        self.match, self._settings, earlier = match, settings, match.earlier
        self._kept, self.past = with_topics(earlier, settings), None
        self.evidence = match.evidence(settings.anchor)
        commonest = earlier.vocabulary.by_frequency[:SAMPLED_WORDS]
        self._scale, self._outputs = 1.0, None
        if self._kept is not None:
            weight = min(settings.anchor, 1)
            self.past = Past.of(self._kept, match.old_ids, settings.topics, weight)
            vectors = self._kept.vectors
            self._inputs, self._outputs = vectors.input.shared, vectors.output.shared
        elif isinstance(model := earlier.trained, SteModel):
            self._inputs, self._outputs = map(model.word_vectors, ("word", "context"))
        else:
            note(f"{earlier.label} has another objective; only its vectors are used")
            self._inputs = earlier.vectors
            length = np.linalg.norm(self._inputs[commonest], axis=1).mean()
            self._scale = FOREIGN_LENGTH / (float(length) or 1)

        def variance(side: str, rows: Floats) -> float:
            rows = self._kept.word_vectors(side) if self._kept else rows
            return float(rows[commonest, : settings.dim].var(axis=0, dtype=np.float64).mean())

        inputs = variance("word", self._inputs) * self._scale**2
        self._stiffness = PAIR_SLOPE * inputs, 0.0
        if self._outputs is not None:
            pairs = settings.window + 1 if settings.dynamic_window else 2 * settings.window
            outputs = variance("context", self._outputs)
            self._stiffness = PAIR_SLOPE * outputs, SCORE_SLOPE * pairs * inputs

    def start(self, scratch: Start) -> Start:
        """`scratch` gives the rows that spelling cannot guess, and topics unless they are kept."""

        def vectors(zeros: TopicVectors) -> TopicVectors:
            scratch.vectors(zeros)
            new, dim = np.flatnonzero(~self.match.known), self._settings.dim
            for part in spans(len(new), ROWS_AT_ONCE):
                guesses = self._scale * self.match.vectors(new[part])
                guessed = guesses.any(axis=1)
                zeros.input.shared[new[part][guessed], :dim] = guesses[guessed]
            return self._with_old_rows(zeros, None)

        start = dataclasses.replace(
            scratch, vectors=vectors, prior=self._prior, counts=self.match.new_counts
        )
        if self._kept is None:
            return start
        names = self._kept.topic_names
        return dataclasses.replace(
            start, topics=self._topics, warm_fraction=0, topic_names=names, past=self.past
        )

    def planned_counts(self) -> Counts:
        """The uses of each word that may earn it offsets. With kept topics, the old ones count."""
        old = self.match.old_evidence if self._kept else 0
        return np.asarray(self.match.new_counts + old, np.int64)

    def senses(self) -> SenseInventory | None:
        """The earlier senses of the words whose old text outweighs their new."""
        if self._kept is None or (old := self._kept.inventory) is None:
            return None
        return old.carried_over(self.match, self._settings.anchor)

    def _prior(self, index: WordTopics) -> Prior | None:
        match, settings = self.match, self._settings
        if not settings.anchor:
            return None
        means = TopicVectors.zeros(len(match.old_ids), settings.dim, settings.topics)
        pulls = settings.anchor * match.old_evidence / np.maximum(match.new_counts, FEWEST_USES)
        return Prior(self._with_old_rows(means, index), pulls.astype(np.float32), self._stiffness)

    def _with_old_rows(self, vectors: TopicVectors, index: WordTopics | None) -> TopicVectors:
        """Fills in the old words' rows. Offsets are for `index`, by default the old pairs."""
        old_ids, dim = self.match.old_ids, self._settings.dim
        known = np.flatnonzero(self.match.known)
        for part in spans(len(known), ROWS_AT_ONCE):
            words = known[part]
            vectors.input.shared[words, :dim] = self._scale * self._inputs[old_ids[words], :dim]
            if self._outputs is not None:
                vectors.output.shared[words, :dim] = self._outputs[old_ids[words], :dim]
        if self._kept is None:
            return vectors if index is None else vectors.with_offsets(index)
        old = self._kept.vectors
        pairs, entries = renumbered(old.index, old_ids, self._settings.topics)
        vectors = vectors.with_offsets(pairs if index is None else index)
        targets = vectors.index.find(pairs.words, pairs.topics)
        targets, entries = targets[targets >= 0], entries[targets >= 0]
        for side, old_side in (vectors.input, old.input), (vectors.output, old.output):
            sum_rows(side.offsets, targets, old_side.offsets, entries, np.ones(len(targets)))
        return vectors

    def _topics(self, summarizer: Summarizer, vectors: TopicVectors) -> FirstMixtures:
        """The old topics take the passages that they would infer. New ones are found by k-means."""
        assert self.past is not None and self._kept is not None
        settings, rows = self._settings, vectors.input.shared
        if settings.topics > len(self.past.centroids):
            grown = summarizer.cluster(rows, Anchors(self.past.centroids, fixed=True))
            return lambda passages, _numbers: grown.guess(passages, rows)
        # The counts in `past` are discounted by the anchor, which may be 0.
        pairs, entries = renumbered(self._kept.usage.pairs, self.match.old_ids, settings.topics)
        fold_in = TableFoldIn(
            WordUsage(pairs, self._kept.usage.counts[entries]), summarizer.counts.idf
        )
        return lambda passages, _numbers: fold_in.mixtures(passages)
