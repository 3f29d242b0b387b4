"""Reads a field's values as dates, numbers or categories, and sorts its documents into groups."""

import collections
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from jetools.runtime.arrays import Doubles
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.messages import counted, note, warn
from jetools.topic_trends.dates import (
    COUNTED_FORMATS,
    AmbiguousValue,
    check_not_short_months,
    check_unambiguous,
    read_counts,
    read_dates,
    without_time,
)
from jetools.topic_trends.fields import FILTERED, FieldCollector
from jetools.topic_trends.groups import (
    LEFT_OUT,
    PERIODS,
    Bin,
    Group,
    Grouping,
    check_group_count,
    period_of,
    range_of,
    range_start,
)
from jetools.topic_trends.numbers import are_versions, check_one_notation, read_numbers

# How tables spell a missing number or date. Among categories, "none" or "NA" may be a real one.
_MISSING = re.compile(r"#?n/?a|n\.[ad]\.|na[nt]|null|none|unknown|undated|\\n|[-–—?.]+", re.I)
# Unasked, a field holds numbers or dates if this part of the documents with a value have one. So a
# few slips are left out, but ratings such as "1", "2" and "many" stay categories.
CLEAR_MAJORITY = 0.9
# Unasked, dates are grouped by the longest period of which they span at least so many.
FEWEST_PERIODS = 4
# Among enough documents to tell, a field with more groups than this for each is no grouping.
NEARLY_UNIQUE, ENOUGH_DOCUMENTS = 0.8, 20
# Whole numbers between these are years, of which each may well have one document.
FIRST_YEAR, LAST_YEAR = 1000, 2200


def read_columns(
    collected: Sequence[FieldCollector], bin: Bin | None, date_format: str | None, alone: bool
) -> list["Column"]:
    """A period as `bin` is for the first field of dates, and a width for the first ordered one.

    `alone` says that there is one field, which `bin` and `date_format` must therefore fit.
    """
    columns, insists = [], alone and bool(bin or date_format)
    for collector in collected:
        columns.append(column := Column(collector, bin, date_format, insists))
        bin = None if column.bin else bin
    if bin:
        raise columns[0].refuse_bin(bin)
    return columns


class Column:
    """A field's values, read once as the `kind` "dates", "numbers" or "categories".

    It keeps the `bin` that it is offered if that suits its kind. A period prefers dates to numbers,
    as for 20210325. `insists` lets a bare majority decide, as the user has said that the field is
    ordered.
    """

    def __init__(
        self, collected: FieldCollector, bin: Bin | None, date_format: str | None, insists: bool
    ) -> None:
        self.field, self._documents = collected.field, collected.first_documents
        self._values = [unicodedata.normalize("NFC", value) for value in collected.values]
        self._codes = np.frombuffer(collected.codes, np.int32)
        self._uses = np.bincount(self._codes[self._codes != FILTERED], None, len(self._values))
        if not self._uses[1:].any():
            raise JetoolsError(
                f"no document has a value in the field {self.field!r}. Check its name."
            )
        self._present = np.array([bool(v and not _MISSING.fullmatch(v)) for v in self._values])
        self._needed = 0.5 if insists else CLEAR_MAJORITY
        self._parsed: Sequence[Any] = []
        try:
            self.kind = self._read(bin, date_format, insists)
        except AmbiguousValue as error:
            raise self._error(self._values.index(error.value), str(error)) from None
        if collected.rounded and self.kind != "dates":
            raise collected.too_many_values(self._documents[-1])
        suits = self.kind == "dates" or (self.kind == "numbers" and bin not in PERIODS)
        self.bin = bin if suits else None

    def grouping(self, bin: Bin | None) -> Grouping:
        """Without a `bin`, each number is a group, and dates get a period that suits their span."""
        found: Sequence[tuple[Any, Group] | None]
        if self.kind == "categories":
            found = self._categories()
        else:
            group_of = self._grouper(bin or self.default_bin())
            found = [None if value is None else group_of(value) for value in self._parsed]
        groups = dict(sorted(dict(filter(None, found)).items(), key=lambda item: item[0]))
        check_group_count(self.field, len(groups))
        places = {order: place for place, order in enumerate(groups)}
        # FILTERED is -1, so it picks the last entry.
        of_value = np.array([LEFT_OUT if one is None else places[one[0]] for one in (*found, None)])
        return Grouping(self.field, self.kind, list(groups.values()), of_value[self._codes])

    def default_bin(self) -> Bin | None:
        if self.kind != "dates":
            return None
        dates = list(filter(None, self._parsed))
        months = [12 * date.year + max(date.month - 1, 0) for date in dates]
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
            for period in PERIODS[:0:-1]:
                known = all(getattr(date, _part_needed(period)) for date in values)
                if known and len({period_of(date, period)[0] for date in set(values)}) <= most:
                    return period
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
            if len({range_start(value, width) for value in values}) <= most
            and not (whole and width % 1)
        )

    def value(self, document: int) -> str:
        return without_time(self._values[max(int(self._codes[document]), 0)])

    def numbers(self) -> Doubles:
        """Each document's value in a field of numbers, or NaN."""
        numbers = [np.nan if number is None else float(number) for number in self._parsed]
        return np.asarray(np.array([*numbers, np.nan])[self._codes])

    def nearly_unique(self, grouping: Grouping) -> str | None:
        """The cause and the remedy, if nearly every document is a group of its own."""
        groups, documents = grouping.groups, int(grouping.sizes.sum())
        if documents < ENOUGH_DOCUMENTS or len(groups) < NEARLY_UNIQUE * documents:
            return None
        remedy = "Choose a field that documents share, or give --date-format if it holds dates."
        if self.kind == "numbers":
            remedy = "Give --bin N for ranges, or --date-format excel for a spreadsheet's days."
        if self.kind == "dates" or all(
            isinstance(group.key, int) and FIRST_YEAR <= group.key <= LAST_YEAR for group in groups
        ):
            return None
        return (
            f"the field {self.field!r} has {len(groups):,} values in {documents:,} documents, such "
            f"as {groups[0].name!r:.60}, so it makes no groups to compare. {remedy}"
        )

    def describe(self, grouping: Grouping, use: str = "") -> None:
        """Says what was decided, and what was left out. `use` replaces the list of groups."""
        groups = grouping.groups
        span = "" if self.kind == "categories" else f", from {groups[0].name} to {groups[-1].name}"
        note(f"read {self.field!r} as {self.kind}: {use or counted(len(groups), 'group') + span}")
        missing = self._uses[0] if self.kind == "categories" else self._uses[~self._present].sum()
        if missing:
            warn(f"left out {counted(int(missing), 'document')} with no value for {self.field!r}")
        if unread := [i for i, v in enumerate(self._parsed) if v is None and self._present[i]]:
            warn(
                f"left out {counted(int(self._uses[unread].sum()), 'document')} whose "
                f"{self.field!r} is not one of its {self.kind}, such as "
                f"{self._values[unread[0]]!r:.60} in {self._documents[unread[0]]}"
            )

    def refuse_bin(self, bin: Bin) -> JetoolsError:
        if self.kind == "numbers":
            return self._error(
                next(i for i, number in enumerate(self._parsed) if number is not None),
                f"it is a number, not a date, so it has no {bin}. Give --bin N for ranges, or "
                "--date-format unix for seconds or milliseconds since 1970, or --date-format excel "
                "for a spreadsheet's day numbers.",
            )
        numbers, dates = read_numbers(self._values), read_dates(self._values, None)
        odd = (i for i in np.flatnonzero(self._present).tolist() if not (numbers[i] or dates[i]))
        return self._error(
            next(odd, 1),
            "--bin needs a field of numbers or dates, and too few of its values are. Leave --bin "
            "out to compare categories, or give --date-format.",
        )

    def _read(self, bin: Bin | None, date_format: str | None, insists: bool) -> str:
        if date_format in COUNTED_FORMATS:
            if self._accept(read_counts(self._values, date_format, recent=not insists)):
                return "dates"
        elif date_format and self._accept(read_dates(self._values, date_format)):
            return "dates"
        if date_format and insists:
            unread = (i for i in np.flatnonzero(self._present).tolist() if self._parsed[i] is None)
            raise self._error(next(unread, 1), f"it does not fit --date-format {date_format}.")
        # Codes such as 007 and versions such as 1.10 are names, unless the user asks for ranges.
        codes = not insists and (
            any(re.fullmatch(r"0\d+", value) for value in self._values)
            or are_versions(self._values)
        )
        numbers = read_numbers(self._values)
        are_numbers = not codes and self._accept(numbers)
        if are_numbers:
            check_one_notation(self._values)
            # A spreadsheet's days look like prices, so only asking for a period makes them dates.
            for name in list(COUNTED_FORMATS)[: 2 if bin in PERIODS else 0 if bin else 1]:
                if self._accept(read_counts(self._values, name, recent=True)):
                    return "dates"
        if are_numbers and bin not in PERIODS:
            self._parsed = numbers
            return "numbers"
        # A spreadsheet may have saved the year 1990 as 1990.0.
        plain = [
            f"{number.normalize():f}" if number and are_numbers else value
            for number, value in zip(numbers, self._values, strict=True)
        ]
        if not codes and self._accept(dates := read_dates(plain, None)):
            check_unambiguous(plain, dates)
            return "dates"
        check_not_short_months(self._values)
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
            return lambda number: range_of(number, width, whole)
        if isinstance(bin, Decimal) and bin != bin.to_integral_value():
            raise UsageError(f"--bin {bin}: dates are grouped by whole years, or by a period.")
        if not isinstance(bin, str) or bin == "year":
            width = bin if isinstance(bin, Decimal) else Decimal(1)
            return lambda date: range_of(Decimal(date.year), width, True)
        for code, date in enumerate(self._parsed):
            if date and not getattr(date, _part_needed(bin)):
                raise self._error(code, f"it has no {_part_needed(bin)}. Give --bin year.")
        return lambda date: period_of(date, bin)

    def _error(self, code: int, message: str) -> JetoolsError:
        value = f"{self._values[code]!r:.80}"
        return JetoolsError(f"{self._documents[code]}: {self.field!r} is {value}: {message}")


def _part_needed(period: str) -> str:
    return "month" if period in ("quarter", "month") else "day"


def _natural_order(name: str) -> tuple[tuple[str | int, ...], str]:
    """Puts "wave 2" before "wave 10"."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return tuple(int(part) if place % 2 else part for place, part in enumerate(parts)), name
