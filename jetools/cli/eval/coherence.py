"""`jetools eval coherence`."""

from jetools.cli.eval._frame import task_command
from jetools.cli.options import text_options
from jetools.evaluation.settings import CoherenceTask

command = task_command(
    CoherenceTask,
    help="""PMI and NPMI of each topic's top words in a reference corpus.

    MODEL is an STE model, or a text file with a topic's words on each line, best first. DATA is
    the reference corpus, which should not be the one that the topics came from.
    """,
    example="jetools eval coherence ste.bin wikipedia/",
    text_options=text_options,
    tokenizes=True,
)
