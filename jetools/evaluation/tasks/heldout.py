"""Document completion: how well do topics fitted on half a document predict its other half?"""

from collections.abc import Sequence

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import dataset_names
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.settings import HeldoutTask
from jetools.models import Model
from jetools.runtime.arrays import Doubles
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources

# The settings that the likelihood depends on, besides the vocabulary.
_OBJECTIVE = ("window", "dynamic_window", "sample", "negative", "shared_negatives")


def prepare(
    data: Sequence[Location], task: HeldoutTask, text: TextOptions, resources: Resources
) -> Measurer:
    # Scores under different objectives do not compare.
    objectives: set[tuple[object, ...]] = set()

    def measure(model: Model) -> list[Measure]:
        if not model.has_topics:
            raise JetoolsError(
                f"{model.label}: the held-out score is STE's own. Give a model from "
                "`jetools train-ste`; --topics 1 makes the skip-gram baseline."
            )
        options = model.facts()["options"]
        objectives.add((model.vocabulary.digest(), *map(options.get, _OBJECTIVE)))
        if len(objectives) > 1:
            raise JetoolsError(
                f"{model.label}: held-out scores can be compared only between models with the same "
                "vocabulary, --window, --sample and --negative. Train the two alike."
            )
        topics, measures = model.topic_model("the held-out score"), []
        for name, source in zip(dataset_names(data), data, strict=True):
            sums = topics.completions(source, text, resources)
            measures.append(Measure(name, "log_likelihood", sums, sums[:, 1] > 0, _per_pair))
        return measures

    return measure


def _per_pair(outcomes: Doubles, weights: Doubles) -> Doubles:
    """A document's outcome is its summed log-likelihood and its number of word pairs."""
    return (weights @ outcomes[:, 0]) / (weights @ outcomes[:, 1])
