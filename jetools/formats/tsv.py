"""Words as cells of a tab-separated table, safe for pandas, R and spreadsheets."""

import re
from collections.abc import Sequence

from jetools.formats.oddities import Oddities, Oddity
from jetools.formats.tables import unquoted

_NEEDS_QUOTES = re.compile(r'["\t\n\r]')
# "-", "@user" and "+1" are ordinary tokens, and call nothing; they stay as they are. A formula
# that already has apostrophes before it gets one more, so that no two words give the same cell.
_FORMULA = re.compile(r"'*\s*(=.|[-+@].*[(|!])", re.S)
_FORMULAS = Oddity(
    "word", "put ' before {count} that a spreadsheet would run as a formula, such as {first}."
)


def text_cells(words: Sequence[str], oddities: Oddities | None = None) -> list[str]:
    """Warns at once, unless the caller collects the warnings of many blocks in `oddities`."""
    if formulas := list(filter(_FORMULA.match, words)):
        found = oddities or Oddities()
        found.add(_FORMULAS, repr(formulas[0][:40]), len(formulas))
        if oddities is None:
            found.warn()
        words = [f"'{word}" if _FORMULA.match(word) else word for word in words]
    return ['"' + w.replace('"', '""') + '"' if _NEEDS_QUOTES.search(w) else w for w in words]


def cell_text(cell: str) -> str:
    """The word that `text_cells` wrote as this cell."""
    word = unquoted(cell)
    return word[1:] if word.startswith("'") and _FORMULA.match(word) else word
