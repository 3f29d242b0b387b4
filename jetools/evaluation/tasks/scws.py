"""Stanford's Contextual Word Similarities (Huang et al., 2012)."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import DataFile, each_file
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.scoring.statistics import spearman
from jetools.evaluation.settings import ScwsTask
from jetools.evaluation.tasks.in_context import Occurrence, guessed_pairs, similarities
from jetools.models import Model
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources


class RatedUse(NamedTuple):
    pair: tuple[Occurrence, Occurrence]
    rating: float


def prepare(
    data: Sequence[Location], task: ScwsTask, text: TextOptions, resources: Resources
) -> Measurer:
    datasets = {name: task.select(read_ratings(f)) for name, f in each_file(data, text).items()}
    return lambda model: [
        row for name, items in datasets.items() for row in measure(model, name, items, task.unseen)
    ]


def measure(
    model: Model, dataset: str, items: Sequence[RatedUse], unseen: str = "skip"
) -> list[Measure]:
    ratings = [item.rating for item in items]
    pairs = [item.pair for item in items]
    guessed = guessed_pairs(model, pairs, unseen)
    return [
        Measure(
            dataset,
            "spearman" if method == "plain" else method,
            np.column_stack([values, ratings]),
            ~np.isnan(values),
            spearman,
            guessed=guessed,
        )
        for method, values in similarities(model, pairs, unseen).items()
        if method != "expected"
    ]


def read_ratings(file: DataFile) -> list[RatedUse]:
    items = []
    for number, line in file.numbered():
        cells = [cell.strip() for cell in line.split("\t")]
        if len(cells) < 8:
            raise file.error(
                number, f"8 or more tab-separated columns were expected, not {len(cells)}"
            )
        first, second = _occurrence(cells[1], cells[5]), _occurrence(cells[3], cells[6])
        rating = _number(cells[7])
        if number == 1 and not (first or second or math.isfinite(rating)):
            continue  # a header
        if not (first and second):
            raise file.error(number, "each context must mark its word as <b> word </b>")
        if not math.isfinite(rating):
            raise file.error(number, f"the rating {cells[7][:40]!r} is not a number")
        items.append(RatedUse((first, second), rating))
    if not items:
        raise JetoolsError(f"{file.label}: it holds no rated pairs. Check the path.")
    return items


def _occurrence(word: str, context: str) -> Occurrence | None:
    pieces = re.split(r"</?b>", context, maxsplit=2)
    if len(pieces) != 3:
        return None
    return Occurrence(pieces[0], word, pieces[1].strip(), pieces[2])


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
