"""Finds the classification data sets in files, folders and archives."""

import collections
import dataclasses
from collections.abc import Sequence

from jetools.corpus.settings import TextOptions, field_names
from jetools.evaluation.datasets.files import DataFile
from jetools.evaluation.datasets.labelled_tables import (
    Example,
    Fields,
    labels_repeat,
    read_spaced,
    read_table,
    warn_of_textless_labels,
)
from jetools.evaluation.datasets.splits import Parts, gather_files, pair_parts, split_of
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import note, warn

Examples = list[Example]
Datasets = list[Parts[Examples]]

# More files than this in one folder are documents that lack a class, not classes.
MAX_CLASS_FILES = 100
_LAYOUTS = (
    "Give a folder with a subfolder of documents, or a file of lines, for each class; "
    "or a table of labels and texts."
)


def read_labelled_sets(
    data: Sequence[Location], text: TextOptions, label_field: str | None = None
) -> Datasets:
    fields = Fields(label_field, field_names(text.text_field))
    datasets: Datasets = []
    unpaired: dict[str, Examples] = {}
    for folder, files in gather_files(data, text):
        for found in _folder_sets(folder, files, fields):
            if found.test is None and split_of(found.name) and found.name not in unpaired:
                unpaired[found.name] = found.train
            else:
                datasets.append(found)
    return datasets + pair_parts(unpaired, None)


def _folder_sets(name: str | None, files: list[DataFile], fields: Fields) -> Datasets:
    """`name` is None for the files that were given one by one."""
    loose = [file for file in files if "/" not in file.path]
    folders: dict[str, list[DataFile]] = {}
    for file in files:
        folder, slash, rest = file.path.partition("/")
        if slash:
            folders.setdefault(folder, []).append(dataclasses.replace(file, path=rest))
    if len(folders) == 1 and not loose:
        ((folder, inside),) = folders.items()
        # A lone folder just encloses the data, unless it is the only class in train/ or test/.
        if not split_of(name or "") or any("/" in file.path for file in inside):
            return _folder_sets(folder if split_of(folder) else name, inside, fields)
    if len(loose) > MAX_CLASS_FILES and not folders:
        raise JetoolsError(f"{name or loose[0].label}: its files have no classes. {_LAYOUTS}")
    tables = {file.path: read_table(file, fields) for file in loose}
    parts = {path: table for path, table in tables.items() if table is not None}
    for file in loose:
        warn_of_textless_labels(file, parts.get(file.path, []))
    plain = [file for file in loose if file.path not in parts]
    if plain and not folders and (spaced := _spaced_tables(plain)):
        return pair_parts(parts | spaced, name)
    if plain and not folders:
        lines = _file_classes(name, plain)
        return [*pair_parts(parts, name), Parts(name or _shared_name(plain), lines)]
    if plain:
        warn(f"{plain[0].label}: it is in no class's folder, so it is left out.")
    splits = set(map(split_of, folders))
    if parts or (None not in splits and "train" in splits):
        nested = [s for f, inside in folders.items() for s in _folder_sets(f, inside, fields)]
        parts |= {found.name: found.train for found in nested if found.test is None}
        return pair_parts(parts, name) + [found for found in nested if found.test is not None]
    documents = [Example(f, "\n".join(file.lines)) for f in folders for file in folders[f]]
    return [Parts(name or "", documents)]


def _spaced_tables(files: list[DataFile]) -> dict[str, Examples]:
    """The files as lines of `label text`, or nothing if each is more likely a class of lines."""
    tables = {file.path: read_spaced(file) for file in files}
    examples = [example for table in tables.values() for example in table]
    if not labels_repeat(examples):
        return {}
    if len(files) > 1 and not all(split_of(file.path) for file in files):
        # Labels are shared by the files and keep to the start of a line, unlike "the" or "what".
        labels = [{example.label for example in table} for table in tables.values()]
        shared = set.intersection(*labels)
        words = collections.Counter(word for _, text in examples for word in text.split())
        if len(shared) < 2 or sum(words[label] for label in shared) > len(examples) / 2:
            return {}
    for file in files:
        label = tables[file.path][0].label
        note(
            f"{file.label}: took the first word of each line, such as {label[:40]!r}, as its label"
        )
    return tables


def _file_classes(name: str | None, files: list[DataFile]) -> Examples:
    if len(files) == 1:
        raise JetoolsError(f"{files[0].label}: its lines have no labels. {_LAYOUTS}")
    # Files of one or two lines are single documents, not classes with a text on each line.
    if len(files) > 2 and sum(len(file.numbered()) < 3 for file in files) > len(files) / 2:
        raise JetoolsError(f"{name or files[0].label}: its files have no classes. {_LAYOUTS}")
    splits = {split_of(file.path) for file in files}
    if {"train", "test"} <= splits or (len(splits) > 1 and None not in splits):
        raise JetoolsError(
            f"{name or files[0].label}: these look like training and test files, but their lines "
            "have no labels. Put each class's file in a train/ and a test/ folder, or give "
            "--label-field 1 if a line's first word is its label."
        )
    note(f"each file is a class: {', '.join(file.path for file in files[:10])}")
    return [Example(file.path, line) for file in files for _, line in file.numbered()]


def _shared_name(files: list[DataFile]) -> str:
    stems = {file.path.partition(".")[0] for file in files}
    return "+".join(sorted(stems))
