"""Saves and restores a trainer's state: at intervals, on SIGUSR1, and when told to stop."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from jetools import __version__
from jetools.formats.container import (
    Arrays,
    Container,
    ContainerReader,
    Header,
    corrupt,
    write_container,
)
from jetools.formats.upgrade import upgrade
from jetools.runtime.errors import JetoolsError, Stopped, UsageError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import note, warn
from jetools.runtime.mpi import Ask, Ranks
from jetools.runtime.options import AnySettings, option_name
from jetools.runtime.settings import Checkpointing
from jetools.runtime.signals import Requests, abandoning, held_signals

Snapshot = tuple[Header, Arrays]

_RESUME = "go on with --resume"


def check_same_checkpoint(team: Ranks, place: object) -> None:
    """Refuses ranks that have resumed at different places, or of which only some have resumed."""
    if any(other != place for other in team.gather(place)):
        raise JetoolsError(
            "the ranks see different checkpoints. Put --checkpoint on a shared file system."
        )


class Checkpointer:
    """Saves and restores the state of one run, which is of a "wemap" or an "ste" `model`.

    The trainer adds to `identity` all that must match to resume, keyed as a user would name it.
    Option keys look like "--dim"; data keys are nouns ("corpus") with a digest as their value.
    Without a checkpoint file every method does nothing, so trainers need no second path.
    """

    def __init__(self, plan: Checkpointing, model: str) -> None:
        self._plan, self._requests = plan, Requests()
        self.identity: Header = {"model": model}
        self._last_save = time.monotonic()
        self._is_spare = False

    @property
    def has_file(self) -> bool:
        return self._plan.path is not None

    def resumed(self, settings: AnySettings) -> AnySettings:
        """Another release had other defaults, so its checkpoint gives the options not given."""
        with self._opened() as opened:
            if opened is None or (saved := opened[1]).header.get("release") == __version__:
                return settings
        theirs = saved.field("identity", dict)
        if theirs.get("model") != self.identity["model"]:
            return settings
        note(f"{saved.label} is from another release, and goes on with the options it began with")
        options = {key[2:].replace("-", "_"): theirs[key] for key in theirs if key[:2] == "--"}
        try:
            type(settings).from_stored(options)
        except UsageError as error:
            raise corrupt(saved.label, str(error)) from error
        return settings.inheriting(options)

    def identify(self, options: Header, data: Header) -> None:
        """Adds `options`, which are keyed by their fields' names, and `data` to the identity."""
        self.identity |= {option_name(name): value for name, value in options.items()} | data

    def restore(
        self, into: Arrays | Callable[[Container], Arrays] | None = None
    ) -> Container | None:
        """The saved state, as a header and writable arrays; None means start afresh.

        `into` has arrays to fill, or chooses them once it has seen the state's header.
        """
        with self._opened() as opened:
            if opened is None:
                return None
            reader, saved = opened
            self._refuse_other_run(saved)
            state = Container(saved.label, saved.kind, saved.field("state", dict), {})
            targets = (into(state) if callable(into) else into) or {}
            stored = reader.arrays(into=targets)
            reader.finish()
        arrays = upgrade(Container(saved.label, saved.kind, reader.header, stored)).arrays
        for name in targets.keys() & arrays.keys() - stored.keys():
            if (arrays[name].dtype, arrays[name].shape) != (
                targets[name].dtype,
                targets[name].shape,
            ):
                raise corrupt(saved.label, f"{name} has the wrong shape")
            targets[name][:] = arrays[name]
        note(f"resuming from {saved.label}")
        return Container(saved.label, saved.kind, state.header, arrays)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Defer stop signals until the next `poll`, which should come about once a second."""
        if self._plan.path is None:
            yield
            return
        with held_signals() as self._requests:
            yield

    @contextlib.contextmanager
    def abandoning(self, team: Ranks, save: Callable[[], None]) -> Iterator[None]:
        """Lets a stop signal cut short a step that resuming repeats; `save` must then poll.

        Ranks finish the step, since one that left would keep the others waiting.
        """
        try:
            with abandoning(self._requests if team.size == 1 else Requests()):
                yield
        except Stopped:
            save()
            raise

    def request_last_save(self) -> None:
        """Makes the next `poll` save, so that a stop while the model is finished loses nothing."""
        if self._plan.path is not None:
            self._requests.save, self._is_spare = True, not os.path.exists(self._plan.path)

    @contextlib.contextmanager
    def finishing(self, team: Ranks) -> Iterator[None]:
        """Wraps the steps from the last save to the complete output.

        If that save was the only one, its file is removed at the end, as nobody asked for it.
        """
        path = self._plan.path
        try:
            yield
        except Stopped as stop:
            if path is None or not os.path.exists(path):
                raise
            raise Stopped(stop.exit_status - 128, _RESUME) from None
        if path is not None and self._is_spare and team.leads:
            with contextlib.suppress(OSError):
                os.remove(path)

    def due(self) -> bool:
        """Whether `poll` would save now, for trainers that must first stop their workers."""
        if self._plan.path is None:
            return False
        overdue = time.monotonic() - self._last_save >= self._plan.interval
        return overdue or self._requests.save or self._requests.stop_signal is not None

    def poll(self, snapshot: Callable[[], Snapshot]) -> None:
        """Save if it is due, and raise Stopped if a signal asked for that."""
        if self._plan.path is None or not self.due():
            return
        self._requests.save = False
        state, arrays = snapshot()
        try:
            with open_output(self._plan.path) as output:
                header = {"release": __version__, "identity": self.identity, "state": state}
                write_container(output, "checkpoint", header, arrays)
            note(f"saved a checkpoint to {self._plan.path}")
        except JetoolsError as error:
            if self._requests.stop_signal is not None:
                raise
            # A failed checkpoint loses less than ending the run would.
            warn(f"{error} Training goes on without this checkpoint.")
        self._last_save = time.monotonic()
        if self._requests.stop_signal is not None:
            raise Stopped(self._requests.stop_signal, _RESUME)

    def poll_together(
        self, team: Ranks, snapshot: Callable[[Ask], Snapshot], answer: Callable[[Any], Any]
    ) -> None:
        """`poll` for all ranks: if any is due, the leader saves, as in `Ranks.consult`."""
        if self._plan.path is None:
            return
        reports = team.gather((self._requests.stop_signal, self.due()))
        if not any(due for _, due in reports):
            return
        self._requests.save = team.leads
        for stop_signal, _ in reports:
            if stop_signal is not None:
                self._requests.stop_signal = stop_signal
        team.consult(lambda ask: self.poll(lambda: snapshot(ask)), answer)
        self._last_save = time.monotonic()

    @contextlib.contextmanager
    def _opened(self) -> Iterator[tuple[ContainerReader, Container] | None]:
        """The checkpoint to resume, if there is one, and its header."""
        path = self._plan.path
        if path is None or not self._plan.resume or not os.path.exists(path):
            yield None
            return
        with open_input(path) as source:
            reader = ContainerReader(source, ["checkpoint"])
            yield reader, upgrade(Container(reader.label, reader.kind, reader.header, {}))

    def _refuse_other_run(self, saved: Container) -> None:
        theirs, ours = saved.field("identity", dict), self.identity
        unrecorded = saved.field("unrecorded", list) if "unrecorded" in saved.header else []
        keys = ["model"] if theirs.get("model") != ours["model"] else sorted({*theirs, *ours})
        differences = [
            f"{key} was {theirs.get(key)} and is now {ours.get(key)}"
            if key.startswith("--") or key == "model"
            else f"other {key}"
            for key in keys
            if theirs.get(key) != ours.get(key) and key not in unrecorded
        ]
        if differences:
            raise JetoolsError(
                f"{saved.label}: the checkpoint is from another run: {'; '.join(differences)}. "
                "Give the same data and options, or name another --checkpoint to start afresh."
            )
