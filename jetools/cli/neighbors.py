"""`jetools neighbors`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from jetools.cli.options import json_option, model_options, quiet_option, resource_options
from jetools.cli.printing import print_json, print_table
from jetools.runtime.resources import Resources
from jetools.vectors.settings import ModelOptions

if TYPE_CHECKING:
    from jetools.api.neighbors import Neighborhood

_LISTED_TOPICS = 6


@click.command(
    "neighbors",
    epilog='\b\nExample:\n  jetools neighbors ste.bin bank --context "the bank of the river"',
)
@click.argument("model")
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@click.option("--top", default=10, help="Neighbours to list.")
@click.option("--topic", type=int, help="STE: use the word's vector in this topic.")
@click.option("--context", metavar="TEXT", help="STE: use the sense that the word has in TEXT.")
@click.option(
    "--senses/--no-senses", default=True, help="STE: list each sense, or use one vector a word."
)
@json_option
@model_options
@resource_options
@quiet_option
def command(
    model: str,
    words: tuple[str, ...],
    as_json: bool,
    loading: ModelOptions,
    resources: Resources,
    **query: Any,
) -> None:
    """List the nearest words by cosine.

    For an STE model, each sense of a word is listed with its topics and its share of the word's
    uses. MODEL may also hold vectors from word2vec, GloVe or fastText.
    """
    from jetools.api.neighbors import neighbors

    found: list[Neighborhood] = []
    try:
        found.extend(neighbors(model, words, loading=loading, resources=resources, **query))
    finally:
        if as_json:
            print_json(_json_rows(found))
        elif found:
            print_table(_table_rows(found))


def _json_rows(found: Iterable[Neighborhood]) -> Iterator[dict[str, Any]]:
    for sense in found:
        topic = sense.topics[0] if sense.topics else None
        about = {"topics": sense.topics, "share": round(sense.share, 6)} if sense.topics else {}
        for neighbor, cosine in sense.neighbors:
            row = {"word": sense.word, "topic": topic, "neighbor": neighbor}
            yield {**row, "similarity": round(cosine, 6), **about}


def _table_rows(found: list[Neighborhood]) -> Iterator[list[str]]:
    """A line for each sense, so that senses can be compared; without senses, for each neighbour."""
    if not found[0].topics:
        yield ["word", "neighbor", "similarity"]
        yield from ([s.word, word, f"{cosine:.3f}"] for s in found for word, cosine in s.neighbors)
        return
    yield ["word", "share", "topics", "neighbors"]
    for sense in found:
        topics = ",".join(map(str, sense.topics[:_LISTED_TOPICS]))
        more = ",..." if len(sense.topics) > _LISTED_TOPICS else ""
        yield [sense.word, f"{sense.share:.0%}", topics + more, " ".join(dict(sense.neighbors))]
