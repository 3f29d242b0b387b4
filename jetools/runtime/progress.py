"""A bar on a terminal; a plain line now and then in a log; nothing under --quiet."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TYPE_CHECKING, Any, TypeVar

from jetools.runtime.messages import logger, note

if TYPE_CHECKING:
    from tqdm import tqdm

Piece = TypeVar("Piece", bound=Sized)

LOG_INTERVAL_SECONDS = 30.0
# A bar appears only after this, so that a short stage of a pipe does not draw over another's.
BAR_DELAY_SECONDS = 1.0


class Progress:
    """Use as a context manager, from one thread."""

    bars_allowed = False

    def __init__(self, label: str, total: int | None, unit: str, done: int = 0) -> None:
        self._label, self._total, self._unit = label, total, unit
        self._done = self._done_at_start = done
        self._started = self._last_line = time.monotonic()
        self._detail = ""
        self._bar: tqdm[Any] | None = None
        if self.bars_allowed and logger.isEnabledFor(logging.INFO) and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(
                desc=label,
                total=total,
                initial=done,
                unit=f" {unit}",
                unit_scale=True,
                leave=False,
                dynamic_ncols=True,
                delay=BAR_DELAY_SECONDS,
            )

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, amount: int, loss: float | None = None) -> None:
        self._done += amount
        if loss is not None:
            self._detail = f"loss {loss:.4f}"
        if self._bar is not None:
            self._bar.set_postfix_str(self._detail, refresh=False)
            self._bar.update(amount)
        elif (now := time.monotonic()) - self._last_line >= LOG_INTERVAL_SECONDS:
            self._last_line = now
            note(self._line(now - self._started))

    def over(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        """The same pieces, advancing by the length of each once it has been used."""
        for piece in pieces:
            yield piece
            self.advance(len(piece))

    def _line(self, elapsed: float) -> str:
        rate = (self._done - self._done_at_start) / max(elapsed, 1e-9)
        parts = [f"{self._done:,} {self._unit}", f"{rate:,.0f}/s", self._detail]
        if self._total and rate:
            seconds_left = max(self._total - self._done, 0) / rate
            parts += [f"{self._done / self._total:.0%} done", f"{seconds_left:,.0f} s left"]
        return f"{self._label}: {', '.join(filter(None, parts))}"
