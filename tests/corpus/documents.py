"""Reads a corpus as whole documents, for tests of the readers."""

from jetools.corpus.reading.blocks import Blocks
from jetools.runtime.resources import Resources


def read_documents(sources, text, resources=None, usual_field=None):
    """Each document's name and its text on one line. `usual_field` is the vocabulary's."""
    blocks = Blocks(sources, text, resources or Resources(), usual_field, named=True)
    return ((document.name, document.text.decode()) for document in blocks.documents())
