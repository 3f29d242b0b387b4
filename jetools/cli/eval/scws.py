"""`jetools eval scws`."""

from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import ScwsTask

command = task_command(
    ScwsTask,
    help="""Rank correlation with ratings of words in context.

    avgsimc weighs each sense by its probability in the context, and maxsimc takes the likeliest.
    contextual adds some of the context's own vector. spearman ignores the context.
    """,
    example="jetools eval scws ste.bin SCWS/ratings.txt",
    tokenizes=True,
)
