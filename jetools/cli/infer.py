"""`jetools infer`."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from jetools.cli.options import (
    json_option,
    output_option,
    quiet_option,
    resource_options,
    text_options,
)
from jetools.cli.topic_options import labels_option
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources
from jetools.ste.settings import VECTOR_KINDS

if TYPE_CHECKING:
    from jetools.runtime.arrays import Floats
    from jetools.ste.inference.streaming import GroupTopics


@click.command(
    "infer", epilog="\b\nExample:\n  jetools infer ste.bin new.csv --keep-field year -o topics.csv"
)
@click.argument("model")
@click.argument("corpus", nargs=-1)
@output_option
@click.option(
    "--format",
    type=click.Choice(["text", "csv", "jsonl"]),
    show_default="by the name of -o, else text",
    help="csv has a column for each topic; jsonl is the same as --json.",
)
@click.option(
    "--keep-field",
    "keep_fields",
    metavar="NAME",
    multiple=True,
    help="A column or JSON key to copy into the output. May be repeated.",
)
@labels_option
@click.option(
    "--unassigned",
    is_flag=True,
    help="Give the text that no topic explains a share of its own, as trends does.",
)
@click.option("--tokens", is_flag=True, help="Also give the topic of each known word.")
@click.option("--senses", is_flag=True, help="Also give the sense of each known word.")
@click.option("--vectors", metavar="FILE.npy", help="Write a row for each document to this file.")
@click.option(
    "--vector-kind",
    type=click.Choice(VECTOR_KINDS),
    default=VECTOR_KINDS[0],
    help="mean is the paper's Eq. 17; per-topic puts a sum for each topic side by side.",
)
@json_option
@text_options
@resource_options
@quiet_option
def command(
    model: str,
    corpus: tuple[str, ...],
    output: str,
    format: str | None,
    keep_fields: tuple[str, ...],
    labels: str | None,
    unassigned: bool,
    tokens: bool,
    senses: bool,
    vectors: str | None,
    vector_kind: str,
    as_json: bool,
    text: TextOptions,
    resources: Resources,
) -> None:
    """Find the topics of new documents with an STE model.

    Gives a row for each document, in order. As text, that is its name, any kept fields, and
    TOPIC:SHARE for its main topics, with tabs between. --tokens adds WORD#TOPIC for each known
    word, and --senses adds WORD#sN, where N counts from 0 in the order of `jetools neighbors`.
    """
    from jetools.api.infer import infer_in_view
    from jetools.cli.topic_table import TABLES
    from jetools.corpus.reading.sources import corpus_files
    from jetools.formats.npy import npy_rows
    from jetools.formats.oddities import Oddities
    from jetools.models import as_model_with_topics

    if as_json and format not in (None, "jsonl"):
        raise UsageError(f"--json is --format jsonl, not {format}. Give one of them.")
    if vectors and os.path.realpath(vectors) == os.path.realpath(output):
        where = "standard output" if output == STANDARD_STREAM else output
        raise UsageError(f"{where} carries the topics, so --vectors needs a file of its own.")
    format = "jsonl" if as_json else format or _format_of(output)
    sources, fields = corpus or (STANDARD_STREAM,), list(dict.fromkeys(keep_fields))
    resources = resources.beside(vectors)

    def inputs() -> Iterator[Any]:
        return itertools.chain([model, labels], corpus_files(sources, text))

    with contextlib.ExitStack() as stack:
        table = stack.enter_context(open_output(output, inputs(), binary=False))
        if vectors:
            rows = stack.enter_context(open_output(vectors, inputs()))
            add_rows = stack.enter_context(npy_rows(rows, resources))
        view = as_model_with_topics(model, resources).topic_model("`infer`", labels)
        kind = vector_kind if vectors else None
        extras = [*["unassigned"] * unassigned, *["tokens"] * tokens, *["senses"] * senses]
        layout = TABLES[format](view, fields, extras, labels is not None)
        oddities = Oddities()
        header = layout.header(oddities)
        # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
        marked = not header.isascii() and output != STANDARD_STREAM
        table.write(header.encode("utf-8-sig" if marked else "utf-8", "backslashreplace"))

        def render(group: GroupTopics) -> tuple[bytes | memoryview, Oddities, Floats | None]:
            return layout.lines(group, found := Oddities()), found, group.vectors

        asked = tokens, kind, fields, senses, unassigned
        for lines, found, matrix in infer_in_view(render, view, sources, text, resources, *asked):
            table.write(lines)
            oddities.add_all(found)
            if matrix is not None:
                add_rows(matrix)
        oddities.warn()
        table.flush()


def _format_of(output: str) -> str:
    match = re.search(r"\.(csv|jsonl)(\.(gz|bz2|xz|zst))?$", output.lower())
    return match[1] if match else "text"
