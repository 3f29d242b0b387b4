"""What each use of a loaded model adds to the resident size. Mapped rows count once read."""

import mmap

import numpy as np

from jetools.runtime.arrays import AnyArray, row_stride
from jetools.ste.inference.topic_sums import kept_pairs
from jetools.ste.model import SteModel

# Indices and shares that are worked out for each pair of a word and a topic, and for each word.
BYTES_PER_PAIR, BYTES_PER_WORD = 56, 64


def table_bytes(model: SteModel, side: str | None) -> int:
    """The memory for making one vector a word from this `side` of `model`."""
    vectors = model.vectors
    sides = {"context": [vectors.output], "sum": [vectors.input, vectors.output]}
    read = sides.get(side or "word", [vectors.input])
    mapped = sum(_mapped(one.shared, one.offsets) for one in read)
    return mapped + (2 * len(read) - 1) * vectors.input.shared.nbytes + _index_bytes(model)


def inference_bytes(model: SteModel, vector_kind: str | None = None) -> int:
    """The memory for inference with `model`, and for document vectors of `vector_kind`."""
    sides = model.vectors.input, model.vectors.output
    needed = sum(_mapped(side.shared, side.offsets) for side in sides) + _index_bytes(model)
    if vector_kind == "per-topic":
        topics = model.usage.pairs.topics[kept_pairs(model)]
        # A row for each pair, and the copies that whitening makes of one topic's rows.
        most = int(np.bincount(topics).max(initial=0))
        side = min(most, model.settings.dim)
        needed += (len(topics) + 4 * most + 4 * side) * row_bytes(model) + 40 * side**2
    return needed


def _index_bytes(model: SteModel) -> int:
    per_word = BYTES_PER_WORD + model.topic_count // 4
    return BYTES_PER_PAIR * len(model.usage.pairs) + per_word * len(model.vocabulary)


def row_bytes(model: SteModel) -> int:
    return 4 * row_stride(model.settings.dim)


def _mapped(*arrays: AnyArray) -> int:
    return sum(array.nbytes for array in arrays if isinstance(array.base, mmap.mmap))
