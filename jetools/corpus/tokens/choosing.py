"""Tells ids from words."""

import re
from collections.abc import Sequence

# So many tokens, evenly spaced, are judged.
_JUDGED = 2000
_DIGIT = re.compile(r"\d")
# Codes of airports, shares or currencies. Prose in capitals has longer words too.
_SHORT_CODE = re.compile(r"[A-Z]{1,5}")


def are_ids(tokens: Sequence[str]) -> bool:
    """Whether most of the tokens have a digit, or nearly all of the rest are short codes."""
    judged = tokens[:: len(tokens) // _JUDGED + 1]
    numbered = sum(bool(_DIGIT.search(token)) for token in judged)
    short = sum(bool(_SHORT_CODE.fullmatch(token)) for token in judged)
    return numbered > 0.5 * len(judged) or numbered + short > 0.9 * len(judged)
