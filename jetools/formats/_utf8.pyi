from jetools.runtime.arrays import AnyArray

def count_lines(build: int, text: bytes | AnyArray) -> int: ...
def valid_prefix(build: int, text: bytes | AnyArray) -> int: ...
def tidied(text: bytes, cr_ends_lines: bool) -> tuple[bytes, int]:
    """The text with LF for CRLF, a space for NUL, and no byte-order marks.

    The number is the offset in it of what was the first NUL, or -1.
    """
