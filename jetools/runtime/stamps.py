"""Like make, but a file is also out of date when the options that shaped it change."""

import contextlib
import dataclasses
import fcntl
import hashlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from jetools.runtime.errors import JetoolsError, file_error
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import note, warn
from jetools.runtime.settings import Checkpointing

STATE_FOLDER = ".pipeline"


def fingerprint(files: Iterable[Location | None]) -> str:
    """Changes when one of the files is written, but not when it is moved."""
    return _digest([_size_and_time(path) for path in files if path])


def corpus_fingerprint(files: Iterable[Location]) -> str:
    """Also changes when a file is renamed within the corpus, as documents are named after files."""
    paths = [os.path.abspath(path) for path in files]
    shared = len(os.path.commonpath([os.path.dirname(path) for path in paths] or [""]))
    return _digest([[path[shared:] for path in paths], fingerprint(paths)])


def _size_and_time(path: Location) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:  # The stage that reads the file will say what is wrong.
        return None
    return status.st_size, status.st_mtime_ns


def _digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


@dataclasses.dataclass
class Stamps:
    """Records how each file of a folder was made.

    While a file is being made, `checkpointing` is for it, and `former` is its last version.
    """

    folder: Path
    version: str
    force: bool
    checkpointing: Checkpointing = dataclasses.field(default_factory=Checkpointing)
    former: Path | None = None

    def make(
        self, name: str, recipe: object, build: Callable[[Path], object], editable: bool = False
    ) -> Path:
        """Call `build`, unless the file is unchanged since a `recipe` of the same repr made it.

        A file that someone else wrote is set aside, never replaced. An `editable` one is used as
        it is, for as long as the recipe stays the same.
        """
        path, state = self.folder / name, self.folder / STATE_FOLDER
        stamp = state / f"{name}.stamp"
        wanted = _digest((self.version, recipe))

        def current() -> bytes:
            return f"{wanted} {fingerprint([path])}\n".encode()

        made_by, _, state_then = (stamp.read_bytes() if stamp.exists() else b"").partition(b" ")
        changed = state_then != current().partition(b" ")[2]
        edited = changed and path.exists()
        usable = not changed or (edited and editable)
        if not self.force and made_by == wanted.encode() and usable:
            note(f"{path} is {'used as you edited it' if edited else 'up to date'}")
            return path
        note(f"making {path}")
        self.former = _set_aside(path) if edited else path if path.exists() else None
        if edited:
            warn(f"{path} may hold your own work, so it is kept as {self.former}")
        checkpoint = state / f"{name}.{wanted}.checkpoint"
        if self.force:
            checkpoint.unlink(missing_ok=True)
        self.checkpointing = Checkpointing(checkpoint, resume=True)
        build(path)
        with open_output(stamp) as output:
            output.write(current())
        for finished in state.glob(f"{name}.*.checkpoint"):
            finished.unlink()
        return path


def _set_aside(path: Path) -> Path:
    """Rename the file to NAME.1, or to the first such name that is free."""
    names = (path.with_name(f"{path.name}.{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


@contextlib.contextmanager
def stamped_folder(folder: Path, version: str, force: bool) -> Iterator[Stamps]:
    """Creates the folder, and keeps other runs out of it."""
    try:
        (folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
        lock = (folder / STATE_FOLDER / "lock").open("w")
    except OSError as error:
        raise file_error(str(folder), "write there", error) from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise JetoolsError(
                f"{folder}: another run is working there. Wait for it, or choose another OUTDIR."
            ) from error
        except OSError:
            pass  # some network file systems have no locks
        yield Stamps(folder, version, force)
