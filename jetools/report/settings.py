"""What an analyst asks of a report beyond the model itself."""

import dataclasses
from collections.abc import Iterable, Mapping

from jetools.runtime.errors import UsageError
from jetools.topic_trends.fields import Where, parse_where
from jetools.topic_trends.groups import Bin, check_date_format, parse_bin

# Each field has a section of charts, so this bounds the page's size.
MAX_FIELDS = 5


@dataclasses.dataclass(frozen=True)
class Comparison:
    """The fields to compare by. `bin` is for the first that holds numbers or dates."""

    fields: list[str]
    bin: Bin | None
    date_format: str | None
    where: Where

    @classmethod
    def of(
        cls,
        by: str | Iterable[str] | None,
        bin: str | float | None,
        date_format: str | None,
        where: str | Iterable[str] | Mapping[str, object] | None,
    ) -> "Comparison":
        fields = [by] if isinstance(by, str) else list(dict.fromkeys(by or ()))
        check_date_format(date_format)
        if len(fields) > MAX_FIELDS:
            raise UsageError(f"a report compares by at most {MAX_FIELDS} fields. Drop some --by.")
        if not fields and (bin, date_format) != (None, None):
            raise UsageError("--bin and --date-format are for a field. Name it with --by.")
        return cls(fields, parse_bin(bin), date_format, parse_where(where))
