"""Saves and restores a trainer's state: at intervals, on SIGUSR1, and when told to stop."""

import contextlib
import dataclasses
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

from jetools.formats.container import Arrays, Container, ContainerReader, Header, write_container
from jetools.formats.upgrade import upgrade
from jetools.runtime.errors import JetoolsError, Stopped
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import note, warn
from jetools.runtime.mpi import Ask, Ranks
from jetools.runtime.options import AnySettings, option_name
from jetools.runtime.settings import Checkpointing
from jetools.runtime.signals import Requests, abandoning, held_signals

Snapshot = tuple[Header, Arrays]


def recorded_identity(plan: Checkpointing) -> Header:
    """The options and data that the checkpoint began with; empty if there is none to resume."""
    if plan.path is None or not plan.resume or not os.path.exists(plan.path):
        return {}
    with open_input(plan.path) as source:
        reader = ContainerReader(source, ["checkpoint"])
    return dict(Container(reader.label, reader.kind, reader.header, {}).field("identity", dict))


def resumed_settings(settings: AnySettings, plan: Checkpointing) -> AnySettings:
    """The settings to go on with, if the checkpoint is from a release with other defaults.

    An option that was left at its default takes the value that the earlier release used.
    """
    if not (identity := recorded_identity(plan)):
        return settings
    defaults, kept = type(settings)(), {}
    is_older = any(option_name(name) not in identity for name in settings.earlier_values())
    for name, earlier in settings.earlier_values().items():
        flag, given = option_name(name), getattr(settings, name)
        if given == earlier or identity.get(flag, earlier) != earlier:
            continue
        if given == getattr(defaults, name):
            kept[name] = earlier
            if flag in identity and is_older:
                note(f"{plan.path} goes on with {flag} {earlier}, the default when it began")
        elif flag not in identity:
            raise JetoolsError(
                f"{plan.path}: the checkpoint is from a jetools without {flag}. Leave that "
                "option out, or name another --checkpoint to start afresh."
            )
    return dataclasses.replace(settings, **kept)


class Checkpointer:
    """`identity` holds all that must match to resume, keyed as a user would name it.

    Option keys look like "--dim"; data keys are nouns ("corpus") with a digest as their value.
    Without a checkpoint file every method does nothing, so trainers need no second path.
    """

    def __init__(self, plan: Checkpointing, model: str, identity: Header) -> None:
        self._plan, self._identity = plan, {"model": model, **identity}
        self._requests = Requests()
        self._last_save = time.monotonic()

    def restore(
        self, into: Arrays | Callable[[Container], Arrays] | None = None
    ) -> Container | None:
        """The saved state, as a header and writable arrays; None means start afresh.

        `into` has arrays to fill, or chooses them once it has seen the state's header.
        """
        path = self._plan.path
        if path is None or not self._plan.resume or not os.path.exists(path):
            return None
        with open_input(path) as source:
            reader = ContainerReader(source, ["checkpoint"])
            saved = Container(reader.label, reader.kind, reader.header, {})
            self._refuse_other_run(saved)
            state = Container(saved.label, saved.kind, upgrade(saved).field("state", dict), {})
            arrays = reader.arrays(into=into(state) if callable(into) else into)
            reader.finish()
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
                header = {"identity": self._identity, "state": state}
                write_container(output, "checkpoint", header, arrays)
            note(f"saved a checkpoint to {self._plan.path}")
        except JetoolsError as error:
            if self._requests.stop_signal is not None:
                raise
            # A failed checkpoint loses less than ending the run would.
            warn(f"{error} Training goes on without this checkpoint.")
        self._last_save = time.monotonic()
        if self._requests.stop_signal is not None:
            raise Stopped(self._requests.stop_signal, "go on with --resume")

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

    def _refuse_other_run(self, saved: Container) -> None:
        theirs, ours = saved.field("identity", dict), self._identity
        keys = ["model"] if theirs.get("model") != ours["model"] else sorted({*theirs, *ours})
        # `resumed_settings` has given options that are newer than the file their earlier values.
        newer = [key for key in keys if key.startswith("--") and key not in theirs]
        differences = [
            f"{key} was {theirs.get(key)} and is now {ours.get(key)}"
            if key.startswith("--") or key == "model"
            else f"other {key}"
            for key in keys
            if theirs.get(key) != ours.get(key) and key not in newer
        ]
        if differences:
            raise JetoolsError(
                f"{saved.label}: the checkpoint is from another run: {'; '.join(differences)}. "
                "Give the same data and options, or name another --checkpoint to start afresh."
            )
        for key in newer:
            warn(f"{saved.label} is from a jetools without {key}; going on with {key} {ours[key]}")
