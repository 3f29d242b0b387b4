"""Things in an input that deserve a warning, counted so that each kind is reported once."""

import dataclasses

from jetools.runtime.messages import counted, warn


@dataclasses.dataclass(frozen=True)
class Oddity:
    """One kind of warning. In `message`, {count} counts `noun`s and {first} is the first place."""

    noun: str
    message: str


class Oddities:
    """How often each kind was met, and where first."""

    def __init__(self) -> None:
        self.oddities: dict[Oddity, tuple[int, str]] = {}

    def add(self, oddity: Oddity, place: str, count: int = 1) -> None:
        so_far, first = self.oddities.get(oddity, (0, place))
        self.oddities[oddity] = so_far + count, first

    def add_all(self, later: "Oddities") -> None:
        for oddity, (count, place) in later.oddities.items():
            self.add(oddity, place, count)

    def warn(self) -> None:
        for oddity, (count, first) in self.oddities.items():
            warn(oddity.message.format(count=counted(count, oddity.noun), first=first))
