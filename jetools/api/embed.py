"""A vector for each document of a corpus."""

from collections.abc import Iterator

import numpy as np

from jetools.corpus.batches import Corpus
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.sources import as_sources, corpus_files
from jetools.corpus.settings import TextOptions
from jetools.formats.npy import npy_rows
from jetools.models import Model, load_model
from jetools.runtime.arrays import Floats
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import counted, note
from jetools.runtime.resources import Resources
from jetools.text_search.settings import EmbedSettings
from jetools.text_search.streaming import embed_corpus, plan_embedder
from jetools.vectors.settings import ModelOptions


def embed(
    model: Model | Location,
    corpus: Corpus,
    output: Location | None = None,
    *,
    settings: EmbedSettings | None = None,
    loading: ModelOptions | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> Floats | None:
    """A unit row for each document, in order, as `jetools embed` makes them.

    Args:
        model: A model, or the path of one or of another tool's vectors.
        corpus: One or more paths or URIs, or an iterable of token lists.
        output: A .npy file to stream the rows to. Without it, they are returned.
        settings: The columns for spelling.
        loading: How to open the model.
        text: How files are read.
        resources: The threads, memory and temporary folder.
    """
    text, resources = text or TextOptions(), (resources or Resources()).beside(output)
    sources, settings = as_sources(corpus), settings or EmbedSettings()

    def batches() -> Iterator[Floats]:
        loaded = open_model(model, loading, resources)
        embedder, threads = plan_embedder(loaded.table, loaded.vocabulary, settings, resources)
        yield np.empty((0, embedder.width), np.float32)  # gives even an empty corpus its width
        blocks = Blocks(sources, text, resources, loaded.vocabulary.text_field)
        yield from embed_corpus(embedder, blocks, threads)

    if output is None:
        return np.concatenate(list(batches()))
    path = model.path if isinstance(model, Model) else model
    inputs = [path, loading.vocab if loading else None, *corpus_files(sources, text)]
    count = 0
    with open_output(output, inputs) as stream, npy_rows(stream, resources) as add:
        for rows in batches():
            add(rows)
            count += len(rows)
    note(f"wrote {counted(count, 'row')} of {counted(rows.shape[1], 'column')}")
    return None


def open_model(
    model: Model | Location, loading: ModelOptions | None, resources: Resources
) -> Model:
    """`model`, or the model at that path, opened as `loading` says within `resources`."""
    if isinstance(model, Model):
        return model.reopened(loading)
    return load_model(model, loading, resources)
