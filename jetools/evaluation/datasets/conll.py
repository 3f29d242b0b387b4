"""Sentences with entity tags, in CoNLL's columns."""

import dataclasses
import re
from collections.abc import Sequence

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.entities import OUTSIDE, bio_tags
from jetools.evaluation.datasets.files import DataFile
from jetools.evaluation.datasets.splits import Parts, gather_files, pair_parts
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location

DOCUMENT_MARK = "-DOCSTART-"
_TAG = re.compile(r"O|[BIESLU]-\S+")
_SPACES = re.compile(r"[ \t]+")


@dataclasses.dataclass(frozen=True)
class Sentence:
    """`tags` are in BIO, whatever the file's scheme; `document` counts the file's marks."""

    tokens: list[str]
    tags: list[str]
    document: int = 0


def read_tagged_sets(data: Sequence[Location], text: TextOptions) -> list[Parts[list[Sentence]]]:
    datasets = []
    for folder, files in gather_files(data, text):
        for name, siblings in _by_folder(folder, files).items():
            parts = {file.path.rpartition("/")[2]: read_sentences(file) for file in siblings}
            datasets += pair_parts(parts, name)
    return datasets


def _by_folder(folder: str | None, files: list[DataFile]) -> dict[str | None, list[DataFile]]:
    folders: dict[str | None, list[DataFile]] = {}
    for file in files:
        folders.setdefault(file.path.rpartition("/")[0] or folder, []).append(file)
    return folders


def read_sentences(file: DataFile) -> list[Sentence]:
    """The token is in the first column and its tag in the last; a blank line ends a sentence."""
    sentences: list[Sentence] = []
    tokens: list[str] = []
    tags: list[str] = []
    document = 0
    for number, line in enumerate([*file.lines, ""], 1):
        fields = _SPACES.split(line.strip(" \t"))
        if not line.strip() or fields[0] == DOCUMENT_MARK:
            if tokens:
                sentences.append(Sentence(tokens, bio_tags(tags), document))
            tokens, tags = [], []
            document += fields[0] == DOCUMENT_MARK
        elif len(fields) > 1 and _TAG.fullmatch(fields[-1]):
            tokens.append(fields[0])
            tags.append(fields[-1])
        # A token may begin with "#", so only a line with no tag, before a sentence, is a comment.
        elif tokens or fields[0] != "#":
            raise file.error(
                number, f"expected a token and then a tag such as O or B-PER, not {line[:60]!r}"
            )
    if all(tag == OUTSIDE for sentence in sentences for tag in sentence.tags):
        raise JetoolsError(
            f"{file.label}: it marks no entities. The last column must hold tags such as B-PER."
        )
    return sentences
