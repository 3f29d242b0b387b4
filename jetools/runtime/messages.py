"""Notes and warnings. They go through `logging`, so the library prints nothing unasked."""

import logging

logger = logging.getLogger("jetools")
logger.addHandler(logging.NullHandler())


def note(message: str) -> None:
    logger.info("%s", message)


def warn(message: str) -> None:
    logger.warning("%s", message)


def counted(number: int, noun: str) -> str:
    """`counted(1200, "word")` is "1,200 words"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Users' text, safe for one line of a terminal: control characters become escapes."""
    if text.isprintable():
        return text
    joiners = "\u200c\u200d"
    return "".join(c if c.isprintable() or c in joiners else ascii(c)[1:-1] for c in text)
