"""`jetools topics`."""

import dataclasses

import click

from jetools.cli.options import json_option, quiet_option
from jetools.cli.printing import print_json, print_lines
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.messages import printable
from jetools.ste.settings import RANKINGS

DOCUMENTS_SHOWN = 3


@click.command("topics", epilog="\b\nExample:\n  jetools topics ste.bin --top 15")
@click.argument("model", default=STANDARD_STREAM)
@click.option("--top", default=10, help="Words, bigrams and documents for each topic.")
@click.option(
    "--ranking",
    type=click.Choice(RANKINGS),
    default=RANKINGS[0],
    help="relevance lists what a topic really uses; paper ranks all frequent bigrams by Eq. 9.",
)
@json_option
@quiet_option
def command(model: str, top: int, ranking: str, as_json: bool) -> None:
    """List the topics of an STE model.

    Each has its share of the corpus, its top words and bigrams, and its most typical training
    documents (three of them, unless --json is given).
    """
    from jetools.api.topics import topics

    found = topics(model, top=top, ranking=ranking)
    if as_json:
        print_json(map(dataclasses.asdict, found))
        return
    print_lines(
        printable(line).rstrip()
        for topic in found
        for line in (
            f"topic {topic.topic} ({topic.share:.1%})",
            f"  words      {' '.join(topic.words)}",
            f"  bigrams    {', '.join(topic.bigrams)}",
            f"  documents  {', '.join(topic.documents[:DOCUMENTS_SHOWN])}",
        )
    )
