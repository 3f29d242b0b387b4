"""Scores a model, or two side by side, on one task."""

import importlib
import os
from collections.abc import Sequence

from jetools.corpus.settings import TextOptions
from jetools.evaluation.scoring.scores import Measurer, Score, score_measures
from jetools.evaluation.settings import Bootstrap, CoherenceTask, Task
from jetools.evaluation.tasks.coherence import load_topics, measure_topics
from jetools.models import Model, load_model
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources
from jetools.vectors.settings import ModelOptions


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
    text, resources = text or TextOptions(), resources or Resources()
    given = [model] if against is None else [model, against]
    if isinstance(task, CoherenceTask):
        topics = [load_topics(one, task) for one in given]
        tokenizer = loading.tokenizer if loading else None
        measures, *others = measure_topics(topics, locations, task, tokenizer, text, resources)
    else:
        module = importlib.import_module(f"jetools.evaluation.tasks.{task.name}")
        # The data is read first: a mistake in it should not wait for a large model to load.
        measurer: Measurer = module.prepare(locations, task, text, resources)
        models = [m if isinstance(m, Model) else load_model(m, loading, resources) for m in given]
        measures, *others = map(measurer, models)
    return score_measures(task, measures, others[0] if others else None, bootstrap)
