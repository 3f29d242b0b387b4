"""`jetools topics`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from jetools.cli.options import json_option, quiet_option, resource_options, text_options
from jetools.cli.printing import print_json, print_lines
from jetools.cli.topic_options import labels_option, more_corpus_argument, whole_corpus
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.messages import printable
from jetools.topic_analysis.settings import RANKINGS

if TYPE_CHECKING:
    from jetools.topic_analysis.topics import Topic

DOCUMENTS_SHOWN = 3


@click.command("topics", epilog="\b\nExample:\n  jetools topics ste.bin --top 15 --corpus corpus/")
@click.argument("model", default=STANDARD_STREAM)
@more_corpus_argument
@click.option("--top", default=10, help="Words, bigrams and documents for each topic.")
@click.option(
    "--ranking",
    type=click.Choice(RANKINGS),
    show_default="relevance, or paper for a --published model",
    help="relevance lists what a topic really uses; paper ranks all frequent bigrams by Eq. 9.",
)
@labels_option
@click.option(
    "--against",
    metavar="MODEL",
    help="Match each topic with one of this other model, and say how far their words agree.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "labels"]),
    default="text",
    help="labels prints a CSV of topic, label and words, to edit and give to --labels.",
)
@click.option(
    "--corpus",
    metavar="CORPUS",
    multiple=True,
    help="The training text, to quote from and to measure coherence in.",
)
@json_option
@text_options
@resource_options
@quiet_option
def command(
    model: str,
    more_corpus: tuple[str, ...],
    corpus: tuple[str, ...],
    as_json: bool,
    form: str,
    **options: Any,
) -> None:
    """List the topics of an STE model.

    Each has its label, its share of the corpus, its coherence and exclusivity, its top words and
    bigrams, and its most typical training documents (three of them, unless --json is given).
    --json adds each word's weight in the topic.
    """
    from jetools.api.topics import label_rows, topics
    from jetools.formats.tsv import table_lines

    texts = whole_corpus(corpus, more_corpus)
    if form == "labels":
        if as_json or texts or options["against"]:
            raise UsageError(
                "--format labels has fixed columns. Drop --json, --corpus and --against."
            )
        rows = label_rows(model, options["labels"], options["resources"])
        lines = table_lines([("topic", "label", "words"), *rows])
        # Without a byte-order mark, Excel would garble accents, and save them garbled.
        mark = "" if all(map(str.isascii, lines)) else "\ufeff"
        print_lines([mark + lines[0], *lines[1:]])
        return
    found = topics(model, corpus=texts, **options)
    if as_json:
        unasked = () if options["against"] else ("match", "agreement")
        records = map(dataclasses.asdict, found)
        print_json({key: row[key] for key in row if key not in unasked} for row in records)
    else:
        print_lines(printable(line).rstrip() for topic in found for line in _lines(topic))


def _lines(topic: Topic) -> Iterator[str]:
    yield f"topic {topic.topic} ({topic.share:.1%})"
    yield f"  label      {topic.label}"
    if len(topic.members) > 1:
        yield f"  merges     {', '.join(map(str, topic.members))}"
    if topic.agreement is not None:
        match = "none" if topic.match is None else f"topic {topic.match}"
        yield f"  match      {match}, agreement {topic.agreement:.0%}"
    yield f"  words      {' '.join(topic.words)}"
    yield f"  bigrams    {', '.join(topic.bigrams)}"
    measures = {"coherence": topic.coherence, "exclusivity": topic.exclusivity}
    known = (f"{name} {value:.2f}" for name, value in measures.items() if value is not None)
    yield f"  quality    {', '.join(known)}"
    yield f"  documents  {', '.join(topic.documents[:DOCUMENTS_SHOWN])}"
    for name, quotation in zip(topic.documents, topic.quotations, strict=False):
        if quotation:
            yield f"  quotation  {name}: {quotation}"
