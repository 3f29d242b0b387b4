from typing import Any

import click

from jetools.cli.eval._downstream import baseline_option
from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import QUERY_IDS, RetrievalTask


@task_command(
    "retrieval",
    "jetools eval retrieval wemap.bin cranfield/ --query-ids position",
    tokenizes=True,
    seeded=True,
)
@click.option(
    "--query-ids",
    type=click.Choice(QUERY_IDS),
    default=RetrievalTask.query_ids,
    help="How the judgements name the queries. auto: by <num>, and all must match. "
    "num: by <num>, leaving out those that do not match. position: 1, 2, 3, ... in file order.",
)
@click.option(
    "--weight",
    type=float,
    show_default="tuned on a fifth of the queries",
    help="The cosine's share of the score, from 0 to 1. If it is given, every query is scored.",
)
@click.option("--run", metavar="FILE", help="Also write MODEL's ranking here, for trec_eval.")
@baseline_option("BM25 alone")
def command(**options: Any) -> RetrievalTask:
    """MAP and nDCG of BM25 mixed with the cosine of query and document.

    DATA is the documents, topics and judgements of a collection in TREC's formats, in any order,
    or a folder that holds them.
    """
    return RetrievalTask(**options)
