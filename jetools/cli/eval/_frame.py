"""What the commands of all evaluation tasks share: arguments, options and printing."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from jetools.cli.model_options import model_options, text_model_options
from jetools.cli.options import json_option, option_group, quiet_option, resource_options
from jetools.cli.printing import print_json, print_table
from jetools.corpus.settings import TextOptions
from jetools.evaluation.settings import SPLITS, Bootstrap, Task

if TYPE_CHECKING:
    from jetools.evaluation.scoring.scores import Score

split_option = click.option(
    "--split",
    type=click.Choice(SPLITS),
    default="all",
    help="tune scores items 0, 5, 10, ... of each data set; report scores the rest.",
)
_against_option = click.option(
    "--against", metavar="OTHER", help="Compare with this model, on the items that both cover."
)
_encoding_option = option_group(
    "text",
    TextOptions,
    encoding=click.option("--encoding", show_default="UTF-8", help="The encoding of DATA."),
)
_bootstrap_options = option_group(
    "bootstrap",
    Bootstrap,
    resamples=click.option(
        "--resamples",
        default=Bootstrap.resamples,
        help="Bootstrap resamples behind each interval; 0 for no intervals.",
    ),
    seed=click.option("--seed", default=Bootstrap.seed, help="Seed of all that is random."),
)


def task_command(
    name: str,
    example: str,
    text_options: Callable[..., Any] = _encoding_option,
    tokenizes: bool = False,
    seeded: bool = False,
) -> Callable[[Callable[..., Task]], click.Command]:
    """Make a command of a function that builds the Task from the task's own options.

    `tokenizes` adds --tokenizer. With `seeded`, the function gets the value of --seed too.
    """

    def decorate(build: Callable[..., Task]) -> click.Command:
        @functools.wraps(build)
        def run(model: str, data: tuple[str, ...], as_json: bool, **values: Any) -> None:
            from jetools.api.evaluate import evaluate

            common = ("against", "loading", "bootstrap", "text", "resources")
            shared = {key: values.pop(key) for key in common}
            if seeded:
                values["seed"] = shared["bootstrap"].seed
            print_scores(evaluate(build(**values), model, data, **shared), as_json)

        own_options = run.__dict__.pop("__click_params__", [])
        decorated: Any = run
        loading = text_model_options if tokenizes else model_options
        for option in (quiet_option, resource_options, text_options, loading, _bootstrap_options):
            decorated = option(decorated)
        decorated = _against_option(json_option(decorated))
        decorated.__click_params__ += own_options
        decorated = click.argument("data", nargs=-1, required=True)(decorated)
        decorated = click.argument("model")(decorated)
        return click.command(name, epilog=f"\b\nExample:\n  {example}")(decorated)

    return decorate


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
    if other := score.comparison:
        cells |= {"against": other.against, "difference": f"{other.difference:+.4f}"}
        if other.p_value is not None:
            cells["difference"] += f" ({other.difference_low:+.4f} to {other.difference_high:+.4f})"
            cells["significant"] = f"{'yes' if other.significant else 'no'}, p={other.p_value:.3f}"
    cells |= score.details
    return {key: f"{v:.4f}" if isinstance(v, float) else str(v) for key, v in cells.items()}
