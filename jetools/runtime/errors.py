"""The errors that users see. Each message names the file, the cause and the remedy."""

import errno
import importlib
import signal
from types import ModuleType


class JetoolsError(Exception):
    """Bad data or a failed write."""

    exit_status = 1


class UsageError(JetoolsError):
    """Options that cannot work, whatever the data."""

    exit_status = 2


class UnknownWordError(JetoolsError, KeyError):
    """A word that the model has no vector for."""

    # KeyError would put the whole message in quotes.
    __str__ = Exception.__str__


class Stopped(BaseException):
    """A signal asked the command to end. Like KeyboardInterrupt, `except Exception` misses it."""

    def __init__(self, signal_number: int, detail: str = "") -> None:
        name = signal.Signals(signal_number).name
        super().__init__(f"stopped by {name}" + (f"; {detail}" if detail else ""))
        self.exit_status, self._arguments = 128 + signal_number, (signal_number, detail)

    def __reduce__(self) -> tuple[type["Stopped"], tuple[int, str]]:
        return type(self), self._arguments


_REMEDIES = {
    errno.ENOENT: "Check the path.",
    errno.ENOTDIR: "Check the path.",
    errno.EISDIR: "Give a file, not a folder.",
    errno.EACCES: "Check its permissions.",
    errno.EROFS: "Choose a place that can be written.",
    errno.ENOSPC: "Free some space, or choose another disk.",
    errno.EDQUOT: "Free some space, or choose another disk.",
    errno.EFBIG: "Raise the file size limit (ulimit -f), or choose another disk.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
    errno.EMFILE: "Raise the limit on open files (ulimit -n).",
}


def file_error(name: str, action: str, error: OSError) -> JetoolsError:
    """An OSError as a message with a remedy, as in `file_error("a.bin", "read it", error)`."""
    cause = error.strerror or str(error) or type(error).__name__
    remedy = _REMEDIES.get(error.errno or 0, "")
    return JetoolsError(f"{name}: cannot {action}: {cause}. {remedy}".rstrip())


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that an optional extra provides, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise JetoolsError(
            f"this needs {error.name or module}, from the '{extra}' extra. "
            f"Run `pip install '.[{extra}]'` in the jetools source folder."
        ) from error


def diverged(learning_rate: float) -> JetoolsError:
    return JetoolsError(
        f"training diverged at --learning-rate {learning_rate:g}, so no model was written. "
        f"Try --learning-rate {learning_rate / 5:g}."
    )
