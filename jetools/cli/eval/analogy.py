import click

from jetools.cli.eval._frame import split_option, task_command
from jetools.evaluation.settings import AnalogyTask


@task_command("analogy", "jetools eval analogy wemap.bin questions-words.txt --restrict 30000")
@click.option(
    "--restrict",
    metavar="N",
    type=int,
    show_default="all words",
    help="Use only the N most frequent words.",
)
@split_option
def command(restrict: int | None, split: str) -> AnalogyTask:
    """Accuracy on "a is to b as c is to ?", by 3CosAdd and 3CosMul.

    DATA is Google's file, MSR's (four words a line, or its .questions and .answers files), or
    a folder of BATS files.
    """
    return AnalogyTask(split=split, restrict=restrict)
