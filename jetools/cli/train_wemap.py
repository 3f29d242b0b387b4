"""`jetools train-wemap`."""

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
from jetools.cli.record_options import glove_vocab_option
from jetools.cli.text_options import foreign_tokenizer_option
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing, option_name
from jetools.wemap.settings import OPTIMIZERS, PAPER_SGD_RATE, TARGETS, VARIANTS, WemapSettings


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _by_variant(field: str, kind: Any, help: str) -> Decorator:
    """An option that --variant decides unless it is given."""
    name = option_name(field)
    default = _shown(getattr(VARIANTS[WemapSettings.variant], field))
    return click.option(
        f"{name}/--no-{name[2:]}" if kind is bool else name,
        type=kind,
        default=None,
        show_default=f"by variant; {default}",
        help=help,
    )


wemap_options = option_group(
    "settings",
    WemapSettings,
    variant=click.option(
        "--variant",
        type=click.Choice(list(VARIANTS)),
        default=WemapSettings.variant,
        help="weighted-pmi gives the best vectors; the others are the published models. Each is a "
        'set of defaults for the options marked "by variant".',
    ),
    dim=click.option("--dim", type=int, default=WemapSettings.dim, help="Length of the vectors."),
    epochs=_by_variant("epochs", int, "Passes over the records."),
    optimizer=click.option(
        "--optimizer",
        type=click.Choice(OPTIMIZERS),
        default=WemapSettings.optimizer,
        help=f"sgd is the paper's, and makes the default learning rate {PAPER_SGD_RATE:g}.",
    ),
    learning_rate=_by_variant("learning_rate", float, "The rate at the start."),
    final_rate=_by_variant("final_rate", float, "The rate falls linearly to this share of it."),
    forgetting=_by_variant("forgetting", float, "Share of AdaGrad's sums dropped after an epoch."),
    target=_by_variant("target", click.Choice(TARGETS), "What is fitted: log count, or PMI."),
    theta=_by_variant("theta", float, "Added to every count in the target."),
    x_max=_by_variant("x_max", float, "A record weighs min(1, (count / x-max) ^ alpha)."),
    alpha=_by_variant("alpha", float, "0 weighs all records alike."),
    sample=_by_variant("sample", float, "Down-weight words more frequent than this; 0 for none."),
    negative=_by_variant("negative", float, "Unobserved pairs drawn per record."),
    negative_weight=_by_variant("negative_weight", float, "The weight of an unobserved pair."),
    negative_power=_by_variant(
        "negative_power", float, "Draw them by frequency to this power; 0 for evenly."
    ),
    fresh_negatives=_by_variant("fresh_negatives", bool, "Draw them anew in each epoch."),
    learn_variances=_by_variant("learn_variances", bool, "Learn a variance per context word."),
    weight_decay=_by_variant("weight_decay", float, "Strength of a Gaussian prior on the vectors."),
    tying=_by_variant(
        "tying", float, "After each epoch, move a word's two vectors this far to their mean."
    ),
    whitening=_by_variant(
        "whitening", float, "Even out the final vectors' spread, from 0 (not) to 1 (fully)."
    ),
    spelling=_by_variant(
        "spelling", float, "How much a word borrows from words that begin alike; 0 for nothing."
    ),
    seed=click.option("--seed", type=int, default=WemapSettings.seed, help="For all randomness."),
    deterministic=click.option(
        "--deterministic",
        is_flag=True,
        help="Give the same bytes with any threads, memory and ranks.",
    ),
    blocks=click.option(
        "--blocks",
        type=int,
        show_default="from the vocabulary",
        help="Blocks that the words are dealt into, and so the most threads that can work at once.",
    ),
)


@click.command(
    "train-wemap",
    epilog="\b\nExample:\n  jetools cooccur corpus/ --vocab vocab.bin | jetools train-wemap -o "
    "wemap.bin",
)
@click.argument("records", default=STANDARD_STREAM)
@output_option
@wemap_options
@glove_vocab_option
@foreign_tokenizer_option
@checkpoint_options
@mpi_option
@resource_options
@quiet_option
def command(
    records: str,
    output: str,
    settings: WemapSettings,
    vocab: str | None,
    tokenizer: str | None,
    checkpointing: Checkpointing,
    mpi: bool,
    resources: Resources,
) -> None:
    """Train word vectors on co-occurrence records.

    RECORDS is from `jetools cooccur`, or from GloVe with --vocab, and need not be shuffled. Without
    it, standard input is read.
    """
    from jetools.api.train_wemap import train_wemap

    train_wemap(
        records,
        output,
        vocab=vocab,
        tokenizer=tokenizer,
        settings=settings,
        resources=resources,
        checkpointing=checkpointing,
        mpi=mpi,
    )
