"""Topics of new documents."""

from collections.abc import Iterator

from jetools.corpus.batches import Corpus
from jetools.corpus.reading.sources import as_sources
from jetools.corpus.settings import TextOptions
from jetools.models import Model, as_ste
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources
from jetools.ste.inference.streaming import DocumentTopics, infer_documents


def infer(
    model: Model | Location,
    corpus: Corpus,
    *,
    tokens: bool = False,
    vector_kind: str | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> Iterator[DocumentTopics]:
    """One result per document, in order. `vector_kind` "mean" or "per-topic" adds its vector."""
    text, resources = text or TextOptions(), resources or Resources()
    sources = as_sources(corpus)
    return infer_documents(as_ste(model, resources), sources, text, resources, tokens, vector_kind)
