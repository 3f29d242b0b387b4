"""`jetools eval outlier`."""

from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import OutlierTask

command = task_command(
    OutlierTask,
    help="""Finding the word that does not belong: accuracy and OPP.

    Each DATA is a folder or archive with a file for each group: its members, a blank line, then
    its outliers. A phrase without a vector gets the mean of its words' vectors.
    """,
    example="jetools eval outlier wemap.bin 8-8-8_Dataset/",
    tokenizes=True,
)
