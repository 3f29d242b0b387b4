from typing import Any

import click

from jetools.cli.eval._downstream import baseline_option, probe_options
from jetools.cli.eval._frame import task_command
from jetools.cli.options import option_group
from jetools.corpus.settings import TextOptions
from jetools.evaluation.settings import FEATURES, ClassifyTask

_text_options = option_group(
    "text",
    TextOptions,
    text_field=click.option(
        "--text-field",
        metavar="NAME",
        show_default="text, or a name like it",
        help="The CSV column or JSON key that holds the text.",
    ),
    encoding=click.option("--encoding", show_default="UTF-8", help="The encoding of DATA."),
)


@task_command(
    "classify",
    "jetools eval classify ste.bin 20news-bydate.tar.gz --features per-topic",
    text_options=_text_options,
    tokenizes=True,
    seeded=True,
)
@click.option(
    "--features",
    type=click.Choice(FEATURES),
    default=ClassifyTask.features,
    help="mean: the TF-IDF-weighted mean of the word vectors (for STE, of the senses in use). "
    "For STE only, per-topic: one such sum per topic, side by side; topics: the topic mixture.",
)
@click.option(
    "--cost",
    type=float,
    show_default="chosen on a fifth of the training part",
    help="The SVM's C: the price of a training error.",
)
@probe_options(ClassifyTask, "linear: an SVM on document vectors. neural: Kim's CNN.")
@baseline_option("an SVM on the TF-IDF bag of words")
@click.option(
    "--label-field",
    metavar="NAME",
    show_default="label, or a name like it",
    help="The CSV column or JSON key that holds the class.",
)
def command(**options: Any) -> ClassifyTask:
    """Accuracy and macro precision, recall and F1 of a classifier of documents.

    DATA is a folder or archive with a subfolder of documents, or a file of lines, for each class;
    or CSV, JSON Lines or lines of label, tab, text. Files or folders with "train" and "test" in
    their names are a given split; anything else is cross-validated.
    """
    return ClassifyTask(**options)
