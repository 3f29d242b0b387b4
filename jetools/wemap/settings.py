"""The settings of WeMAP training. docs/wemap.md gives the reasons for the defaults."""

import dataclasses
import types
from typing import Any

from jetools.runtime.errors import UsageError
from jetools.runtime.options import MAX_SEED, Settings, option, option_name
from jetools.runtime.settings import MAX_DIM
from jetools.vectors.updating.settings import anchor_field

# The default, and then the published models.
VARIANTS = ("weighted-pmi", "wemap", "wemap1", "wemap2", "glove")
PAPER_SGD_RATE = 0.001
# Unobserved pairs have a target of log(theta), which this keeps within reason.
SMALLEST_THETA = 1e-12
# The options that only gradient descent has.
DESCENT_OPTIONS = ("learning_rate", "final_rate", "forgetting", "blocks", "fresh_negatives")


class Configuration(types.SimpleNamespace):
    """A value for every field of `WemapSettings`. Training sees only this."""


def by_variant(default: Any, published: Any, help: str, **details: Any) -> Any:
    """A field that is None unless it is given, and then takes its variant's value.

    `default` is the value of weighted-pmi, and `published` that of the other variants. Where one
    of them differs from the rest, name it, as in `glove=False`.
    """
    values = {variant: details.pop(variant, published) for variant in VARIANTS[1:]}
    if isinstance(default, bool):
        shown = "on" if default else "off"
    else:
        shown = f"{default:g}" if isinstance(default, float) else default
    details["shown"] = f"by variant; {details.get('shown', shown)}"
    declared = option(None, help, **details).metadata
    variants = {VARIANTS[0]: default, **values}
    return dataclasses.field(default=None, metadata={**declared, "variants": variants})


@dataclasses.dataclass(frozen=True)
class WemapSettings(Settings):
    """The options of `jetools train-wemap`. None leaves an option to the variant."""

    variant: str = option(
        VARIANTS[0],
        "weighted-pmi gives the best vectors; the others are the published models. Each is a "
        'set of defaults for the options marked "by variant".',
        choices=VARIANTS,
    )
    dim: int = option(100, "Length of the vectors.", range=(1, MAX_DIM))
    optimizer: str | None = by_variant(
        "als",
        "adagrad",
        "als solves each word's row in turn, and is the fastest. The others descend the gradient; "
        f"sgd is the paper's, at a default rate of {PAPER_SGD_RATE:g}.",
        choices=("als", "adagrad", "sgd"),
    )
    seed: int = option(0, "For all randomness.", range=(0, MAX_SEED))
    deterministic: bool = option(
        False, "Give the same bytes with any threads, memory and ranks, as als always does."
    )
    blocks: int | None = option(
        None,
        "Tiles in a round of gradient descent, and so the most threads that can work at once.",
        range=(1, 4096),
        shown="from the vocabulary",
    )
    epochs: int | None = by_variant(
        8, 20, "Passes over the records.", range=(1, 100_000), shown="by the size of the corpus"
    )
    learning_rate: float | None = by_variant(
        0.55, 0.1, "The rate at the start.", wemap1=0.25, glove=0.25, range=(1e-9, 1e30)
    )
    final_rate: float | None = by_variant(
        0.02, 1.0, "The rate falls linearly to this share of it.", range=(0, 1)
    )
    forgetting: float | None = by_variant(
        0.7, 0.0, "Share of AdaGrad's sums dropped after an epoch.", range=(0, 1)
    )
    target: str | None = by_variant(
        "pmi", "log", "What is fitted: log count, or PMI.", wemap2="pmi", choices=("log", "pmi")
    )
    theta: float | None = by_variant(
        0.01, 0.0, "Added to every count in the target.", wemap2=1e-5, range=(0, 1e6)
    )
    x_max: float | None = by_variant(
        10.0, 100.0, "A record weighs min(1, (count / x-max) ^ alpha).", range=(1e-6, 1e12)
    )
    alpha: float | None = by_variant(
        0.75, 0.0, "0 weighs all records alike.", wemap1=0.75, glove=0.75, range=(0, 2)
    )
    sample: float | None = by_variant(
        2e-5, 0.0, "Down-weight words more frequent than this; 0 for none.", range=(0, 1)
    )
    negative: float | None = by_variant(
        2.0, 0.0, "Unobserved pairs drawn per record.", wemap2=2.0, range=(0, 1000)
    )
    negative_weight: float | None = by_variant(
        0.1, 1.0, "The weight of an unobserved pair.", range=(0, 1000)
    )
    negative_power: float | None = by_variant(
        0.75, 0.0, "Draw them by frequency to this power; 0 for evenly.", range=(0, 2)
    )
    fresh_negatives: bool | None = by_variant(True, False, "Draw them anew in each epoch.")
    learn_variances: bool | None = by_variant(
        True, True, "Learn a variance per context word.", glove=False
    )
    weight_decay: float | None = by_variant(
        4.0, 0.0, "Strength of a Gaussian prior on the vectors.", range=(0, 1e6)
    )
    tying: float | None = by_variant(
        1.0,
        0.0,
        "After each epoch, move a word's two vectors this far to their mean.",
        range=(0, 1),
    )
    whitening: float | None = by_variant(
        0.3, 0.0, "Even out the final vectors' spread, from 0 (not) to 1 (fully).", range=(0, 1)
    )
    subwords: bool | None = by_variant(
        True,
        False,
        "Move each vector towards what the word's spelling predicts.",
    )
    senses: bool = option(False, "Find the senses of each word in the text, and store them.")
    anchor: float = anchor_field()
    lexicon_strength: float = option(
        1.0,
        "How hard --lexicon pulls related words together.",
        range=(0, 1e6),
    )
    antonym_strength: float = option(
        1.0,
        "How hard --antonyms pushes opposites apart.",
        range=(0, 1e6),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        config = self.resolved()
        if self.optimizer == "als" and (reason := self._descent_reason()):
            raise UsageError(
                f"{reason} is for gradient descent, and not for --optimizer als. Leave out either."
            )
        if config.negative and config.theta < SMALLEST_THETA:
            raise UsageError(
                "an unobserved pair has a count of 0, which has no logarithm. Give --theta a value "
                f"of {SMALLEST_THETA:g} or more, or use --negative 0."
            )

    def _descent_reason(self) -> str | None:
        """The option that rules out als, if there is one."""
        for name in DESCENT_OPTIONS:
            # An update inherits fresh negatives, and als weighs all unobserved pairs anyway.
            if getattr(self, name) is not None and not (
                name == "fresh_negatives" and self.fresh_negatives
            ):
                return option_name(name).replace("--fresh", "--no-fresh")
        return None if self.tying in (None, 1) else "a --tying other than 1"

    def resolved(self) -> Configuration:
        """These settings, with the variant's values for the options that were left to it."""
        values = {
            field.name: field.metadata.get("variants", {}).get(self.variant, field.default)
            for field in dataclasses.fields(self)
        }
        values |= self.given
        if self.optimizer is None and self._descent_reason():
            values["optimizer"] = "adagrad"
        if values["optimizer"] == "als":
            values |= dict.fromkeys(DESCENT_OPTIONS) | {"tying": 1.0}
        if self.optimizer == "sgd" and self.learning_rate is None:
            values["learning_rate"] = PAPER_SGD_RATE
        return Configuration(**values)
