"""Puts spaces between the words of Chinese, Japanese, Thai, Lao, Khmer and Burmese, with ICU."""

import functools
import importlib.util
import re

from jetools.runtime.errors import import_extra
from jetools.runtime.messages import warn

# The letters and marks of those scripts, without their digits and punctuation.
_LETTER = (
    "[\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u0edc-\u0edf\u1000-\u103f\u1050-\u108f"
    "\u1780-\u17d3\u3005\u3007\u3041-\u309a\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe\u31f0-\u31ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f]"
)
_RUN = f"({_LETTER}{{2,}})"
# Without ICU, text is refused if more than this share of its bytes needs it. Less than that is a
# quoted name here and there, which should not stop a corpus in another language.
_STRAY_SHARE = 0.2


def segment_unspaced(text: str, block_bytes: int) -> str:
    """`text` has the normalised runs of a block. Its lines stay as they are."""
    parts = re.split(_RUN, text)
    if not (runs := parts[1::2]):
        return text
    joined = "\n".join(runs)
    if not _has_icu() and len(joined.encode()) <= _STRAY_SHARE * block_bytes:
        _warn_of_strays()
        return "\t".join(parts[::2])
    words = import_extra("icu4py.breakers", "icu").WordBreaker(joined, "und")
    parts[1::2] = " ".join(words).split(" \n ")
    return "".join(parts)


def as_written(token: str) -> str:
    """A phrase's token without the underscores that stand where its script has no space."""
    # A pattern that starts with the underscore is found much sooner than one that looks behind.
    return re.sub(f"_(?<={_LETTER}_)(?={_LETTER})", "", token) if "_" in token else token


@functools.cache
def _has_icu() -> bool:
    return importlib.util.find_spec("icu4py") is not None


@functools.cache
def _warn_of_strays() -> None:
    warn(
        "left out some words of scripts without spaces, such as Chinese or Thai, which need ICU. "
        "To keep them, run `pip install '.[icu]'` in the jetools source folder."
    )
