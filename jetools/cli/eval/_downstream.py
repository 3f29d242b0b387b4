"""The options that `classify`, `retrieval` and `ner` share."""

from collections.abc import Callable
from typing import Any

import click

from jetools.evaluation.settings import PROBES, ProbeTask

Decorator = Callable[[Any], Any]


def baseline_option(what: str) -> Decorator:
    return click.option("--baseline/--no-baseline", default=True, help=f"Also score {what}.")


def probe_options(task: type[ProbeTask], probes: str) -> Decorator:
    options = [
        click.option("--probe", type=click.Choice(PROBES), default=task.probe, help=probes),
        click.option(
            "--folds",
            default=task.folds,
            help="Folds of cross-validation, if there is no test part.",
        ),
        click.option(
            "--epochs",
            default=task.epochs,
            help="Most epochs of the neural probe, which stops when held-out data stops gaining.",
        ),
    ]

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate
