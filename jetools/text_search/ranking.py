"""Keeps each query's nearest documents while a corpus streams past."""

import dataclasses
import pickle
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.outputs import closing_quietly
from jetools.runtime.resources import Resources
from jetools.runtime.threads import spans
from jetools.text_search.embedder import BATCH_DOCUMENTS
from jetools.text_search.streaming import DocumentBatch
from jetools.vectors.top_k import top_k

EmbeddedBatches = Iterable[tuple[DocumentBatch, Floats]]

# The bytes of a document's start that are shown with a match: about two lines of a terminal.
EXCERPT_BYTES = 160
# Queries scored at a time. It bounds the memory.
_PIECE_QUERIES = 256
# A kept document's score and pointer, and its tuple, name and excerpt in Python.
_KEPT_BYTES = 12 + 300 + EXCERPT_BYTES


@dataclasses.dataclass(frozen=True)
class Match:
    """The document named `document` has the cosine `similarity` with `query`.

    `row` is the document's place in the corpus, from 0, and `text` is how it starts.
    """

    query: str
    document: str
    similarity: float
    row: int
    text: str


def ranking_bytes(queries: int, top: int, width: int) -> int:
    """The memory for keeping `top` documents for `queries` queries of `width` floats."""
    scoring = 24 * min(queries, _PIECE_QUERIES) * (BATCH_DOCUMENTS + top)
    return queries * (4 * width + top * _KEPT_BYTES) + scoring


def nearest_documents(
    batches: EmbeddedBatches,
    queries: Sequence[str],
    vectors: Floats,
    top: int,
    own_rows: Sequence[int],
) -> Iterator[Match]:
    """For each query in turn, its `top` documents by falling cosine; of equals, the earlier first.

    `batches` are the corpus with its rows, and `vectors` has a row for each of `queries`. A query
    never finds the document in its entry of `own_rows`, nor one with a vector of zeros.
    """
    pieces, own = list(spans(len(queries), _PIECE_QUERIES)), np.array(own_rows)
    scores = [np.empty((piece.stop - piece.start, 0), np.float32) for piece in pieces]
    kept: list[AnyArray] = [np.empty(block.shape, object) for block in scores]
    for batch, rows in batches:
        empty, numbers = ~rows.any(axis=1), batch.first + np.arange(batch.count)
        described = _Descriptions(batch)
        for n, piece in enumerate(pieces):
            cosines = vectors[piece] @ rows.T
            cosines[(own[piece, None] == numbers) | empty] = -np.inf
            held, merged = scores[n].shape[1], np.hstack([scores[n], cosines])
            best = top_k(merged, top)
            scores[n], is_new = np.take_along_axis(merged, best, axis=1), best >= held
            documents = np.empty(best.shape, object)
            documents[~is_new] = kept[n][np.nonzero(~is_new)[0], best[~is_new]]
            documents[is_new] = np.fromiter(map(described.at, best[is_new] - held), object)
            kept[n] = documents
    for piece, piece_scores, piece_kept in zip(pieces, scores, kept, strict=True):
        for query, found, documents in zip(queries[piece], piece_scores, piece_kept, strict=True):
            for score, (name, row, text) in zip(found.tolist(), documents, strict=True):
                if score > -np.inf:
                    yield Match(query, name, min(max(score, -1.0), 1.0), row, text)


class _Descriptions:
    """The name, row and excerpt of a batch's documents, made only for those that are asked for."""

    def __init__(self, batch: DocumentBatch) -> None:
        self._batch = batch
        self._lines: list[bytes] = []
        self._made: dict[int, tuple[str, int, str]] = {}

    def at(self, place: int) -> tuple[str, int, str]:
        if place not in self._made:
            batch = self._batch
            self._lines = self._lines or batch.text.split(b"\n")
            start = self._lines[place].lstrip()[:EXCERPT_BYTES].decode(errors="ignore")
            self._made[place] = (
                batch.names[place],
                batch.first + int(place),
                " ".join(start.split()),
            )
        return self._made[place]


def find_documents(
    batches: EmbeddedBatches, names: Sequence[str], corpus: str, resources: Resources
) -> tuple[list[int], Floats, EmbeddedBatches]:
    """The rows and vectors of the documents with these names, and the batches once more.

    The batches wait in a spill file of `resources`, as the corpus may be a pipe. `corpus` names it
    in messages.
    """
    wanted, some_name, count = set(names), "", 0
    found: dict[str, tuple[int, Floats]] = {}
    spill = resources.spill_file()

    def replayed() -> Iterator[tuple[DocumentBatch, Floats]]:
        with closing_quietly(spill), resources.spill_errors():
            spill.seek(0)
            for _ in range(count):
                yield pickle.load(spill)

    try:
        for batch, rows in batches:
            some_name, count = some_name or batch.names[0], count + 1
            with resources.spill_errors():
                pickle.dump((batch, rows), spill, pickle.HIGHEST_PROTOCOL)
            for name in wanted.intersection(batch.names):
                if name in found or batch.names.count(name) > 1:
                    raise JetoolsError(
                        f"{corpus}: several documents are named {name!r}, so --like cannot pick "
                        "one. Give an --id-field whose values are unique."
                    )
                place = batch.names.index(name)
                found[name] = batch.first + place, rows[place].copy()
        if missing := [name for name in names if name not in found]:
            raise JetoolsError(
                f"{corpus}: no document is named {missing[0]!r}. Check --like: the names there "
                f"look like {some_name!r}."
            )
    except BaseException:
        with closing_quietly(spill):
            raise
    vectors = np.array([found[name][1] for name in names])
    return [found[name][0] for name in names], vectors, replayed()
