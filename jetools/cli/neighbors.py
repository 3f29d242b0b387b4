"""`jetools neighbors`."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from jetools.cli.options import json_option, model_options, quiet_option, resource_options
from jetools.cli.printing import print_json, print_table
from jetools.runtime.errors import UnknownWordError, UsageError
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.resources import Resources
from jetools.vectors.settings import ModelOptions

if TYPE_CHECKING:
    from jetools.api.neighbors import Neighborhood

_LISTED_TOPICS = 6
# A table is held whole to align its columns, so a long list of words starts a new one after this.
_TABLE_SENSES = 5000


@click.command(
    "neighbors",
    epilog='\b\nExample:\n  jetools neighbors ste.bin bank --context "the bank of the river"',
)
@click.argument("model")
@click.argument("words", metavar="[WORD...]", nargs=-1)
@click.option("--top", default=10, help="Neighbours to list.")
@click.option("--plus", metavar="WORD", multiple=True, help="Add this word's vector; repeatable.")
@click.option("--minus", metavar="WORD", multiple=True, help="Subtract this one's; repeatable.")
@click.option(
    "--unseen",
    type=click.Choice(["error", "skip", "guess"]),
    default="error",
    help="For a word that the model lacks; guess makes a vector from its spelling.",
)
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
    uses. MODEL may also hold vectors from word2vec, GloVe or fastText. With no WORD, --plus or
    --minus, words are read from standard input, one a line.
    """
    from jetools.api.neighbors import neighbors

    asked: Iterable[str] | None = words or None
    if not (words or query["plus"] or query["minus"]):
        asked = _standard_input(model)
    unknown: list[UnknownWordError] = []

    def answers() -> Iterator[Neighborhood]:
        try:
            yield from neighbors(model, asked, loading=loading, resources=resources, **query)
        except UnknownWordError as error:
            unknown.append(error)

    if as_json:
        print_json(_json_rows(answers()))
    else:
        _print_tables(answers())
    if unknown:
        raise unknown[0]


def _standard_input(model: str) -> Iterator[str]:
    from jetools.formats.lines import read_word_list

    if model == STANDARD_STREAM or sys.stdin is None or sys.stdin.isatty():
        raise UsageError("give a WORD, or send words to standard input, one a line.")
    return map(str.strip, read_word_list(STANDARD_STREAM))


def _json_rows(found: Iterable[Neighborhood]) -> Iterator[dict[str, Any]]:
    for sense in found:
        topic = sense.topics[0] if sense.topics else None
        about = {"topics": sense.topics, "share": round(sense.share, 6)} if sense.topics else {}
        marks = {"sense": sense.sense, "guessed": sense.guessed}
        for neighbor, cosine in sense.neighbors:
            row = {"word": sense.word, "topic": topic, "neighbor": neighbor}
            yield {**row, "similarity": round(cosine, 6), **about, **marks}


def _print_tables(found: Iterator[Neighborhood]) -> None:
    while batch := list(itertools.islice(found, _TABLE_SENSES)):
        print_table(_table_rows(batch))


def _table_rows(found: list[Neighborhood]) -> Iterator[list[str]]:
    """A line for each sense, so that senses can be compared; without senses, for each neighbour."""
    if not any(sense.topics for sense in found):
        yield ["word", "neighbor", "similarity"]
        yield from (
            [_name(s), word, f"{cosine:.3f}"] for s in found for word, cosine in s.neighbors
        )
        return
    yield ["word", "share", "topics", "neighbors"]
    for sense in found:
        topics = ",".join(map(str, sense.topics[:_LISTED_TOPICS])) or "-"
        more = ",..." if len(sense.topics) > _LISTED_TOPICS else ""
        yield [_name(sense), f"{sense.share:.0%}", topics + more, " ".join(dict(sense.neighbors))]


def _name(sense: Neighborhood) -> str:
    return f"{sense.word} (guess)" if sense.guessed else sense.word
