"""What shapes a WeMAP model. Free of NumPy, so that --help stays quick."""

import dataclasses
from typing import Any

from jetools.corpus.settings import check_choice
from jetools.runtime.errors import UsageError
from jetools.runtime.settings import MAX_DIM, check_range, option_name

OPTIMIZERS = ("adagrad", "sgd")
TARGETS = ("log", "pmi")
PAPER_SGD_RATE = 0.001
# Unobserved pairs have a target of log(theta), which this keeps within reason.
SMALLEST_THETA = 1e-12


@dataclasses.dataclass(frozen=True)
class Recipe:
    """A value for every option that a variant decides. The defaults are the paper's WeMAP."""

    epochs: int = 20
    learning_rate: float = 0.1
    final_rate: float = 1.0
    forgetting: float = 0.0
    target: str = "log"
    theta: float = 0.0
    x_max: float = 100.0
    alpha: float = 0.0
    sample: float = 0.0
    negative: float = 0.0
    negative_weight: float = 1.0
    negative_power: float = 0.0
    fresh_negatives: bool = False
    learn_variances: bool = True
    weight_decay: float = 0.0
    tying: float = 0.0
    whitening: float = 0.0
    spelling: float = 0.0


VARIANTS = {
    "weighted-pmi": Recipe(
        epochs=8,
        learning_rate=0.55,
        final_rate=0.02,
        forgetting=0.7,
        target="pmi",
        theta=0.01,
        x_max=10.0,
        alpha=0.75,
        sample=2e-5,
        negative=2.0,
        negative_weight=0.1,
        negative_power=0.75,
        fresh_negatives=True,
        weight_decay=4.0,
        tying=1.0,
        whitening=0.3,
        spelling=1.2,
    ),
    "wemap": Recipe(),
    "wemap1": Recipe(learning_rate=0.25, alpha=0.75),
    "wemap2": Recipe(target="pmi", theta=1e-5, negative=2.0),
    "glove": Recipe(learning_rate=0.25, alpha=0.75, learn_variances=False),
}

_RANGES: dict[str, tuple[float, float]] = {
    "dim": (1, MAX_DIM),
    "seed": (0, 2**63 - 1),
    "blocks": (1, 4096),
    "epochs": (1, 100_000),
    "learning_rate": (1e-9, 1e30),
    "final_rate": (0, 1),
    "forgetting": (0, 1),
    "theta": (0, 1e6),
    "x_max": (1e-6, 1e12),
    "alpha": (0, 2),
    "sample": (0, 1),
    "negative": (0, 1000),
    "negative_weight": (0, 1000),
    "negative_power": (0, 2),
    "weight_decay": (0, 1e6),
    "tying": (0, 1),
    "whitening": (0, 1),
    "spelling": (0, 10),
}


@dataclasses.dataclass(frozen=True)
class WemapSettings:
    """`jetools train-wemap --help` explains each. None leaves an option to the variant."""

    variant: str = "weighted-pmi"
    dim: int = 100
    optimizer: str = "adagrad"
    seed: int = 0
    deterministic: bool = False
    blocks: int | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    final_rate: float | None = None
    forgetting: float | None = None
    target: str | None = None
    theta: float | None = None
    x_max: float | None = None
    alpha: float | None = None
    sample: float | None = None
    negative: float | None = None
    negative_weight: float | None = None
    negative_power: float | None = None
    fresh_negatives: bool | None = None
    learn_variances: bool | None = None
    weight_decay: float | None = None
    tying: float | None = None
    whitening: float | None = None
    spelling: float | None = None

    def __post_init__(self) -> None:
        check_choice("--variant", self.variant, tuple(VARIANTS))
        check_choice("--optimizer", self.optimizer, OPTIMIZERS)
        for name, (lowest, highest) in _RANGES.items():
            if (value := getattr(self, name)) is not None:
                check_range(option_name(name), value, lowest, highest)
        recipe = self.recipe()
        check_choice("--target", recipe.target, TARGETS)
        if recipe.negative and recipe.theta < SMALLEST_THETA:
            raise UsageError(
                "an unobserved pair has a count of 0, which has no logarithm. Give --theta a value "
                f"of {SMALLEST_THETA:g} or more, or use --negative 0."
            )

    def recipe(self) -> Recipe:
        """The variant's values, but for those that were given."""
        preset = VARIANTS[self.variant]
        if self.optimizer == "sgd":
            preset = dataclasses.replace(preset, learning_rate=PAPER_SGD_RATE)
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(Recipe)}
        given = {name: value for name, value in values.items() if value is not None}
        return dataclasses.replace(preset, **given)

    def resolved(self) -> dict[str, Any]:
        """Every option by its field's name, with the variant's values filled in."""
        return {**dataclasses.asdict(self), **dataclasses.asdict(self.recipe())}
