"""Word vectors, topics and word senses from text, on CPUs."""

import types

import lazy_loader

from jetools.runtime.blas import on_one_blas_thread

__version__ = "0.2.0"

# The public names are in __init__.pyi. Each is imported on first use, so that `jetools --help`
# does not wait for NumPy.
_import, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    value = _import(name)
    if isinstance(value, types.FunctionType):
        value = on_one_blas_thread(value)
        value.__module__ = __name__  # Pickle looks a function up in its module.
    globals()[name] = value
    return value
