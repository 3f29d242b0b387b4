"""The words that a caller may give: strings, or integer ids, which stand for their digits."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from jetools.runtime.errors import UsageError

Word = str | int | np.integer[Any]


def is_word(word: object) -> bool:
    return isinstance(word, str | int | np.integer) and not isinstance(word, bool)


def as_token(word: object) -> str:
    """The token that one word stands for."""
    if not is_word(word):
        raise UsageError(
            f'a word is a string or an integer, not {word!r:.60}. Write model["bank"] for one '
            'vector, model[["river", "bank"]] for several, or model.vectors for all.'
        )
    return str(word)


def as_tokens(words: object) -> Iterable[str]:
    """The tokens of one word, or of each of several."""
    several = np.iterable(words) and not isinstance(words, str | bytes)
    return map(as_token, words) if several else [as_token(words)]  # type: ignore[call-overload]
