"""The nearest words of a word, or of each of its senses."""

import dataclasses
from collections.abc import Iterable, Iterator

from jetools.models import Model, Use, load_model
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources
from jetools.ste.analysis.footprint import sense_bytes
from jetools.ste.inference.footprint import inference_bytes
from jetools.vectors.settings import ModelOptions


@dataclasses.dataclass(frozen=True)
class Neighborhood:
    """One sense of a word. Without senses, `topics` is empty and `share` is 1."""

    word: str
    topics: list[int]
    share: float
    neighbors: list[tuple[str, float]]


def neighbors(
    model: Model | Location,
    words: str | Iterable[str],
    *,
    top: int = 10,
    topic: int | None = None,
    context: str | None = None,
    senses: bool = True,
    loading: ModelOptions | None = None,
    resources: Resources | None = None,
) -> Iterator[Neighborhood]:
    """For STE, each sense of each word, or the one that `topic` or `context` picks.

    Unknown words raise an error only after the known ones have been given.
    """
    if not isinstance(model, Model):
        uses: list[Use] = [sense_bytes] if senses or (topic, context) != (None, None) else []
        if context is not None:
            uses.append(inference_bytes)
        model = load_model(model, loading, resources, uses)
    senses = senses and model.has_topics and not (loading and loading.side)
    unknown = []
    for asked in [words] if isinstance(words, str) else words:
        if asked not in model:
            unknown.append(asked)
            continue
        word = model.words[model.table.find(asked)]
        if senses or topic is not None or context is not None:
            for sense in model.senses(word, top, topic=topic, context=context):
                yield Neighborhood(word, sense.topics, sense.share, sense.neighbors)
        else:
            yield Neighborhood(word, [], 1.0, model.neighbors(word, top))
    if unknown:
        raise model.table.unknown(unknown)
