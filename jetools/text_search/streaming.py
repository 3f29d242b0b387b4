"""Embeds a corpus of any size: a batch of whole documents at a time, on all threads."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from jetools.corpus.reading.blocks import BLOCK_BYTES, Blocks, ReadingPlan
from jetools.corpus.reading.documents import Piece
from jetools.corpus.tokens.advice import with_advice
from jetools.corpus.tokens.tokenizers import Tokenizer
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
    names: list[str]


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
    # Two batches of results wait for each thread, and making words' rows takes a few copies.
    rows = 2 * BATCH_DOCUMENTS + 4 * PIECE_WORDS
    needs = Needs(
        f"embedding with {table.label}",
        fixed=Embedder.memory(table, settings) + table.guess_bytes() + reserved,
        per_thread=4 * rows * settings.widest(table.dim)
        + _BYTES_PER_TEXT_BYTE * _USUAL_BATCH_BYTES,
        reading=lambda limits: ReadingPlan.within(limits).memory,
    )
    threads = plan_memory(resources, needs).threads
    table.prepare_guesses(resources)
    if settings.spelling_dim is None and not table.spelling_informs:
        note(f"{table.label}: its words seem to be ids, so texts get no columns for spelling")
    return Embedder(table, vocabulary, settings), threads


def embed_corpus(
    embedder: Embedder, blocks: Blocks, threads: int
) -> Iterator[tuple[DocumentBatch, Floats]]:
    """Each batch of `blocks` with its rows from `embedder`, in order, on `threads` threads."""

    def embed(batch: DocumentBatch) -> tuple[DocumentBatch, Floats, int]:
        rows = embedder.block(batch.text)
        return batch, rows, int((np.einsum("ij,ij->i", rows, rows) == 0).sum())

    empty = 0
    for batch, rows, zeros in map_batches(embed, blocks, embedder.tokenizer, threads, "embedding"):
        empty += zeros
        yield batch, rows
    if empty:
        warn(f"{counted(empty, 'document')} had no word to go by, and got a vector of zeros.")


def map_batches(
    work: Callable[[DocumentBatch], Result],
    blocks: Blocks,
    tokenizer: Tokenizer,
    threads: int,
    label: str,
) -> Iterator[Result]:
    """`work` on each batch of a corpus, in order, with progress shown under `label`."""
    pieces = with_advice(blocks, tokenizer)
    limit = blocks.plan.record_limit

    def counting(progress: Progress) -> Iterator[DocumentBatch]:
        for batch in document_batches(pieces, blocks.label, limit):
            yield batch
            progress.advance(batch.count)

    with Progress(label, None, "documents") as progress:
        runs = itertools.groupby(counting(progress), lambda b: len(b.text) > _USUAL_BATCH_BYTES)
        for alone, batches in runs:
            yield from parallel_map(work, batches, 1 if alone else threads)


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
