"""Opens a model's file, ours or another tool's, within --memory."""

from collections.abc import Callable, Iterable

from jetools.corpus.vocabulary.vocabulary import check_room_for_words
from jetools.formats.container import Container, is_container, read_container
from jetools.formats.model2vec import vectors_file
from jetools.models.kinds import Content
from jetools.models.model import Model
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.ste.model import SteModel
from jetools.vectors.importing import read_foreign_vectors
from jetools.vectors.settings import ModelOptions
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
    path = vectors_file(location)
    with open_input(path) as source:
        model = read_model(source, options, resources, uses)
    model.path = path
    return model


def as_ste(model: Model | Location, resources: Resources | None = None) -> SteModel:
    if isinstance(model, Model):
        return model.require_ste("this")
    with open_input(model) as source:
        container = read_container(source, ["ste"], resources)
    check_room_for_words(container, resources)
    return SteModel.from_container(container)


def read_model(
    source: Input,
    options: ModelOptions | None = None,
    resources: Resources | None = None,
    uses: Iterable[Use] = (),
) -> Model:
    options = options or ModelOptions()
    if not is_container(source):
        table, kind = read_foreign_vectors(source, options, resources or Resources())
        return Model(table, kind, source.label, options)
    container = read_container(source, tuple(_READERS), resources)
    check_room_for_words(container, resources)
    model = model_from_container(container, options)
    if resources is not None:
        needed = model.memory_needed(source.size or 0, uses)
        plan_memory(resources, Needs(f"using {source.label}", fixed=needed))
    return model


def model_from_container(container: Container, options: ModelOptions | None = None) -> Model:
    return Model(_READERS[container.kind](container), container.kind, container.label, options)
