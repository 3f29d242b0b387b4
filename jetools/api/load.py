"""Opens a model for use from Python."""

from jetools.models import Model, load_model
from jetools.runtime.io.locations import Location
from jetools.vectors.settings import ModelOptions


def load(
    path: Location,
    *,
    side: str | None = None,
    vocab: Location | None = None,
    tokenizer: str | None = None,
    encoding: str | None = None,
) -> Model:
    """Open `path`: a jetools model, which is mapped, or another tool's vectors.

    `side` is "word", "context" or "sum". `vocab` names the words of GloVe's binary vectors. For
    another tool's, `tokenizer` says how to split text, and `encoding` how the words are stored.
    """
    return load_model(path, ModelOptions(side, vocab, tokenizer, encoding))
