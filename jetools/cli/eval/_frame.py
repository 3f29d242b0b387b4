"""What the commands of all evaluation tasks share: arguments, options and printing."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from jetools.cli.fields import Command, Decorator, Order, settings_options
from jetools.cli.options import (
    json_option,
    model_options,
    quiet_option,
    resource_options,
    text_model_options,
)
from jetools.cli.printing import print_json, print_table
from jetools.corpus.settings import TextOptions
from jetools.evaluation.settings import Bootstrap, DownstreamTask, Task

if TYPE_CHECKING:
    from jetools.evaluation.scoring.scores import Score

DATA_ENCODING = {
    "encoding": {"help": "The encoding of DATA.", "show_default": "UTF-8", "metavar": None}
}
_encoding_option = settings_options("text", TextOptions, "encoding", changes=DATA_ENCODING)


def task_command(
    task: type[Task],
    *order: Order,
    help: str,
    example: str,
    text_options: Decorator = _encoding_option,
    tokenizes: bool = False,
) -> click.Command:
    """The command of one task. `order` is that of its own options; `tokenizes` adds --tokenizer."""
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
        text_options,
        resource_options,
        quiet_option,
    ]

    def run(task: Task, bootstrap: Bootstrap, as_json: bool, **options: Any) -> None:
        from jetools.api.evaluate import evaluate

        if isinstance(task, DownstreamTask):  # one --seed serves the task and the intervals
            task = dataclasses.replace(task, seed=bootstrap.seed)
        print_scores(evaluate(task, bootstrap=bootstrap, **options), as_json)

    command: Command = run
    for decorator in reversed(decorators):
        command = decorator(command)
    return click.command(task.name, help=help, epilog=f"\b\nExample:\n  {example}")(command)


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
