"""`jetools eval heldout`."""

from jetools.cli.eval._frame import task_command
from jetools.cli.options import text_options
from jetools.evaluation.settings import HeldoutTask

command = task_command(
    HeldoutTask,
    help="""How well an STE model predicts text that it has not seen.

    Each DATA is a corpus. A document's topics are fitted on its first half. The score is the mean
    log-likelihood (Eq. 9) of the word pairs in its second half; higher is better.
    """,
    example="jetools eval heldout ste.bin unseen/ --against plain.bin",
    text_options=text_options,
)
