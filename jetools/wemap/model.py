"""A trained WeMAP model, and its file."""

import dataclasses

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import ArraySources, Container, Header, corrupt, write_container
from jetools.runtime.arrays import Floats
from jetools.runtime.errors import UsageError
from jetools.runtime.io.outputs import Output
from jetools.vectors.subwords.prior import SubwordPrior

KIND = "wemap"


@dataclasses.dataclass(frozen=True, eq=False)
class WemapModel:
    """Predicts a pair's target as word_rows[i] . context_rows[j] plus the two biases.

    Whitened rows come with a `metric`, the matrix that then stands between them in that product.
    `variances` has one value per context word, and `losses` the mean loss of each epoch.
    `vectors` are the sums of the rows after subwords or --spelling have moved them, if either did.
    `evidence` is the text behind each word of an updated model, `origin` says what that started
    from, and `counting` how the records were counted.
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
    subwords: SubwordPrior | None = None
    evidence: Floats | None = None
    counting: Header = dataclasses.field(default_factory=dict)
    origin: Header = dataclasses.field(default_factory=dict)

    def word_vectors(self, side: str | None = None) -> Floats:
        """One row per word: "sum", "word" or "context". By default `vectors`, else the sum."""
        if side is None and self.vectors is not None:
            return self.vectors
        if side in (None, "sum"):
            return self.word_rows + self.context_rows
        if side in ("word", "context"):
            return self.word_rows if side == "word" else self.context_rows
        raise UsageError(f"--side must be sum, word or context, not {side!r}.")

    def write(self, output: Output) -> None:
        optional = {"metric": self.metric, "vectors": self.vectors, "evidence": self.evidence}
        arrays = {
            "word.rows": self.word_rows,
            "context.rows": self.context_rows,
            "word.biases": self.word_biases,
            "context.biases": self.context_biases,
            "variances": self.variances,
            **{name: array for name, array in optional.items() if array is not None},
            **(self.subwords.arrays() if self.subwords else {}),
        }
        extras = {"counting": self.counting, **({"origin": self.origin} if self.origin else {})}
        write_model(output, self.vocabulary, self.options, self.losses, arrays, extras)

    @classmethod
    def from_container(cls, container: Container) -> "WemapModel":
        vocabulary = Vocabulary.from_container(container)
        size, dim = len(vocabulary), container.field("options.dim", int)
        losses = container.field("losses", list)
        if not all(isinstance(loss, int | float) for loss in losses):
            raise corrupt(container.label, "a loss is not a number")

        def optional(name: str, *shape: int) -> Floats | None:
            return container.array(name, np.float32, *shape) if name in container.arrays else None

        def section(name: str) -> Header:
            return container.field(name, dict) if name in container.header else {}

        context_rows = str(section("aliases").get("context.rows", "context.rows"))

        return cls(
            vocabulary,
            container.field("options", dict),
            losses,
            container.array("word.rows", np.float32, size, dim),
            container.array(context_rows, np.float32, size, dim),
            container.array("word.biases", np.float32, size),
            container.array("context.biases", np.float32, size),
            container.array("variances", np.float32, size),
            optional("metric", dim, dim),
            optional("vectors", size, dim),
            SubwordPrior.read(container, size, dim),
            optional("evidence", size),
            section("counting"),
            section("origin"),
        )


def write_model(
    output: Output,
    vocabulary: Vocabulary,
    options: Header,
    losses: list[float],
    arrays: ArraySources,
    extras: Header | None = None,
) -> None:
    """`extras` joins the header. Without "context.rows", the word rows stand for them too."""
    header = {**vocabulary.header(), "options": options, "losses": losses, **(extras or {})}
    if "context.rows" not in arrays:
        header["aliases"] = {"context.rows": "word.rows"}
        header["requires"] = [*header.get("requires", ()), "aliases"]
    write_container(output, KIND, header, {**vocabulary.arrays(), **arrays})
