from jetools.cli.eval._frame import task_command
from jetools.cli.text_options import text_options
from jetools.evaluation.settings import HeldoutTask


@task_command(
    "heldout", "jetools eval heldout ste.bin unseen/ --against plain.bin", text_options=text_options
)
def command() -> HeldoutTask:
    """How well an STE model predicts text that it has not seen.

    Each DATA is a corpus. A document's topics are fitted on its first half. The score is the mean
    log-likelihood (Eq. 9) of the word pairs in its second half; higher is better.
    """
    return HeldoutTask()
