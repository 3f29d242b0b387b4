"""What training needs of memory, known from the counts of the words."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Counts, row_stride
from jetools.runtime.memory import MIB
from jetools.runtime.messages import counted, note
from jetools.runtime.resources import Resources
from jetools.ste.settings import SteSettings
from jetools.ste.training.summaries import BIGRAM_SAMPLE_TOKENS, sample_size
from jetools.ste.training.token_store import PIECE_DOCUMENTS, SHELF_TOKENS

BYTES_PER_WORD = 64
BYTES_PER_USAGE_PAIR = 48


def model_bytes(counts: Counts, settings: SteSettings, ranks: int) -> int:
    """At most. How many pairs get an offset is known only after the warm start."""
    size, topics = len(counts), settings.topics
    offsets = size * topics if topics > 1 else 0
    if offsets and settings.tied and settings.min_sense_count:
        offsets = int(np.minimum(counts // settings.min_sense_count, topics).sum())
    pairs = int(np.minimum(np.minimum(counts, topics) * 2, topics).sum())
    rows = 2 * (size + offsets) * row_stride(settings.dim) * 4
    # Ranks also keep the rows that all of them agree on, and the changes under way.
    rows *= 3 if ranks > 1 else 1
    return rows + size * (BYTES_PER_WORD + topics // 4) + pairs * BYTES_PER_USAGE_PAIR


def working_bytes(counts: Counts, settings: SteSettings, threads: int) -> int:
    """Shelves of text in use, the largest summary, and each worker's scratch space."""
    tokens, row = int(counts.sum()), row_stride(settings.dim) * 4
    points = 2 * min(sample_size(settings.topics), tokens) * row
    summary = max(points, 12 * min(BIGRAM_SAMPLE_TOKENS, tokens))
    width = settings.mixture_width
    pairings = width**2 if settings.same_topic_chance < 1 else width
    window = 2 * settings.window * (settings.negative + 8) * 4 * pairings
    window += 2 * (2 * settings.window + settings.negative + 2) * width * row
    piece = min(PIECE_DOCUMENTS, tokens) * (3 * row + 24 * settings.topics) // 2
    return 4 * min(SHELF_TOKENS, tokens) + summary + threads * (window + piece + 2 * MIB)


def with_threads_that_fit(
    counts: Counts, settings: SteSettings, resources: Resources, model: int
) -> Resources:
    """A large server's threads must not turn a model that fits in --memory into a refusal."""
    if resources.memory is None:
        return resources
    one, two = (working_bytes(counts, settings, threads) for threads in (1, 2))
    threads = 1 + resources.spare_memory(model + one, "this model") * 3 // 4 // (two - one)
    if threads >= resources.threads:
        return resources
    note(f"--memory has room for {counted(threads, 'thread')} of {resources.threads}")
    return dataclasses.replace(resources, threads=threads)
