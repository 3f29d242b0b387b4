"""`jetools eval sts`."""

from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import StsTask

command = task_command(
    StsTask,
    help="""Rank correlation of cosines with people's ratings of sentence pairs.

    Sentences get the vectors of `jetools embed`. Each DATA file is a table or JSON Lines with two
    sentences and a rating in each row, such as the STS Benchmark or SICK.
    """,
    example="jetools eval sts wemap.bin sts-test.csv",
    tokenizes=True,
)
