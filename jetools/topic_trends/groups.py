"""Groups of documents: categories, ranges of numbers, periods, and pairs of those."""

import calendar
import dataclasses
import datetime
import re
from decimal import ROUND_FLOOR, Decimal, InvalidOperation
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import Counts
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.topic_trends.dates import Date

# A width of ranges, or one of PERIODS.
Bin = Decimal | str
PERIODS = ("year", "quarter", "month", "week", "day")
LEFT_OUT = -1
# This bounds the memory. A field with more groups is an id or a text.
MAX_GROUPS = 10_000


@dataclasses.dataclass(frozen=True)
class Group:
    """`key` is a category, a period such as "2021-03", or the number at which a range starts.

    `start` and `end` place a range or period on an axis, dates in years; a category has neither.
    """

    key: Any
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

    @property
    def sizes(self) -> Counts:
        """The documents in each group."""
        return np.bincount(self.of_document[self.of_document != LEFT_OUT], None, len(self.groups))

    def without(self, dropped: NDArray[np.bool_]) -> "Grouping":
        """Leaves out the flagged documents, and any group that has no others."""
        rest = dataclasses.replace(self, of_document=np.where(dropped, LEFT_OUT, self.of_document))
        return rest.only(np.flatnonzero(rest.sizes))

    def crossed(self, other: "Grouping") -> "Grouping":
        """A group for each pair of one of these and one of the `other` that has documents."""
        kept = (self.of_document != LEFT_OUT) & (other.of_document != LEFT_OUT)
        cells = (self.of_document * len(other.groups) + other.of_document)[kept]
        of_document, field = np.full(len(kept), LEFT_OUT), f"{self.field}, {other.field}"
        cells, of_document[kept] = np.unique(cells, return_inverse=True)
        check_group_count(field, len(cells))
        rows, columns = np.divmod(cells, len(other.groups))
        pairs = ((self.groups[i], other.groups[j]) for i, j in zip(rows, columns, strict=True))
        groups = [Group((one.key, two.key), f"{one.name}, {two.name}") for one, two in pairs]
        return Grouping(field, "categories", groups, of_document)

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
    raise UsageError(
        f"--bin must be a positive number, year, quarter, month, week or day, not {given!r:.60}."
    )


def check_date_format(date_format: str | None) -> None:
    if date_format not in (None, "unix", "excel") and not re.search("%[Yyxc]", date_format or ""):
        raise UsageError(
            f"--date-format {date_format} has no year. Give a format such as %d/%m/%Y, or unix, "
            "or excel."
        )


def check_group_count(field: str, count: int) -> None:
    if count > MAX_GROUPS:
        raise JetoolsError(
            f"the field {field!r} makes {count:,} groups, and the limit is {MAX_GROUPS:,}. Give a "
            "wider --bin, or choose another field."
        )


def range_start(number: Decimal, width: Decimal) -> Decimal:
    return (number / width).to_integral_value(ROUND_FLOOR) * width


def range_of(number: Decimal, width: Decimal | None, whole: bool) -> tuple[Decimal, Group]:
    """Among `whole` numbers, a range is named by its first and last, as in 1860–1869."""
    start = range_start(number, width) if width else number
    end, name = start + (width or 0), f"{start.normalize():f}"
    if width and not (whole and width == width.to_integral_value()):
        name += f" to <{end.normalize():f}"
    elif width and width > 1:
        name += f"{' to ' if start < 0 else '–'}{(end - 1).normalize():f}"
    key = int(start) if start == start.to_integral_value() else float(start)
    return start, Group(key, name, float(start), float(end))


def period_of(date: Date, period: str) -> tuple[str, Group]:
    """The date's quarter, month, week or day. Weeks start on Monday, and are numbered as in ISO."""
    if period in ("quarter", "month"):
        parts = 4 if period == "quarter" else 12
        index = (date.month - 1) * parts // 12
        name = f"{date.year:04}-" + (f"Q{index + 1}" if period == "quarter" else f"{index + 1:02}")
        return name, Group(name, name, date.year + index / parts, date.year + (index + 1) / parts)
    day, days = datetime.date(date.year, date.month, date.day), 1
    name = day.isoformat()
    if period == "week":
        year, week, _ = day.isocalendar()
        day, days, name = datetime.date.fromisocalendar(year, week, 1), 7, f"{year:04}-W{week:02}"
    index, parts = day.timetuple().tm_yday - 1, 365 + calendar.isleap(day.year)
    return name, Group(name, name, day.year + index / parts, day.year + (index + days) / parts)
