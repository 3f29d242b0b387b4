"""Finishes a trained model, and holds the steps that both kinds of model have."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import TypeVar

from jetools.runtime.arrays import Floats
from jetools.runtime.memory import release_freed_memory
from jetools.runtime.messages import note
from jetools.senses.passes import SenseFinder
from jetools.senses.stored import vectors_of_contexts
from jetools.ste.model import SteModel
from jetools.vectors.inventory import SenseInventory
from jetools.vectors.subwords.prior import fit_prior
from jetools.vectors.updating.earlier import Match
from jetools.vectors.updating.movement import report_movement
from jetools.wemap.model import WemapModel

Trained = TypeVar("Trained", WemapModel, SteModel)
# A step returns the changed model, or None if it found nothing to do.
Step = Callable[[Trained], Trained | None]


def apply_steps(model: Trained, steps: Mapping[str, Step[Trained]]) -> Trained:
    """Applies the steps in order, and records those that ran."""
    for name, step in steps.items():
        release_freed_memory()
        changed = step(model)
        model = dataclasses.replace(changed, steps=(*model.steps, name)) if changed else model
    return model


def add_subwords(
    model: Trained,
    evidence: Floats | None,
    threads: int,
    last_step: Callable[[Floats, int], None] | None = None,
) -> Trained | None:
    """Moves each vector towards what its spelling predicts. The arguments are `fit_prior`'s."""
    vectors_of = (
        model.sums_of if isinstance(model, WemapModel) else model.word_vectors().__getitem__
    )
    prior = fit_prior(
        model.vocabulary, vectors_of, model.options["dim"], threads, evidence, last_step
    )
    if prior is None:
        note("spelling says nothing about how these words are used, so there are no subwords")
        return None
    return model.with_subwords(prior)


def add_senses(model: Trained, finder: SenseFinder, past: SenseInventory | None) -> Trained:
    """Stores the senses that `finder` finds. An update keeps those of the `past`."""
    inventory = finder.find(model.vocabulary, vectors_of_contexts(model), past)
    return dataclasses.replace(model, inventory=inventory)


def add_origin(model: Trained, match: Match, evidence: Floats | None) -> Trained:
    """Records what an update started from, and how far its vectors have moved."""
    origin = match.earlier.origin() | report_movement(match, model.word_vectors()).header()
    return dataclasses.replace(
        model, evidence=evidence, origin=origin, pretrained=match.earlier.table.pretrained
    )
