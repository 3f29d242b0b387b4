"""Embeds a corpus of any size: a batch of whole documents at a time, on all threads."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from jetools.corpus.reading.blocks import BLOCK_BYTES, Blocks, ReadingPlan
from jetools.corpus.reading.documents import Piece, on_one_line
from jetools.corpus.tokens.advice import with_advice
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.lines import record_too_long
from jetools.runtime.arrays import Floats
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map
from jetools.text_search.embedder import BATCH_DOCUMENTS, PIECE_WORDS, Embedder
from jetools.text_search.settings import EmbedSettings
from jetools.vectors.table import WordVectors

Batch = TypeVar("Batch")
Result = TypeVar("Result")

# Memory for each byte of text that is being embedded: its copies, its ids and terms, and Python's
# strings for the words that are not cached.
_BYTES_PER_TEXT_BYTE = 16
# A batch with more text than this holds one long document, and is embedded with no other beside it.
_USUAL_BATCH_BYTES = 2 * BLOCK_BYTES


@dataclasses.dataclass(frozen=True)
class DocumentBatch:
    """`count` documents from row `first`, each ending with an LF. `names` is empty if not read."""

    first: int
    count: int
    text: bytes
    names: Sequence[str]


def plan_embedder(
    table: WordVectors,
    vocabulary: Vocabulary,
    settings: EmbedSettings,
    resources: Resources,
    reserved: int = 0,
) -> tuple[Embedder, int]:
    """An `Embedder` of the first three arguments, and the number of threads that may use it.

    Both fit `resources` beside `reserved` bytes that the caller needs.
    """
    needs = Needs(
        f"embedding with {table.label}",
        fixed=Embedder.memory(table, settings) + table.guess_bytes() + reserved,
        per_thread=thread_bytes(Embedder.widest(table, settings)),
        reading=lambda limits: ReadingPlan.within(limits).memory,
    )
    threads = plan_memory(resources, needs).threads
    table.prepare_guesses(resources)
    if settings.spelling_dim is None and not table.spelling_informs:
        note(f"{table.label}: its words seem to be ids, so texts get no columns for spelling")
    return Embedder(table, vocabulary, settings), threads


def thread_bytes(width: int) -> int:
    """The memory of a thread that makes text vectors of `width` values."""
    # Two batches of results wait for each thread, and making words' rows takes a few copies.
    rows = 2 * BATCH_DOCUMENTS + 4 * PIECE_WORDS
    return 4 * rows * width + _BYTES_PER_TEXT_BYTE * _USUAL_BATCH_BYTES


def embed_corpus(embedder: Embedder, blocks: Blocks, threads: int) -> Iterator[Floats]:
    """The rows of each batch of `blocks`, in order, made on `threads` threads."""

    def embed(batch: DocumentBatch) -> tuple[Floats, int]:
        rows = embedder.block(batch.text)
        return rows, int((np.einsum("ij,ij->i", rows, rows) == 0).sum())

    pieces, empty = with_advice(blocks, embedder.tokenizer), 0
    batches = document_batches(pieces, blocks.label, blocks.plan.record_limit)
    with Progress("embedding", None, "documents") as progress:
        for rows, zeros in alone_or_together(embed, batches, lambda b: len(b.text), threads):
            empty += zeros
            yield rows
            progress.advance(len(rows))
    if empty:
        warn(f"{counted(empty, 'document')} had no word to go by, and got a vector of zeros.")


def alone_or_together(
    work: Callable[[Batch], Result],
    batches: Iterable[Batch],
    size: Callable[[Batch], int],
    threads: int,
) -> Iterator[Result]:
    """`parallel_map`, but a batch whose text has an unusual `size` has no other beside it."""
    for alone, run in itertools.groupby(batches, lambda batch: size(batch) > _USUAL_BATCH_BYTES):
        yield from parallel_map(work, run, 1 if alone else threads)


def text_batches(documents: Mapping[str, str]) -> Iterator[DocumentBatch]:
    """The batches of texts that are in memory, by their names."""
    first, size, names, lines = 0, 0, [], []
    for number, (name, text) in enumerate(documents.items(), 1):
        names.append(name)
        lines.append(on_one_line(text.encode(errors="replace")) + b"\n")
        size += len(lines[-1])
        if size > BLOCK_BYTES or len(names) == BATCH_DOCUMENTS or number == len(documents):
            yield DocumentBatch(first, len(names), b"".join(lines), names)
            first, size, names, lines = number, 0, [], []


def document_batches(pieces: Iterable[Piece], label: str, limit: int) -> Iterator[DocumentBatch]:
    """Cuts running text between documents. One of more than `limit` bytes is refused."""
    first = 0
    unfinished: list[bytes] = []
    for piece in pieces:
        ends = np.flatnonzero(np.frombuffer(piece.text, np.uint8) == ord("\n")) + 1
        if sum(map(len, unfinished)) + (ends[0] if len(ends) else len(piece.text)) > limit:
            raise record_too_long(f"{label}: document {first + 1:,}", limit)
        start = done = 0
        for part in np.array_split(ends, -(-len(ends) // BATCH_DOCUMENTS)) if len(ends) else ():
            text = b"".join([*unfinished, piece.text[start : part[-1]]])
            unfinished, start = [], part[-1]
            yield DocumentBatch(first, len(part), text, piece.names[done : done + len(part)])
            first, done = first + len(part), done + len(part)
        unfinished.append(piece.text[start:])
