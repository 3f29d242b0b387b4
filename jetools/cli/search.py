"""`jetools search`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from jetools.cli.fields import settings_options
from jetools.cli.options import (
    json_option,
    quiet_option,
    resource_options,
    text_model_options,
    text_options,
)
from jetools.cli.printing import print_json, print_lines
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import STANDARD_STREAM, display_name
from jetools.runtime.messages import printable
from jetools.text_search.settings import EmbedSettings

if TYPE_CHECKING:
    from jetools.text_search.ranking import Match


@click.command(
    "search", epilog='\b\nExample:\n  jetools search tickets.index --query "lost my card"'
)
@click.argument("model", metavar="INDEX")
@click.argument("corpus", nargs=-1)
@click.option("--query", metavar="TEXT", multiple=True, help="What to find. May be repeated.")
@click.option(
    "--queries",
    metavar="FILE",
    multiple=True,
    help="A query on each line, or in a column `query` or `text`.",
)
@click.option(
    "--like", metavar="ID", multiple=True, help="Find documents like this one. May be repeated."
)
@click.option("--top", type=int, default=10, help="Documents to show for each query.")
@json_option
@settings_options("settings", EmbedSettings)
@text_model_options
@text_options
@resource_options
@quiet_option
def command(
    model: str,
    corpus: tuple[str, ...],
    query: tuple[str, ...],
    queries: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Find the documents that best match a query or a document.

    INDEX is from `jetools index`. With CORPUS, it is first checked against that. A model and a
    CORPUS will also do, and are indexed for this search alone.

    Prints each query, and under it the score, name and start of its best documents. A document's
    name, which --like takes, is its id, or else its file and line.
    """
    from jetools.api.search import search

    if [model, *corpus, *queries].count(STANDARD_STREAM) > 1:
        raise UsageError("only one input can be standard input. Give the others as files.")
    texts = [*query, *(line for file in queries for line in _read_queries(file))]
    matches = search(model, corpus or None, texts, **options)
    if as_json:
        print_json(
            {**vars(m), "similarity": round(m.similarity, 6), "score": round(m.score, 6)}
            for m in matches
        )
    else:
        print_lines(_as_lines(matches))


def _read_queries(file: str) -> list[str]:
    from jetools.formats.side_tables import read_columns

    cells = (row["query"] for _, row in read_columns(file, {"query": ("query", "text")}))
    if not (lines := list(filter(str.strip, cells))):
        raise JetoolsError(f"{display_name(file)}: it has no queries. Write one on each line.")
    return lines


def _as_lines(matches: list[Match]) -> Iterator[str]:
    width = max((len(printable(match.document)) for match in matches), default=0)
    for place, match in enumerate(matches):
        if not place or match.query != matches[place - 1].query:
            yield printable(match.query)
        name, text = printable(match.document), printable(match.text)
        yield f"  {match.score:6.2f}  {name:{width}}  {text}"
