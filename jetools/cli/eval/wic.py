"""`jetools eval wic`."""

from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import WicTask

command = task_command(
    WicTask,
    help="""Accuracy at telling whether a word means the same in two sentences.

    DATA is the folder with train.data.txt, dev.data.txt and their .gold.txt files. A threshold on
    the similarity is fitted on the training split.
    """,
    example="jetools eval wic ste.bin WiC_dataset/",
    tokenizes=True,
)
