"""Writes a model to a file, in the form that the file's name asks for."""

import re
from typing import TYPE_CHECKING

from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.io.outputs import Output
from jetools.runtime.threads import available_cpus
from jetools.vectors.exporting import write_word2vec, written_words

if TYPE_CHECKING:
    from jetools.models.model import Model


def names_text_vectors(location: Location) -> bool:
    """Whether the name ends in .vec, with or without a suffix of compression after that."""
    return bool(re.search(r"\.vec(\.(gz|bz2|xz|zstd?))?\Z", display_name(location), re.IGNORECASE))


def write_model(model: "Model", output: Output, location: Location, threads: int = 0) -> None:
    """Write word2vec's text if the name ends in .vec, and otherwise the whole model.

    `output` is the open file at `location`. The text is formatted on up to `threads` threads, or
    on the available cores if that is 0.
    """
    if names_text_vectors(location):
        write_word2vec(
            model.table, output, threads or available_cpus(), written_words(model.vocabulary)
        )
    elif model.trained is None:
        raise UsageError(
            f"{output.label}: {model.label} holds another tool's vectors, which cannot be saved as "
            "a jetools model. End the name in .vec, or choose a format with jetools.export."
        )
    else:
        model.trained.write(output)
