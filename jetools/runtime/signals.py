"""Turns signals into exceptions, or holds them until a trainer can save its state."""

import contextlib
import dataclasses
import signal
import threading
from collections.abc import Iterator
from types import FrameType

from jetools.runtime.errors import Stopped

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def raise_on_stop_signals() -> None:
    """Unwind on a stop signal, so that partial outputs are removed."""

    def stop(number: int, _frame: FrameType | None) -> None:
        raise Stopped(number)

    for number in _heeded(STOP_SIGNALS):
        signal.signal(number, stop)


def outlive_save_requests() -> None:
    """Ignore SIGUSR1, which asks for a checkpoint and would otherwise kill the process."""
    signal.signal(signal.SIGUSR1, lambda _number, _frame: None)


@dataclasses.dataclass
class Requests:
    stop_signal: int | None = None
    save: bool = False


@contextlib.contextmanager
def held_signals() -> Iterator[Requests]:
    """Record stop signals and SIGUSR1 instead of acting on them."""
    requests = Requests()

    def record(number: int, _frame: FrameType | None) -> None:
        if number == signal.SIGUSR1:
            requests.save = True
        else:
            requests.stop_signal = number

    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [*_heeded(STOP_SIGNALS), signal.SIGUSR1] if in_main_thread else []
    previous = {number: signal.signal(number, record) for number in numbers}
    try:
        yield requests
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


_abandoning: list[Requests] = []


@contextlib.contextmanager
def abandoning(requests: Requests) -> Iterator[None]:
    """Within this block, a held stop signal makes `abandon_if_stopping` raise Stopped."""
    _abandoning.append(requests)
    try:
        yield
    finally:
        _abandoning.pop()


def abandon_if_stopping() -> None:
    """Call this in long loops, on any thread, whose work a resumed run can do again."""
    for requests in _abandoning[:]:
        if requests.stop_signal is not None:
            raise Stopped(requests.stop_signal)


def _heeded(numbers: tuple[signal.Signals, ...]) -> list[signal.Signals]:
    """The signals to handle: not SIGHUP if it is ignored, as it is under nohup."""
    return [n for n in numbers if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
