"""Chooses the kernel build: the widest that the CPU has and that passes a self-check."""

import enum
import functools
import os

import numpy as np

from jetools.runtime import _simd
from jetools.runtime.arrays import Floats
from jetools.runtime.errors import UsageError
from jetools.runtime.messages import warn


class Build(enum.IntEnum):
    """The values are those of csrc/dispatch.h."""

    PORTABLE = 0
    PORTABLE16 = 1
    AVX2 = 2
    AVX512 = 3

    @property
    def label(self) -> str:
        return self.name.lower()


def runnable_builds() -> list[Build]:
    return [build for build in Build if _simd.cpu_runs(build)]


def active_build() -> Build:
    wanted = os.environ.get("JETOOLS_SIMD", "").strip().lower()
    if not wanted:
        return _best_build()
    runnable = {build.label: build for build in runnable_builds()}
    if wanted not in runnable:
        raise UsageError(
            f"JETOOLS_SIMD={wanted} is not a kernel build that this CPU can run. "
            f"Unset it, or choose from {', '.join(runnable)}."
        )
    return runnable[wanted]


@functools.cache
def _best_build() -> Build:
    for build in (Build.AVX512, Build.AVX2):
        if _simd.cpu_runs(build):
            if np.allclose(_probe(build), _probe(Build.PORTABLE), rtol=1e-4, atol=1e-6):
                return build
            warn(f"the {build.label} kernels failed their self-check; using narrower ones")
    return Build.PORTABLE


def _probe(build: Build) -> Floats:
    values = np.linspace(-9, 9, 64, dtype=np.float32)
    exps, logs = np.empty_like(values), np.empty_like(values)
    square = _simd.probe(build, values, exps, logs)
    return np.concatenate([exps, logs, [square]], dtype=np.float32)
