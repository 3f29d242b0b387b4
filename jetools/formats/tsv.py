"""Words as cells of a tab-separated table, safe for pandas, R and spreadsheets."""

import re
from collections.abc import Sequence

from jetools.runtime.messages import counted, warn

_NEEDS_QUOTES = re.compile(r'["\t\n\r]')
# "-", "@user" and "+1" are ordinary tokens, and call nothing; they stay as they are.
_FORMULA = re.compile(r"\s*(=.|[-+@].*[(|!])", re.S)


def text_cells(words: Sequence[str]) -> list[str]:
    formulas = [word for word in words if _FORMULA.match(word)]
    if formulas:
        warn(
            f"put ' before {counted(len(formulas), 'word')} that a spreadsheet would run as a "
            f"formula, such as {formulas[0][:40]!r}."
        )
        words = [f"'{word}" if _FORMULA.match(word) else word for word in words]
    return ['"' + w.replace('"', '""') + '"' if _NEEDS_QUOTES.search(w) else w for w in words]
