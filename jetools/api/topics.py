"""The topics of an STE model."""

from jetools.models import Model, as_ste
from jetools.runtime.io.locations import Location
from jetools.runtime.options import check_range
from jetools.ste.analysis.topics import Topic, describe_topics


def topics(model: Model | Location, *, top: int = 10, ranking: str = "relevance") -> list[Topic]:
    """Each topic's share of the corpus, with its `top` words, bigrams and documents."""
    check_range("--top", top, 1, 2**31)
    return describe_topics(as_ste(model), top, ranking)
