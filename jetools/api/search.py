"""The documents of a corpus that are nearest to a query, or to one of its documents."""

import contextlib
from collections.abc import Iterable

import numpy as np

from jetools.api.embed import open_model
from jetools.corpus.batches import Corpus
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.settings import TextOptions
from jetools.models import Model
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import warn
from jetools.runtime.options import check_range
from jetools.runtime.resources import Resources
from jetools.text_search.ranking import (
    EmbeddedBatches,
    Match,
    find_documents,
    nearest_documents,
    ranking_bytes,
)
from jetools.text_search.settings import EmbedSettings
from jetools.text_search.stored import StoredVectors
from jetools.text_search.streaming import embed_corpus, plan_embedder
from jetools.vectors.settings import ModelOptions


def search(
    model: Model | Location,
    corpus: Corpus,
    queries: str | Iterable[str] = (),
    *,
    like: str | Iterable[str] = (),
    top: int = 10,
    vectors: Location | None = None,
    settings: EmbedSettings | None = None,
    loading: ModelOptions | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> list[Match]:
    """The `top` documents of `corpus` for each of `queries`, best first, by `model`'s text vectors.

    `like` names documents of the corpus that serve as further queries. `vectors` is the file that
    `embed` wrote for this corpus, with this model or an earlier version of it. `settings`,
    `loading`, `text` and `resources` are as for `embed`.
    """
    text, resources = text or TextOptions(), resources or Resources()
    settings = settings or EmbedSettings()
    texts, names = ([one] if isinstance(one, str) else list(one) for one in (queries, like))
    check_range("--top", top, 1, 2**31)
    if not (asked := texts + names):
        raise UsageError("there is nothing to search for. Give --query, --queries or --like.")
    with contextlib.ExitStack() as stack:
        stored = None if vectors is None else stack.enter_context(open_input(vectors))
        loaded = open_model(model, loading, resources)
        table, vocabulary = loaded.table, loaded.vocabulary
        reserved = ranking_bytes(len(asked), top, settings.widest(table.dim))
        embedder, threads = plan_embedder(table, vocabulary, settings, resources, reserved)
        targets, own_rows = embedder.texts(texts, threads), [-1] * len(texts)
        blocks = Blocks(corpus, text, resources, vocabulary.text_field, named=True)
        batches: EmbeddedBatches
        if stored is None:
            batches = embed_corpus(embedder, blocks, threads)
        else:
            batches = StoredVectors(stored, embedder).batches(blocks, threads)
        if names:
            rows, found, batches = find_documents(batches, names, blocks.label, resources)
            targets, own_rows = np.vstack([targets, found]), own_rows + rows
        usable = _usable(asked, [bool(row.any()) for row in targets])
        labels, own_rows = [asked[n] for n in usable], [own_rows[n] for n in usable]
        return list(nearest_documents(batches, labels, targets[usable], top, own_rows))


def _usable(queries: list[str], has_vector: list[bool]) -> list[int]:
    """The places of the queries that have a vector."""
    if not all(has_vector):
        first = queries[has_vector.index(False)]
        if not any(has_vector):
            raise JetoolsError(f"the query {first!r:.60} has no word to go by. Give another.")
        left_out = f"{has_vector.count(False):,} of the queries"
        warn(f"left out {left_out}, with no word to go by (first: {first!r:.60}).")
    return [place for place, usable in enumerate(has_vector) if usable]
