"""Makes click's options from the fields of a settings class (runtime/options.py)."""

import dataclasses
import functools
import os
import typing
from collections.abc import Callable, Collection, Mapping
from types import EllipsisType
from typing import Any

import click

from jetools.runtime.errors import UsageError
from jetools.runtime.options import Settings, declaration, option_name, value_type

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
# Names of fields; `...` stands for all the others, in the order of the class.
Order = str | EllipsisType


def settings_options(
    parameter: str,
    settings: type[Settings],
    *order: Order,
    without: Collection[str] = (),
    changes: Mapping[str, Mapping[str, Any]] | None = None,
) -> Decorator:
    """Add options for the fields in `order` (default: all), and pass one object as `parameter`.

    `changes` has, by field, the arguments of `click.option` that differ for this command.
    """
    others = [f.name for f in dataclasses.fields(settings) if f.name not in (*order, *without)]
    names = [name for n in order or (...,) for name in ([n] if isinstance(n, str) else others)]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def grouped(**values: Any) -> None:
            # A default is left to the settings class, unless this command has its own.
            left = untyped_options() - {n for n, c in (changes or {}).items() if "default" in c}
            given = {n: v for n in names if (v := values.pop(n)) is not None and n not in left}
            command(**values, **{parameter: settings(**given)})

        decorated: Command = grouped
        for name in reversed(names):
            decorated = field_option(settings, name, **(changes or {}).get(name, {}))(decorated)
        return decorated

    return decorate


def field_option(settings: type[Settings], name: str, **changes: Any) -> Decorator:
    """The option for one field. `changes` are arguments of `click.option`."""
    [field] = (field for field in dataclasses.fields(settings) if field.name == name)
    declared, (kind, _) = declaration(field), value_type(field)
    flags = declared.flags or option_name(name)
    arguments: dict[str, Any] = {"help": declared.help, "metavar": declared.metavar}
    if field.default is not dataclasses.MISSING:
        arguments["default"] = field.default
    if declared.shown is not None:
        arguments["show_default"] = declared.shown
    if declared.parse is not None:
        arguments["callback"] = functools.partial(_parsed, declared.parse)
    elif kind is bool:
        arguments["is_flag"] = True
        if field.default is not False and not declared.flags:
            flags += f"/--no-{flags[2:]}"
    else:
        if typing.get_origin(kind) is tuple:
            kind, arguments["multiple"] = typing.get_args(kind)[0], True
        kind = str if kind is os.PathLike else kind
        arguments["type"] = click.Choice(list(declared.choices)) if declared.choices else kind
    return click.option(flags, name, **{**arguments, **changes})


def _parsed(
    parse: Callable[[str], Any], _ctx: click.Context, _option: click.Parameter, text: str | None
) -> Any:
    try:
        return None if text is None else parse(text)
    except UsageError as error:
        raise click.BadParameter(str(error)) from error


def untyped_options() -> set[str]:
    """The names of the running command's options that were left at their defaults."""
    context, default = click.get_current_context(), click.core.ParameterSource.DEFAULT
    return {name for name in context.params if context.get_parameter_source(name) is default}
