"""The option that both trainers share for --init-from."""

from typing import Any

from jetools.runtime.errors import UsageError
from jetools.runtime.options import option

DEFAULT_ANCHOR = 1.0


def anchor_field() -> Any:
    return option(
        DEFAULT_ANCHOR,
        "With --init-from: how much the earlier model's text counts beside the new. At 0 the "
        "model is only a start; more holds its vectors in place.",
        range=(0, 1e9),
        metavar="STRENGTH",
    )


def check_anchor(anchor: float | None, has_earlier: bool) -> None:
    if anchor not in (None, DEFAULT_ANCHOR) and not has_earlier:
        raise UsageError("--anchor holds vectors near an earlier model's. Add --init-from MODEL.")
