"""Reads vectors from any format that jetools exports, recognised by its content."""

import dataclasses
import os
import re
from collections.abc import Iterator

import numpy as np

from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.formats import array_vectors, fasttext, model2vec
from jetools.formats.binary_vectors import (
    BinaryVectorReader,
    is_word2vec_binary,
    looks_binary,
    read_glove_binary,
)
from jetools.formats.lines import read_lines
from jetools.formats.records import looks_like_glove_records
from jetools.formats.text_vectors import BLOCK_BYTES, TextVectorReader
from jetools.formats.tsv import cell_text, with_formula
from jetools.formats.vector_tables import VectorTableReader, table_separator
from jetools.formats.vector_words import decode_words
from jetools.runtime.arrays import Floats
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.inputs import Input
from jetools.runtime.io.locations import is_remote
from jetools.runtime.messages import counted, warn
from jetools.runtime.planner import spare_after_loading, threads_that_fit
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.vectors.pretrained import Pretrained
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
_ZIP = b"PK\x03\x04"
_UNREADABLE = {
    b"\x80\x02cgensim": "it is a gensim pickle. Write it with save_word2vec_format.",
    b"\x80\x04\x95": "it is a pickle. From gensim, write it with save_word2vec_format.",
    b"\x93NUMPY": "it is an array with no words. Save `words` and `vectors` with numpy.savez.",
    b"\x89JET": "it is a jetools file inside an archive. Unpack it first.",
    _ZIP: "it is an archive inside an archive. Unpack it first.",
}
# What archivers and publishers put beside the vectors.
_NOT_VECTORS = re.compile(r"(^|/)(\.|__MACOSX/|(readme|licen[cs]e)[^/]*$)", re.I)

# The vectors, and the name of their format.
Imported = tuple[WordVectors, str]


def read_foreign_vectors(source: Input, options: ModelOptions, resources: Resources) -> Imported:
    """The vectors in the open file `source`, read as `options` say and within `resources`."""
    read = _read_zip if source.head.startswith(_ZIP) else _read_file
    table, kind = read(source, options, resources)
    return _without_repeats(table), kind


def _read_file(source: Input, options: ModelOptions, resources: Resources) -> Imported:
    head, label = source.head, source.label
    if not head.strip():
        raise JetoolsError(f"{label}: it is empty. Did the command that writes it fail?")
    if head.startswith(fasttext.MAGIC):
        return _read_fasttext(source, options, resources), "fasttext"
    if array_vectors.is_safetensors(head):
        return _read_safetensors(source, options, resources)
    if is_word2vec_binary(head):
        words, vectors = _read_rows(BinaryVectorReader(source), label, options, resources)
        return _table(words, vectors, label), "word2vec-binary"
    if looks_binary(head):
        return _read_glove_binary(source, options, resources), "glove-binary"
    if separator := table_separator(head):
        table = VectorTableReader(read_lines(source, options.model_encoding), separator, label)
        words, vectors = _read_rows(table, label, options, resources)
        return _table(words, vectors, label), "table"
    reader = TextVectorReader(source)
    if reader.dim == 1 and reader.layout == "glove":
        raise JetoolsError(f"{label}: one number a word is a vocabulary or a data set. {_WANTED}")
    words, vectors = _read_rows(reader, label, options, resources)
    if reader.layout == "tsv":
        words = list(map(cell_text, words))
    elif reader.layout == "projector":
        words = _projector_labels(source, len(vectors), options)
    return _table(words, vectors, label), reader.layout


def _read_zip(source: Input, options: ModelOptions, resources: Resources) -> Imported:
    """NumPy's .npz, or an archive of one file of vectors."""
    from jetools.corpus.reading.archives import zip_entries  # slow to import

    def members() -> Iterator[tuple[str, Input]]:
        for path, open_member in zip_entries(source, resources):
            if open_member is not None and not _NOT_VECTORS.search(path):
                yield path, Input(open_member(), f"{source.label}/{path}")

    def ambiguous(paths: list[str]) -> JetoolsError:
        return JetoolsError(
            f"{source.label}: it holds {', '.join(paths[:8]) or 'no file'}, but one file of "
            "vectors, or the arrays words and vectors, were expected. Unpack the one that you want."
        )

    # A file on disk can be listed first, which spares reading vectors only to refuse them.
    listed = [path for path, _ in members()] if source.descriptor is not None else []
    if len(listed) > 1 and not all(path.endswith(".npy") for path in listed):
        raise ambiguous(listed)
    paths, words, vectors, imported = [], None, None, None
    for path, member in members():
        paths.append(path)
        if path == "vectors.npy":
            _check_side(source.label, options)
            vectors = array_vectors.read_npy_vectors(member, resources)
        elif path == "words.npy":
            words = array_vectors.read_npy_words(member, resources)
        elif not path.endswith(".npy") and len(paths) == 1:
            imported = _read_file(member, options, resources)
    if words is not None and vectors is not None:
        resources.spare_memory(len(words) * _BYTES_PER_WORD // 2, f"loading {source.label}")
        return _table(words, vectors, source.label), "npz"
    if imported is None or len(paths) > 1:
        raise ambiguous(paths)
    return imported


def _read_fasttext(source: Input, options: ModelOptions, resources: Resources) -> WordVectors:
    label = source.label
    _check_side(label, options)
    reader = fasttext.FastTextReader(source)
    _check_dim(reader.dim, label)
    needed = 4 * reader.table_rows * reader.dim + reader.count * _BYTES_PER_WORD
    spare = spare_after_loading(resources, label, needed, reader.count, reader.dim, has_ngrams=True)
    rows, ngrams = reader.read(_threads(spare, resources))
    words = decode_words(rows.words, label, options.model_encoding)
    table = _table(words, rows.vectors, label)
    guesser = ngrams if ngrams.longest and len(ngrams.buckets) else None
    return dataclasses.replace(table, counts=np.maximum(reader.counts, 1), guesser=guesser)


def _read_safetensors(source: Input, options: ModelOptions, resources: Resources) -> Imported:
    label, folder = source.label, os.path.dirname(source.label)
    _check_side(label, options)
    tokenizer = os.path.join(folder, model2vec.TOKENIZER_FILE)
    in_folder = os.path.basename(label) == model2vec.TENSOR_FILE and os.path.exists(tokenizer)
    tokens = model2vec.read_tokens(tokenizer) if in_folder else None
    if in_folder and tokens is None:
        return _read_pretrained(folder, resources), "model2vec"
    try:
        words, vectors = array_vectors.read_safetensors(source, resources)
    except array_vectors.NotOneMatrixError:
        if not in_folder:
            raise
        return _read_pretrained(folder, resources), "model2vec"
    resources.spare_memory(len(vectors) * _BYTES_PER_WORD, f"loading {label}")
    if words is not None:
        return _table(words, vectors, label), "safetensors"
    if not (is_remote(tokenizer) or os.path.exists(tokenizer)):
        raise JetoolsError(
            f"{label}: it has no words in its metadata, and no {model2vec.TOKENIZER_FILE} beside "
            f"it. {_WANTED}"
        )
    if (words := tokens or model2vec.read_tokens(tokenizer)) is None:
        return _read_pretrained(folder, resources), "model2vec"
    if words[-1:] == [model2vec.UNKNOWN] and not vectors[-1].any():
        words, vectors = words[:-1], vectors[:-1]
    return _table(words, vectors, label), "model2vec"


def _read_pretrained(folder: str, resources: Resources) -> WordVectors:
    """A Model2Vec folder that needs its library. Any other word is guessed from its pieces."""
    folder = folder or os.curdir
    pretrained = Pretrained(*model2vec.read_folder(folder, resources), folder)
    ids = pretrained.whole_words()
    table = _table(list(ids), pretrained.rows[list(ids.values())], folder)
    return dataclasses.replace(table, guesser=pretrained, pretrained=pretrained)


def _read_glove_binary(source: Input, options: ModelOptions, resources: Resources) -> WordVectors:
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


def _read_rows(
    reader: BinaryVectorReader | TextVectorReader | VectorTableReader,
    label: str,
    options: ModelOptions,
    resources: Resources,
) -> tuple[list[str], Floats]:
    _check_dim(reader.dim, label)
    _check_side(label, options)
    # A header that promises more than the file can hold is refused later, for that.
    needed = 0
    if reader.count and reader.count * reader.dim < (reader.size or 0):
        needed = reader.count * (4 * reader.dim + _BYTES_PER_WORD)
    spare = spare_after_loading(resources, label, needed, reader.count or 0, reader.dim)
    threads = _threads(spare, resources)
    words: list[bytes] = []
    vectors = np.empty((0, reader.dim), np.float32)
    with Progress("reading vectors", reader.count, "words") as progress:
        for rows in reader.rows(threads):
            # Three quarters of a word's memory are taken only once all are read.
            later = len(words) * _BYTES_PER_WORD * 3 // 4
            resources.spare_memory(rows.vectors.nbytes + later, f"holding even a part of {label}")
            start = len(words)
            words += rows.words
            # Grows in place, so the peak is one copy and no size in the file need be trusted.
            vectors.resize((len(words), reader.dim), refcheck=False)
            vectors[start:] = rows.vectors
            progress.advance(len(rows.words))
    _check_count(words, reader.count, label)
    encoding = None if isinstance(reader, VectorTableReader) else options.model_encoding
    return decode_words(words, label, encoding), vectors


def _projector_labels(source: Input, rows: int, options: ModelOptions) -> list[str]:
    """One column of labels has no header. Several have one, and the first holds the words."""
    path = options.vocab or projector_labels_path(source.label)
    if options.vocab is None and not (is_remote(path) or os.path.exists(path)):
        raise JetoolsError(
            f"{source.label}: its lines are numbers with no word, and there is no {path}. "
            "Name a file with a word on each line with --vocab."
        )
    labels = list(filter(None, read_lines(path, options.model_encoding)))
    if len(labels) == rows + 1 and "\t" in labels[0]:
        labels = [line.partition("\t")[0] for line in labels[1:]]
    return list(map(with_formula, labels))


def projector_labels_path(vectors_path: str) -> str:
    """NAME.metadata.tsv for NAME.tsv, and NAME.metadata.tsv.gz for NAME.tsv.gz."""
    return re.sub(r"(?:\.tsv)?(\.(?:gz|bz2|xz|zst))?$", r".metadata.tsv\1", vectors_path, count=1)


def _threads(spare: int, resources: Resources) -> int:
    return threads_that_fit(spare, _BYTES_PER_THREAD, min(resources.threads, _MAX_THREADS))


def _check_dim(dim: int, label: str) -> None:
    if not 1 <= dim <= MAX_DIM:
        raise JetoolsError(f"{label}: these are not word vectors. {_WANTED}")


def _check_side(label: str, options: ModelOptions) -> None:
    if options.side is not None:
        raise UsageError(f"{label}: it has only one vector a word. Leave out --side.")


def _check_count(words: list[bytes], promised: int | None, label: str) -> None:
    # GloVe's -write-header does not count the row that it adds for unknown words.
    allowed = (None, len(words), len(words) - (words[-1:] == [b"<unk>"]))
    if promised not in allowed:
        cause = "It is cut short; copy it again" if len(words) < promised else "Mend the header"
        raise JetoolsError(
            f"{label}: the header promises {counted(promised, 'vector')}, "
            f"but it holds {len(words):,}. {cause}."
        )


def _table(words: list[str], vectors: Floats, label: str) -> WordVectors:
    if len(words) != len(vectors):
        raise JetoolsError(
            f"{label}: it has {counted(len(vectors), 'vector')} for {counted(len(words), 'word')}. "
            "One of them is cut short, or they do not belong together."
        )
    if not words:
        raise JetoolsError(f"{label}: it holds no vectors. {_WANTED}")
    return WordVectors(words, vectors, label)


def _without_repeats(table: WordVectors) -> WordVectors:
    if len(set(table.words)) == len(table):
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
    counts = None if table.counts is None else table.counts[list(firsts.values())]
    vectors = table.vectors[: len(firsts)]
    return dataclasses.replace(table, words=list(firsts), vectors=vectors, counts=counts)
