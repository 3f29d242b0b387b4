"""Keeps NumPy's BLAS from starting threads beyond those that the user asked for."""

import contextlib
import functools
import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any


def start_no_blas_threads() -> None:
    """Keep BLAS to one thread for the life of this process, which must not have loaded it yet."""
    for library in ("OPENBLAS", "MKL", "BLIS", "OMP"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    _SharedBlas.has_no_threads = "numpy" not in sys.modules


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS to one thread in a `with` block or a decorated function, then restore its setting.

    Our own threads do all parallel work, so `threads` is a bound, and sums do not depend on the
    number of cores. Uses may nest, and may overlap in several threads.
    """
    if _SharedBlas.has_no_threads:
        yield
        return
    importlib.import_module("numpy")  # A library can be limited only once it is loaded.
    per_thread, shared = _blas_libraries(len(sys.modules))
    with per_thread.limit(limits=1), _SharedBlas.held(shared):
        yield


def on_one_blas_thread(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` under `one_blas_thread`. If it returns an iterator, so is each step of that."""

    @functools.wraps(function)
    def limited(*arguments: Any, **keywords: Any) -> Any:
        with one_blas_thread():
            result = function(*arguments, **keywords)
        return _limited_steps(result) if isinstance(result, Iterator) else result

    return limited


def _limited_steps(items: Iterator[Any]) -> Iterator[Any]:
    """Between two items, the caller's code runs with the caller's setting."""
    step, end = one_blas_thread()(next), object()
    while (item := step(items, end)) is not end:
        yield item


@functools.lru_cache(maxsize=1)
def _blas_libraries(_modules_loaded: int) -> tuple[Any, Any]:
    """The BLAS libraries with a setting for each thread, and those with one for the process.

    The search takes milliseconds, so it is repeated only after an import.
    """
    blas = importlib.import_module("threadpoolctl").ThreadpoolController().select(user_api="blas")
    per_thread = blas.select(threading_layer="openmp", internal_api="mkl")
    others = [one.filepath for one in blas.lib_controllers if one not in per_thread.lib_controllers]
    return per_thread, blas.select(filepath=others)


class _SharedBlas:
    """The process's setting. The first thread to come lowers it, and the last to go restores it."""

    has_no_threads = False
    _lock = threading.Lock()
    _holders = 0
    _restore = contextlib.ExitStack()

    @classmethod
    @contextlib.contextmanager
    def held(cls, libraries: Any) -> Iterator[None]:
        with cls._lock:
            cls._holders += 1
            for one in libraries.lib_controllers:
                if (before := one.num_threads) != 1:
                    cls._restore.callback(cls._set, libraries, one, before)
                    cls._set(libraries, one, 1)
        try:
            yield
        finally:
            with cls._lock:
                cls._holders -= 1
                if not cls._holders:
                    cls._restore.close()

    @staticmethod
    def _set(libraries: Any, library: Any, threads: int | None) -> None:
        library.set_num_threads(threads)
        # threadpoolctl now ignores other threads, until this one leaves a `limit` block.
        with libraries.limit():
            pass
