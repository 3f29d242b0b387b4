"""Sorts documents into groups by a field: its categories, ranges of its numbers, or periods."""

import array
import collections
import dataclasses
import datetime
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_FLOOR, Decimal, InvalidOperation
from typing import Any

import numpy as np

from jetools.corpus.reading.documents import FieldValues
from jetools.runtime.arrays import Counts
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.messages import counted, note, warn
from jetools.topic_trends.dates import (
    AmbiguousValue,
    Date,
    check_unambiguous,
    read_dates,
    without_time,
)
from jetools.topic_trends.numbers import check_one_notation, read_numbers

# A width of ranges, or one of PERIODS.
Bin = Decimal | str
PERIODS = ("year", "month", "day")
LEFT_OUT = -1

# These bound the memory. A field with more is an id or a text, not a grouping.
MAX_VALUES, MAX_VALUE_CHARACTERS, MAX_GROUPS = 200_000, 10_000_000, 10_000
# How tables spell a missing number or date. Among categories, "none" or "NA" may be a real one.
_MISSING = re.compile(r"#?n/?a|n\.[ad]\.|na[nt]|null|none|unknown|undated|\\n|[-–—?.]+", re.I)
# Unasked, a field holds numbers or dates if this part of the documents with a value have one. So a
# few slips are left out, but ratings such as "1", "2" and "many" stay categories.
CLEAR_MAJORITY = 0.9
# Unasked, dates are grouped by the longest period of which they span at least so many.
FEWEST_PERIODS = 4


@dataclasses.dataclass(frozen=True)
class Group:
    """`key` is a category, a period such as "2021-03", or the number at which a range starts.

    `start` and `end` place a range or period on an axis, dates in years; a category has neither.
    """

    key: str | int | float
    name: str
    start: float | None = None
    end: float | None = None


@dataclasses.dataclass(frozen=True)
class Grouping:
    """`of_document` has each document's index in `groups`, or LEFT_OUT. `kind` is as `Column`'s."""

    field: str
    kind: str
    groups: list[Group]
    of_document: Counts

    def only(self, kept: Counts) -> "Grouping":
        """With these groups, in this order. The others' documents are left out."""
        # LEFT_OUT is -1, so it picks the last entry.
        places = np.full(len(self.groups) + 1, LEFT_OUT)
        places[kept] = np.arange(len(kept))
        groups = [self.groups[group] for group in kept]
        return dataclasses.replace(self, groups=groups, of_document=places[self.of_document])


def parse_bin(given: str | float | None) -> Bin | None:
    if given is None or (text := str(given).strip().lower()) in PERIODS:
        return None if given is None else text
    try:
        if Decimal("1e-12") <= (width := Decimal(text)) <= Decimal("1e15"):
            return width
    except InvalidOperation:
        pass
    raise UsageError(f"--bin must be a positive number, year, month or day, not {given!r:.60}.")


def check_date_format(date_format: str | None) -> None:
    if date_format not in (None, "unix", "excel") and not re.search("%[Yyxc]", date_format or ""):
        raise UsageError(
            f"--date-format {date_format} has no year. Give a format such as %d/%m/%Y, or unix, "
            "or excel."
        )


class FieldCollector:
    """Keeps one field's distinct values, and a small number for each document."""

    def __init__(self, field: str) -> None:
        self.field = field
        # Number 0 is the missing value.
        self.numbers: dict[str, int] = {"": 0}
        self.first_documents = [""]
        self.codes = array.array("i")
        self._characters = 0

    def add(self, names: Sequence[str], fields: Iterable[FieldValues]) -> None:
        for name, values in zip(names, fields, strict=True):
            value = without_time(" ".join(values.get(self.field, "").split()))
            if (code := self.numbers.get(value)) is None:
                code = self.numbers[value] = len(self.numbers)
                self.first_documents.append(name[:200])
                self._characters += len(value)
                if code > MAX_VALUES or self._characters > MAX_VALUE_CHARACTERS:
                    raise JetoolsError(
                        f"{name}: the field {self.field!r} has too many different values to group "
                        f"by: over {MAX_VALUES:,}, or very long ones. Round them first."
                    )
            self.codes.append(code)


class Column:
    """A field's values, read once as the `kind` "dates", "numbers" or "categories".

    `wants_dates` prefers dates to numbers, as for 20210325. `insists` lets a bare majority decide,
    as the user has said that the field is ordered.
    """

    def __init__(
        self, collected: FieldCollector, date_format: str | None, wants_dates: bool, insists: bool
    ) -> None:
        self.field, self._documents = collected.field, collected.first_documents
        self._values = [unicodedata.normalize("NFC", value) for value in collected.numbers]
        self._codes = np.frombuffer(collected.codes, np.int32)
        self._uses = np.bincount(self._codes, minlength=len(self._values))
        if not self._uses[1:].any():
            raise JetoolsError(f"no document has a value in the field {self.field!r}. Check --by.")
        self._present = np.array([bool(v and not _MISSING.fullmatch(v)) for v in self._values])
        self._needed = 0.5 if insists else CLEAR_MAJORITY
        self._parsed: Sequence[Any] = []
        try:
            self.kind = self._read(date_format, wants_dates, insists)
        except AmbiguousValue as error:
            raise self._error(self._values.index(error.value), str(error)) from None

    def grouping(self, bin: Bin | None) -> Grouping:
        """Without a `bin`, each number is a group, and dates get a period that suits their span."""
        found: Sequence[tuple[Any, Group] | None]
        if self.kind == "categories":
            found = self._categories()
        else:
            group_of = self._grouper(bin or self.default_bin())
            found = [None if value is None else group_of(value) for value in self._parsed]
        groups = dict(sorted(dict(filter(None, found)).items(), key=lambda item: item[0]))
        if len(groups) > MAX_GROUPS:
            raise JetoolsError(
                f"the field {self.field!r} makes {len(groups):,} groups, and the limit is "
                f"{MAX_GROUPS:,}. Give a wider --bin, or choose another field."
            )
        places = {order: place for place, order in enumerate(groups)}
        of_value = np.array([LEFT_OUT if one is None else places[one[0]] for one in found])
        return Grouping(self.field, self.kind, list(groups.values()), of_value[self._codes])

    def default_bin(self) -> Bin | None:
        if self.kind != "dates":
            return None
        dates = list(filter(None, self._parsed))
        months = [12 * date.year + date.month for date in dates]
        years = max(months) // 12 - min(months) // 12 + 1
        if years >= FEWEST_PERIODS or not all(date.month for date in dates):
            return "year"
        by_month = max(months) - min(months) + 1 >= FEWEST_PERIODS
        return "month" if by_month or not all(date.day for date in dates) else "day"

    def bin_for(self, most: int) -> Bin | None:
        """The narrowest round bin that gives at most `most` groups. None if the values do."""
        if self.kind == "categories":
            return None
        values = [value for value in self._parsed if value is not None]
        if self.kind == "dates":
            periods = [(date.year, date.month, date.day) for date in values]
            for size in (3, 2):
                if all(p[size - 1] for p in periods) and len({p[:size] for p in periods}) <= most:
                    return PERIODS[size - 1]
            values = [Decimal(date.year) for date in values]
        if len(set(values)) <= most:
            return "year" if self.kind == "dates" else None
        unit = Decimal(10) ** ((max(values) - min(values)) / most).adjusted()
        widths: Iterable[Decimal] = (
            unit * Decimal(factor) for factor in ("1", "2", "2.5", "5", "10", "20")
        )
        whole = all(value == value.to_integral_value() for value in values)
        return next(
            width
            for width in widths
            if len({_floor(value, width) for value in values}) <= most and not (whole and width % 1)
        )

    def value(self, document: int) -> str:
        return self._values[int(self._codes[document])]

    def describe(self, grouping: Grouping) -> None:
        """Says what was decided, and what was left out."""
        groups = grouping.groups
        span = "" if self.kind == "categories" else f", from {groups[0].name} to {groups[-1].name}"
        note(f"read {self.field!r} as {self.kind}: {counted(len(groups), 'group')}{span}")
        missing = self._uses[0] if self.kind == "categories" else self._uses[~self._present].sum()
        if missing:
            warn(f"left out {counted(int(missing), 'document')} with no value for {self.field!r}")
        if unread := [i for i, v in enumerate(self._parsed) if v is None and self._present[i]]:
            warn(
                f"left out {counted(int(self._uses[unread].sum()), 'document')} whose "
                f"{self.field!r} is not one of its {self.kind}, such as "
                f"{self._values[unread[0]]!r:.60} in {self._documents[unread[0]]}"
            )

    def refuse_categories(self) -> JetoolsError:
        numbers, dates = read_numbers(self._values), read_dates(self._values, None)
        odd = (i for i in np.flatnonzero(self._present).tolist() if not (numbers[i] or dates[i]))
        return self._error(
            next(odd, 1),
            "--bin needs a field of numbers or dates, and too few of its values are. Leave --bin "
            "out to compare categories, or give --date-format.",
        )

    def _read(self, date_format: str | None, wants_dates: bool, insists: bool) -> str:
        if date_format and self._accept(read_dates(self._values, date_format)):
            return "dates"
        if date_format and insists:
            unread = (i for i in np.flatnonzero(self._present).tolist() if self._parsed[i] is None)
            raise self._error(next(unread, 1), f"it does not fit --date-format {date_format}.")
        # Codes such as 007 and 01234 are names, unless the user asks for ranges.
        codes = not insists and any(re.fullmatch(r"0\d+", value) for value in self._values)
        numbers = read_numbers(self._values)
        are_numbers = not codes and self._accept(numbers)
        if are_numbers:
            check_one_notation(self._values)
        if are_numbers and not wants_dates:
            return "numbers"
        # A spreadsheet may have saved the year 1990 as 1990.0.
        plain = [
            f"{number.normalize():f}" if number and are_numbers else value
            for number, value in zip(numbers, self._values, strict=True)
        ]
        if not codes and self._accept(dates := read_dates(plain, None)):
            check_unambiguous(plain, dates)
            return "dates"
        if are_numbers and insists:
            raise self._error(
                next(i for i, number in enumerate(numbers) if number is not None),
                "it is a number, not a date. Give --bin N for ranges, or --date-format unix for "
                "seconds since 1970, or --date-format excel for a spreadsheet's day numbers.",
            )
        self._parsed = numbers if are_numbers else []
        return "numbers" if are_numbers else "categories"

    def _accept(self, parsed: Sequence[Any]) -> bool:
        self._parsed = parsed
        read = self._uses[[value is not None for value in parsed]].sum()
        return bool(read and read >= self._needed * self._uses[self._present].sum())

    def _categories(self) -> list[tuple[Any, Group] | None]:
        """Spellings that differ only in case are one category, named by the commonest."""
        spellings: dict[str, collections.Counter[str]] = collections.defaultdict(
            collections.Counter
        )
        for value, uses in zip(self._values[1:], self._uses[1:].tolist(), strict=True):
            spellings[value.casefold()][value] += uses
        if varied := next((list(found) for found in spellings.values() if len(found) > 1), None):
            note(f"{self.field!r}: spellings such as {varied[0]!r} and {varied[1]!r} count as one")
        names = [spellings[value.casefold()].most_common(1)[0][0] for value in self._values[1:]]
        return [None, *((_natural_order(name), Group(name, name)) for name in names)]

    def _grouper(self, bin: Bin | None) -> Callable[[Any], tuple[Any, Group]]:
        if self.kind == "numbers":
            whole = all(
                value is None or value == value.to_integral_value() for value in self._parsed
            )
            width = bin if isinstance(bin, Decimal) else None
            return lambda number: _range(number, width, whole)
        if isinstance(bin, Decimal) and bin != bin.to_integral_value():
            raise UsageError(f"--bin {bin}: dates are grouped by whole years, or by month or day.")
        if bin not in ("month", "day"):
            width = bin if isinstance(bin, Decimal) else Decimal(1)
            return lambda date: _range(Decimal(date.year), width, True)
        for code, date in enumerate(self._parsed):
            if date and not getattr(date, str(bin)):
                raise self._error(code, f"it has no {bin}. Give --bin year.")
        return lambda date: _period(date, bin == "day")

    def _error(self, code: int, message: str) -> JetoolsError:
        value = f"{self._values[code]!r:.80}"
        return JetoolsError(f"{self._documents[code]}: {self.field!r} is {value}: {message}")


def _floor(number: Decimal, width: Decimal) -> Decimal:
    return (number / width).to_integral_value(ROUND_FLOOR) * width


def _range(number: Decimal, width: Decimal | None, whole: bool) -> tuple[Decimal, Group]:
    """Among `whole` numbers, a range is named by its first and last, as in 1860–1869."""
    start = _floor(number, width) if width else number
    end, name = start + (width or 0), f"{start.normalize():f}"
    if width and not (whole and width == width.to_integral_value()):
        name += f" to <{end.normalize():f}"
    elif width and width > 1:
        name += f"{' to ' if start < 0 else '–'}{(end - 1).normalize():f}"
    key = int(start) if start == start.to_integral_value() else float(start)
    return start, Group(key, name, float(start), float(end))


def _period(date: Date, by_day: bool) -> tuple[str, Group]:
    name = f"{date.year:04}-{date.month:02}" + (f"-{date.day:02}" if by_day else "")
    index, parts = date.month - 1, 12
    if by_day:
        index = datetime.date(date.year, date.month, date.day).timetuple().tm_yday - 1
        parts = datetime.date(date.year, 12, 31).timetuple().tm_yday
    return name, Group(name, name, date.year + index / parts, date.year + (index + 1) / parts)


def _natural_order(name: str) -> tuple[tuple[str | int, ...], str]:
    """Puts "wave 2" before "wave 10"."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return tuple(int(part) if place % 2 else part for place, part in enumerate(parts)), name
