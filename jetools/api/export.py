"""A model, a vocabulary or records in another tool's format."""

import contextlib
import json
import os
from collections.abc import Iterator

import numpy as np

from jetools.api.file_kinds import file_kind
from jetools.cooccur.stream import RecordReader, RecordWriter
from jetools.corpus.vocabulary.files import load_vocabulary, read_vocabulary
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats import model2vec
from jetools.formats.glove_vocabulary import write_glove_vocabulary
from jetools.formats.oddities import Oddities
from jetools.formats.text_vectors import format_rows
from jetools.formats.tsv import text_cells
from jetools.models import Model, read_model
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.errors import JetoolsError, UsageError, file_error
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import STANDARD_STREAM, Location, display_name, is_remote
from jetools.runtime.io.outputs import Output, open_output
from jetools.runtime.messages import note, warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.senses.footprint import sense_bytes
from jetools.vectors.exporting import (
    BYTES_PER_THREAD,
    MAX_THREADS,
    Exporter,
    export_order,
    without_separators,
    word_blocks,
    write_model2vec,
    written_words,
)
from jetools.vectors.fasttext_ngrams import hashed_ngrams
from jetools.vectors.importing import projector_labels_path
from jetools.vectors.settings import ExportSettings, ModelOptions

_BINARY_FORMATS = ("word2vec-binary", "npz", "safetensors", "fasttext")

# The words, their vectors, and further columns by name.
_Rows = tuple[list[str], Floats, dict[str, AnyArray]]


def export(
    source: Model | Location,
    output: Location,
    *,
    settings: ExportSettings | None = None,
    loading: ModelOptions | None = None,
    resources: Resources | None = None,
) -> None:
    """Write the vectors of `source`, a model or its path, to `output`, most frequent words first.

    Args:
        source: A model or its path. The formats "glove" and "tsv" also take a vocabulary or
            co-occurrence records.
        output: The file to write. "projector" also writes the words to NAME.metadata.tsv beside
            NAME.tsv, and "model2vec" writes a folder.
        settings: The format, and which rows to write.
        loading: How to open the model.
        resources: The bounds on threads and memory.
    """
    settings, loading = settings or ExportSettings(), loading or ModelOptions()
    resources = resources or Resources()
    if settings.split_by and loading.side is not None:
        raise UsageError(f"{settings.split_by} writes word vectors. Leave out --side.")
    with contextlib.ExitStack() as stack:
        opened: Model | Input
        if isinstance(source, Model):
            opened, kind, path = source, "vectors", source.path
        else:
            opened = stack.enter_context(open_input(path := model2vec.vectors_file(source)))
            kind = file_kind(opened)
        binary = settings.format in _BINARY_FORMATS
        binary |= (kind, settings.format) == ("records", "glove")
        streams = [
            stack.enter_context(open_output(name, [loading.vocab, path], binary))
            for name in stack.enter_context(_output_files(output, settings.format))
        ]
        if isinstance(opened, Model):
            _export_model(opened.reopened(loading), streams, settings, resources)
        elif kind in ("vocabulary", "records"):
            _export_counts(opened, kind, streams[0], settings, loading, resources)
        else:
            uses = [sense_bytes] if settings.split_by else []
            model = read_model(opened, loading, resources, uses)
            _export_model(model, streams, settings, resources)
        for stream in streams:
            stream.flush()  # so that a full disk is met before any file replaces an older one
    suffix = os.path.splitext(output)[1][1:]
    if settings.format == "word2vec" and suffix in ("npz", "safetensors", "tsv"):
        warn(f"{display_name(output)} holds word2vec text. Did you mean --format {suffix}?")
    if settings.format == "projector":
        note(f"wrote the words to {streams[1].label}")


@contextlib.contextmanager
def _output_files(output: Location, format: str) -> Iterator[list[Location]]:
    """The files of a format, the vectors first. A new folder is removed if the export fails."""
    path = os.fspath(output)
    if path == STANDARD_STREAM and format == "projector":
        raise UsageError("--format projector writes two files. Name the first: -o vectors.tsv.")
    if format != "model2vec":
        yield [output, projector_labels_path(path)] if format == "projector" else [output]
        return
    if path == STANDARD_STREAM or os.path.isfile(path):
        raise UsageError("--format model2vec writes a folder. Name one with -o.")
    _check_no_other_files(path)
    is_new = not is_remote(path) and not os.path.isdir(path)
    try:
        if is_new:
            os.mkdir(path)
    except OSError as error:
        raise file_error(path, "make the folder", error) from error
    try:
        yield [os.path.join(path, name) for name in model2vec.FILES]
    finally:
        if is_new and not os.listdir(path):
            os.rmdir(path)


def _check_no_other_files(folder: str) -> None:
    """Model2Vec's file names are common ones, and only those of an earlier export are replaced."""
    paths = [os.path.join(folder, name) for name in model2vec.FILES]
    if not (present := list(filter(os.path.lexists, paths))):
        return
    with contextlib.suppress(OSError, ValueError, AttributeError), open(paths[-1], "rb") as config:
        if json.load(config).get("model_type") == "model2vec":
            return
    raise UsageError(
        f"{present[-1]}: the export would replace it, and it is not from an earlier one. Name a "
        "new folder with -o."
    )


def _export_model(
    model: Model, streams: list[Output], settings: ExportSettings, resources: Resources
) -> None:
    chosen = export_order(model.vocabulary.counts, settings.top)
    if settings.format == "model2vec":
        _export_model2vec(model, _taken(model.words, chosen), streams, settings.dtype, resources)
        return
    copied = 0 if chosen is None else len(chosen) * (4 * model.table.dim + 32)
    needs = Needs(f"exporting {model.label}", copied, BYTES_PER_THREAD, most_threads=MAX_THREADS)
    threads = plan_memory(resources, needs).threads
    rows = _senses if settings.per_sense else _topic_rows if settings.per_topic else _rows
    words, vectors, columns = rows(model, chosen)
    if not np.isfinite([vectors.min(initial=0), vectors.max(initial=0)]).all():
        raise JetoolsError(f"{model.label}: its vectors hold NaN or infinity. Train it again.")
    exporter = Exporter(words, vectors, columns, streams[0], threads, settings.dtype)
    if settings.format == "fasttext":
        counts = model.vocabulary.counts[slice(None) if chosen is None else chosen]
        exporter.fasttext(counts, hashed_ngrams(model.table, len(words), resources))
    else:
        getattr(exporter, settings.format.replace("-", "_"))(*streams[1:])


def _taken(words: list[str], chosen: Counts | None) -> list[str]:
    return words if chosen is None else list(map(words.__getitem__, chosen))


def _rows(model: Model, chosen: Counts | None) -> _Rows:
    rows = slice(None) if chosen is None else chosen
    columns = {name: column[rows] for name, column in model.columns().items()}
    return _taken(written_words(model.vocabulary), chosen), model.vectors[rows], columns


def _senses(model: Model, chosen: Counts | None) -> _Rows:
    ids = np.arange(len(model)) if chosen is None else chosen
    written = written_words(model.vocabulary)
    names, vectors, shares, counts = [], [], [], []
    for word, senses in zip(ids, model.sense_rule.of_words(ids), strict=True):
        for number, sense in enumerate(senses):
            names.append(f"{written[word]}#s{number}")
            vectors.append(sense.vector)
            shares.append(sense.share)
            counts.append(sense.count)
    about = {"share": np.array(shares, np.float32), "count": np.array(counts)}
    return names, np.array(vectors, np.float32), about


def _topic_rows(model: Model, chosen: Counts | None) -> _Rows:
    ids, topics, shares, vectors = model.require_ste("--per-topic").sense_table()
    rows: slice | Counts = slice(None)
    if chosen is not None:
        ranks = np.full(len(model), len(chosen))
        ranks[chosen] = np.arange(len(chosen))
        rows = np.argsort(ranks[ids], kind="stable")[: np.isin(ids, chosen).sum()]
    written = written_words(model.vocabulary)
    pairs = zip(ids[rows].tolist(), topics[rows].tolist(), strict=True)
    words = [f"{written[word]}#{topic}" for word, topic in pairs]
    return words, vectors[rows], {"topic": topics[rows], "share": shares[rows]}


def _export_model2vec(
    model: Model, words: list[str], streams: list[Output], dtype: str, resources: Resources
) -> None:
    plan_memory(resources, Needs(f"exporting {model.label}", fixed=BYTES_PER_THREAD))
    write_model2vec(
        streams,
        words,
        lambda block: model.vectors_for(block).vectors,
        model.table.dim,
        model.vocabulary.tokenization,
        dtype,
    )


def _export_counts(
    source: Input,
    kind: str,
    output: Output,
    settings: ExportSettings,
    loading: ModelOptions,
    resources: Resources,
) -> None:
    if (
        settings.format not in ("glove", "tsv")
        or settings.split_by
        or loading.side
        or (settings.top and kind == "records")
    ):
        held = "a vocabulary" if kind == "vocabulary" else "co-occurrence records"
        raise JetoolsError(
            f"{source.label}: it holds {held}, not vectors. Export it with --format glove or tsv "
            "alone, or train a model with `jetools train-wemap` or `jetools train-ste`."
        )
    if kind == "vocabulary":
        _export_vocabulary(read_vocabulary(source, None, resources), output, settings)
    else:
        vocabulary = (
            None if loading.vocab is None else load_vocabulary(loading.vocab, None, resources)
        )
        _export_records(RecordReader(source, vocabulary, resources), output, settings.format)


def _export_vocabulary(vocabulary: Vocabulary, output: Output, settings: ExportSettings) -> None:
    # A whole vocabulary keeps its order, since records name words by their ids.
    is_whole = settings.top is None or settings.top >= len(vocabulary)
    chosen = None if is_whole else export_order(vocabulary.counts, settings.top)
    words = _taken(vocabulary.words, chosen)
    counts = vocabulary.counts[slice(None) if chosen is None else chosen]
    oddities = Oddities()
    if settings.format == "tsv":
        output.write(b"word\tcount\n")
    else:
        words = without_separators(words)
    for block in word_blocks(len(words)):
        if settings.format == "glove":
            write_glove_vocabulary(output, words[block], counts[block])
        else:
            rows = zip(text_cells(words[block], oddities), counts[block].tolist(), strict=True)
            output.write("".join(f"{word}\t{count}\n" for word, count in rows).encode())
    oddities.warn()


def _export_records(reader: RecordReader, output: Output, format: str) -> None:
    writer = RecordWriter(output, reader.header, "glove") if format == "glove" else None
    if writer is None:
        output.write(b"word\tcontext\tcount\n")
        words = text_cells(reader.header.vocabulary.words)
        cells = np.array([f"{word}\t".encode() for word in words], object)
    with Progress("writing", reader.expected, "records") as progress:
        for chunk in reader.chunks():
            if writer is None:
                lines = np.empty((len(chunk), 3), object)
                lines[:, 0], lines[:, 1] = cells[chunk["word"]], cells[chunk["context"]]
                lines[:, 2] = format_rows(chunk["value"][:, None])
                output.write(b"".join(lines.ravel().tolist()))
            else:
                writer.write(chunk)
            progress.advance(len(chunk))
    if writer is not None:
        writer.finish()
