"""`jetools eval`, with a command for each task."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from jetools.cli.fields import Command, Decorator, Order, settings_options
from jetools.cli.groups import LazyGroup
from jetools.cli.options import (
    json_option,
    model_options,
    quiet_option,
    resource_options,
    text_model_options,
    text_options,
)
from jetools.cli.printing import print_json, print_table
from jetools.corpus.settings import TextOptions
from jetools.evaluation import settings
from jetools.evaluation.settings import Bootstrap, DownstreamTask, Task

if TYPE_CHECKING:
    from jetools.evaluation.scoring.scores import Score

DATA_ENCODING = {
    "encoding": {"help": "The encoding of DATA.", "show_default": "UTF-8", "metavar": None}
}
_encoding_option = settings_options("text", TextOptions, "encoding", changes=DATA_ENCODING)
_TEXT_FIELD = {
    "text_field": {
        "help": "The CSV column or JSON key that holds the text.",
        "show_default": "text, or a name like it",
    }
}
_classify_text_options = settings_options(
    "text", TextOptions, "text_field", "encoding", changes={**_TEXT_FIELD, **DATA_ENCODING}
)


@click.group(
    "eval",
    cls=LazyGroup,
    subcommand_metavar="TASK MODEL DATA...",
    epilog="\b\nExample:\n  jetools eval similarity wemap.bin SimLex-999.txt --against glove.txt",
)
def command() -> None:
    """Score a model on a standard task.

    MODEL is a jetools model, or vectors from word2vec, GloVe or fastText. Every score comes with
    its coverage and a 95% bootstrap interval.
    """


def _add_task(
    task: type[Task],
    *order: Order,
    help: str,
    example: str,
    reading: Decorator = _encoding_option,
    tokenizes: bool = False,
) -> None:
    """Adds a task's command. `order` is that of its own options; `tokenizes` adds --tokenizer."""
    decorators: list[Decorator] = [
        click.argument("model"),
        click.argument("data", nargs=-1, required=True),
        settings_options("task", task, *order, without=["seed"]),
        click.option(
            "--against",
            metavar="OTHER",
            help="Compare with this model, on the items that both cover.",
        ),
        json_option,
        settings_options("bootstrap", Bootstrap),
        text_model_options if tokenizes else model_options,
        reading,
        resource_options,
        quiet_option,
    ]

    def run(task: Task, bootstrap: Bootstrap, as_json: bool, **options: Any) -> None:
        from jetools.api.evaluate import evaluate

        if isinstance(task, DownstreamTask):  # one --seed serves the task and the intervals
            task = dataclasses.replace(task, seed=bootstrap.seed)
        print_scores(evaluate(task, bootstrap=bootstrap, **options), as_json)

    decorated: Command = run
    for decorator in reversed(decorators):
        decorated = decorator(decorated)
    command.command(task.name, help=help, epilog=f"\b\nExample:\n  {example}")(decorated)


def print_scores(scores: Sequence[Score], as_json: bool) -> None:
    if as_json:
        print_json(score.as_dict() for score in scores)
        return
    labels = [key for score in scores for key in score.labels]
    rows = [_cells(score) for score in scores]
    columns = list(dict.fromkeys(["dataset", *labels, *(key for row in rows for key in row)]))
    print_table([columns, *([row.get(column, "") for column in columns] for row in rows)])


def _cells(score: Score) -> dict[str, str]:
    cells: dict[str, Any] = {"dataset": score.dataset, **score.labels, "metric": score.metric}
    cells["value"] = score.value
    if score.low is not None:
        cells["95% interval"] = f"{score.low:.4f} to {score.high:.4f}"
    cells["covered"] = f"{score.covered:,} of {score.total:,}"
    if score.guessed is not None:
        cells["guessed"] = f"{score.guessed:,}"
    if other := score.comparison:
        cells |= {"against": other.against, "difference": f"{other.difference:+.4f}"}
        if other.p_value is not None:
            cells["difference"] += f" ({other.difference_low:+.4f} to {other.difference_high:+.4f})"
            cells["significant"] = f"{'yes' if other.significant else 'no'}, p={other.p_value:.3f}"
    cells |= score.details
    return {key: f"{v:.4f}" if isinstance(v, float) else str(v) for key, v in cells.items()}


_add_task(
    settings.AnalogyTask,
    ...,
    "split",
    help="""Accuracy on "a is to b as c is to ?", by 3CosAdd and 3CosMul.

    DATA is Google's file, MSR's (four words a line, or its .questions and .answers files), or
    a folder of BATS files.
    """,
    example="jetools eval analogy wemap.bin questions-words.txt --restrict 30000",
)
_add_task(
    settings.ClassifyTask,
    "features",
    "cost",
    "probe",
    "folds",
    "epochs",
    ...,
    help="""Accuracy and macro precision, recall and F1 of a classifier of documents.

    DATA is a folder or archive with a subfolder of documents, or a file of lines, for each class;
    or CSV, JSON Lines or lines of label, tab, text. Files or folders with "train" and "test" in
    their names are a given split; anything else is cross-validated.
    """,
    example="jetools eval classify ste.bin 20news-bydate.tar.gz --features per-topic",
    reading=_classify_text_options,
    tokenizes=True,
)
_add_task(
    settings.CoherenceTask,
    help="""PMI and NPMI of each topic's top words in a reference corpus.

    MODEL is an STE model, or a text file with a topic's words on each line, best first. DATA is
    the reference corpus, which should not be the one that the topics came from.
    """,
    example="jetools eval coherence ste.bin wikipedia/",
    reading=text_options,
    tokenizes=True,
)
_add_task(
    settings.HeldoutTask,
    help="""How well an STE model predicts text that it has not seen.

    Each DATA is a corpus. A document's topics are fitted on its first half. The score is the mean
    log-likelihood (Eq. 9) of the word pairs in its second half; higher is better.
    """,
    example="jetools eval heldout ste.bin unseen/ --against plain.bin",
    reading=text_options,
)
_add_task(
    settings.NerTask,
    ...,
    "baseline",
    help="""F1, precision and recall of a tagger of named entities, counted on whole entities.

    DATA has CoNLL's columns: a token first and its tag last, in IO, IOB1, BIO or BIOES, and a
    blank line after each sentence. Files with "train", "dev" and "test" in their names are a
    given split; any other file is cross-validated.
    """,
    example="jetools eval ner wemap.bin eng.train eng.testa eng.testb",
)
_add_task(
    settings.OutlierTask,
    help="""Finding the word that does not belong: accuracy and OPP.

    Each DATA is a folder or archive with a file for each group: its members, a blank line, then
    its outliers. A phrase without a vector gets the mean of its words' vectors.
    """,
    example="jetools eval outlier wemap.bin 8-8-8_Dataset/",
    tokenizes=True,
)
_add_task(
    settings.RetrievalTask,
    ...,
    "baseline",
    help="""MAP and nDCG of the ranking that `jetools search` gives with MODEL.

    DATA is the documents, topics and judgements of a collection in TREC's formats, in any order,
    or a folder that holds them.
    """,
    example="jetools eval retrieval wemap.bin cranfield/ --query-ids position",
    tokenizes=True,
)
_add_task(
    settings.ScwsTask,
    help="""Rank correlation with ratings of words in context.

    avgsimc weighs each sense by its probability in the context, and maxsimc takes the likeliest.
    contextual adds some of the context's own vector. spearman ignores the context.
    """,
    example="jetools eval scws ste.bin SCWS/ratings.txt",
    tokenizes=True,
)
_add_task(
    settings.SimilarityTask,
    help="""Rank correlation of cosines with people's ratings of word pairs.

    Each DATA file has two words and a rating on each line, with any usual separator and with or
    without a header. A folder stands for the files in it. Several data sets get a mean row.
    """,
    example="jetools eval similarity wemap.bin SimLex-999.txt wordsim353.csv",
)
_add_task(
    settings.StsTask,
    help="""Rank correlation of cosines with people's ratings of sentence pairs.

    Sentences get the vectors of `jetools embed`. Each DATA file is a table or JSON Lines with two
    sentences and a rating in each row, such as the STS Benchmark or SICK.
    """,
    example="jetools eval sts wemap.bin sts-test.csv",
    tokenizes=True,
)
_add_task(
    settings.SensesTask,
    help="""Agreement of a model's senses with labelled uses, as the adjusted Rand index.

    DATA is a folder laid out as CoarseWSD-20. A line of NAME.data.txt has a word's position from 0,
    a tab and a sentence, and the same line of NAME.gold.txt has the label of that word's sense.
    """,
    example="jetools eval senses ste.bin CoarseWSD-20/",
)
_add_task(
    settings.WicTask,
    help="""Accuracy at telling whether a word means the same in two sentences.

    DATA is the folder with train.data.txt, dev.data.txt and their .gold.txt files. A threshold on
    the similarity is fitted on the training split.
    """,
    example="jetools eval wic ste.bin WiC_dataset/",
    tokenizes=True,
)
