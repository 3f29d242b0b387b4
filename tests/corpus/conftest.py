import logging

import pytest

from jetools.corpus.reading import blocks
from jetools.corpus.settings import TextOptions
from jetools.formats import decoding
from jetools.runtime.resources import Resources
from tests.corpus.documents import read_documents


@pytest.fixture
def documents():
    """Reads a corpus as (name, tokens joined by single spaces)."""

    def read(*sources, **options):
        found = read_documents(sources, TextOptions(**options), Resources(threads=2))
        return [(name, " ".join(text.split())) for name, text in found]

    return read


@pytest.fixture
def texts(documents):
    return lambda *sources, **options: [text for _, text in documents(*sources, **options)]


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def chunking(monkeypatch):
    """Sets the sizes in which text is read and handed to threads."""

    def set_sizes(chunk, block):
        monkeypatch.setattr(decoding, "CHUNK_BYTES", chunk)
        monkeypatch.setattr(blocks, "BLOCK_BYTES", block)

    return set_sizes


@pytest.fixture
def messages(caplog):
    caplog.set_level(logging.INFO, "jetools")
    return caplog
