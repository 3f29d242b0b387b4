"""Declares an option once, as a field of a settings class.

The field's type, default, range and help give the checks here, the command-line option
(cli/fields.py) and docs/commands.md. Nothing here imports NumPy, so that --help stays quick.
"""

import dataclasses
import math
import os
import sys
import types
import typing
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

from jetools.runtime.errors import UsageError

AnySettings = TypeVar("AnySettings", bound="Settings")

MAX_SEED = 2**63 - 1
_TYPE_NAMES = {int: "a whole number", float: "a number", bool: "True or False", str: "a string"}


@dataclasses.dataclass(frozen=True)
class Option:
    """All that a field says beyond its name, type and default."""

    help: str
    range: tuple[float, float] | None = None
    choices: Collection[str] = ()
    # The spelling on the command line, such as "--tied/--untied", if it is not the field's name.
    flags: str = ""
    metavar: str | None = None
    # What --help calls the default, where its value would not explain itself.
    shown: str | None = None
    # Turns the command line's text into the value, where the type alone cannot.
    parse: Callable[[str], Any] | None = None


def option(default: Any, help: str, **details: Any) -> Any:
    """A field of a settings class. A function as `default` is called for each instance."""
    metadata = {"option": Option(help, **details)}
    if callable(default):
        return dataclasses.field(default_factory=default, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def declaration(field: "dataclasses.Field[Any]") -> Option:
    declared: Option = field.metadata["option"]
    return declared


@dataclasses.dataclass(frozen=True)
class Settings:
    """Checks each field when it is made, and stores NumPy's numbers as Python's.

    It also remembers which fields were given, so that the others can be inherited.
    """

    def __new__(cls: type[AnySettings], *values: Any, **named: Any) -> AnySettings:
        settings = super().__new__(cls)
        positional = [field.name for field in dataclasses.fields(cls)[: len(values)]]
        object.__setattr__(settings, "_given", {*positional, *named})
        return settings

    @property
    def given(self) -> dict[str, Any]:
        """The fields that were set when these settings were made, unless they were set to None."""
        names = vars(self)["_given"]
        return {n: v for n, v in dataclasses.asdict(self).items() if n in names and v is not None}

    def inheriting(self: AnySettings, values: Mapping[str, Any]) -> AnySettings:
        """A copy in which the fields that were not given take `values`, which may have other keys.

        Those fields count as given in the copy, so the first source to be inherited from wins.
        """
        names = [field.name for field in dataclasses.fields(self) if field.name in values]
        return type(self)(**{**{name: values[name] for name in names}, **self.given})

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def from_stored(cls: type[AnySettings], stored: Mapping[str, Any]) -> AnySettings:
        """The settings in a file's header. Those that only a later release knows are left out."""
        return cls().inheriting(stored)


def option_name(field: str) -> str:
    return "--" + field.replace("_", "-")


def value_type(field: "dataclasses.Field[Any]") -> tuple[Any, bool]:
    """The field's type without None, and whether it may be None. A path's type is PathLike."""
    is_union = typing.get_origin(field.type) in (types.UnionType, typing.Union)
    members = typing.get_args(field.type) if is_union else (field.type,)
    kind = os.PathLike if os.PathLike[str] in members else members[0]
    return kind, type(None) in members


def check_range(option: str, value: float, lowest: float, highest: float = math.inf) -> None:
    """Refuse an option outside its range, NaN and infinity included."""
    if not (lowest <= value <= highest and abs(value) <= sys.float_info.max):
        allowed = f"at least {lowest}" if highest == math.inf else f"from {lowest} to {highest}"
        raise UsageError(f"{option} must be {allowed}, not {value}.")


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")


def _checked(field: "dataclasses.Field[Any]", value: Any) -> Any:
    declared, (kind, optional) = declaration(field), value_type(field)
    name = declared.flags.partition("/")[0] or option_name(field.name)
    if value is None and optional:
        return None
    if isinstance(value, str) and declared.parse is not None:
        value = declared.parse(value)
    if typing.get_origin(kind) is not tuple:
        return _checked_item(name, declared, kind, value)
    if isinstance(value, str) or not isinstance(value, Iterable):
        value = () if value is None else (value,)
    return tuple(_checked_item(name, declared, typing.get_args(kind)[0], item) for item in value)


def _checked_item(name: str, declared: Option, kind: type, value: Any) -> Any:
    if getattr(value, "ndim", None) == 0:  # one of NumPy's scalars
        value = value.item()
    if not _converts_exactly(value, kind):
        raise UsageError(f"{name} must be {_TYPE_NAMES.get(kind, 'a path')}, not {value!r:.60}.")
    if declared.range is not None:
        check_range(name, value, *declared.range)
    if declared.choices:
        check_choice(name, value, declared.choices)
    return kind(value) if kind in (int, float, bool) else value


def _converts_exactly(value: Any, kind: type) -> bool:
    if kind is bool:
        return isinstance(value, int) and value in (0, 1)
    if kind is int:
        return type(value) is not bool and isinstance(value, int | float) and value % 1 == 0
    return isinstance(value, int | float if kind is float else str | kind)
