"""Reads analogy questions: Google's file, MSR's two layouts, and BATS."""

import dataclasses
import itertools
import os
import re
import statistics
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import DataFile, dataset_names, read_files
from jetools.formats.tables import NumberedRow, list_separator, read_table
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import note

# Every two lines of a BATS file make two questions, so this many make four million. BATS has 50.
MAX_PAIRS = 2000
# The layout is judged by a majority of this many lines, so that a few bad ones cannot sway it.
_SAMPLED_LINES = 50
_SECTION = re.compile(r'\s*"?:')
_COLUMN_TITLE = re.compile(r"(word|term)[ _]?[1-4a-d]|target|answer|expected", re.I)


class Question(NamedTuple):
    """a is to b as c is to any of `answers`. `sections` go from the widest to the narrowest."""

    a: str
    b: str
    c: str
    answers: tuple[str, ...]
    sections: tuple[str, ...]


def read_analogy_sets(data: Sequence[Location], text: TextOptions) -> dict[str, list[Question]]:
    """One data set for each file, folder or archive; MSR's two files count as one."""
    paths = list(dict.fromkeys(_questions_path(os.fspath(location)) for location in data))
    datasets = {}
    for name, path in zip(dataset_names(paths), paths, strict=True):
        files = read_files(path, text)
        if path.endswith(".questions") and _usual_width(files[0]) == 3:
            files += read_files(path.removesuffix(".questions") + ".answers", text)
        datasets[name] = _questions(files)
        if not datasets[name]:
            raise JetoolsError(f"{files[0].label}: it holds no questions. Check the path.")
    return datasets


def _questions_path(path: str) -> str:
    return path.removesuffix(".answers") + ".questions" if path.endswith(".answers") else path


def _questions(files: list[DataFile]) -> list[Question]:
    by_path = {file.path: file for file in files}
    paths = [PurePosixPath(file.path) for file in files]
    several_folders = len({path.parent for path in paths}) > 1
    questions = []
    for file, path in zip(files, paths, strict=True):
        answers = by_path.get(file.path.removesuffix(".questions") + ".answers")
        names = (path.parent.name if several_folders else "", path.stem if len(files) > 1 else "")
        sections = tuple(filter(None, names))
        if path.suffix == ".questions" and answers:
            questions += _with_answers(file, answers)
        elif path.suffix == ".answers" and _questions_path(file.path) in by_path:
            continue
        elif _usual_width(file) == 2:
            questions += _from_pairs(file, sections)
        else:
            questions += _four_words(file, sections)
    return questions


def _rows(file: DataFile) -> list[NumberedRow]:
    """The cells that are filled. A section's line is one cell, which starts with a colon."""
    lines = file.listed()
    sample = [line for _, line in lines[:_SAMPLED_LINES] if not _SECTION.match(line)]
    separator = list_separator(sample, columns=4) if sample else None
    if separator is None and sample and list_separator(sample, columns=2) == "\t":
        separator = "\t"
    rows = (
        (number, list(filter(None, cells)))
        for number, cells in read_table(lines, separator, file.label)
    )
    return [(n, [" ".join(cells)] if _SECTION.match(cells[0]) else cells) for n, cells in rows]


def _usual_width(file: DataFile) -> int:
    """4 for whole questions, 3 for MSR's without their answers, and 2 for BATS's pairs."""
    start = dataclasses.replace(file, lines=file.lines[:_SAMPLED_LINES])
    widths = [len(cells) for _, cells in _rows(start) if not _SECTION.match(cells[0])]
    return statistics.mode(widths or [0])


def _four_words(file: DataFile, within: tuple[str, ...]) -> list[Question]:
    rows = _rows(file)
    # Google's syntactic sections are those named gram1 to gram9.
    google = any(words[0].startswith(": gram") for _, words in rows)
    if rows and len(rows[0][1]) == 4 and all(map(_COLUMN_TITLE.fullmatch, rows[0][1])):
        note(f"{file.label}: took line {rows.pop(0)[0]} for a header.")
    questions, sections = [], within
    for number, words in rows:
        if len(words) == 1 and _SECTION.match(words[0]):
            title = " ".join(words[0][1:].split())
            kind = "syntactic" if title.startswith("gram") else "semantic"
            sections = (*within, kind, title) if google else (*within, title)
        elif len(words) == 4:
            questions.append(Question(words[0], words[1], words[2], (words[3],), sections))
        elif not words[0].startswith("#"):
            raise file.error(number, f"four words were expected, not {len(words)}")
    return questions


def _with_answers(file: DataFile, answers: DataFile) -> list[Question]:
    questions = []
    for (number, line), (answer_number, answer_line) in file.aligned_with(answers):
        words, answer = line.split(), answer_line.split()
        if len(words) != 3:
            raise file.error(number, f"three words were expected, not {len(words)}")
        if len(answer) != 2:
            raise answers.error(answer_number, "a category and a word were expected")
        questions.append(Question(words[0], words[1], words[2], (answer[1],), (answer[0],)))
    return questions


def _from_pairs(file: DataFile, sections: tuple[str, ...]) -> list[Question]:
    """Each line is the example for every other one, with its first answer as b."""
    pairs = []
    for number, line in file.numbered():
        word, *rest = line.split("\t") if "\t" in line.strip() else line.split()
        answers = tuple(filter(None, (answer.strip() for answer in "".join(rest).split("/"))))
        if not answers or sum(bool(cell.strip()) for cell in rest) != 1:
            raise file.error(number, "a word, then its answers joined by /, were expected")
        pairs.append((word.strip(), answers))
    if len(pairs) > MAX_PAIRS:
        raise JetoolsError(
            f"{file.label}: {len(pairs):,} pairs of words would make too many questions. "
            f"Keep a relation to {MAX_PAIRS:,} pairs."
        )
    return [
        Question(a, examples[0], c, answers, sections)
        for (a, examples), (c, answers) in itertools.permutations(pairs, 2)
    ]
