"""Plain text, in which a document is a line, a paragraph or a whole file.

Documents may have any length here, so they go straight into pieces and are never held whole.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import NAME_OVERHEAD, LineNames, Piece, on_one_line
from jetools.formats.decoding import Chunk, count_lines
from jetools.formats.oddities import Oddity

_WRAPPED = Oddity(
    "file",
    "the lines of {count} (first: {first}) look like wrapped prose, yet each line was read as "
    "a document. Try --documents paragraph or --documents file.",
)
# What the names of one piece's documents may take, once they are made.
_NAMES_BYTES = 1 << 21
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
    line, text = 1, b"\n"
    for text, lines, *_ in _with_few_lines(file):
        names = LineNames(file.name, range(line, line := line + lines))
        yield Piece(text, names if file.request.named else (), lines=lines)
    if not text.endswith(b"\n"):
        yield Piece(b"\n", [f"{file.name}:{line}"] if file.request.named else ())


def _whole_file(file: CorpusFile) -> Iterator[Piece]:
    for chunk in file.chunks:
        yield Piece(on_one_line(chunk))
    yield Piece(b"\n", [file.name] if file.request.named else [])


def _paragraphs(file: CorpusFile) -> Iterator[Piece]:
    # `first_line` is where the open paragraph began, and 0 between paragraphs.
    line, first_line, line_has_text = 1, 0, False
    for chunk, *_ in itertools.chain(_with_few_lines(file), [Chunk(b"\n\n", 2)]):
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


def _with_few_lines(file: CorpusFile) -> Iterator[Chunk]:
    """The file's chunks, halved until a name for each of their lines takes little memory."""
    most_lines = max(_NAMES_BYTES // (NAME_OVERHEAD + len(file.name)), 1)

    def halved(chunk: Chunk) -> Iterator[Chunk]:
        if chunk.lines <= most_lines or not file.request.named:
            yield chunk
            return
        middle = len(chunk.text) // 2
        for half in chunk.text[:middle], chunk.text[middle:]:
            yield from halved(Chunk(half, count_lines(half)))

    return itertools.chain.from_iterable(map(halved, file.counted_chunks))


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
