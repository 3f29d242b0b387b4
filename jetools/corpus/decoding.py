"""Bytes as text."""

import io
from collections.abc import Iterator

from jetools.runtime.inputs import Input, open_input
from jetools.runtime.locations import Location


def read_lines(
    source: Location | Input, encoding: str | None = None, keep_ends: bool = False
) -> Iterator[str]:
    if not isinstance(source, Input):
        with open_input(source) as opened:
            yield from read_lines(opened, encoding, keep_ends)
        return
    data = source.read()
    wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    try:
        text = data.decode(encoding or ("utf-16" if wide else "utf-8-sig"))
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    for line in io.StringIO(text, newline=None):
        yield line if keep_ends else line.removesuffix("\n")
