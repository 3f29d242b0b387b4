"""`jetools eval retrieval`."""

from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import RetrievalTask

command = task_command(
    RetrievalTask,
    ...,
    "baseline",
    help="""MAP and nDCG of BM25 mixed with the cosine of query and document.

    DATA is the documents, topics and judgements of a collection in TREC's formats, in any order,
    or a folder that holds them.
    """,
    example="jetools eval retrieval wemap.bin cranfield/ --query-ids position",
    tokenizes=True,
)
