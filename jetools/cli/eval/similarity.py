import click

from jetools.cli.eval._frame import split_option, task_command
from jetools.evaluation.settings import SimilarityTask


@task_command("similarity", "jetools eval similarity wemap.bin SimLex-999.txt wordsim353.csv")
@split_option
@click.option(
    "--score-column",
    metavar="N",
    type=click.IntRange(min=1),
    show_default="the first numbers after the words",
    help="The column, from 1, that holds the ratings.",
)
def command(split: str, score_column: int | None) -> SimilarityTask:
    """Rank correlation of cosines with people's ratings of word pairs.

    Each DATA file has two words and a rating on each line, with any usual separator and with or
    without a header. A folder stands for the files in it. Several data sets get a mean row.
    """
    return SimilarityTask(split=split, score_column=score_column)
