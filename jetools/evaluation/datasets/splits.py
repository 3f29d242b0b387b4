"""Which items train a classifier and which test it: the given split, else cross-validation."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import DataFile, dataset_names, read_files
from jetools.runtime.arrays import Counts
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, display_name

Part = TypeVar("Part")

_SPLIT_WORD = re.compile(
    r"(?<![a-z])(?:(?P<train>train(?:ing)?)|(?P<dev>dev|val(?:id(?:ation)?)?|testa)"
    r"|(?P<test>test(?:b|ing)?))(?![a-z])",
    re.IGNORECASE,
)
_JOINERS = "-_. "


@dataclasses.dataclass(frozen=True)
class Fold:
    train: Counts
    test: Counts


@dataclasses.dataclass(frozen=True)
class Parts(Generic[Part]):
    """The parts of one data set. With no `test`, `train` is cross-validated."""

    name: str
    train: Part
    test: Part | None = None
    dev: Part | None = None


def gather_files(
    data: Sequence[Location], text: TextOptions
) -> list[tuple[str | None, list[DataFile]]]:
    """The files of each folder or archive under its name, and those given alone under None."""
    groups: dict[str | None, list[DataFile]] = {}
    for location, name in zip(data, dataset_names(data), strict=True):
        files = read_files(location, text)
        if files[0].label == display_name(location):
            alone = dataclasses.replace(files[0], path=name.replace("/", ":"))
            groups.setdefault(None, []).append(alone)
        else:
            groups[name] = files
    return list(groups.items())


def split_of(name: str) -> str | None:
    """One of train, dev and test, if a file's or folder's name says so."""
    found = list(_SPLIT_WORD.finditer(name.rpartition("/")[2]))
    return found[-1].lastgroup if found else None


def pair_parts(parts: Mapping[str, Part], folder: str | None) -> list[Parts[Part]]:
    """Group the named parts of a folder (None: of the command line) into data sets."""
    groups: dict[str, dict[str, str]] = {}
    splits = {name: split for name in parts if (split := split_of(name))}
    # One file for each split is one data set, even if their names differ as WNUT's do.
    single = len(set(splits.values())) == len(splits)
    for name, split in splits.items():
        groups.setdefault("" if single else _without_split(name), {}).setdefault(split, name)
    datasets = []
    paired: set[str] = set()
    for group in groups.values():
        if "train" not in group or len(group) == 1:
            continue
        stems = {_without_split(name) for name in group.values()}
        stem = _without_split(group["train"])
        name = stem if stem and len(stems) == 1 else folder or stem or group["train"]
        dev = parts[group["dev"]] if len(group) == 3 else None
        test = parts[group.get("test") or group["dev"]]
        datasets.append(Parts(name, parts[group["train"]], test, dev))
        paired.update(group.values())
    return datasets + [Parts(name, part) for name, part in parts.items() if name not in paired]


def check_distinct(names: Sequence[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise UsageError(f"{name}: two data sets have this name. Score them one at a time.")


def given_fold(training: int, total: int) -> list[Fold]:
    return [Fold(np.arange(training), np.arange(training, total))]


def cross_validation(
    name: str, strata: Counts, groups: Counts, folds: int, seed: int
) -> list[Fold]:
    """Deal the shuffled groups of each stratum to the folds in turn.

    Item i is in group `groups[i]`, whose stratum is `strata[groups[i]]`.
    """
    if len(strata) < folds:
        raise JetoolsError(
            f"{name}: it has too few items ({len(strata)}) for {folds}-fold cross-validation. "
            "Lower --folds, or give a training part and a test part."
        )
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    fold_of_group = np.empty_like(shuffled)
    fold_of_group[shuffled[np.argsort(strata[shuffled], kind="stable")]] = (
        np.arange(len(strata)) % folds
    )
    fold_of = fold_of_group[groups]
    return [Fold(np.flatnonzero(fold_of != f), np.flatnonzero(fold_of == f)) for f in range(folds)]


def _without_split(name: str) -> str:
    """`r8-train-all-terms.txt.gz` gives `r8-all-terms`."""
    last = list(_SPLIT_WORD.finditer(name))[-1]
    before, after = name[: last.start()].rstrip(_JOINERS), name[last.end() :].partition(".")[0]
    return (before + after).strip(_JOINERS + "/")
