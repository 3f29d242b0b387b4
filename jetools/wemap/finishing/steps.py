"""Runs the finishing steps in order."""

import dataclasses
from collections.abc import Callable
from typing import Protocol, TypeVar, cast

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Arrays, ArraySources, RowSource
from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.planner import Needs
from jetools.vectors.subwords.prior import fit_prior, prior_needs
from jetools.vectors.whitening import VectorsOf, Whitening, whitening_bytes
from jetools.wemap.finishing.phrase_words import BlendedSide, phrase_ids
from jetools.wemap.finishing.spelling import blend_relatives, spelling_bytes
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
        The arrays of rows can be indexed by word ids, as well as by slices.
        """

    def multiply(self, transform: Floats) -> None:
        """Multiply the rows of both sides by a matrix."""


def finishing_needs(vocabulary: Vocabulary, settings: WemapSettings) -> Needs:
    """Of the largest step, since they run one after another."""
    recipe, dim = settings.recipe(), settings.dim
    needs = prior_needs(vocabulary, dim) if recipe.subwords else Needs("finishing the model")
    whitening = whitening_bytes(dim) if recipe.whitening else 0
    spelling = spelling_bytes(len(vocabulary), dim) if recipe.spelling else 0
    # Both sides' blended rows, and two copies of one while it is read.
    phrases = 4 * 4 * dim * len(phrase_ids(vocabulary))
    return dataclasses.replace(needs, fixed=phrases + max(needs.fixed, whitening, spelling))


def finish(
    trained: Trained,
    settings: WemapSettings,
    save: Callable[[ArraySources], None],
    whitening: Whitening | None = None,
    evidence: AnyArray | None = None,
    threads: int = 1,
    last_step: Callable[[Floats, int], None] | None = None,
) -> None:
    """Every rank calls this. On the leader, it passes the finished model's arrays to `save`.

    An updated model gives the earlier one's `whitening`, and the `evidence` (tokens, old and new)
    behind each word. `threads` and `last_step` are as in `fit_prior`.
    """
    vocabulary, recipe, dim = trained.vocabulary, settings.recipe(), settings.dim
    extras: dict[str, Floats] = {}
    # With no more words than dimensions, some directions would have no spread to even out.
    if whitening is None and recipe.whitening and len(vocabulary) > dim:
        whitening = _on_blended_rows(
            trained,
            lambda vectors_of, _: Whitening.fit(vocabulary, vectors_of, dim, recipe.whitening),
        )
    if whitening is not None:
        trained.multiply(whitening.transform)
        extras["metric"] = whitening.metric

    def last_steps(vectors_of: VectorsOf, arrays: ArraySources) -> None:
        finished: dict[str, AnyArray | RowSource] = {**arrays, **extras}
        if recipe.spelling and (
            blend := blend_relatives(
                vocabulary, vectors_of, dim, recipe.spelling, trained.reading_threads
            )
        ):
            finished["vectors"] = blend
        if recipe.subwords and (
            prior := fit_prior(vocabulary, vectors_of, dim, threads, evidence, last_step)
        ):
            finished.update(prior.arrays())
            # Fully tied sides differ only by rounding, so the file holds one of them.
            if recipe.tying == 1:
                del finished["context.rows"]
        save(finished)

    _on_blended_rows(trained, last_steps)


def _on_blended_rows(trained: Trained, work: Callable[[VectorsOf, ArraySources], Result]) -> Result:
    """`Trained.on_leader`, once the words of phrases have been given their phrases' training."""

    def blend_first(vectors_of: VectorsOf, arrays: Arrays) -> Result:
        ids = phrase_ids(trained.vocabulary)
        if not len(ids):
            return work(vectors_of, arrays)
        words, contexts = (
            BlendedSide(trained.vocabulary, ids, cast(VectorsOf, arrays[name].__getitem__))
            for name in ("word.rows", "context.rows")
        )
        blended: ArraySources = {**arrays, "word.rows": words, "context.rows": contexts}
        return work(lambda wanted: words[wanted] + contexts[wanted], blended)

    return trained.on_leader(blend_first)
