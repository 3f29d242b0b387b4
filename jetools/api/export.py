"""A model, a vocabulary or records in another tool's format."""

import contextlib
import os
from collections.abc import Iterator

import numpy as np

from jetools.api.file_kinds import file_kind
from jetools.cooccur.stream import RecordReader, RecordWriter
from jetools.corpus.vocabulary.files import load_vocabulary, read_vocabulary
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.glove_vocabulary import write_glove_vocabulary
from jetools.formats.text_vectors import format_rows
from jetools.formats.tsv import text_cells
from jetools.models import Model, read_model
from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import STANDARD_STREAM, Location, display_name
from jetools.runtime.io.outputs import Output, open_output
from jetools.runtime.messages import note, warn
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.ste.analysis.footprint import sense_bytes
from jetools.vectors.exporting import Exporter
from jetools.vectors.settings import ExportSettings, ModelOptions

_BINARY_FORMATS = ("word2vec-binary", "npz", "safetensors")


def export(
    source: Model | Location,
    output: Location,
    *,
    settings: ExportSettings | None = None,
    loading: ModelOptions | None = None,
    resources: Resources | None = None,
) -> None:
    """Write a model's vectors; as "glove" or "tsv", also a vocabulary or records.

    "projector" writes the words to a second file: NAME.metadata.tsv beside NAME.tsv.
    """
    settings, loading = settings or ExportSettings(), loading or ModelOptions()
    resources = resources or Resources()
    if settings.senses and loading.side is not None:
        raise UsageError("--senses are word vectors. Leave out --side.")
    inputs = [loading.vocab, None if isinstance(source, Model) else source]
    with contextlib.ExitStack() as stack:
        opened = source if isinstance(source, Model) else stack.enter_context(open_input(source))
        kind = "vectors" if isinstance(opened, Model) else file_kind(opened)
        binary = settings.format in _BINARY_FORMATS or (kind, settings.format) == (
            "records",
            "glove",
        )
        stream = stack.enter_context(open_output(output, inputs, binary))
        if isinstance(opened, Input) and kind in ("vocabulary", "records"):
            _export_counts(opened, kind, stream, settings, loading, resources)
            return
        labels = None
        if settings.format == "projector":
            labels = stack.enter_context(_labels_beside(output, inputs))
        uses = [sense_bytes] if settings.senses else []
        model = (
            opened if isinstance(opened, Model) else read_model(opened, loading, resources, uses)
        )
        exporter = Exporter(*_rows(model, settings.senses), stream, resources.threads)
        if labels is not None:
            exporter.projector(labels)
            stream.flush()  # so that a full disk is met before the labels replace older ones
        else:
            getattr(exporter, settings.format.replace("-", "_"))()
    suffix = os.path.splitext(output)[1][1:]
    if settings.format == "word2vec" and suffix in ("npz", "safetensors", "tsv"):
        warn(f"{display_name(output)} holds word2vec text. Did you mean --format {suffix}?")


@contextlib.contextmanager
def _labels_beside(output: Location, inputs: list[Location | None]) -> Iterator[Output]:
    if output == STANDARD_STREAM:
        raise UsageError("--format projector writes two files. Name the first: -o vectors.tsv.")
    path = os.fspath(output).removesuffix(".tsv") + ".metadata.tsv"
    with open_output(path, inputs, binary=False) as labels:
        yield labels
    note(f"wrote the words to {labels.label}")


def _rows(model: Model, senses: bool) -> tuple[list[str], Floats, dict[str, AnyArray]]:
    columns: dict[str, AnyArray]
    if senses:
        ids, topics, shares, vectors = model.require_ste("--senses").sense_table()
        words = [
            f"{model.words[w]}#{z}" for w, z in zip(ids.tolist(), topics.tolist(), strict=True)
        ]
        columns = {"topic": topics, "share": shares}
    else:
        words, vectors, columns = model.words, model.vectors, model.columns()
    if not np.isfinite([vectors.min(initial=0), vectors.max(initial=0)]).all():
        raise JetoolsError(f"{model.label}: its vectors hold NaN or infinity. Train it again.")
    return words, vectors, columns


def _export_counts(
    source: Input,
    kind: str,
    output: Output,
    settings: ExportSettings,
    loading: ModelOptions,
    resources: Resources,
) -> None:
    if settings.format not in ("glove", "tsv") or settings.senses or loading.side:
        held = "a vocabulary" if kind == "vocabulary" else "co-occurrence records"
        raise JetoolsError(
            f"{source.label}: it holds {held}, not vectors. Export it with --format glove or tsv "
            "alone, or train a model with `jetools train-wemap` or `jetools train-ste`."
        )
    if kind == "vocabulary":
        _export_vocabulary(read_vocabulary(source, None, resources), output, settings.format)
    else:
        vocabulary = (
            None if loading.vocab is None else load_vocabulary(loading.vocab, None, resources)
        )
        _export_records(RecordReader(source, vocabulary, resources), output, settings.format)


def _export_vocabulary(vocabulary: Vocabulary, output: Output, format: str) -> None:
    if format == "glove":
        write_glove_vocabulary(output, vocabulary.words, vocabulary.counts)
        return
    rows = zip(text_cells(vocabulary.words), vocabulary.counts.tolist(), strict=True)
    output.write("".join(["word\tcount\n", *(f"{word}\t{n}\n" for word, n in rows)]).encode())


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
