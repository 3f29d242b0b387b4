"""NumPy's .npy file, written a few rows at a time."""

import contextlib
import io
import shutil
from collections.abc import Callable, Iterator

import numpy as np

from jetools.runtime.arrays import Floats
from jetools.runtime.io.outputs import Output, closing_quietly
from jetools.runtime.resources import Resources


@contextlib.contextmanager
def npy_rows(output: Output, resources: Resources) -> Iterator[Callable[[Floats], None]]:
    """Gives a function that adds a row, or a matrix of rows.

    The header counts the rows. Where it cannot be rewritten at the end, they wait in a spill file.
    """
    shape = [0, 0]

    def counted(rows: Floats) -> Floats:
        shape[:] = shape[0] + len(np.atleast_2d(rows)), rows.shape[-1]
        return np.ascontiguousarray(rows, "<f4").reshape(-1)

    if output.can_rewrite:

        def write(rows: Floats) -> None:
            output.write(counted(rows))

        output.write(_header(shape))
        yield write
        output.rewrite_start(_header(shape))
        return
    with closing_quietly(resources.spill_file()) as waiting:

        def spill(rows: Floats) -> None:
            with resources.spill_errors():
                waiting.write(counted(rows).data)

        yield spill
        output.write(_header(shape))
        with resources.spill_errors():
            waiting.seek(0)
        shutil.copyfileobj(waiting, output)


def _header(shape: list[int]) -> bytes:
    """128 bytes for a matrix of any size, as NumPy pads it so that the shape can grow."""
    stream, fields = io.BytesIO(), {"descr": "<f4", "fortran_order": False, "shape": tuple(shape)}
    np.lib.format.write_array_header_1_0(stream, fields)
    return stream.getvalue()
