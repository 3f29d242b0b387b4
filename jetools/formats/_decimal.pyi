from jetools.runtime.arrays import AnyArray, Counts, Floats

VALUE_BYTES: int

def parse_rows(text: bytes, rows: Floats, places: Counts) -> int:
    """Fill the next of `rows` from each line that is a word and its values; count the lines.

    `places` gets where each line starts and where its word ends: the same, for any other line.
    """

def format_rows(rows: Floats, separator: int, text: AnyArray) -> int:
    """Write a line for each row, at most VALUE_BYTES a value, and return the bytes written."""
