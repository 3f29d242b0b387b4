"""The finishing steps that only WeMAP has. Both change the model's rows in place."""

import dataclasses

from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.whitening import Whitening
from jetools.wemap.model import WemapModel

# The floats that one task whitens. It bounds the temporary arrays.
PIECE_FLOATS = 1 << 16


def blend_phrases(model: WemapModel) -> WemapModel | None:
    """Gives the words of phrases their phrases' training. None if there are no phrases."""
    if not model.vocabulary.tokenization.phrases:
        return None
    for rows in _sides(model):
        model.vocabulary.blend_phrases(rows)
    return model


def whiten(model: WemapModel, whitening: Whitening | None, threads: int) -> WemapModel | None:
    """An update gives the earlier model's `whitening`; otherwise --whitening fits one."""
    power, (words, dim) = model.options["whitening"], model.word_rows.shape
    if whitening is None:
        # With no more words than dimensions, some directions would have no spread to even out.
        if not power or words <= dim:
            return None
        whitening = Whitening.fit(model.vocabulary, model.sums_of, dim, power)

    def multiply(ids: Counts) -> None:
        for rows in _sides(model):
            rows[ids] = rows[ids] @ whitening.transform

    # Some BLAS kernels round a row by its place, so places must not depend on the words' ids.
    order, size = model.vocabulary.by_frequency, max(PIECE_FLOATS // dim, 1)
    list(parallel_map(multiply, (order[piece] for piece in spans(words, size)), threads))
    return dataclasses.replace(model, metric=whitening.metric)


def _sides(model: WemapModel) -> list[Floats]:
    is_shared = model.context_rows is model.word_rows
    return [model.word_rows] if is_shared else [model.word_rows, model.context_rows]
