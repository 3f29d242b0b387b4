import click

from jetools.cli.eval._frame import task_command
from jetools.evaluation.settings import SPLITS, WicTask


@task_command("wic", "jetools eval wic ste.bin WiC_dataset/", tokenizes=True)
@click.option(
    "--split",
    type=click.Choice(SPLITS),
    default=WicTask.split,
    help="tune scores the training split; report scores the others.",
)
def command(split: str) -> WicTask:
    """Accuracy at telling whether a word means the same in two sentences.

    DATA is the folder with train.data.txt, dev.data.txt and their .gold.txt files. A threshold on
    the similarity is fitted on the training split.
    """
    return WicTask(split=split)
