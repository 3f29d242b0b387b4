"""A trained WeMAP model, and its file."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Container, Header, corrupt, write_container
from jetools.formats.upgrade import upgrade
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.errors import UsageError
from jetools.runtime.io.outputs import Output
from jetools.vectors.inventory import SenseInventory
from jetools.vectors.pretrained import Pretrained
from jetools.vectors.subwords.prior import SubwordPrior
from jetools.wemap.links import Links

KIND = "wemap"


@dataclasses.dataclass(frozen=True, eq=False)
class WemapModel:
    """Predicts a pair's target as word_rows[i] . context_rows[j] plus the two biases.

    Whitened rows come with a `metric`, the matrix that then stands between them in that product.
    `variances` has one value per context word, and `losses` the mean loss of each epoch.
    `vectors` are the sums of the rows after a finishing step has moved them, if one did.
    `evidence` is the text behind each word of an updated model, `origin` says what that started
    from, and `counting` how the records were counted. `lexicons` has an entry for --lexicon and
    for --antonyms if they were given; it is None if the file does not hold their pairs.
    `steps` names the finishing steps that ran.
    `inventory` has the words' senses, if --senses found them.
    `pretrained` is the static model that training started from, which `embed` goes on using.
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
    lexicons: Mapping[str, Links | None] = dataclasses.field(default_factory=dict)
    steps: tuple[str, ...] = ()
    pretrained: Pretrained | None = None
    inventory: SenseInventory | None = None

    def with_subwords(self, prior: SubwordPrior) -> "WemapModel":
        # Fully tied sides differ only by rounding, so one of them is enough from here on.
        contexts = self.word_rows if self.options.get("tying") == 1 else self.context_rows
        options = {**self.options, "subwords": True}
        return dataclasses.replace(
            self, options=options, context_rows=contexts, vectors=prior.vectors, subwords=prior
        )

    def word_vectors(self, side: str | None = None) -> Floats:
        """One row per word: "sum", "word" or "context". By default `vectors`, else the sum."""
        if side is None and self.vectors is not None:
            return self.vectors
        if side in (None, "sum"):
            return self.word_rows + self.context_rows
        if side in ("word", "context"):
            return self.word_rows if side == "word" else self.context_rows
        raise UsageError(f"--side must be sum, word or context, not {side!r}.")

    def sums_of(self, ids: Counts) -> Floats:
        """The sum of both sides' rows for these words."""
        return self.word_rows[ids] + self.context_rows[ids]

    def write(self, output: Output) -> None:
        header = {
            **self.vocabulary.header(),
            "options": self.options,
            "losses": self.losses,
            "counting": self.counting,
            "steps": self.steps,
            **({"origin": self.origin} if self.origin else {}),
        }
        arrays: dict[str, AnyArray | None] = {
            **self.vocabulary.arrays(),
            "word.rows": self.word_rows,
            "context.rows": self.context_rows,
            "word.biases": self.word_biases,
            "context.biases": self.context_biases,
            "variances": self.variances,
            "metric": self.metric,
            "vectors": self.vectors,
            "evidence": self.evidence,
            **(self.subwords.arrays() if self.subwords else {}),
            **(self.inventory.arrays() if self.inventory else {}),
            **(self.pretrained.arrays() if self.pretrained else {}),
        }
        for name, links in self.lexicons.items():
            header.setdefault("lexicon", {})[name] = links and links.digest()
            arrays |= links.arrays(name) if links else {}
        if self.context_rows is self.word_rows:
            header |= {"aliases": {"context.rows": "word.rows"}, "requires": ["aliases"]}
            del arrays["context.rows"]
        write_container(output, KIND, header, {n: a for n, a in arrays.items() if a is not None})

    @classmethod
    def from_container(cls, container: Container) -> "WemapModel":
        container = upgrade(container)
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
            {name: Links.read(container, name, size) for name in section("lexicon")},
            tuple(map(str, container.field("steps", list))),
            pretrained=Pretrained.read(container),
            inventory=SenseInventory.read(container, size, dim, topics=0),
        )
