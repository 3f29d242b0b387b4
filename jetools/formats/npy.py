"""NumPy's .npy file, written a row at a time."""

import contextlib
import shutil
from collections.abc import Callable, Iterator

import numpy as np

from jetools.runtime.arrays import Floats
from jetools.runtime.io.outputs import Output, closing_quietly
from jetools.runtime.resources import Resources


@contextlib.contextmanager
def npy_rows(output: Output, resources: Resources) -> Iterator[Callable[[Floats], None]]:
    """Gives a function that adds a row. Rows wait in a spill file, as the header counts them."""
    shape = [0, 0]
    with closing_quietly(resources.spill_file()) as rows:

        def add(row: Floats) -> None:
            shape[:] = shape[0] + 1, len(row)
            with resources.spill_errors():
                rows.write(row.astype("<f4").data)

        yield add
        header = {"descr": "<f4", "fortran_order": False, "shape": tuple(shape)}
        np.lib.format.write_array_header_1_0(output, header)
        with resources.spill_errors():
            rows.seek(0)
        shutil.copyfileobj(rows, output)
