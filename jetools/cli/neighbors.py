"""`jetools neighbors`."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from jetools.cli.options import (
    json_option,
    model_options,
    quiet_option,
    resource_options,
    text_options,
)
from jetools.cli.printing import print_json, print_lines, print_table
from jetools.runtime.errors import UnknownWordError, UsageError
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.messages import note, printable
from jetools.runtime.resources import Resources
from jetools.vectors.settings import ModelOptions

if TYPE_CHECKING:
    from jetools.senses.sense import Sense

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
@click.option("--context", metavar="TEXT", help="Use the sense that the word has in TEXT.")
@click.option(
    "--senses/--no-senses", default=True, help="List each sense, or use one vector a word."
)
@click.option(
    "--corpus",
    metavar="CORPUS",
    multiple=True,
    help="Quote lines of this text for each sense. May be repeated.",
)
@json_option
@text_options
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

    If the model has senses, each is listed with its count and share of the word's uses, and for STE
    its topics. MODEL may also hold vectors from word2vec, GloVe or fastText. With no WORD, --plus
    or --minus, words are read from standard input, one a line.
    """
    from jetools.api.neighbors import neighbors

    asked: Iterable[str] | None = words or None
    if not (words or query["plus"] or query["minus"]):
        asked = _standard_input(model)
    unknown: list[UnknownWordError] = []
    query["corpus"] = query["corpus"] or None

    def answers() -> Iterator[Sense]:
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


def _json_rows(found: Iterable[Sense]) -> Iterator[dict[str, Any]]:
    for sense in found:
        topic = sense.topics[0] if sense.topics else None
        about = (
            {"topics": sense.topics, "share": round(sense.share, 6)}
            if sense.count is not None
            else {}
        )
        marks: dict[str, Any] = {"sense": sense.sense, "guessed": sense.guessed}
        if sense.count is not None:
            marks |= {"count": sense.count, "judged": sense.judged}
        if sense.confidence is not None:
            marks["confidence"] = round(sense.confidence, 4)
        if sense.examples is not None:
            marks["examples"] = sense.examples
        for neighbor, cosine in sense.neighbors:
            row = {"word": sense.word, "topic": topic, "neighbor": neighbor}
            yield {**row, "similarity": round(cosine, 6), **about, **marks}


def _print_tables(found: Iterator[Sense]) -> None:
    while batch := list(itertools.islice(found, _TABLE_SENSES)):
        print_table(_table_rows(batch))
        print_lines(_example_lines(batch))
        if unjudged := list(dict.fromkeys(sense.word for sense in batch if not sense.judged)):
            more = ", ..." if unjudged[_LISTED_TOPICS:] else ""
            note(f"too few uses to tell senses apart: {', '.join(unjudged[:_LISTED_TOPICS])}{more}")


def _table_rows(found: list[Sense]) -> Iterator[list[str]]:
    """A line for each sense, so that senses can be compared; without senses, for each neighbour."""
    if all(sense.count is None for sense in found):
        yield ["word", "neighbor", "similarity"]
        yield from (
            [_name(s), word, f"{cosine:.3f}"] for s in found for word, cosine in s.neighbors
        )
        return
    picked = any(sense.confidence is not None for sense in found)
    yield ["word", "share", "topics", "neighbors", "uses", *["confidence"] * picked]
    for sense in found:
        topics = ",".join(map(str, sense.topics[:_LISTED_TOPICS])) or "-"
        topics += ",..." if len(sense.topics) > _LISTED_TOPICS else ""
        uses = "-" if sense.count is None else f"{sense.count:,}"
        cells = [_name(sense), f"{sense.share:.0%}", topics, " ".join(dict(sense.neighbors)), uses]
        yield cells + ["-" if sense.confidence is None else f"{sense.confidence:.0%}"] * picked


def _example_lines(found: list[Sense]) -> Iterator[str]:
    for sense in found:
        if sense.examples is not None and sense.sense is not None:
            yield ""
            yield printable(
                f"{sense.word}, {sense.share:.0%} ({' '.join(dict(sense.neighbors[:3]))})"
            )
            yield from (
                f"  {printable(line)}" for line in sense.examples or ["(no use in the corpus)"]
            )


def _name(sense: Sense) -> str:
    return f"{sense.word} (guess)" if sense.guessed else sense.word
