"""Tells what an input holds from its first bytes, for the commands that take any file."""

from jetools.formats.container import KINDS, is_container, peek_kind
from jetools.formats.decoding import head_as_utf8, marked_encoding
from jetools.formats.glove_vocabulary import is_glove_vocabulary
from jetools.formats.records import looks_like_glove_records
from jetools.runtime.io.inputs import Input


def file_kind(source: Input) -> str:
    """A container's kind, or "vectors" for all else, whose reader explains what it refuses."""
    if is_container(source):
        kind = peek_kind(source)
        return kind if kind in KINDS else "damaged"
    head = head_as_utf8(source.head, marked_encoding(source.head))
    if is_glove_vocabulary(head if b"\n" in head else head.replace(b"\r", b"\n")):
        return "vocabulary"
    return "records" if looks_like_glove_records(head) else "vectors"
