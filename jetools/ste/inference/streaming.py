"""Runs inference over a corpus of any size: a few documents at a time, on all threads."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from jetools.corpus.batches import Source, read_token_batches
from jetools.corpus.settings import TextOptions
from jetools.runtime.arrays import Floats
from jetools.runtime.messages import counted, warn
from jetools.runtime.options import check_choice
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map
from jetools.ste.core.spans import Spans, whole_documents
from jetools.ste.inference.document_vectors import DocumentVectors
from jetools.ste.inference.inferencer import Inferencer
from jetools.ste.inference.workload import GROUP_FLOATS, GROUP_TOKENS, Workload
from jetools.ste.model import SteModel
from jetools.ste.settings import VECTOR_KINDS

Result = TypeVar("Result")


@dataclasses.dataclass(frozen=True)
class DocumentTopics:
    """`topics` has K shares. `tokens` pairs each known word with its likeliest topic."""

    document: str
    topics: Floats
    tokens: list[tuple[str, int]] | None = None
    vector: Floats | None = None


def map_documents(
    work: Callable[[Spans, list[str], int], Result],
    model: SteModel,
    sources: Iterable[Source],
    text: TextOptions,
    resources: Resources,
    floats_each: int = 0,
    workload: Workload | None = None,
) -> Iterator[Result]:
    """`work` gets some whole documents, their names, and the number of the first of them.

    `floats_each` is the size of its result for one document.
    """
    load = workload or Workload(model, resources, tags=False, vector_kind=None)
    batches = read_token_batches(sources, model.vocabulary, text, resources, names=True)
    most = GROUP_FLOATS // (floats_each + model.topic_count + model.settings.dim) + 1

    def numbered(progress: Progress) -> Iterator[tuple[Spans, list[str], int]]:
        first = 0
        for spans, names in whole_documents(load.checked(batches), GROUP_TOKENS, most):
            yield spans, names, first
            first += len(spans)
            progress.advance(len(spans))

    with Progress("inferring", None, "documents") as progress:
        runs = itertools.groupby(numbered(progress), lambda g: load.runs_alone(g[0].lengths.sum()))
        for alone, groups in runs:
            yield from parallel_map(lambda g: work(*g), groups, 1 if alone else load.threads)


def infer_documents(
    model: SteModel,
    sources: Iterable[Source],
    text: TextOptions,
    resources: Resources,
    tokens: bool = False,
    vector_kind: str | None = None,
) -> Iterator[DocumentTopics]:
    """One result for each document, in order."""
    if vector_kind is not None:
        check_choice("--vector-kind", vector_kind, VECTOR_KINDS)
    workload = Workload(model, resources, tokens, vector_kind)
    inferencer = Inferencer(model)
    embed = DocumentVectors(inferencer, vector_kind) if vector_kind else None
    words = np.array(model.vocabulary.words, object)

    def tag(spans: Spans, mixtures: Floats) -> list[list[tuple[str, int]]]:
        tagged: list[tuple[str, int]] = []
        for run in inferencer.token_topics(spans, mixtures):
            tagged += zip(words[run.words].tolist(), run.likeliest.tolist(), strict=True)
        ends = np.cumsum(spans.lengths)
        return [tagged[start:end] for start, end in zip(ends - spans.lengths, ends, strict=True)]

    def infer(spans: Spans, names: list[str], _first: int) -> tuple[list[DocumentTopics], int]:
        mixtures, absent = inferencer.mixtures(spans), [None] * len(spans)
        tagged = tag(spans, mixtures) if tokens else absent
        vectors = embed(spans, mixtures) if embed else absent
        results = list(map(DocumentTopics, names, mixtures, tagged, vectors))
        return results, int((spans.lengths == 0).sum())

    width, unknown = embed.width if embed else 0, 0
    for results, empty in map_documents(infer, model, sources, text, resources, width, workload):
        unknown += empty
        yield from results
    if unknown:
        warn(f"{counted(unknown, 'document')} with no known word got the corpus's mean mixture")
