"""Sorts a call's plain keywords into the settings classes that declare them."""

import dataclasses
import difflib
from collections.abc import Collection
from typing import Any

from jetools.runtime.errors import UsageError
from jetools.runtime.options import AnySettings, declaration

# What gensim and fastText call our options, for the message that names the right one.
_OTHER_NAMES = {
    **dict.fromkeys(("vector_size", "size"), "dim"),
    **dict.fromkeys(("workers", "thread"), "threads"),
    **dict.fromkeys(("iter", "epoch"), "epochs"),
    **dict.fromkeys(("sentences", "corpus_file", "input"), "corpus"),
    "ws": "window",
    "num_topics": "topics",
    "max_final_vocab": "max_vocab",
}


class Keywords:
    """The keywords of a call to `function`. Each is named as its option on the command line is."""

    def __init__(self, function: str, values: dict[str, Any]) -> None:
        self._function, self._left = function, dict(values)
        self._known: list[str] = []

    def take(
        self, kind: type[AnySettings], given: AnySettings | None, without: Collection[str] = ()
    ) -> AnySettings:
        """The `given` settings, if any, changed by the keywords that name their fields."""
        if given is not None and not isinstance(given, kind):
            raise UsageError(
                f"{self._function}() needs {kind.__name__} here, not {given!r:.40}. Options can "
                f"also be plain keywords, as in {self._function}(corpus, dim=100)."
            )
        fields = {_keyword(f): f.name for f in dataclasses.fields(kind) if f.name not in without}
        self._known += fields
        values = {fields[key]: self._left.pop(key) for key in fields if key in self._left}
        typed = {name: value for name, value in values.items() if value is not None}
        return kind(**(given.given if given else {}) | typed)

    def check_all_taken(self) -> None:
        for name in self._left:
            alike = difflib.get_close_matches(name, self._known, 1)
            meant = _OTHER_NAMES.get(name, alike[0] if alike else None)
            command = self._function.replace("_", "-")
            remedy = f"Use {meant}=." if meant else f"`jetools {command} --help-all` lists them."
            raise UsageError(f"{self._function}() has no option {name!r}. {remedy}")


def _keyword(field: "dataclasses.Field[Any]") -> str:
    flags = declaration(field).flags
    return flags[2:].replace("-", "_") if flags and "/" not in flags else field.name
