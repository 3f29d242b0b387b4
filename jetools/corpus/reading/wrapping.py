"""Recognises prose that was wrapped to a width, whose lines are not documents."""

import re

_SAMPLE_BYTES = 1 << 15
_SENTENCE_BREAK = re.compile(r"\w\w[.,;?!] ")
_SENTENCE_ENDS = (*".?!\"')”’»。।؟",)


def looks_wrapped(head: bytes) -> bool:
    """Wrapped lines of prose are mostly of one width, and stop in the middle of sentences."""
    sample = head[:_SAMPLE_BYTES].decode(errors="replace")
    lines = [line for line in map(str.rstrip, sample.split("\n")) if line]
    if len(lines) < 8 or 4 * len(_SENTENCE_BREAK.findall(sample)) < len(lines):
        return False
    width = sorted(map(len, lines))[len(lines) * 9 // 10]
    full = sum(len(line) > 0.75 * width and not line.endswith(_SENTENCE_ENDS) for line in lines)
    return 35 <= width <= 132 and full > 0.4 * len(lines)
