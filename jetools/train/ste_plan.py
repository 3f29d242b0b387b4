"""What training needs of memory, estimated from the counts of the words, and its plan."""

import dataclasses

import numpy as np

from jetools.corpus.batches import TrainingText
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Counts, row_stride
from jetools.runtime.memory import MIB
from jetools.runtime.planner import Needs, plan_memory, threads_that_fit
from jetools.runtime.resources import Resources
from jetools.senses.passes import sense_needs
from jetools.ste.settings import SteSettings
from jetools.ste.training.clustering import clustering_bytes
from jetools.ste.training.hot_rows import hot_row_bytes
from jetools.ste.training.parts import SPLITTER_BYTES
from jetools.ste.training.summaries import BIGRAM_SAMPLE_TOKENS
from jetools.ste.training.token_store import BLOCK_TOKENS, CHUNK_DOCUMENTS
from jetools.vectors.subwords.prior import prior_needs

# Counts, sampling tables and indices; and a pair's expected count with its temporary copies.
BYTES_PER_WORD = 64
BYTES_PER_USAGE_PAIR = 48


class TrainingPlan:
    """Divides --memory, or refuses it, before training begins.

    The corpus stays in memory up to `store_bytes`. The table in which each word's topics are
    counted may take `table_bytes`; a smaller one only takes more passes. `spare_models` is the
    number of further copies of the vectors to make room for.
    """

    def __init__(
        self,
        text: TrainingText,
        settings: SteSettings,
        resources: Resources,
        ranks: int,
        spare_models: int = 0,
    ) -> None:
        self._resources, self._ranks, self._spare_models = resources, ranks, spare_models
        vocabulary, self._settings = text.vocabulary, settings
        self._subwords = _subword_needs(vocabulary, settings)

        needs = self._needs(vocabulary.counts, settings)
        model = needs.fixed + needs.per_thread

        def reading(within: Resources) -> int:
            # The reader is done before the model is made, so only the larger of the two counts.
            # But a run under a larger limit holds more of the text by the time that it plans.
            return max(text.reader_memory(within) + SPLITTER_BYTES - model, text.growth(within))

        plan = plan_memory(resources, dataclasses.replace(needs, reading=reading))
        self._planned = model
        self._counts = vocabulary.counts
        self.threads = plan.threads
        self.store_bytes, self.table_bytes = plan.buffers * 3 // 4, plan.buffers // 4

    def confirm(self, word_counts: Counts, settings: SteSettings | None = None) -> None:
        """Check the plan against the corpus's own counts, and other `settings` if there are any.

        A vocabulary that was counted on less text predicts too small a model.
        """
        needs = self._needs(word_counts, settings or self._settings)
        if needs.fixed + needs.per_thread > self._planned:
            needs = dataclasses.replace(needs, most_threads=self.threads)
            plan = plan_memory(self._resources, needs)
            self.threads, self.table_bytes = plan.threads, min(self.table_bytes, plan.buffers)

    def sample_bytes(self, offsets: int) -> int:
        """For the sampled uses from which senses are found, in a model with so many offsets."""
        own = sense_needs(len(self._counts), self._settings.dim)[0]
        return self._freed(offsets) + max(self._subword_bytes(self._settings) - own, 0)

    def subword_threads(self, offsets: int) -> int:
        return threads_that_fit(2 * self._freed(offsets), self._subwords.per_thread, self.threads)

    def _freed(self, offsets: int) -> int:
        """What training leaves to the last steps: the table, and the offsets that it never made."""
        unused = max(_most_offsets(self._counts, self._settings) - offsets, 0)
        return self.table_bytes + _vector_bytes(unused, self._settings)

    def _subword_bytes(self, settings: SteSettings) -> int:
        return self._subwords.fixed + self._subwords.per_thread if settings.uses_subwords else 0

    def _needs(self, counts: Counts, settings: SteSettings) -> Needs:
        needs = training_needs(counts, settings, self._ranks, self._subword_bytes(settings))
        fixed = needs.fixed + self._spare_models * _model_bytes(counts, settings, 1)
        return dataclasses.replace(needs, fixed=fixed)


def _subword_needs(vocabulary: Vocabulary, settings: SteSettings) -> Needs:
    """The fit, and each word's vector averaged over its topics."""
    if not settings.uses_subwords:
        return Needs("no subwords")
    needs = prior_needs(vocabulary, settings.dim)
    averaged = len(vocabulary) * row_stride(settings.dim) * 4
    return dataclasses.replace(needs, fixed=needs.fixed + averaged)


def training_needs(counts: Counts, settings: SteSettings, ranks: int, subwords: int = 0) -> Needs:
    """`subwords` is the number of bytes that fitting them takes."""
    tokens = int(counts.sum())
    # The sample's document vectors and its bigrams are never held at the same time.
    points = clustering_bytes(settings, min(settings.sample_size, tokens // 2), len(counts))
    summary = max(points, 12 * min(BIGRAM_SAMPLE_TOKENS, tokens))
    senses, judging = sense_needs(len(counts), settings.dim) if settings.finds_senses else (0, 0)
    fixed = _model_bytes(counts, settings, ranks) + 4 * min(BLOCK_TOKENS, tokens)
    # These three steps come one after another, and each frees its memory for the next.
    fixed += max(summary, senses, subwords)
    return Needs("this model", fixed, max(_thread_bytes(tokens, settings), judging))


def _most_offsets(counts: Counts, settings: SteSettings) -> int:
    """How many pairs really get an offset is known only after the warm start."""
    if settings.topics == 1:
        return 0
    if settings.tied and settings.min_sense_count:
        return int(np.minimum(counts // settings.min_sense_count, settings.topics).sum())
    return len(counts) * settings.topics


def _vector_bytes(rows: int, settings: SteSettings) -> int:
    """For so many rows on each side, input and output."""
    return 2 * rows * row_stride(settings.dim) * 4


def _model_bytes(counts: Counts, settings: SteSettings, ranks: int) -> int:
    size, topics, offsets = len(counts), settings.topics, _most_offsets(counts, settings)
    pairs = int(np.minimum(np.minimum(counts, topics) * 2, topics).sum())
    rows = _vector_bytes(size + offsets, settings)
    # Ranks also keep the rows that all of them agree on, and the changes being sent.
    rows *= 3 if ranks > 1 else 1
    return rows + size * (BYTES_PER_WORD + topics // 4) + pairs * BYTES_PER_USAGE_PAIR


def _thread_bytes(tokens: int, settings: SteSettings) -> int:
    """The kernel's scratch space for a window, one chunk's arrays, and the hot rows."""
    width, row = settings.mixture_width, row_stride(settings.dim) * 4
    pairings = width**2 if settings.same_topic_chance < 1 else width
    window = 2 * settings.window * (settings.negative + 8) * 4 * pairings
    window += 2 * (2 * settings.window + settings.negative + 2) * width * row
    chunk = min(CHUNK_DOCUMENTS, tokens) * (3 * row + 24 * settings.topics) // 2
    return window + chunk + hot_row_bytes(settings) + 2 * MIB
