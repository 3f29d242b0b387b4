"""Tables of documents for the tests of trends."""

import csv


def write_table(path, rows, fields=("when",)):
    """Each row has the values of the `fields`, and then a list of tokens."""
    with path.open("w", newline="", encoding="utf-8") as file:
        cells = ((*values, " ".join(tokens)) for *values, tokens in rows)
        csv.writer(file).writerows([(*fields, "text"), *cells])
    return path
