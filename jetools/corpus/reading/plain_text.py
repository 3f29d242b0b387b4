"""Plain text, in which a document is a line, a paragraph or a whole file.

Documents may have any length here, so they go straight into pieces and are never held whole.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import NAME_OVERHEAD, Piece, on_one_line
from jetools.formats.decoding import count_lines
from jetools.formats.oddities import Oddity

_WRAPPED = Oddity(
    "file",
    "the lines of {count} (first: {first}) look like wrapped prose, yet each line was read as "
    "a document. Try --documents paragraph or --documents file.",
)
# What the names of one piece's documents may take: about as much as a block of text.
_NAMES_BYTES = 1 << 19
_SAMPLE_BYTES = 1 << 15
_PUNCTUATION_IN_LINE = re.compile(r"\w\w[.,;?!] ")
# Punctuation, a blank line, or Thai or Lao, which are written without punctuation.
_PROSE_MARK = re.compile(r"[.,;?!](?!\S)|[。，、।،؟]|\n\s*\n|[\u0e00-\u0eff]+")
# As Hadoop and Spark name their output.
_PART_NAME = re.compile(r"(^|/)part-(\w-)?\d{5}[^/]*$")
# Fewer lines than this do not show how a file is laid out.
_FEWEST_LINES = 8
_SENTENCE_ENDS = (*".?!\"')”’»。।؟",)
# From a newspaper's column to a wide terminal.
_WRAP_WIDTHS = range(35, 133)


def plain_pieces(file: CorpusFile, unit: str) -> Iterator[Piece]:
    return {"line": _lines, "paragraph": _paragraphs, "file": _whole_file}[unit](file)


def lines_stand_alone(files: Sequence[CorpusFile]) -> bool:
    """Whether these small files are parts of one list of records, and not a document each.

    Numbered parts of a job's output are. So are files of many lines with several tokens each, if
    they have next to none of the punctuation and blank lines that tie prose together.
    """
    if files and all(_PART_NAME.search(file.label) for file in files):
        return True
    heads = (file.text.head[:_SAMPLE_BYTES].decode(errors="ignore").strip() for file in files)
    lines = (sample := "\n".join(filter(None, heads))).splitlines()
    are_records = _FEWEST_LINES * len(files) <= len(lines) < len(sample.split()) / 1.5
    return are_records and len(_PROSE_MARK.findall(sample)) < len(lines) / 10


def _lines(file: CorpusFile) -> Iterator[Piece]:
    if file.request.options.documents == "auto" and _looks_wrapped(file.text.head):
        file.findings.add(_WRAPPED, file.label)
    line = 1
    for chunk in _ending_with_lf(_with_few_lines(file)):
        numbers = range(line, line := line + count_lines(chunk)) if file.request.named else ()
        yield Piece(chunk, [f"{file.name}:{number}" for number in numbers])


def _whole_file(file: CorpusFile) -> Iterator[Piece]:
    for chunk in file.chunks:
        yield Piece(on_one_line(chunk))
    yield Piece(b"\n", [file.name] if file.request.named else [])


def _paragraphs(file: CorpusFile) -> Iterator[Piece]:
    # `first_line` is where the open paragraph began, and 0 between paragraphs.
    line, first_line, line_has_text = 1, 0, False
    for chunk in itertools.chain(_with_few_lines(file), [b"\n\n"]):
        text, names = [], []
        for index, part in enumerate(chunk.split(b"\n")):
            if index:
                if line_has_text:
                    text.append(b" ")
                elif first_line:
                    text.append(b"\n")
                    names.append(f"{file.name}:{first_line}")
                    first_line = 0
                line, line_has_text = line + 1, False
            if line_has_text or (part := part.lstrip()):
                text.append(part)
                line_has_text, first_line = True, first_line or line
        yield Piece(b"".join(text), names if file.request.named else [])


def _with_few_lines(file: CorpusFile) -> Iterator[bytes]:
    """The file's chunks, halved until a name for each of their lines takes little memory."""
    most_lines = max(_NAMES_BYTES // (NAME_OVERHEAD + len(file.name)), 1)

    def halved(chunk: bytes) -> Iterator[bytes]:
        if count_lines(chunk) <= most_lines:
            yield chunk
        else:
            yield from halved(chunk[: len(chunk) // 2])
            yield from halved(chunk[len(chunk) // 2 :])

    if not file.request.named:
        return file.chunks
    return itertools.chain.from_iterable(map(halved, file.chunks))


def _ending_with_lf(chunks: Iterable[bytes]) -> Iterator[bytes]:
    chunk = b"\n"
    for chunk in chunks:
        yield chunk
    if not chunk.endswith(b"\n"):
        yield b"\n"


def _looks_wrapped(head: bytes) -> bool:
    """Wrapped lines of prose are mostly of one width, and stop in the middle of sentences.

    The thresholds are rules of thumb. They decide only whether to warn.
    """
    sample = head[:_SAMPLE_BYTES].decode(errors="replace")
    lines = [line for line in map(str.rstrip, sample.split("\n")) if line]
    # Too few lines to judge, or too little punctuation for prose.
    if len(lines) < _FEWEST_LINES or 4 * len(_PUNCTUATION_IN_LINE.findall(sample)) < len(lines):
        return False
    # The 90th percentile, as a URL or a table may run past the margin.
    width = sorted(map(len, lines))[len(lines) * 9 // 10]
    broken = sum(len(line) > 0.75 * width and not line.endswith(_SENTENCE_ENDS) for line in lines)
    return width in _WRAP_WIDTHS and broken > 0.4 * len(lines)
