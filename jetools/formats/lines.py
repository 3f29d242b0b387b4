"""Text files as lines: word lists, data sets, and corpora with a record on each line."""

from collections.abc import Iterable, Iterator

from jetools.formats.decoding import TextFile
from jetools.formats.oddities import Oddities
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location

# A record is held whole, and copied while it is parsed. This is over ten times a long novel.
MAX_RECORD_BYTES = 64 << 20


def record_too_long(place: str, limit: int) -> JetoolsError:
    remedy = "Split it up" if limit >= MAX_RECORD_BYTES else "Split it up, or raise --memory"
    return JetoolsError(f"{place} is longer than the limit of {limit >> 20} MiB. {remedy}.")


def split_lines(chunks: Iterable[bytes], label: str, limit: int) -> Iterator[bytes]:
    """Lines without their ends. `limit` bounds a line, and must exceed any chunk."""
    unfinished: list[bytes] = []
    size, number = 0, 1
    for chunk in chunks:
        lines = chunk.split(b"\n")
        unfinished.append(lines[0])
        if (size := size + len(lines[0])) > limit:
            raise record_too_long(f"{label}: line {number}", limit)
        if len(lines) > 1:
            lines[0], unfinished = b"".join(unfinished), [lines.pop()]
            size, number = len(unfinished[0]), number + len(lines)
            yield from lines
    if size:
        yield b"".join(unfinished)


def read_lines(
    source: Location | Input, encoding: str | None = None, oddities: Oddities | None = None
) -> Iterator[str]:
    """The lines of a file, without their ends. Only LF, CRLF and CR end a line.

    Warnings come at the end, unless the caller collects those of many files in `oddities`.
    """
    if not isinstance(source, Input):
        with open_input(source) as opened:
            yield from read_lines(opened, encoding, oddities)
        return
    found = oddities or Oddities()
    file = TextFile(source, encoding, found)
    if file.is_binary:
        raise JetoolsError(f"{file.label}: it is a binary file, not text. Check the path.")
    for line in split_lines(file.chunks(), file.label, MAX_RECORD_BYTES):
        yield from line.decode().rstrip("\r").split("\r")
    if oddities is None:
        found.warn()


def read_word_list(source: Location | Input) -> Iterator[str]:
    """The lines of a list of words, without blank lines and comments.

    A comment starts with "# ". The space keeps "#" and "#hashtag" usable as words.
    """
    return (line for line in read_lines(source) if line.strip() and not line.startswith("# "))
