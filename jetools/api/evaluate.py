"""Scores a model, or two side by side, on one task."""

import importlib
import os
from collections.abc import Sequence

from jetools.corpus.options import TextOptions
from jetools.evaluation.scores import Measurer, Score, score_measures
from jetools.evaluation.tasks import Bootstrap, Task
from jetools.models import Model, load_model
from jetools.runtime.errors import UsageError
from jetools.runtime.locations import Location
from jetools.runtime.resources import Resources
from jetools.vectors.options import ModelOptions


def evaluate(
    task: Task,
    model: Model | Location,
    data: Location | Sequence[Location],
    *,
    against: Model | Location | None = None,
    loading: ModelOptions | None = None,
    bootstrap: Bootstrap | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> list[Score]:
    """Score `model` on each data set. With `against`, compare on the items that both cover."""
    locations = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not locations:
        raise UsageError("no data set was given.")
    resources = resources or Resources()
    module = importlib.import_module(f"jetools.evaluation.{task.name}")
    # The data is read first: a mistake in it should not wait for a large model to load.
    measurer: Measurer = module.prepare(locations, task, text or TextOptions(), resources)
    load = getattr(module, "load_model", load_model)

    def loaded(given: Model | Location) -> Model:
        return load(given, loading, resources) if isinstance(given, str | os.PathLike) else given

    models = [loaded(given) for given in (model, against) if given is not None]
    measures, *others = map(measurer, models)
    return score_measures(task, measures, others[0] if others else None, bootstrap)
