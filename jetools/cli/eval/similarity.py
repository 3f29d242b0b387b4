"""`jetools eval similarity`."""

from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import SimilarityTask

command = task_command(
    SimilarityTask,
    help="""Rank correlation of cosines with people's ratings of word pairs.

    Each DATA file has two words and a rating on each line, with any usual separator and with or
    without a header. A folder stands for the files in it. Several data sets get a mean row.
    """,
    example="jetools eval similarity wemap.bin SimLex-999.txt wordsim353.csv",
)
