"""Users' text as the cells of a table, which pandas and R can read and no spreadsheet runs."""

import re
from collections.abc import Iterable, Sequence

from jetools.formats.oddities import Oddities, Oddity
from jetools.formats.tables import unquoted

# A spreadsheet computes a cell that starts with a sign. A plain number, a run of signs and a handle
# such as @user compute nothing, and stay as they are; @A1 is a cell's address. Apostrophes before a
# formula count as part of it, so that no two texts give the same cell.
# Keep in step with jetools/report/assets/downloads.js.
_FORMULA = re.compile(
    r"'*\s*(?![-+]?[\d.,]+(?:e[-+]?\d+)?%?\Z|[-+=@]+\Z|@(?![a-z]{1,3}\d+\Z)\w+\Z)"
    r"[-+=@\uff0d\uff0b\uff1d\uff20].",
    re.DOTALL | re.IGNORECASE,
)
_FORMULAS = Oddity(
    "word", "put ' before {count} that a spreadsheet would run as a formula, such as {first}."
)


def without_formulas(texts: Sequence[str], oddities: Oddities | None = None) -> list[str]:
    """The `texts`, with an apostrophe before each that a spreadsheet would run.

    It warns at once, unless the caller collects the warnings of many blocks in `oddities`.
    """
    if not (formulas := list(filter(_FORMULA.match, texts))):
        return list(texts)
    found = oddities or Oddities()
    found.add(_FORMULAS, repr(formulas[0][:40]), len(formulas))
    if oddities is None:
        found.warn()
    return [f"'{text}" if _FORMULA.match(text) else text for text in texts]


def text_cells(
    texts: Sequence[str], oddities: Oddities | None = None, separator: str = "\t"
) -> list[str]:
    """`without_formulas`, and in quotes where a table with this `separator` needs them."""
    cells = without_formulas(texts, oddities)
    needs_quotes = re.compile(f'["\t\n\r{separator}]').search
    if not needs_quotes("".join(cells)):
        return cells
    return ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells]


def table_lines(rows: Iterable[Sequence[object]], separator: str = ",") -> list[str]:
    """The lines of a small table, without their ends. None in `rows` is an empty cell."""
    oddities = Oddities()
    texts = (["" if value is None else str(value) for value in row] for row in rows)
    lines = [separator.join(text_cells(row, oddities, separator)) for row in texts]
    oddities.warn()
    return lines


def cell_text(cell: str) -> str:
    """The text that `text_cells` wrote as this cell."""
    return with_formula(unquoted(cell))


def with_formula(text: str) -> str:
    """The text without the apostrophe that `without_formulas` put before it."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
