"""A trained WeMAP model, and its file."""

import dataclasses

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import ArraySources, Container, Header, corrupt, write_container
from jetools.runtime.arrays import Floats
from jetools.runtime.errors import UsageError
from jetools.runtime.io.outputs import Output

KIND = "wemap"


@dataclasses.dataclass(frozen=True, eq=False)
class WemapModel:
    """Predicts a pair's target as word_rows[i] . context_rows[j] plus the two biases.

    Whitened rows come with a `metric`, the matrix that then stands between them in that product.
    `variances` has one value per context word, and `losses` the mean loss of each epoch.
    `vectors` are the sums of the rows after words have borrowed from their relatives, if they did.
    """

    vocabulary: Vocabulary
    options: Header
    losses: list[float]
    word_rows: Floats
    context_rows: Floats
    word_biases: Floats
    context_biases: Floats
    variances: Floats
    metric: Floats | None = None
    vectors: Floats | None = None

    def word_vectors(self, side: str | None = None) -> Floats:
        """One row per word: "sum", "word" or "context". By default `vectors`, else the sum."""
        if side is None and self.vectors is not None:
            return self.vectors
        if side in (None, "sum"):
            return self.word_rows + self.context_rows
        if side in ("word", "context"):
            return self.word_rows if side == "word" else self.context_rows
        raise UsageError(f"--side must be sum, word or context, not {side!r}.")

    @classmethod
    def from_container(cls, container: Container) -> "WemapModel":
        vocabulary = Vocabulary.from_container(container)
        size, dim = len(vocabulary), container.field("options.dim", int)
        losses = container.field("losses", list)
        if not all(isinstance(loss, int | float) for loss in losses):
            raise corrupt(container.label, "a loss is not a number")

        def optional(name: str, rows: int) -> Floats | None:
            held = name in container.arrays
            return container.array(name, np.float32, rows, dim) if held else None

        return cls(
            vocabulary,
            container.field("options", dict),
            losses,
            container.array("word.rows", np.float32, size, dim),
            container.array("context.rows", np.float32, size, dim),
            container.array("word.biases", np.float32, size),
            container.array("context.biases", np.float32, size),
            container.array("variances", np.float32, size),
            optional("metric", dim),
            optional("vectors", size),
        )


def write_model(
    output: Output,
    vocabulary: Vocabulary,
    options: Header,
    losses: list[float],
    arrays: ArraySources,
) -> None:
    header = {**vocabulary.header(), "options": options, "losses": losses}
    write_container(output, KIND, header, {**vocabulary.arrays(), **arrays})
