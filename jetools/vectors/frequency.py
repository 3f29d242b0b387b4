"""Ids say nothing about frequency: an update appends its new words, however frequent they are."""

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts


def most_frequent_rows(
    words: list[str], counts: AnyArray, size: int
) -> tuple[list[str], slice | Counts]:
    """The `size` words with the highest `counts` and their rows, in the order of `words`.

    Where they are the first words, the rows are a slice, so that indexing copies nothing.
    """
    if size >= len(words) or counts[:size].min() >= counts[size:].max():
        return words[:size], slice(size)
    rows = np.sort(np.argsort(-counts, kind="stable")[:size])
    return list(map(words.__getitem__, rows.tolist())), rows
