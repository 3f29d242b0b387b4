"""Word in Context (Pilehvar and Camacho-Collados, 2019): is the sense the same in both?"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import DataFile, read_files
from jetools.evaluation.scoring.resampling import Units, numbered
from jetools.evaluation.scoring.scores import Flags, Measure, Measurer
from jetools.evaluation.scoring.statistics import mean
from jetools.evaluation.settings import WicTask
from jetools.evaluation.tasks.in_context import Occurrence, guessed_pairs, similarities
from jetools.models import Model
from jetools.runtime.arrays import Doubles
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import note
from jetools.runtime.resources import Resources

DATA, GOLD = ".data.txt", ".gold.txt"
# The name of each row, and the similarity that it puts a threshold on.
METHODS = {"contextual": "contextual", "senses": "avgsimc", "expected": "expected"}


class Split(NamedTuple):
    pairs: list[tuple[Occurrence, Occurrence]]
    same: Flags


def prepare(
    data: Sequence[Location], task: WicTask, text: TextOptions, resources: Resources
) -> Measurer:
    splits = _read_splits(data, text)
    training = [name for name in splits if "train" in name.lower()]
    others = [name for name in splits if name not in training]
    reported = {"tune": training, "report": others, "all": others + training}[task.split]
    if len(training) != 1 or not reported:
        raise JetoolsError(
            f"{display_name(data[0])}: this needs train{DATA}, to fit the threshold, and another "
            f"split such as dev{DATA}, each with its {GOLD}. Give the folder that holds both."
        )

    def measurer(model: Model) -> list[Measure]:
        values = {
            name: similarities(model, splits[name].pairs, task.unseen)
            for name in {*training, *reported}
        }
        measures = []
        for name in reported:
            guessed = guessed_pairs(model, splits[name].pairs, task.unseen)
            units = Units(numbered(first.word for first, _ in splits[name].pairs))
            for label, method in METHODS.items():
                threshold = best_threshold(values[training[0]][method], splits[training[0]].same)
                found = values[name][method]
                right = (found > threshold) == splits[name].same
                labels, details = {"method": label}, {"threshold": threshold}
                measures.append(
                    Measure(
                        name,
                        "accuracy",
                        right,
                        ~np.isnan(found),
                        mean,
                        labels,
                        details,
                        guessed=guessed,
                        units=units,
                    )
                )
        return measures

    return measurer


def best_threshold(values: Doubles, same: Flags) -> float:
    """The threshold that gets most pairs right, if those above it are said to share a sense."""
    known = ~np.isnan(values)
    levels, level_of = np.unique(values[known], return_inverse=True)
    if not len(levels):
        return 0.0
    gains = np.bincount(level_of, np.where(same[known], -1, 1))
    below = int(np.r_[0, np.cumsum(gains)].argmax())
    return float(np.r_[levels[0] - 1, (levels[:-1] + levels[1:]) / 2, levels[-1]][below])


def labelled_files(
    data: Sequence[Location], text: TextOptions
) -> Iterator[tuple[DataFile, DataFile]]:
    """Each NAME.data.txt in `data`, with the NAME.gold.txt beside it."""
    paths = [os.fspath(location) for location in data]
    paths += [path.removesuffix(DATA) + GOLD for path in paths if path.endswith(DATA)]
    files = {f.label: f for path in dict.fromkeys(paths) for f in read_files(path, text)}
    for label in [label for label in files if label.endswith(DATA)]:
        if gold := files.get(label.removesuffix(DATA) + GOLD):
            yield files[label], gold
        else:
            note(f"{label}: left out, as it has no {GOLD} beside it.")


def around(file: DataFile, line: int, sentence: str, place: int) -> tuple[str, str, str]:
    """The text before the token at `place` of a sentence in `file`, that token, and the rest."""
    tokens = sentence.split()
    if place >= len(tokens):
        raise file.error(line, f"position {place} is past the end of its sentence")
    return " ".join(tokens[:place]), tokens[place], " ".join(tokens[place + 1 :])


def _read_splits(data: Sequence[Location], text: TextOptions) -> dict[str, Split]:
    splits = {}
    for file, gold in labelled_files(data, text):
        if (name := PurePosixPath(file.path).name) in splits:
            raise JetoolsError(f"{file.label}: there is a second {name}. Give one copy of WiC.")
        splits[name] = _read_split(file, gold)
    return splits


def _read_split(file: DataFile, gold: DataFile) -> Split:
    pairs, same = [], []
    for (number, line), (gold_number, answer) in file.aligned_with(gold):
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        places = re.fullmatch(r"(\d{1,9})-(\d{1,9})", cells[2]) if len(cells) == 5 else None
        if not places:
            raise file.error(number, "a word, a tag, positions i-j and two sentences were expected")
        uses = []
        for place, sentence in zip(map(int, places.groups()), cells[3:], strict=True):
            before, form, after = around(file, number, sentence, place)
            uses.append(Occurrence(before, cells[0], form, after))
        if answer.strip().upper() not in ("T", "F", "TRUE", "FALSE"):
            raise gold.error(gold_number, f"T or F was expected, not {answer[:40]!r}")
        pairs.append((uses[0], uses[1]))
        same.append(answer.strip().upper().startswith("T"))
    return Split(pairs, np.array(same, np.bool_))
