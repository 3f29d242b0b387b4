"""Opens a model or an index for use from Python."""

from typing import Any

from jetools.corpus.vocabulary.vocabulary import check_room_for_words
from jetools.formats.container import is_container, peek_kind, read_container
from jetools.formats.model2vec import vectors_file
from jetools.models import Model, read_model
from jetools.runtime.errors import UsageError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.options import option_name
from jetools.runtime.resources import Resources
from jetools.text_search.index import KIND, Index
from jetools.vectors.settings import ModelOptions


def load(
    path: Location,
    *,
    side: str | None = None,
    vocab: Location | None = None,
    tokenizer: str | None = None,
    encoding: str | None = None,
) -> Model | Any:  # With Index for Any, a typed caller would have to test which it got.
    """Open a model or another tool's vectors as a `Model`, or a search index as an `Index`.

    Args:
        path: The path or URI.
        side: Which vectors of a model to use: "word", "context" or "sum".
        vocab: The words of GloVe's binary vectors, which hold none.
        tokenizer: How to split text for another tool's vectors.
        encoding: How the words of another tool's vectors are stored.
    """
    return open_index_or_model(path, ModelOptions(side, vocab, tokenizer, encoding))


def open_index_or_model(
    location: Location, options: ModelOptions | None, resources: Resources | None = None
) -> Index | Model:
    """Reads the file once, so it may be a pipe. With `resources`, it must fit --memory."""
    with open_input(path := vectors_file(location)) as source:
        if not (is_container(source) and peek_kind(source) == KIND):
            model = read_model(source, options, resources)
            model.path = path
            return model
        if given := [name for name, value in (options.given if options else {}).items() if value]:
            raise UsageError(
                f"{source.label}: {option_name(given[0])} cannot change an index. Give it to "
                "`jetools index`."
            )
        container = read_container(source, [KIND], resources)
    check_room_for_words(container, resources)
    return Index(container)
