"""Small data sets as lines of text, from a file, a folder or an archive."""

import collections
import dataclasses
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from jetools.corpus.reading.sources import walk
from jetools.corpus.settings import TextOptions
from jetools.formats.lines import read_lines
from jetools.formats.oddities import Oddities
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import counted, note, warn

Line = tuple[int, str]

# What publishers put beside their data.
_NOT_DATA = {"readme", "license", "licence", "metadata", "instructions"}
_NO_ROW = re.compile(r'# |"?sep=."?$|[\s,;]+$')
_SURELY_NOT_DATA = re.compile(r"readme|licen[cs]e|\.json$", re.I)


@dataclasses.dataclass(frozen=True)
class DataFile:
    """`label` names the file in messages, and `path` within its folder or archive."""

    label: str
    path: str
    lines: list[str]

    def numbered(self) -> list[Line]:
        """The lines that are not blank."""
        return [(number, line) for number, line in enumerate(self.lines, 1) if line.strip()]

    def listed(self) -> list[Line]:
        """The lines of a list of words: no comment, empty row, or `sep=;` line of Excel's."""
        return [(number, line) for number, line in self.numbered() if not _NO_ROW.match(line)]

    def error(self, line: int, problem: str) -> JetoolsError:
        return JetoolsError(f"{self.label}, line {line}: {problem}. Mend or remove the line.")

    def aligned_with(self, answers: "DataFile") -> list[tuple[Line, Line]]:
        ours, theirs = self.numbered(), answers.numbered()
        if len(ours) != len(theirs):
            raise JetoolsError(
                f"{answers.label}: it has {len(theirs):,} lines, but {self.label} has "
                f"{len(ours):,}. One of them is cut short, or they do not belong together."
            )
        return list(zip(ours, theirs, strict=True))


def read_files(location: Location, text: TextOptions) -> list[DataFile]:
    """The file itself, or the data files in a folder or archive."""
    oddities = Oddities()
    files, left_out = [], []
    for path, file in walk(location):
        if _NOT_DATA.isdisjoint(_base_name(path).lower().split(".")):
            lines = list(read_lines(file, text.encoding, oddities))
            files.append(DataFile(file.label, path or _base_name(file.label), lines))
        else:
            left_out.append(path)
    oddities.warn()
    if left_out:
        # A readme is no loss, but "instructions" may be the name of a class.
        tell = note if all(map(_SURELY_NOT_DATA.search, left_out)) else warn
        tell(
            f"{display_name(location)}: left out {counted(len(left_out), 'file')} named like "
            f"documentation: {', '.join(left_out[:5])}. Rename any that is data."
        )
    if not files:
        raise JetoolsError(f"{display_name(location)}: it holds no data files. Check the path.")
    return files


def each_file(data: Sequence[Location], text: TextOptions) -> dict[str, DataFile]:
    """Every file as a data set of its own."""
    files = [file for location in data for file in read_files(location, text)]
    return dict(zip(dataset_names([file.label for file in files]), files, strict=True))


def dataset_names(data: Sequence[Location]) -> list[str]:
    """File names, with their folders where that is needed to tell them apart."""
    labels = list(map(display_name, data))
    for label, times in collections.Counter(labels).items():
        if times > 1:
            raise UsageError(f"{label}: it is given twice. Name each data set once.")
    uses = collections.Counter(map(_base_name, labels))
    return [_base_name(label) if uses[_base_name(label)] == 1 else label for label in labels]


def _base_name(label: str) -> str:
    return PurePosixPath(label).name or label
