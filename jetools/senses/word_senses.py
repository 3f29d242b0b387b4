"""Chooses the rule by which a model tells senses apart."""

from jetools.senses.grouped import GroupedTopics
from jetools.senses.sense import SenseRule
from jetools.senses.stored import StoredSenses
from jetools.ste.model import SteModel


def sense_rule(model: SteModel) -> SenseRule:
    """The senses that the model stores or, if it has none, groups of each word's topics."""
    return GroupedTopics(model) if model.inventory is None else StoredSenses(model, model.inventory)
