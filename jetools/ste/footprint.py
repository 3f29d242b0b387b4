"""What each use of a loaded model adds to the resident size. Mapped rows count once read."""

import mmap

import numpy as np

from jetools.runtime.arrays import AnyArray, row_stride
from jetools.ste.model import MIN_SENSE_SHARE, SteModel
from jetools.ste.senses import FREQUENT_WORDS
from jetools.ste.topic_sums import kept_pairs

# Indices and shares that are worked out for each pair of a word and a topic, and for each word.
BYTES_PER_PAIR, BYTES_PER_WORD = 56, 64
# The name of an exported sense, as a string and as bytes.
BYTES_PER_SENSE = 160


def table_bytes(model: SteModel, side: str | None) -> int:
    """One vector a word."""
    vectors = model.vectors
    sides = {"context": [vectors.output], "sum": [vectors.input, vectors.output]}
    read = sides.get(side or "word", [vectors.input])
    mapped = sum(_mapped(one.shared, one.offsets) for one in read)
    return mapped + (2 * len(read) - 1) * vectors.input.shared.nbytes + _index_bytes(model)


def sense_bytes(model: SteModel) -> int:
    """The table of senses, on top of `table_bytes`."""
    frequent = int((model.usage.counts >= model.settings.min_sense_count).sum())
    senses = min(frequent + len(model.vocabulary), len(model.usage.pairs))
    # One word's topics are compared by their cosines with the frequent words.
    comparing = _row_bytes(model) + 16 * min(model.topic_count, round(1 / MIN_SENSE_SHARE))
    comparing *= min(len(model.vocabulary), FREQUENT_WORDS)
    return senses * (_row_bytes(model) + BYTES_PER_SENSE) + comparing


def inference_bytes(model: SteModel, vector_kind: str | None = None) -> int:
    sides = model.vectors.input, model.vectors.output
    needed = sum(_mapped(side.shared, side.offsets) for side in sides) + _index_bytes(model)
    if vector_kind == "per-topic":
        topics = model.usage.pairs.topics[kept_pairs(model)]
        # A row for each pair, and the copies that whitening makes of one topic's rows.
        rows = len(topics) + 4 * int(np.bincount(topics).max(initial=0))
        needed += rows * _row_bytes(model) + 40 * model.settings.dim**2
    return needed


def _index_bytes(model: SteModel) -> int:
    per_word = BYTES_PER_WORD + model.topic_count // 4
    return BYTES_PER_PAIR * len(model.usage.pairs) + per_word * len(model.vocabulary)


def _row_bytes(model: SteModel) -> int:
    return 4 * row_stride(model.settings.dim)


def _mapped(*arrays: AnyArray) -> int:
    return sum(array.nbytes for array in arrays if isinstance(array.base, mmap.mmap))
