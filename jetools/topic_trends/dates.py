"""Reads a field's values as dates. dateutil parses each; the field as a whole settles the order."""

import contextlib
import dataclasses
import datetime
import re
import warnings
from collections.abc import Sequence

from dateutil import parser

# No date is longer, with its weekday, time and zone. Parsing long text would only be slow.
LONGEST_DATE = 64
# By --date-format: the day that 0 stands for, and the units in a day.
_COUNTS_FROM = {
    "unix": (datetime.date(1970, 1, 1), 86_400),
    "excel": (datetime.date(1899, 12, 30), 1),
}
# dateutil takes what a value lacks from a default, so two defaults reveal what is lacking. Both
# are in leap years and long months, where any day exists.
_DEFAULTS = datetime.datetime(4, 1, 1), datetime.datetime(8, 3, 2)
_ISO_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?)([-/. ]) ?(\d\d?)\2 ?\d{4}(?!\d)")
_SHORT_DATE = re.compile(r"\d\d?([-/.])(\d\d?|[A-Za-z]{3})\1\d\d\b|.*[A-Za-z]{3}")
_TIME_OF_DAY = re.compile(r"^(\d{4}-\d\d-\d\d)[T ]\d\d:[\d:.,+Z -]*$")
# Numbers that dateutil would take for dates, but which are not a year or YYYYMMDD.
_MERE_NUMBER = re.compile(r"[-+]?(?!\d{4}$|[12]\d{7}$)\d*[.,]?\d*")


@dataclasses.dataclass(frozen=True)
class Date:
    """A month or a day that was not given is 0."""

    year: int
    month: int = 0
    day: int = 0


class AmbiguousValue(Exception):
    """`value` has two readings. The message gives the cause and the remedy."""

    def __init__(self, value: str, message: str) -> None:
        super().__init__(message)
        self.value = value


def without_time(value: str) -> str:
    """An ISO time stamp's day, so that millions of stamps are few distinct values."""
    return _TIME_OF_DAY.sub(r"\1", value)


def read_dates(values: Sequence[str], date_format: str | None) -> list[Date | None]:
    """None for what is no date. A date counts as written, whatever its time zone."""
    if date_format is not None:
        return [_formatted(value, date_format) for value in values]
    day_first = _is_day_first(values)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of unknown time zones
        return [_parsed(value, day_first) for value in values]


def check_unambiguous(values: Sequence[str], dates: Sequence[Date | None]) -> None:
    """For a field that turned out to hold dates, and has no --date-format."""
    for value, date in zip(values, dates, strict=True):
        if date and f"{date.year:04}" not in value:
            raise AmbiguousValue(
                value,
                "its year has two digits, so the century is unknown. Write four, or give "
                "--date-format, such as %m/%d/%y, which reads 69 as 1969 and 68 as 2068.",
            )
    day_first, month_first, either = _order_evidence(values)
    if day_first and month_first:
        raise AmbiguousValue(
            day_first,
            f"it has the day first, but {month_first!r} has the month first. Write all dates "
            "one way, such as 2021-03-25.",
        )
    if either and not (day_first or month_first):
        mark = re.findall(r"\d([-/. ])", either)[0]
        raise AmbiguousValue(
            either,
            "it could have the day or the month first, and no date in the field settles that. "
            f"Give --date-format '%d{mark}%m{mark}%Y' or '%m{mark}%d{mark}%Y'.",
        )


def _is_day_first(values: Sequence[str]) -> bool:
    return bool(_order_evidence(values)[0])


def _order_evidence(values: Sequence[str]) -> tuple[str, str, str]:
    """A value that must have the day first, one that must have the month, and one of either."""
    found: dict[tuple[bool, bool], str] = {}
    for value in values:
        if match := _YEAR_LAST.search(value[:LONGEST_DATE]):
            first, second = int(match[1]), int(match[3])
            if first != second and 0 < min(first, second) <= 12 and max(first, second) <= 31:
                found.setdefault((first > 12, second > 12), value)
    return found.get((True, False), ""), found.get((False, True), ""), found.get((False, False), "")


def _parsed(value: str, day_first: bool) -> Date | None:
    if len(value) > LONGEST_DATE or _MERE_NUMBER.fullmatch(value):
        return None
    if not re.search(r"\d{4}", value) and not _SHORT_DATE.match(value):
        return None
    with contextlib.suppress(ValueError, ArithmeticError):
        if match := _ISO_DAY.fullmatch(value):
            return Date(*datetime.date(*map(int, match.groups())).timetuple()[:3])
        # With `dayfirst`, dateutil would also read 2021/03/04 as the 3rd of April.
        day_first = day_first and bool(_YEAR_LAST.search(value))
        one, other = (
            parser.parse(value, default=default, dayfirst=day_first, ignoretz=True)
            for default in _DEFAULTS
        )
        if one.year == other.year:
            month = one.month if one.month == other.month else 0
            return Date(one.year, month, one.day if month and one.day == other.day else 0)
    return None


def _formatted(value: str, date_format: str) -> Date | None:
    """What follows the date after a space, such as a time, need not be in the format."""
    if date_format in _COUNTS_FROM:
        start, units = _COUNTS_FROM[date_format]
        with contextlib.suppress(ValueError, ArithmeticError):
            return Date(*(start + datetime.timedelta(float(value) // units)).timetuple()[:3])
        return None
    has_day = re.search("%[djxc]", date_format)
    has_month = has_day or re.search("%[mbB]", date_format)
    for text in (value, " ".join(value.split()[: len(date_format.split())])):
        with contextlib.suppress(ValueError, re.error):
            date = datetime.datetime.strptime(text, date_format)
            return Date(date.year, date.month if has_month else 0, date.day if has_day else 0)
    return None
