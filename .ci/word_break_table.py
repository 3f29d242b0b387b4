"""Prints jetools/corpus/tokens/word_breaks.txt from the Unicode Character Database 15.0.

Usage: python .ci/word_break_table.py /usr/share/unicode   (Debian 12's unicode-data)
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

HEADER = """\
# The characters as `--tokenizer unicode` sees them. Models depend on it, so it never changes.
# Made by .ci/word_break_table.py from the Unicode Character Database 15.0.0, which is
# © 2022 Unicode, Inc., under the terms at https://www.unicode.org/terms_of_use.html.
# A line has the first code point of a range, its Word_Break value or Unspaced or Unknown, and
# flags: w makes a token, p is Extended_Pictographic, c may compose with the character before."""
# The Unicode version of Python 3.10. Later Pythons normalise its characters in the same way.
NEWEST = 13.0
UNSPACED_SCRIPTS = {"Han", "Hiragana", "Thai", "Lao", "Khmer", "Myanmar"}
# The pictographs before U+231A, such as © and ↔, are signs in ordinary text.
FIRST_EMOJI = 0x231A


def values(path: Path) -> Iterator[tuple[int, str]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        if data := line.partition("#")[0].strip():
            span, *fields = (field.strip() for field in data.split(";"))
            first, _, last = span.partition("..")
            codes = range(int(first, 16), int(last or first, 16) + 1)
            yield from zip(codes, itertools.repeat("=".join(fields)))


def table(folder: Path) -> Iterator[str]:
    breaks = dict(values(folder / "auxiliary/WordBreakProperty.txt"))
    categories = dict(values(folder / "extracted/DerivedGeneralCategory.txt"))
    scripts = dict(values(folder / "Scripts.txt"))
    known = {code for code, age in values(folder / "DerivedAge.txt") if float(age) <= NEWEST}
    emoji = values(folder / "emoji/emoji-data.txt")
    pictographs = {code for code, name in emoji if name == "Extended_Pictographic"}
    forms = values(folder / "DerivedNormalizationProps.txt")
    composing = {code for code, name in forms if name == "NFKC_QC=M"}

    def describe(code: int) -> str:
        if code not in known and code not in pictographs:
            return "Unknown -"
        kind, is_word = breaks.get(code, "Other"), categories[code][0] in "LN"
        if is_word and kind in ("Other", "ALetter") and scripts.get(code) in UNSPACED_SCRIPTS:
            kind = "Unspaced"
        is_emoji = kind == "Regional_Indicator" or (code in pictographs and code >= FIRST_EMOJI)
        flags = {"w": is_word or is_emoji, "p": code in pictographs, "c": code in composing}
        return f"{kind} {''.join(flag for flag, is_set in flags.items() if is_set) or '-'}"

    yield HEADER
    for description, codes in itertools.groupby(range(sys.maxunicode + 1), describe):
        yield f"{next(codes):X} {description}"


if __name__ == "__main__":
    print(*table(Path(sys.argv[1])), sep="\n")
