"""Reads analogy questions: Google's file, MSR's two layouts, and BATS."""

import itertools
import os
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import DataFile, dataset_names, read_files
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location

# Every two lines of a BATS file make two questions, so this many make four million. BATS has 50.
MAX_PAIRS = 2000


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
        if path.endswith(".questions"):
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
        elif _holds_pairs(file):
            questions += _from_pairs(file, sections)
        else:
            questions += _four_words(file, sections)
    return questions


def _words(line: str) -> list[str]:
    words = line.split()
    for separator in "\t,;":
        if len(words) != 4 and line.count(separator) >= 3:
            words = [word for cell in line.split(separator) if (word := cell.strip().strip('"'))]
    return words


def _holds_pairs(file: DataFile) -> bool:
    """Whether most of the first lines have two words, as in BATS."""
    widths = [len(_words(line)) for _, line in file.numbered()[:50] if not line.startswith(":")]
    return 2 * widths.count(2) > len(widths)


def _four_words(file: DataFile, within: tuple[str, ...]) -> list[Question]:
    # Google's syntactic sections are those named gram1 to gram9.
    google = any(line.startswith(": gram") for line in file.lines)
    questions, sections = [], within
    for number, line in file.numbered():
        words = _words(line)
        if words and words[0].startswith(":"):
            title = " ".join(words)[1:].strip()
            kind = "syntactic" if title.startswith("gram") else "semantic"
            sections = (*within, kind, title) if google else (*within, title)
        elif len(words) == 4:
            questions.append(Question(words[0], words[1], words[2], (words[3],), sections))
        elif words and not line.startswith("#"):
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
