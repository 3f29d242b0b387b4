"""A model to a page that a person can explore."""

import os
from collections.abc import Iterable, Mapping

from jetools import __version__
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.sources import Corpus, Source, as_sources, corpus_files, is_location
from jetools.corpus.settings import TextOptions
from jetools.models import Model, load_model
from jetools.report.comparisons import read_fields
from jetools.report.content import gather
from jetools.report.findings import Texts
from jetools.report.page import render
from jetools.report.settings import Comparison
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import STANDARD_STREAM, Location, display_name
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources
from jetools.topic_analysis.labels import LONGEST_LABEL, Labels, read_labels
from jetools.topic_trends.fields import FieldCollector, RowFilter
from jetools.vectors.settings import ModelOptions


def write_report(
    model: Model | Location,
    output: Location,
    *,
    corpus: Corpus | None = None,
    text: TextOptions | None = None,
    loading: ModelOptions | None = None,
    resources: Resources | None = None,
    by: str | Iterable[str] = (),
    bin: str | float | None = None,
    date_format: str | None = None,
    where: str | Iterable[str] | Mapping[str, object] = (),
    labels: Labels | None = None,
    title: str | None = None,
    quotes: bool = True,
) -> None:
    """Write one HTML page for exploring a model.

    Args:
        model: Any model, or its file.
        output: Where to write the page.
        corpus: An STE model's training text, to quote from, to map and to compare.
        text: How to read the corpus.
        loading: How to open `model`, if it is a file.
        resources: The threads and memory to use.
        by: Fields of the corpus to compare by, as in `trends`.
        bin: How to group the first of those fields that holds numbers or dates.
        date_format: How dates are written, where that is ambiguous.
        where: Count only the documents with these values, as in `trends`.
        labels: A file or mapping that names, merges and hides topics, as in `topics`.
        title: The heading of the page.
        quotes: If false, the page holds no passage and no document's name.
    """
    comparison = Comparison.of(by, bin, date_format, where)
    text, loading = text or TextOptions(), loading or ModelOptions()
    resources = (resources or Resources()).beside(output)
    sources = [] if corpus is None else as_sources(corpus)
    if (comparison.fields or comparison.where) and not sources:
        option = "--by" if comparison.fields else "--where"
        raise UsageError(f"{option} names a field of the documents. Give them with --corpus.")
    model_file = model.path if isinstance(model, Model) else model
    inputs = [
        model_file,
        loading.vocab,
        None if isinstance(labels, Mapping) else labels,
        *corpus_files(sources, text),
    ]
    with open_output(output, inputs, binary=False) as stream:
        if not isinstance(model, Model):
            model = load_model(model, loading, resources)
        if model.has_senses and loading.side not in (None, "word" if model.has_topics else None):
            raise UsageError(f"{model.label}: its senses belong to its usual side. Drop --side.")
        view = None
        if model.has_topics or sources or labels is not None:
            view = model.topic_model("--corpus" if sources else "--labels", labels)
        texts = Texts(sources, text, comparison, quotes) if sources else None
        model_name = os.path.basename(model.label)
        about = {
            "title": (title or _usual_title(sources) or model_name)[:LONGEST_LABEL],
            "model": model_name,
            "version": __version__,
        }
        stream.write(render(about["title"], gather(about, model, view, texts, resources)))


def check_report_options(
    corpus: Corpus,
    *,
    topics: int,
    by: str | Iterable[str] = (),
    bin: str | float | None = None,
    date_format: str | None = None,
    where: str | Iterable[str] | Mapping[str, object] = (),
    labels: Labels | None = None,
    quotes: bool = True,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> None:
    """Fail now as `write_report` would, before a model with so many `topics` is trained."""
    comparison = Comparison.of(by, bin, date_format, where)
    if labels is not None:
        read_labels(labels, topics)
    if fields := list(dict.fromkeys([*comparison.fields, *comparison.where])):
        collectors, rows = list(map(FieldCollector, comparison.fields)), RowFilter(comparison.where)
        text, resources = text or TextOptions(), resources or Resources()
        for block in Blocks(corpus, text, resources, named=True, fields=fields):
            matches = rows.matches(block.fields, len(block.fields))
            for collector in collectors:
                collector.add(block.names, block.fields, matches)
        rows.check()
        read_fields(collectors, comparison)


def _usual_title(sources: list[Source]) -> str | None:
    if len(sources) != 1 or not is_location(sources[0]) or sources[0] == STANDARD_STREAM:
        return None
    return f"Topics of {os.path.basename(display_name(sources[0]).rstrip('/'))}"
