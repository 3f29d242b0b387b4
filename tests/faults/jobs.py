"""Runs the command's `main` in a fork of this process.

Signals, limits, descriptors and the exit status are those of a real process, but the imports
are already done, so a run takes hundredths of a second.
"""

import contextlib
import importlib
import os
import pkgutil
import resource
import shlex
import signal
import sys
import traceback
import warnings

import jetools
from jetools.cli.main import main

SECONDS_ALLOWED = 200
CRASHED = 70


def import_everything():
    for package in ("api", "cli"):
        for module in pkgutil.iter_modules([f"{jetools.__path__[0]}/{package}"]):
            importlib.import_module(f"jetools.{package}.{module.name}")


class Job:
    """`stdout` is a descriptor; `spare_handles` is how many more files the job may open."""

    def __init__(self, line, stdout=None, largest_file=None, spare_handles=None, prepare=None):
        self.status, self.log = None, ""
        reading, writing = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # about pytest-xdist's thread
            self.pid = os.fork()
        if self.pid == 0:
            status = CRASHED
            try:
                _redirect(stdout, writing)
                _limit(largest_file, spare_handles)
                sys.argv = ["jetools", *shlex.split(line)]
                if prepare:
                    prepare()
                main()
            except SystemExit as done:
                sys.stdout.flush()
                status = done.code
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(status)
        os.close(writing)
        self._errors = open(reading, encoding="utf-8")  # noqa: SIM115

    def wait_for(self, text):
        """Returns once a further line of standard error has this text."""
        for line in self._errors:
            self.log += line
            if text in line:
                return self
        raise AssertionError(f"ended without saying {text!r}: {self.log}")

    def send(self, number):
        os.kill(self.pid, number)
        return self

    def finish(self, *statuses):
        """Waits, checks the exit status (0, unless others are given), and returns the log."""
        self.log += self._errors.read()
        self.status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        assert self.status in (statuses or [0]), self.log
        assert "Traceback" not in self.log, self.log
        return self.log

    def error(self, *statuses):
        """Waits for a failure, and returns its one line."""
        [line] = [line for line in self.finish(*statuses or [1]).splitlines() if "error:" in line]
        return line

    def close(self):
        if self.status is None:
            self.send(signal.SIGKILL)
            os.waitpid(self.pid, 0)
        self._errors.close()


def _redirect(stdout, stderr):
    nothing = os.open(os.devnull, os.O_RDWR)
    for number, descriptor in enumerate([nothing, stdout or nothing, stderr]):
        os.dup2(descriptor, number)
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(number, mode, 1, "utf-8", closefd=False) for number, mode in enumerate("rww")
    )


def _limit(largest_file, spare_handles):
    signal.alarm(SECONDS_ALLOWED)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup, the job would inherit it ignored
    if largest_file is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if spare_handles is not None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        taken = []
        with contextlib.suppress(OSError):
            while True:
                taken.append(os.dup(0))
        for descriptor in taken[:spare_handles]:
            os.close(descriptor)
