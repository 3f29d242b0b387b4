"""Opens the model that --init-from names, for either trainer."""

import hashlib

import numpy as np

from jetools.formats.container import corrupt
from jetools.formats.model2vec import vectors_file
from jetools.models import read_model
from jetools.runtime.errors import UsageError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.locations import Location, display_name, is_local_file, is_remote
from jetools.runtime.resources import Resources
from jetools.vectors.updating.earlier import EarlierModel


def open_earlier(location: Location, resources: Resources) -> EarlierModel:
    """A model of either kind, or another tool's vectors.

    List `location` among the inputs of the output and the checkpoint, so that neither replaces it.
    """
    location = vectors_file(location)
    if not (is_local_file(location) or is_remote(location)):
        raise UsageError(f"{display_name(location)}: --init-from needs a model's file. Name one.")
    with open_input(location) as source:
        # Without a descriptor it is copied and not mapped, so the file may change while we train.
        source.descriptor = None
        model = read_model(source, None, resources)
    stored = getattr(model.trained, "evidence", None)
    evidence = np.asarray(model.vocabulary.counts if stored is None else stored, np.float64)
    if not (np.isfinite(evidence).all() and (evidence >= 0).all()):
        raise corrupt(model.label, "a word's evidence is impossible")
    return EarlierModel(
        model.label,
        model.kind,
        _digest(location),
        model.vocabulary,
        model.table,
        evidence,
        model.trained,
    )


def _digest(location: Location) -> str:
    digest = hashlib.sha256()
    with open_input(location) as source:
        while piece := source.read(1 << 20):
            digest.update(piece)
    return digest.hexdigest()
