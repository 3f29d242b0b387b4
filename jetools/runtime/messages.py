"""Notes and warnings. Until a program sets up `logging`, it prints warnings but not notes."""

import logging
import re
import unicodedata

logger = logging.getLogger("jetools")

_LINE_OR_CELL = re.compile(r"[^\t\n]+")


def note(message: str) -> None:
    logger.info("%s", printable(message))


def warn(message: str) -> None:
    logger.warning("%s", printable(message))


def counted(number: int, noun: str) -> str:
    """`counted(1200, "word")` is "1,200 words"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Users' text, safe for one line of a terminal: control characters become escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or _is_spacing(c) else ascii(c)[1:-1] for c in text)


def for_terminal(text: bytes) -> bytes:
    """UTF-8 `text` with each of its lines `printable`, except that tabs stay."""
    return _LINE_OR_CELL.sub(
        lambda cell: printable(cell[0]), text.decode(errors="backslashreplace")
    ).encode()


def _is_spacing(character: str) -> bool:
    """No-break and other spaces, and the joiners that Persian words and emoji contain."""
    return unicodedata.category(character) == "Zs" or character in "\u200c\u200d"
