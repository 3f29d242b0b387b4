"""Text files as lines: word lists, data sets, and corpora with a record on each line."""

from collections.abc import Iterable, Iterator

from jetools.formats.decoding import TextFile, count_lines
from jetools.formats.oddities import Oddities
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location

# A record is held whole, and copied while it is parsed. This is over ten times a long novel.
MAX_RECORD_BYTES = 64 << 20


def record_too_long(place: str, limit: int) -> JetoolsError:
    remedy = "Split it up" if limit >= MAX_RECORD_BYTES else "Split it up, or raise --memory"
    return JetoolsError(f"{place} is longer than the limit of {limit >> 20} MiB. {remedy}.")


def line_blocks(chunks: Iterable[bytes], label: str, limit: int) -> Iterator[bytes]:
    """Runs of whole lines, each without its last LF. A line that spans chunks is a run by itself.

    `limit` bounds a line, and must exceed any chunk.
    """
    unfinished: list[bytes] = []
    size, number = 0, 1
    for chunk in chunks:
        first, last = chunk.find(b"\n"), chunk.rfind(b"\n")
        if not size and last == len(chunk) - 1 and last <= limit:
            number += count_lines(chunk)
            yield chunk[:last]
            continue
        unfinished.append(chunk if first < 0 else chunk[:first])
        if (size := size + len(unfinished[-1])) > limit:
            raise record_too_long(f"{label}: line {number}", limit)
        if first >= 0:
            line, unfinished = b"".join(unfinished), [chunk[last + 1 :]]
            size, number = len(unfinished[0]), number + count_lines(chunk)
            yield line
            if last > first:
                yield chunk[first + 1 : last]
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
        raise JetoolsError(
            f"{file.label}: it is a binary file, not text. Check the path. If it is UTF-16 "
            "without a byte-order mark, save it as UTF-8."
        )
    for block in line_blocks(file.chunks(), file.label, MAX_RECORD_BYTES):
        for line in block.decode().split("\n"):
            yield from line.rstrip("\r").split("\r")
    if oddities is None:
        found.warn()


def read_word_list(source: Location | Input) -> Iterator[str]:
    """The lines of a list of words, without blank lines and comments.

    A comment starts with "# ". The space keeps "#" and "#hashtag" usable as words.
    """
    return (line for line in read_lines(source) if line.strip() and not line.startswith("# "))
