"""Runs inference over a corpus of any size: a few documents at a time, on all threads."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from jetools.corpus.batches import Source, TokenBatch, read_token_batches
from jetools.corpus.reading.documents import NO_FIELDS, FieldValues
from jetools.corpus.settings import TextOptions
from jetools.runtime.arrays import Counts, Floats, Ids
from jetools.runtime.messages import counted, warn
from jetools.runtime.options import check_choice
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map
from jetools.ste.core.spans import Spans, group_by_length, number_members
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
    `senses` pairs each known word with the number of its sense. `unassigned` is the share that no
    topic explains, if that was to be left out of `topics`.
    """

    document: str
    topics: Floats
    tokens: list[tuple[str, int]] | None = None
    vector: Floats | None = None
    fields: dict[str, str] = dataclasses.field(default_factory=dict)
    senses: list[tuple[str, int]] | None = None
    unassigned: float | None = None


@dataclasses.dataclass(frozen=True)
class GroupTopics:
    """The `DocumentTopics` of consecutive documents, as columns. None was not asked for."""

    documents: Sequence[str]
    topics: Floats
    tokens: list[Tagged] | None
    vectors: Floats | None
    fields: Sequence[FieldValues]
    senses: list[Tagged] | None
    unassigned: Floats | None

    def rows(self) -> Iterator[DocumentTopics]:
        fields = map(dict, self.fields or itertools.repeat(NO_FIELDS))
        unassigned = None if self.unassigned is None else self.unassigned.tolist()
        columns: list[Any] = [self.tokens, self.vectors, fields, self.senses, unassigned]
        filled = (itertools.repeat(None) if column is None else column for column in columns)
        return map(DocumentTopics, self.documents, self.topics, *filled)


@dataclasses.dataclass(frozen=True)
class DocumentGroup:
    """Consecutive whole documents, the first of which has the number `first` in the corpus.

    `fields` is empty if none were asked for.
    """

    spans: Spans
    names: Sequence[str]
    fields: Sequence[FieldValues]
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

    def groups(progress: Progress) -> Iterator[DocumentGroup]:
        first = 0
        for spans, batch in _whole_documents(workload.checked(batches)):
            for part in group_by_length(spans.lengths, workload.group_tokens, most):
                names = (batch.names or [])[part]
                yield DocumentGroup(spans[part], names, batch.fields[part], first + part.start)
            first += len(spans)
            progress.advance(len(spans))

    def runs_alone(group: DocumentGroup) -> bool:
        return workload.runs_alone(int(group.spans.ends[-1] - group.spans.starts[0]))

    with Progress("reading", None, "documents") as progress:
        for alone, run in itertools.groupby(groups(progress), runs_alone):
            yield from parallel_map(work, run, 1 if alone else workload.threads)


def _whole_documents(batches: Iterable[TokenBatch]) -> Iterator[tuple[Spans, TokenBatch]]:
    """The documents that end in each batch, each with the ids that earlier batches had of it."""
    unfinished: list[Ids] = []
    for batch in batches:
        unfinished.append(batch.ids)
        if not len(batch.ends):
            continue
        ids = np.concatenate(unfinished)
        ends = batch.ends + (len(ids) - len(batch.ids))
        unfinished = [ids[ends[-1] :].copy()]
        yield Spans(ids, np.concatenate([[0], ends[:-1]]), ends), batch


def map_documents(
    work: Callable[[Spans, Sequence[str], int], Result],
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
    unassigned: bool = False,
) -> Iterator[Result]:
    """Infers topics for the documents of `sources`, and yields what `then` makes of each group.

    `tokens` adds each token's topic, `vector_kind` a vector for each document, and `fields` the
    values of those columns. `senses` is a function whose first result is each token's sense.
    `unassigned` leaves the text that no topic explains out of the shares.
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
        spans = group.spans
        fit = inferencer.fit(spans) if tokens else None
        tagged = tag(spans, fit) if fit else None
        vectors = embed(spans, fit) if embed else None
        meant = paired(spans, senses(spans)[0]) if senses else None
        shares = inferencer.explained(spans) if unassigned else inferencer.mixtures(spans)
        rest = np.maximum(1 - shares.sum(axis=1), 0) if unassigned else None
        found = GroupTopics(group.names, shares, tagged, vectors, group.fields, meant, rest)
        return then(found), int((spans.lengths == 0).sum())

    width, unknown = embed.width if embed else 0, 0
    batches = read_token_batches(
        sources, model.vocabulary, text, resources, names=True, fields=fields
    )
    for result, empty in map_groups(infer, model, batches, workload, width):
        unknown += empty
        yield result
    if unknown and not unassigned:
        warn(f"{counted(unknown, 'document')} with no known word got the corpus's mean mixture")
