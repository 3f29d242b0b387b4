"""The WeMAP vectors that STE starts from: those of a given model, or fitted to the passages."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.batches import TokenBatch, TrainingText
from jetools.corpus.settings import TextOptions
from jetools.corpus.shards import Shard
from jetools.runtime.arrays import Floats
from jetools.runtime.mpi import Ranks
from jetools.runtime.resources import Resources
from jetools.ste.settings import SteSettings
from jetools.ste.training.fit import Passages
from jetools.ste.training.token_store import TokenStore
from jetools.train.wemap import fit_vectors
from jetools.wemap.model import WemapModel
from jetools.wemap.settings import WemapSettings


def wemap_vectors(
    passages: Passages,
    settings: SteSettings,
    trained: WemapModel | None,
    resources: Resources,
    ranks: Ranks,
) -> Floats:
    """A row for each word, whose products estimate PMI. All ranks call this and get the same.

    The rows are those of `trained` if it suits the run, and are otherwise fitted here.
    """
    if trained is not None and _suits(trained, passages, settings):
        return _unwhitened(trained)
    text = _PassageText(passages.vocabulary, "", "", TextOptions(), False, passages.store, ranks)
    wemap = WemapSettings(
        dim=settings.dim, seed=settings.seed, deterministic=settings.deterministic
    )
    model = fit_vectors(text, wemap, CooccurSettings(window=settings.window), resources, ranks)
    shape = len(passages.vocabulary), settings.dim
    rows = np.zeros(shape, np.float32) if model is None else _unwhitened(model)
    ranks.add_up(rows)
    return rows


def _suits(model: WemapModel, passages: Passages, settings: SteSettings) -> bool:
    """The published variants and untied sides give products on another scale."""
    needed = {"dim": settings.dim, "variant": WemapSettings.variant, "target": "pmi", "tying": 1}
    return model.vocabulary.digest() == passages.vocabulary.digest() and all(
        model.options.get(name) == value for name, value in needed.items()
    )


def _unwhitened(model: WemapModel) -> Floats:
    if model.metric is None:
        return model.word_rows
    rows: Floats = model.word_rows @ np.linalg.cholesky(model.metric)
    return rows


@dataclasses.dataclass(frozen=True, eq=False)
class _PassageText(TrainingText):
    """The stored passages of all ranks. So a pipe is read only once, and copies stay out."""

    store: TokenStore
    ranks: Ranks

    def reader_memory(self, resources: Resources) -> int:
        return 0

    def batches(
        self,
        resources: Resources,
        *,
        keep_unknown: bool = False,
        mark_breaks: bool = False,
        shard: Shard | None = None,
    ) -> Iterator[TokenBatch]:
        own = (
            TokenBatch(
                spans.ids[spans.starts[0] : spans.ends[-1]], spans.ends - spans.starts[0], None
            )
            for spans in map(self.store.spans, self.store.chunks())
        )
        for batch in itertools.chain(own, itertools.repeat(None)):
            if not (batches := list(filter(None, self.ranks.gather(batch)))):
                return
            yield from batches
