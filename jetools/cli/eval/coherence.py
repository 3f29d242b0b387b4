import click

from jetools.cli.eval._frame import task_command
from jetools.cli.text_options import text_options
from jetools.evaluation.settings import CoherenceTask
from jetools.ste.settings import RANKINGS


@task_command(
    "coherence", "jetools eval coherence ste.bin wikipedia/", text_options, tokenizes=True
)
@click.option(
    "--top",
    metavar="T",
    type=int,
    multiple=True,
    default=CoherenceTask.top,
    help="Score the T top words of each topic. May be repeated.",
)
@click.option("--window", default=CoherenceTask.window, help="Tokens in the sliding window.")
@click.option(
    "--ranking",
    type=click.Choice(RANKINGS),
    default=CoherenceTask.ranking,
    help="How an STE model's words are ranked; paper takes them from its top bigrams.",
)
def command(top: tuple[int, ...], window: int, ranking: str) -> CoherenceTask:
    """PMI and NPMI of each topic's top words in a reference corpus.

    MODEL is an STE model, or a text file with a topic's words on each line, best first. DATA is
    the reference corpus, which should not be the one that the topics came from.
    """
    return CoherenceTask(top=top, window=window, ranking=ranking)
