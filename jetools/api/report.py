"""A model to a page that a person can explore."""

import os

from jetools import __version__
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.sources import Corpus, as_sources, corpus_files
from jetools.corpus.settings import TextOptions
from jetools.models import Model, load_model
from jetools.report.content import gather
from jetools.report.page import render
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources
from jetools.vectors.settings import ModelOptions


def write_report(
    model: Model | Location,
    output: Location,
    *,
    corpus: Corpus | None = None,
    text: TextOptions | None = None,
    loading: ModelOptions | None = None,
    resources: Resources | None = None,
) -> None:
    """Write one HTML file. `corpus` is an STE model's training text, to quote from."""
    text, loading = text or TextOptions(), loading or ModelOptions()
    resources = (resources or Resources()).beside(output)
    sources = [] if corpus is None else as_sources(corpus)
    model_file = model.label if isinstance(model, Model) else model
    inputs = [model_file, loading.vocab, *corpus_files(sources, text)]
    with open_output(output, inputs, binary=False) as stream:
        if not isinstance(model, Model):
            model = load_model(model, loading, resources)
        if model.has_topics and loading.side not in (None, "word"):
            raise UsageError(
                f"{model.label}: an STE model's senses are its word side. Drop --side."
            )
        blocks = None
        if sources:
            field = model.require_ste("--corpus").vocabulary.text_field
            blocks = Blocks(sources, text, resources, field, named=True)
        about = {"title": os.path.basename(model.label), "version": __version__}
        stream.write(render(about | gather(model, blocks, resources)))
