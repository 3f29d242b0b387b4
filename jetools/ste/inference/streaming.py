"""Runs inference over a corpus of any size: a few documents at a time, on all threads."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from jetools.corpus.batches import Source, TokenBatch, read_token_batches
from jetools.corpus.reading.documents import NO_FIELDS, FieldValues
from jetools.corpus.settings import TextOptions
from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.messages import counted, warn
from jetools.runtime.options import check_choice
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map
from jetools.ste.core.spans import Spans, number_members, whole_documents
from jetools.ste.inference.document_vectors import DocumentVectors
from jetools.ste.inference.inferencer import Fit, Inferencer
from jetools.ste.inference.workload import GROUP_FLOATS, Workload
from jetools.ste.model import SteModel
from jetools.ste.settings import VECTOR_KINDS

Result = TypeVar("Result")
Tagged = list[tuple[str, int]]


@dataclasses.dataclass(frozen=True)
class DocumentTopics:
    """`topics` has K shares. `tokens` pairs each known word with its likeliest topic.

    `fields` has the document's values in the columns or JSON keys that were to be kept.
    `senses` pairs each known word with the number of its sense.
    """

    document: str
    topics: Floats
    tokens: list[tuple[str, int]] | None = None
    vector: Floats | None = None
    fields: dict[str, str] = dataclasses.field(default_factory=dict)
    senses: list[tuple[str, int]] | None = None


@dataclasses.dataclass(frozen=True)
class GroupTopics:
    """The `DocumentTopics` of consecutive documents, as columns. None was not asked for."""

    documents: list[str]
    topics: Floats
    tokens: list[Tagged] | None
    vectors: Floats | None
    fields: Sequence[FieldValues]
    senses: list[Tagged] | None

    def rows(self) -> Iterator[DocumentTopics]:
        tokens, vectors, senses = (
            itertools.repeat(None) if column is None else column
            for column in (self.tokens, self.vectors, self.senses)
        )
        columns: list[Any] = [tokens, vectors, map(dict, self.fields), senses]
        return map(DocumentTopics, self.documents, self.topics, *columns)


@dataclasses.dataclass(frozen=True)
class DocumentGroup:
    """Consecutive whole documents, the first of which has the number `first` in the corpus."""

    spans: Spans
    names: list[str]
    fields: list[FieldValues]
    first: int


def map_groups(
    work: Callable[[DocumentGroup], Result],
    model: SteModel,
    batches: Iterable[TokenBatch],
    workload: Workload,
    floats_each: int = 0,
) -> Iterator[Result]:
    """The results of `work` on each group of the named `batches`, in order, as `workload` plans.

    `floats_each` is the size of the result for one document.
    """
    most = GROUP_FLOATS // (floats_each + model.topic_count + model.settings.dim) + 1
    fields: list[FieldValues] = []

    def noting_fields() -> Iterator[TokenBatch]:
        for batch in workload.checked(batches):
            fields.extend(batch.fields or [NO_FIELDS] * len(batch.ends))
            yield batch

    def groups(progress: Progress) -> Iterator[DocumentGroup]:
        first = 0
        for spans, names in whole_documents(noting_fields(), workload.group_tokens, most):
            yield DocumentGroup(spans, names, fields[: len(names)], first)
            del fields[: len(names)]
            first += len(spans)
            progress.advance(len(spans))

    def runs_alone(group: DocumentGroup) -> bool:
        return workload.runs_alone(group.spans.lengths.sum())

    with Progress("reading", None, "documents") as progress:
        for alone, run in itertools.groupby(groups(progress), runs_alone):
            yield from parallel_map(work, run, 1 if alone else workload.threads)


def map_documents(
    work: Callable[[Spans, list[str], int], Result],
    model: SteModel,
    sources: Iterable[Source],
    text: TextOptions,
    resources: Resources,
) -> Iterator[Result]:
    """`work` gets some whole documents, their names, and the number of the first of them."""
    workload = Workload(model, resources)
    batches = read_token_batches(sources, model.vocabulary, text, resources, names=True)
    return map_groups(lambda g: work(g.spans, g.names, g.first), model, batches, workload)


def infer_groups(
    then: Callable[[GroupTopics], Result],
    model: SteModel,
    sources: Iterable[Source],
    text: TextOptions,
    resources: Resources,
    tokens: bool = False,
    vector_kind: str | None = None,
    fields: Iterable[str] = (),
    senses: Callable[[Spans], tuple[Counts, Floats]] | None = None,
) -> Iterator[Result]:
    """Infers topics for the documents of `sources`, and yields what `then` makes of each group.

    `tokens` adds each token's topic, `vector_kind` a vector for each document, and `fields` the
    values of those columns. `senses` is a function whose first result is each token's sense.
    """
    if vector_kind is not None:
        check_choice("--vector-kind", vector_kind, VECTOR_KINDS)
    workload = Workload(model, resources, tokens + bool(senses), vector_kind)
    inferencer = Inferencer(model)
    embed = DocumentVectors(inferencer, vector_kind) if vector_kind else None
    words = np.array(model.vocabulary.words if tokens or senses else [], object)

    def paired(spans: Spans, numbers: Counts) -> list[Tagged]:
        """For each document, its words with their numbers."""
        owners, indices = number_members(spans.lengths)
        spelt = words[spans.ids[spans.starts[owners] + indices]].tolist()
        pairs, ends = list(zip(spelt, numbers.tolist(), strict=True)), np.cumsum(spans.lengths)
        return [pairs[start:end] for start, end in zip(ends - spans.lengths, ends, strict=True)]

    def tag(spans: Spans, fit: Fit) -> list[Tagged]:
        topics = [np.zeros(0, np.int64), *(run.likeliest for run in inferencer.tag(fit))]
        return paired(spans, np.concatenate(topics))

    def infer(group: DocumentGroup) -> tuple[Result, int]:
        spans, fit = group.spans, inferencer.fit(group.spans)
        tagged = tag(spans, fit) if tokens else None
        vectors = embed(spans, fit) if embed else None
        meant = paired(spans, senses(spans)[0]) if senses else None
        found = GroupTopics(group.names, fit.mixtures, tagged, vectors, group.fields, meant)
        return then(found), int((spans.lengths == 0).sum())

    width, unknown = embed.width if embed else 0, 0
    batches = read_token_batches(
        sources, model.vocabulary, text, resources, names=True, fields=fields
    )
    for result, empty in map_groups(infer, model, batches, workload, width):
        unknown += empty
        yield result
    if unknown:
        warn(f"{counted(unknown, 'document')} with no known word got the corpus's mean mixture")
