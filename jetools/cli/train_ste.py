"""`jetools train-ste`."""

from typing import Any

import click

from jetools.cli.options import (
    Decorator,
    checkpoint_options,
    mpi_option,
    option_group,
    output_option,
    quiet_option,
    resource_options,
)
from jetools.cli.text_options import foreign_tokenizer_option, text_options
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.settings import option_name
from jetools.ste.settings import INITS, VARIANTS, SteSettings


def _setting(name: str, description: str, flags: str = "", **details: Any) -> dict[str, Decorator]:
    default = getattr(SteSettings, name)
    return {
        name: click.option(
            flags or option_name(name), name, default=default, help=description, **details
        )
    }


ste_options = option_group(
    "settings",
    SteSettings,
    **_setting("topics", "Number of topics; 1 gives plain skip-gram."),
    **_setting("dim", "Length of a vector."),
    **_setting(
        "variant",
        "Whether the two words of a pair have the same topic, or each its own.",
        type=click.Choice(VARIANTS),
    ),
    **_setting(
        "same_topic",
        "Chance that a pair must share its topic: from 0 (diff) to 1 (same). Overrides --variant.",
        type=float,
        metavar="P",
    ),
    **_setting("tied", "Whether a word's vectors in all topics share a part.", "--tied/--untied"),
    **_setting("shrinkage", "Pull of a word's vector in a topic towards the shared part."),
    **_setting("min_sense_count", "Expected count that earns a word its own vector in a topic."),
    **_setting(
        "init",
        "Start the topics from skip-gram and k-means, or at random.",
        type=click.Choice(INITS),
    ),
    **_setting("warm_fraction", "Part of the run that is the skip-gram of a warm start."),
    **_setting("live_topics", "Most topics that a document trains at once."),
    **_setting("prune", "Drop topics under this times a document's top one; 0 keeps all topics."),
    **_setting("window", "Context words on each side."),
    **_setting(
        "dynamic_window",
        "Whether each window's width is drawn from 1 to --window.",
        "--dynamic-window/--fixed-window",
    ),
    **_setting("negative", "Negative samples. Shared ones together weigh as five."),
    **_setting(
        "shared_negatives",
        "Whether one set of negatives serves a whole window.",
        "--shared-negatives/--no-shared-negatives",
    ),
    **_setting("sample", "Subsample words more frequent than this; 0 keeps all."),
    **_setting(
        "epochs", "Passes over the corpus.", type=int, show_default="5; up to 30 on a small corpus"
    ),
    **_setting("inner_iterations", "Gradient steps for each E-step."),
    **_setting("learning_rate", "The first step size; it falls linearly to zero."),
    **_setting("evidence_weight", "Weight of a token's context, against its document, in Eq. 14."),
    **_setting(
        "split_docs", "Split documents into parts of at most N known words.", type=int, metavar="N"
    ),
    **_setting("seed", "Seed of all random choices."),
    **_setting("deterministic", "Give the same bytes each time, on one thread.", is_flag=True),
)


@click.command(
    "train-ste",
    epilog="\b\nExample:\n  jetools train-ste corpus/ --vocab vocab.bin --topics 20 -o ste.bin",
)
@click.argument("corpus", nargs=-1)
@click.option("--vocab", metavar="FILE", required=True, help="From `jetools vocab`, or GloVe's.")
@output_option
@ste_options
@checkpoint_options
@mpi_option
@foreign_tokenizer_option
@text_options
@resource_options
@quiet_option
def command(corpus: tuple[str, ...], output: str, **options: Any) -> None:
    """Learn word vectors and topics together (STE).

    CORPUS is any mix of files, folders, archives and URIs, compressed or not. Without one,
    standard input is read.
    """
    from jetools.api.train_ste import train_ste

    train_ste(corpus or [STANDARD_STREAM], output, **options)
