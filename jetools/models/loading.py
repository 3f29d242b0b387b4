"""Opens a model's file, ours or another tool's, within --memory."""

from collections.abc import Callable, Iterable

from jetools.corpus.vocabulary.vocabulary import check_room_for_words
from jetools.formats.container import Container, is_container, read_container
from jetools.formats.model2vec import vectors_file
from jetools.models.model import Content, Model
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.ste.inference.footprint import table_bytes
from jetools.ste.model import SteModel
from jetools.vectors.importing import read_foreign_vectors
from jetools.vectors.settings import ModelOptions
from jetools.vectors.table import lookup_bytes
from jetools.wemap.model import WemapModel

# The bytes that some use of a model's topics takes, beyond one vector a word.
Use = Callable[[SteModel], int]

_READERS: dict[str, Callable[[Container], Content]] = {
    "wemap": WemapModel.from_container,
    "ste": SteModel.from_container,
}


def load_model(
    location: Location,
    options: ModelOptions | None = None,
    resources: Resources | None = None,
    uses: Iterable[Use] = (),
) -> Model:
    """Open the model at `location`. With `resources`, check that it and its `uses` fit --memory."""
    path = vectors_file(location)
    with open_input(path) as source:
        model = read_model(source, options, resources, uses)
    model.path = path
    return model


def as_model_with_topics(model: Model | Location, resources: Resources | None = None) -> Model:
    """The model itself, or the STE model in a file. Any other file is refused unread."""
    if isinstance(model, Model):
        return model
    with open_input(model) as source:
        container = read_container(source, ["ste"], resources)
    check_room_for_words(container, resources)
    return model_from_container(container)


def read_model(
    source: Input,
    options: ModelOptions | None = None,
    resources: Resources | None = None,
    uses: Iterable[Use] = (),
) -> Model:
    """As `load_model`, from an input that is already open."""
    options = options or ModelOptions()
    if not is_container(source):
        table, kind = read_foreign_vectors(source, options, resources or Resources())
        return Model(table, kind, source.label, options)
    container = read_container(source, tuple(_READERS), resources)
    check_room_for_words(container, resources)
    model = model_from_container(container, options)
    if resources is not None:
        needed = _table_bytes(model, options, source.size or 0) + lookup_bytes(model.words)
        needed += sum(use(model.ste) for use in uses) if model.ste else 0
        plan_memory(resources, Needs(f"using {source.label}", fixed=needed))
    return model


def model_from_container(container: Container, options: ModelOptions | None = None) -> Model:
    return Model(_READERS[container.kind](container), container.kind, container.label, options)


def _table_bytes(model: Model, options: ModelOptions, file_bytes: int) -> int:
    """What making one vector a word adds to the resident size, with `file_bytes` mapped."""
    if model.ste:
        return table_bytes(model.ste, options.side)
    # Up to three mapped matrices of WeMAP become resident as they are combined into the table.
    table = 4 * len(model) * int(model.facts()["dim"])
    return table + min(file_bytes, 3 * table)
