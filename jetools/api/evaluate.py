"""Scores a model, or two side by side, on one task."""

import importlib
import os
from collections.abc import Sequence

from jetools.corpus.settings import TextOptions
from jetools.evaluation.scoring.scores import Measurer, Score, score_measures
from jetools.evaluation.settings import Bootstrap, CoherenceTask, RetrievalTask, Task
from jetools.evaluation.tasks.coherence import load_topics, measure_topics
from jetools.models import Model, load_model
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.io.outputs import check_writable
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
    """Score a model at a task, with 95% intervals.

    Args:
        task: The task and its settings, such as `SimilarityTask()`.
        model: A model, or the path of one or of another tool's vectors.
        data: The files or folders of the data sets.
        against: A second model. The two are compared on the items that both cover.
        loading: How to open the models that are given as paths.
        bootstrap: How the intervals are drawn.
        text: How the data is read.
        resources: The bounds on threads and memory.
    """
    locations = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not locations:
        raise UsageError("no data set was given.")
    text, resources = text or TextOptions(), resources or Resources()
    given = [model] if against is None else [model, against]
    loading = loading or ModelOptions()
    if isinstance(task, RetrievalTask) and task.run is not None:
        files = [one.path if isinstance(one, Model) else one for one in given]
        check_writable(task.run, [*files, loading.vocab])
    if isinstance(task, CoherenceTask):
        topics = [load_topics(one, task, loading.model_encoding) for one in given]
        measures, *others = measure_topics(
            topics, locations, task, loading.tokenizer, text, resources
        )
    else:
        module = importlib.import_module(f"jetools.evaluation.tasks.{task.name}")
        # The data is read first: a mistake in it should not wait for a large model to load.
        measurer: Measurer = module.prepare(locations, task, text, resources)
        models = [
            m.reopened(loading) if isinstance(m, Model) else load_model(m, loading, resources)
            for m in given
        ]
        if getattr(task, "unseen", "skip") == "guess":
            for one in models:
                one.table.prepare_guesses(resources)
        measures, *others = map(measurer, models)
    names = [one.label if isinstance(one, Model) else display_name(one) for one in given]
    return score_measures(task, measures, others[0] if others else None, bootstrap, names)
