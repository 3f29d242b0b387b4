"""Packs documents into pieces of a size that suits a thread, and cuts them between tokens."""

import itertools
import re
from collections.abc import Iterable, Iterator

from jetools.corpus.reading.corpus_file import ReadingRequest
from jetools.corpus.reading.documents import (
    NAME_OVERHEAD,
    Document,
    FieldValues,
    Piece,
    fields_memory,
    on_one_line,
)
from jetools.corpus.reading.findings import SKIPPED_TOKEN, Findings, UnreadableError
from jetools.formats import decoding

# A token is held whole, so its length needs a bound. No word or URL comes near this one.
MAX_TOKEN_BYTES = 1 << 20
# A piece of so many documents is worth a thread's while, however short they are.
_MANY_DOCUMENTS = 1024

_BLANK = re.compile(rb"[ \t\n]")


def packed(documents: Iterable[Document | Piece], request: ReadingRequest) -> Iterator[Piece]:
    """Short documents share a piece, and a long one takes several."""
    named, with_fields = request.named, bool(request.fields)
    capacity, size = decoding.CHUNK_BYTES, 0
    texts: list[bytes] = []
    names: list[str] = []
    fields: list[FieldValues] = []
    for document in documents:
        if isinstance(document, Piece):
            if texts:
                yield Piece(b"\n".join([*texts, b""]), names, fields)
                texts, names, fields, size = [], [], [], 0
            yield document
            continue
        text = decoding.without_marks(on_one_line(document.text))
        if size + len(text) > capacity:
            yield Piece(b"\n".join([*texts, b""]), names, fields)
            texts, names, fields, size = [], [], [], 0
            tail = len(text) - len(text) % capacity
            yield from (Piece(text[at : at + capacity]) for at in range(0, tail, capacity))
            text = text[tail:]
        texts.append(text)
        size += len(text) + 1
        if named:
            names.append(document.name)
            size += NAME_OVERHEAD + len(document.name)
        if with_fields:
            fields.append(document.fields)
            size += fields_memory(document.fields)
    yield Piece(b"\n".join([*texts, b""]), names, fields)


def cut_at_blanks(
    pieces: Iterable[Piece], unit: str, label: str, findings: Findings
) -> Iterator[Piece]:
    """Moves each cut back to a blank, bounds a token's length, and counts the documents."""
    # `partial` is the start of a token that the next piece goes on with.
    partial, skipping, documents = b"", False, 0
    for piece in pieces:
        text = piece.text
        blank = _BLANK.search(text)
        token_end = blank.start() if blank else len(text)
        if not skipping and len(partial) + token_end > MAX_TOKEN_BYTES:
            error = UnreadableError(
                f"{label}: document {documents + 1} has over {MAX_TOKEN_BYTES >> 20} MiB "
                "without a space, which is the limit for a token. Segment the text."
            )
            findings.skip(error, SKIPPED_TOKEN)
            partial, skipping = b"", True
        if skipping:
            text, skipping = text[token_end:], not blank
        if not blank:
            partial += text
            continue
        cut = text.rfind(b" ") + 1
        cut = max(cut, text.rfind(b"\n", cut) + 1, text.rfind(b"\t", cut) + 1)
        documents += piece.lines
        whole = partial + text[:cut]
        yield Piece(whole, piece.names, piece.fields, piece.lines)
        partial = text[cut:]
    findings.documents[unit] += documents


def joined(pieces: Iterable[Piece], enough: int) -> Iterator[Piece]:
    """Joins small pieces until they take `enough` bytes, names and fields included.

    A larger one is passed on as it is, so that it is not copied under the GIL.
    """
    waiting: list[Piece] = []
    size = 0
    for piece in pieces:
        is_large = (
            len(piece.text) >= enough or max(len(piece.names), len(piece.fields)) >= _MANY_DOCUMENTS
        )
        if not is_large:
            waiting.append(piece)
            size += len(piece.text) + NAME_OVERHEAD * len(piece.names) + 1
            size += sum(map(len, piece.names)) + sum(map(fields_memory, piece.fields))
        if is_large or size >= enough:
            yield from _as_one(waiting)
            waiting, size = [], 0
        if is_large:
            yield piece
    yield from _as_one(waiting)


def _as_one(pieces: list[Piece]) -> Iterator[Piece]:
    if text := b"".join(piece.text for piece in pieces):
        names = list(itertools.chain.from_iterable(piece.names for piece in pieces))
        yield Piece(text, names, list(itertools.chain.from_iterable(p.fields for p in pieces)))
