"""Reads a field's values as numbers. The field as a whole settles the decimal mark."""

import re
from collections.abc import Sequence
from decimal import Decimal

from jetools.topic_trends.dates import AmbiguousValue

# A float holds no more digits than this, and ids that are longer are no quantities.
LONGEST_NUMBER = 24


def _pattern(decimal_mark: str, thousands_mark: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands_mark} '’]\d{{3}})+)"
    fraction = rf"[{decimal_mark}]\d+"
    return re.compile(rf"[-+]?({whole}({fraction})?|{fraction})([eE][-+]?\d\d?)?", re.ASCII)


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


def read_numbers(values: Sequence[str]) -> list[Decimal | None]:
    """None for what is no number. Decimals keep 0.3 in the range from 0.3, as floats would not."""
    texts = [value.replace("−", "-") if len(value) <= LONGEST_NUMBER else "" for value in values]
    only_point, only_comma, _ = _evidence(texts)
    comma = bool(only_comma) and not only_point
    pattern, dropped = (_WITH_COMMA, ". '’") if comma else (_WITH_POINT, ", '’")
    marks = {ord(","): ".", **dict.fromkeys(map(ord, dropped))}
    other = _WITH_POINT if comma else _WITH_COMMA
    # A number in the other notation stands in as NaN, for `check_one_notation` to refuse.
    return [
        Decimal(text.translate(marks))
        if pattern.fullmatch(text)
        else Decimal("NaN")
        if other.fullmatch(text)
        else None
        for text in texts
    ]


def are_versions(values: Sequence[str]) -> bool:
    """Whether two values such as 1.1 and 1.10 would be one number."""
    known = set(values)
    return any(re.fullmatch(r"\d+\.[1-9]", value) and f"{value}0" in known for value in values)


def check_one_notation(values: Sequence[str]) -> None:
    """For a field that turned out to hold numbers."""
    only_point, only_comma, either = _evidence([value.replace("−", "-") for value in values])
    remedy = "Write all numbers with a decimal point, and nothing between the thousands."
    if only_point and only_comma:
        raise AmbiguousValue(only_comma, f"its marks disagree with {only_point!r}. {remedy}")
    if either and not (only_point or only_comma):
        raise AmbiguousValue(either, f"its mark may set off thousands or decimals. {remedy}")


def _evidence(texts: Sequence[str]) -> tuple[str, str, str]:
    """A number that needs a decimal point, one that needs a comma, and one such as 1,234."""
    found: dict[tuple[bool, bool], str] = {}
    for text in texts:
        if len(text) <= LONGEST_NUMBER and ("," in text or "." in text):
            readings = bool(_WITH_POINT.fullmatch(text)), bool(_WITH_COMMA.fullmatch(text))
            found.setdefault(readings, text)
    return found.get((True, False), ""), found.get((False, True), ""), found.get((True, True), "")
