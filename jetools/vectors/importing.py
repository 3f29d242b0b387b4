"""Reads the vectors of word2vec, GloVe and fastText, recognised by their content."""

import numpy as np

from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.formats.binary_vectors import (
    BinaryVectorReader,
    is_word2vec_binary,
    looks_binary,
    read_glove_binary,
)
from jetools.formats.decoding import AS_WINDOWS_1252
from jetools.formats.records import looks_like_glove_records
from jetools.formats.text_vectors import BLOCK_BYTES, TextVectorReader
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.inputs import Input
from jetools.runtime.messages import counted, warn
from jetools.runtime.planner import threads_that_fit
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.vectors.settings import ModelOptions
from jetools.vectors.table import WordVectors

# Far above any published vectors, so a larger number in a header means another kind of file.
MAX_DIM = 1 << 16
# The memory for a word: its bytes, its string, and its entries in the tables of ids.
_BYTES_PER_WORD = 250
# A parsing thread holds two blocks of text, each with up to twice its size in parsed rows.
_BYTES_PER_THREAD = 6 * BLOCK_BYTES
# One thread reads the file and copies all the rows, and could not keep more parsers busy.
_MAX_THREADS = 8
_WANTED = "This needs a jetools model, or vectors in the format of word2vec, GloVe or fastText."
_UNREADABLE = {
    b"\xba\x16\x4f\x2f": "it is a whole fastText model. Give its .vec file.",
    b"\x80\x02cgensim": "it is a gensim pickle. Write it with save_word2vec_format.",
    b"\x80\x04\x95": "it is a pickle. From gensim, write it with save_word2vec_format.",
    b"PK\x03\x04": "it is a zip archive. Unpack the vectors first.",
}


def read_foreign_vectors(
    source: Input, options: ModelOptions, resources: Resources
) -> tuple[WordVectors, str]:
    """The vectors, and the name of their format."""
    label = source.label
    if not source.head.strip():
        raise JetoolsError(f"{label}: it is empty. Did the command that writes it fail?")
    reader: BinaryVectorReader | TextVectorReader
    if is_word2vec_binary(source.head):
        reader, kind = BinaryVectorReader(source), "word2vec-binary"
    elif looks_binary(source.head):
        return _glove_binary(source, options, resources), "glove-binary"
    else:
        reader = TextVectorReader(source)
        kind = "glove" if reader.count is None else "word2vec"
    if reader.dim == 1 and reader.count is None:
        raise JetoolsError(f"{label}: one number a word is a vocabulary or a data set. {_WANTED}")
    if not 1 <= reader.dim <= MAX_DIM:
        raise JetoolsError(f"{label}: these are not word vectors. {_WANTED}")
    if options.side is not None:
        raise UsageError(f"{label}: it has only one vector a word. Leave out --side.")
    # A header that promises more than the file can hold is refused later, for that.
    needed = 0
    if reader.count and reader.count * reader.dim < (source.size or 0):
        needed = reader.count * (4 * reader.dim + _BYTES_PER_WORD)
    spare = resources.spare_memory(needed, f"loading {label}")
    threads = threads_that_fit(spare, _BYTES_PER_THREAD, min(resources.threads, _MAX_THREADS))
    return _read_table(reader, label, threads, resources), kind


def _glove_binary(source: Input, options: ModelOptions, resources: Resources) -> WordVectors:
    for magic, problem in _UNREADABLE.items():
        if source.head.startswith(magic):
            raise JetoolsError(f"{source.label}: {problem}")
    if looks_like_glove_records(source.head):
        raise JetoolsError(f"{source.label}: it holds GloVe's co-occurrence records. {_WANTED}")
    if options.vocab is None:
        raise JetoolsError(
            f"{source.label}: binary data with no header. {_WANTED} "
            "For GloVe's binary vectors, name their vocabulary with --vocab."
        )
    words = load_vocabulary(options.vocab, None, resources).words
    # As float32, both sides take half of the file and their sum a quarter; an eighth is slack.
    resources.spare_memory((source.size or 0) * 7 // 8, f"reading {source.label}")
    word_rows, context_rows = read_glove_binary(source, len(words))
    chosen = {"word": word_rows, "context": context_rows}.get(options.side or "sum")
    vectors = word_rows + context_rows if chosen is None else chosen.copy()
    return WordVectors(words, vectors, source.label)


def _read_table(
    reader: BinaryVectorReader | TextVectorReader, label: str, threads: int, resources: Resources
) -> WordVectors:
    words: list[bytes] = []
    vectors = np.empty((0, reader.dim), np.float32)
    with Progress("reading vectors", reader.count, "words") as progress:
        for rows in reader.rows(threads):
            resources.spare_memory(rows.vectors.nbytes, f"holding even a part of {label}")
            start = len(words)
            words += rows.words
            # Grows in place, so the peak is one copy and no size in the file need be trusted.
            vectors.resize((len(words), reader.dim), refcheck=False)
            vectors[start:] = rows.vectors
            progress.advance(len(rows.words))
    _check_count(words, reader.count, label)
    return _without_repeats(WordVectors(_decoded(words, label), vectors, label))


def _check_count(words: list[bytes], promised: int | None, label: str) -> None:
    # GloVe's -write-header does not count the row that it adds for unknown words.
    allowed = (None, len(words), len(words) - (words[-1:] == [b"<unk>"]))
    if promised not in allowed:
        cause = "It is cut short; copy it again" if len(words) < promised else "Mend the header"
        raise JetoolsError(
            f"{label}: the header promises {counted(promised, 'vector')}, "
            f"but it holds {len(words):,}. {cause}."
        )
    if not words:
        raise JetoolsError(f"{label}: it holds no vectors. {_WANTED}")


def _decoded(words: list[bytes], label: str) -> list[str]:
    decoded, bad = [], []
    for word in words:
        try:
            decoded.append(word.decode())
        except UnicodeDecodeError:
            bad.append(len(decoded))
            decoded.append(word.decode(errors=AS_WINDOWS_1252))
    if bad:
        warn(
            f"{label}: read {counted(len(bad), 'word')} with bytes that are not UTF-8 as "
            f"Windows-1252; the first is vector {bad[0] + 1:,}, {decoded[bad[0]]!r}."
        )
    return decoded


def _without_repeats(table: WordVectors) -> WordVectors:
    if len(table.ids) == len(table):
        return table
    firsts: dict[str, int] = {}
    repeats = [w for row, w in enumerate(table.words) if firsts.setdefault(w, row) != row]
    warn(
        f"{table.label}: skipped {counted(len(repeats), 'vector')} whose word came before, "
        f"such as {repeats[0]!r}."
    )
    for place, row in enumerate(firsts.values()):
        if place != row:
            table.vectors[place] = table.vectors[row]
    return WordVectors(list(firsts), table.vectors[: len(firsts)], table.label)
