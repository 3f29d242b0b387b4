"""Reads a field's values as dates. dateutil parses English and dateparser other languages.

The field as a whole settles the order of day and month, and the language.
"""

import contextlib
import dataclasses
import datetime
import math
import re
import warnings
from collections.abc import Sequence

from dateutil import parser

# No date is longer, with its weekday, time and zone. Parsing long text would only be slow.
LONGEST_DATE = 100
# The units in a day of seconds, milliseconds, microseconds and nanoseconds since 1970.
_UNIX_UNITS = [86_400 * 1000**power for power in range(4)]
# By --date-format: the day that 0 stands for, and the days that a number may stand for unasked,
# which are about those from 1990 to 2040.
COUNTED_FORMATS = {
    "unix": (datetime.date(1970, 1, 1), range(7_300, 25_600)),
    "excel": (datetime.date(1899, 12, 30), range(32_900, 51_200)),
}
# So many differently worded values are shown to dateparser, to find the field's language.
LANGUAGE_SAMPLES = 24
_OTHER_LANGUAGES = {"PARSERS": ["custom-formats", "absolute-time"], "REQUIRE_PARTS": ["year"]}
# dateutil takes what a value lacks from a default, so two defaults reveal what is lacking. Both
# are in leap years and long months, where any day exists.
_DEFAULTS = datetime.datetime(4, 1, 1), datetime.datetime(8, 3, 2)
_ISO_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?)([-/. ]) ?(\d\d?)\2 ?\d{4}(?!\d)")
_SHORT_DATE = re.compile(r"\d\d?([-/.])(\d\d?|[A-Za-z]{3})\1\d\d\b|.*[A-Za-z]{3}")
_HAS_DATE = re.compile(r"\d{4}|\d\d?([-/.])\w{1,3}\1\d\d")
# A time of day, with its fraction, half of the day and zone, as in 10:05:00 GMT+0100 (CET).
_TIME_OF_DAY = re.compile(
    r"(?<=\w)(T|,? (at )?)([01]?\d|2[0-4])([:.])[0-5]\d(\4[0-5]\d([.,]\d+)?)?(?![\d.])"
    r"( ?[AaPp]\.?[Mm]\b\.?)?( ?[A-Z]{1,5}\b)?( ?[-+]\d\d(:?\d\d)?)?( \(.*\))?"
)
_MONTH_AND_TWO_DIGITS = re.compile(r"[A-Za-z]{3}([-/ ])\d\d")
_TWO_YEARS = re.compile(r"\d\d(\d\d)[-/](\d\d)")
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
    """A time stamp's date. Any other value stays as it is."""
    if len(value) > LONGEST_DATE:
        return value
    date = _TIME_OF_DAY.sub("", value, count=1)
    return date if _HAS_DATE.search(date) else value


def day_of_count(value: str) -> Date | None:
    """The day of a number that looks like a count of seconds or days of recent decades."""
    return next(filter(None, (_counted(value, name, True) for name in COUNTED_FORMATS)), None)


def read_counts(values: Sequence[str], date_format: str, recent: bool) -> list[Date | None]:
    """For one of the COUNTED_FORMATS. `recent` takes only numbers that look like such dates."""
    return [_counted(value, date_format, recent) for value in values]


def read_dates(values: Sequence[str], date_format: str | None) -> list[Date | None]:
    """None for what is no date. A date counts as written, whatever its time zone."""
    if date_format is not None:
        dates = [_formatted(value, date_format) for value in values]
    elif _are_school_years(values):
        return [None] * len(values)
    else:
        day_first = _is_day_first(values)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of unknown time zones
            dates = [_parsed(without_time(value), day_first) for value in values]
    return _with_other_language(list(map(without_time, values)), dates, date_format)


def check_not_short_months(values: Sequence[str]) -> None:
    """For a field that holds neither numbers nor dates. Excel writes July 2021 as Jul-21."""
    matches = [_MONTH_AND_TWO_DIGITS.fullmatch(value) for value in values if value]
    if all(match and _formatted(match[0], f"%b{match[1]}%y") for match in matches):
        value = next(filter(None, values))
        raise AmbiguousValue(
            value,
            f"its number may be a year or a day. If it is a year, give --date-format "
            f"'%b{value[3]}%y'. Otherwise write the year too.",
        )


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


def _are_school_years(values: Sequence[str]) -> bool:
    """Whether they are such as 2011-12 and 2012-13, of which the first is then no December."""
    matches = list(filter(None, map(_TWO_YEARS.fullmatch, values)))
    return len(matches) > 1 and all((int(m[1]) + 1) % 100 == int(m[2]) for m in matches)


def _counted(value: str, date_format: str, recent: bool) -> Date | None:
    start, recent_days = COUNTED_FORMATS[date_format]
    with contextlib.suppress(ValueError, ArithmeticError):
        days = number = float(value)
        if date_format == "unix":
            # Seconds reach the year 5000 before they are as many as the milliseconds of 1973.
            days = number / next((u for u in _UNIX_UNITS if abs(number / u) < 1.1e6), 1)
        if not recent or math.floor(days) in recent_days:
            return Date(*(start + datetime.timedelta(math.floor(days))).timetuple()[:3])
    return None


def _with_other_language(
    values: Sequence[str], dates: list[Date | None], date_format: str | None
) -> list[Date | None]:
    """The dates in the language that reads most of the field's words, if English left some."""
    unread = [
        value
        for value, date in zip(values, dates, strict=True)
        if not date and len(value) <= LONGEST_DATE and re.search(r"[^\W\d]", value)
        if re.search(r"(?<!\d)[12]\d{3}(?!\d)", value) or re.search("%[bB]", date_format or "")
    ]
    # A few slips among dates are not worth the seconds that dateparser takes to give up.
    if len(unread) < len(values) / 10 or not re.search("%[bB]", date_format or "%B"):
        return dates
    from dateparser.date import DateDataParser

    def read(value: str, reader: DateDataParser) -> tuple[Date | None, str]:
        with contextlib.suppress(ValueError, ArithmeticError, re.error):
            found = reader.get_date_data(value, [date_format] if date_format else None)
            if found.date_obj and found.period in ("day", "month"):
                year, month, day = found.date_obj.timetuple()[:3]
                return Date(year, month, day if found.period == "day" else 0), found.locale
        return None, ""

    samples = list({re.sub(r"\d", "", value): value for value in unread}.values())[
        :LANGUAGE_SAMPLES
    ]
    any_language = DateDataParser(settings=_OTHER_LANGUAGES, try_previous_locales=False)
    found = sorted({read(value, any_language)[1] for value in samples} - {"", "en", None})
    if not (readers := [DateDataParser(locales=[one], settings=_OTHER_LANGUAGES) for one in found]):
        return dates
    best = max(readers, key=lambda reader: sum(bool(read(v, reader)[0]) for v in samples))
    waiting = set(unread)
    return [read(v, best)[0] if v in waiting else d for v, d in zip(values, dates, strict=True)]


def _formatted(value: str, date_format: str) -> Date | None:
    """What follows the date after a space, such as a time, need not be in the format."""
    has_day = re.search("%[djxc]", date_format)
    has_month = has_day or re.search("%[mbB]", date_format)
    opening = " ".join(value.split()[: len(date_format.split())])
    for text in (value, without_time(value), opening):
        with contextlib.suppress(ValueError, re.error):
            date = datetime.datetime.strptime(text, date_format)
            return Date(date.year, date.month if has_month else 0, date.day if has_day else 0)
    return None
