"""`jetools eval analogy`."""

from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import AnalogyTask

command = task_command(
    AnalogyTask,
    ...,
    "split",
    help="""Accuracy on "a is to b as c is to ?", by 3CosAdd and 3CosMul.

    DATA is Google's file, MSR's (four words a line, or its .questions and .answers files), or
    a folder of BATS files.
    """,
    example="jetools eval analogy wemap.bin questions-words.txt --restrict 30000",
)
