"""`jetools infer`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from jetools.cli.options import json_option, quiet_option, resource_options, text_options
from jetools.cli.printing import print_json, print_lines
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import printable
from jetools.runtime.resources import Resources
from jetools.ste.settings import VECTOR_KINDS

if TYPE_CHECKING:
    from jetools.ste.inference.streaming import DocumentTopics

SMALLEST_SHARE_SHOWN = 0.01


@click.command(
    "infer", epilog="\b\nExample:\n  jetools infer ste.bin new/ --json --vectors vectors.npy"
)
@click.argument("model")
@click.argument("corpus", nargs=-1)
@click.option("--tokens", is_flag=True, help="Also give the topic of each known word.")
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
    tokens: bool,
    vectors: str | None,
    vector_kind: str,
    as_json: bool,
    text: TextOptions,
    resources: Resources,
) -> None:
    """Find the topics of new documents with an STE model.

    Prints a line for each document, in order: its name, a tab, and TOPIC:SHARE for its main
    topics. --tokens adds a tab and WORD#TOPIC for each known word.
    """
    from jetools.api.infer import infer
    from jetools.corpus.reading.sources import corpus_files
    from jetools.formats.npy import npy_rows

    if vectors == STANDARD_STREAM:
        raise UsageError("standard output carries the topics, so --vectors needs a file.")
    sources, resources = corpus or (STANDARD_STREAM,), resources.beside(vectors)
    with contextlib.ExitStack() as stack:
        if vectors:
            output = stack.enter_context(
                open_output(vectors, [model, *corpus_files(sources, text)])
            )
            add_row = stack.enter_context(npy_rows(output, resources))
        kind = vector_kind if vectors else None

        def results() -> Iterator[DocumentTopics]:
            for result in infer(
                model, sources, tokens=tokens, vector_kind=kind, text=text, resources=resources
            ):
                if result.vector is not None:
                    add_row(result.vector)
                yield result

        if as_json:
            print_json(map(_as_object, results()))
        else:
            print_lines(map(_as_line, results()))


def _as_object(result: DocumentTopics) -> dict[str, Any]:
    row = {"document": result.document, "topics": result.topics.astype(float).round(7).tolist()}
    return row if result.tokens is None else {**row, "tokens": result.tokens}


def _as_line(result: DocumentTopics) -> str:
    shares = result.topics
    count = max(int((shares >= SMALLEST_SHARE_SHOWN).sum()), 1)
    main = (-shares).argsort(kind="stable")[:count]
    cells = [result.document, " ".join(f"{topic}:{shares[topic]:.3f}" for topic in main)]
    if result.tokens is not None:
        cells.append(" ".join(f"{word}#{topic}" for word, topic in result.tokens))
    return "\t".join(map(printable, cells))
