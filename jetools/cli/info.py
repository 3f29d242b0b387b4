"""`jetools info`."""

from collections.abc import Iterator, Mapping
from typing import Any

import click

from jetools.cli.options import json_option, quiet_option, vocab_option
from jetools.cli.printing import print_json, print_table
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.messages import counted

_LISTED_ITEMS = 30


@click.command("info", epilog="\b\nExample:\n  jetools info records.bin --verify")
@click.argument("file", default=STANDARD_STREAM)
@click.option(
    "--verify", is_flag=True, help="Also check every record; other files are always checked."
)
@vocab_option
@json_option
@quiet_option
def command(file: str, verify: bool, vocab: str | None, as_json: bool) -> None:
    """Say what a file holds and how it was made.

    FILE is a vocabulary, records, a model or a checkpoint, or a file from GloVe, word2vec or
    fastText.
    """
    from jetools.api.info import info

    facts = info(file, verify=verify, vocab=vocab)
    if as_json:
        print_json([facts])
    else:
        print_table(_rows(facts))


def _rows(facts: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in facts.items():
        if isinstance(value, dict):
            yield from _rows(value, f"{prefix}{key}.")
        elif key == "stopwords" and value:
            yield prefix + key, counted(len(value), "word")
        elif value is not None:
            yield prefix + key, _shown(value)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        first = list(map(_shown, value[: _LISTED_ITEMS - 1]))
        gap = ["..."] * (len(value) > _LISTED_ITEMS)
        return " ".join([*first, *gap, *map(_shown, value[len(first) :][-1:])])
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1e6 else f"{value:g}"
    return str(value)
