"""The words of vector files: decoding them, and respelling those that a format cannot hold."""

import codecs
import re
from collections.abc import Sequence

from jetools.formats.decoding import AS_WINDOWS_1252
from jetools.formats.oddities import Oddities, Oddity
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted, warn

# word2vec keeps at most 99 bytes of a word, and a character has up to 4.
_LONG_ENOUGH_TO_BE_CUT = 95
_CUT = Oddity("word", "dropped the unfinished last character of {count}; the first is {first}.")
_NOT_UTF8 = Oddity(
    "word",
    "read {count} with bytes that are not UTF-8 as Windows-1252; the first is {first}. "
    "If that is wrong, give --model-encoding.",
)
# A word with no visible character. JavaScript's trim() takes the byte-order mark for a blank.
_BLANK = re.compile(r"[\s\ufeff]*")


def decode_words(words: Sequence[bytes], label: str, encoding: str | None) -> list[str]:
    """Each word alone, as tools cut long words at a byte and so spoil only that word."""
    decoded: list[str] = []
    oddities = Oddities()
    for word in words:
        try:
            decoded.append(word.decode(encoding or "utf-8"))
        except UnicodeError:
            place = f"vector {len(decoded) + 1:,} of {label}"
            if start := _before_cut(word, encoding):
                decoded.append(start)
            elif encoding is None:
                decoded.append(word.decode(errors=AS_WINDOWS_1252))
            else:
                raise JetoolsError(
                    f"{label}: word {len(decoded) + 1:,} is not valid {encoding}. "
                    "Give the right --model-encoding."
                ) from None
            oddities.add(_CUT if start else _NOT_UTF8, f"{place}, {decoded[-1][:40]!r}")
    oddities.warn()
    return decoded


def _before_cut(word: bytes, encoding: str | None) -> str:
    """The whole characters of a word that stops inside its last one, else nothing."""
    try:
        start = codecs.getincrementaldecoder(encoding or "utf-8")().decode(word)
    except UnicodeError:
        return ""
    # "café" in Windows-1252 also looks like ASCII and the first byte of a character.
    is_cut = encoding or not start.isascii() or len(word) >= _LONG_ENOUGH_TO_BE_CUT
    return start if is_cut else ""


def respellings(
    words: Sequence[str], unfit: re.Pattern[str], visible: bool = False
) -> dict[str, str]:
    """New spellings, with _ for each `unfit` character, that no other word has.

    With `visible`, a word of blanks alone is spelt by its code points, as in U+00A0.
    """
    new = {word: unfit.sub("_", word) for word in filter(unfit.search, words)}
    if visible:
        for word in filter(_BLANK.fullmatch, words):
            new[word] = "".join(f"U+{ord(character):04X}" for character in word) or "_"
    if not new:
        return new
    stems = {spelling.rstrip("_") for spelling in new.values()}
    taken = {word for word in words if word.rstrip("_") in stems and word not in new}
    for word in new:
        while new[word] in taken:
            new[word] += "_"
        taken.add(new[word])
    first = next(iter(new))
    warn(
        f"respelt {counted(len(new), 'word')} that this format cannot hold, such as "
        f"{first[:40]!r}, now {new[first][:40]!r}. safetensors keeps every word as it is."
    )
    return new
