"""Chooses the rule by which a model tells senses apart."""

from jetools.senses.grouped import GroupedTopics
from jetools.senses.sense import SenseRule
from jetools.senses.stored import StoredSenses
from jetools.ste.model import SteModel
from jetools.wemap.model import WemapModel


def sense_rule(model: SteModel | WemapModel) -> SenseRule:
    """The senses that the model stores or, for STE without any, groups of each word's topics."""
    if model.inventory is not None:
        return StoredSenses(model, model.inventory)
    if isinstance(model, SteModel):
        return GroupedTopics(model)
    raise ValueError("a WeMAP model without stored senses has no rule")
