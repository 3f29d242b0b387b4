"""Runs the finishing steps in order."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Arrays, ArraySources
from jetools.runtime.arrays import Floats
from jetools.wemap.finishing.spelling import blend_relatives, spelling_bytes
from jetools.wemap.finishing.whitening import VectorsOf, Whitening, whitening_bytes
from jetools.wemap.settings import WemapSettings

Result = TypeVar("Result")


class Trained(Protocol):
    """What finishing needs of a trained model, whose rows may be spread over MPI ranks.

    Every rank must make the same calls. `reading_threads` threads may read vectors at once.
    """

    vocabulary: Vocabulary
    reading_threads: int

    def on_leader(self, work: Callable[[VectorsOf, Arrays], Result]) -> Result:
        """Run `work` on the leading rank, and return its result on all.

        It gets the sum of each word's two rows, and the arrays of a model file, both read lazily.
        """

    def multiply(self, transform: Floats) -> None:
        """Multiply the rows of both sides by a matrix."""


def finishing_bytes(words: int, settings: WemapSettings) -> int:
    """The memory of the largest step, since they run one after another."""
    recipe = settings.recipe()
    whitening = whitening_bytes(settings.dim) if recipe.whitening else 0
    spelling = spelling_bytes(words, settings.dim) if recipe.spelling else 0
    return max(whitening, spelling)


def finish(trained: Trained, settings: WemapSettings, save: Callable[[ArraySources], None]) -> None:
    """Every rank calls this. On the leader, it passes the finished model's arrays to `save`."""
    vocabulary, recipe, dim = trained.vocabulary, settings.recipe(), settings.dim
    extras: dict[str, Floats] = {}
    # With no more words than dimensions, some directions would have no spread to even out.
    if recipe.whitening and len(vocabulary) > dim:
        whitening = trained.on_leader(
            lambda vectors_of, _: Whitening.fit(vocabulary, vectors_of, dim, recipe.whitening)
        )
        trained.multiply(whitening.transform)
        extras["metric"] = whitening.metric

    def last_steps(vectors_of: VectorsOf, arrays: Arrays) -> None:
        blend, threads = None, trained.reading_threads
        if recipe.spelling:
            blend = blend_relatives(vocabulary, vectors_of, dim, recipe.spelling, threads)
        save({**arrays, **extras, **({"vectors": blend} if blend else {})})

    trained.on_leader(last_steps)
