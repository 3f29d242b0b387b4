"""Outlier detection (Camacho-Collados and Navigli, 2016): which word does not belong?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import DataFile, dataset_names, read_files
from jetools.evaluation.scoring.resampling import Units, numbered
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.settings import OutlierTask
from jetools.evaluation.tasks.unseen import look_up
from jetools.models import Model
from jetools.runtime.arrays import Floats, unit_rows
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources


class Group(NamedTuple):
    members: list[str]
    outliers: list[str]


def prepare(
    data: Sequence[Location], task: OutlierTask, text: TextOptions, resources: Resources
) -> Measurer:
    datasets = {
        name: [read_group(file) for file in read_files(location, text)]
        for name, location in zip(dataset_names(data), data, strict=True)
    }
    return lambda model: [
        row
        for name, groups in datasets.items()
        for row in measure(model, name, groups, task.unseen)
    ]


def read_group(file: DataFile) -> Group:
    blocks: list[list[str]] = []
    previous = -1
    for number, line in file.numbered():
        if number > previous + 1:
            if len(blocks) == 2:
                raise file.error(number, "a third list starts, after the members and the outliers")
            blocks.append([])
        blocks[-1].append(line.strip())
        previous = number
    if len(blocks) < 2:
        raise JetoolsError(
            f"{file.label}: it should list a group's members, a blank line, then its outliers."
        )
    return Group(*blocks)


def measure(model: Model, dataset: str, groups: Sequence[Group], unseen: str) -> list[Measure]:
    """An outlier is covered if it and two or more members have vectors; others are dropped."""
    positions, guessed = [], []
    for group in groups:
        members, members_guessed = _vectors(model, group.members, unseen)
        outliers, outliers_guessed = _vectors(model, group.outliers, unseen)
        rows = [vector for vector in members if vector is not None]
        positions += [
            np.nan if vector is None or len(rows) < 2 else _position(np.array([*rows, vector]))
            for vector in outliers
        ]
        guessed += [mark or any(members_guessed) for mark in outliers_guessed]
    outcomes = np.array(positions)
    covered, marks = ~np.isnan(outcomes), np.array(guessed) if unseen == "guess" else None
    # The outliers of a group share its members.
    units = Units(numbered(n for n, group in enumerate(groups) for _ in group.outliers))
    return [
        Measure(dataset, "accuracy", outcomes == 1, covered, guessed=marks, units=units),
        Measure(dataset, "opp", outcomes, covered, guessed=marks, units=units),
    ]


def _vectors(
    model: Model, phrases: list[str], unseen: str
) -> tuple[list[Floats | None], list[bool]]:
    """Each phrase's vector, and whether it is a guess: the last resort, if no word is known."""
    vectors = [phrase_vector(model, phrase) for phrase in phrases]
    guessed = [False] * len(phrases)
    for place, phrase in enumerate(phrases):
        if vectors[place] is None and (found := look_up(model, [phrase], unseen)).guessed[0]:
            vectors[place], guessed[place] = found.vectors[0], True
    return vectors, guessed


def _position(vectors: Floats) -> float:
    """The outlier's position, from 0 to 1. The outlier is the last row.

    It is the share of the members that are closer to the rest of the set than the outlier is.
    """
    units = unit_rows(vectors).astype(np.float64)
    closeness = (units * (units.sum(axis=0) - units)).sum(axis=1)
    return float(np.mean(closeness[:-1] > closeness[-1]))


def phrase_vector(model: Model, phrase: str) -> Floats | None:
    """The phrase's own vector, else the mean of its known words'."""
    words = phrase.replace("_", " ").split()
    whole = model.table.vectors_for([phrase, "_".join(words), " ".join(words)], ignore_case=True)
    if whole.known.any():
        return np.asarray(whole.vectors[whole.known][0])
    ids = model.token_ids(" ".join(words))
    return np.asarray(model.vectors[ids].mean(axis=0)) if len(ids) else None
