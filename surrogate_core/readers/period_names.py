"""Runs of columns such as `week 1`, `W02` and `orders_wk10`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from surrogate_core.readers.table import name_key

_NUMBERED = re.compile(r"(.*?)(\d{1,4})(\D*)")
_CLEAR_UNIT = re.compile(r"(period|week|wk|month|day|quarter|year)s?$")
_SHORT_UNIT = re.compile(r"(?:^|[\W_])(w|m|mo|d|p|t|y)[\W_]*$")
_EARLIER = re.compile(
    r"(?:^|[\W_])(pre|prior|prev|previous|before|past|last|lag|ago|minus|baseline)(?![a-z])"
)


@dataclass(frozen=True)
class PeriodRun:
    pattern: str
    """The columns' name with a star for the number."""
    columns: tuple[str, ...]
    numbers: tuple[int, ...]

    @property
    def unit(self) -> str | None:
        before = self.pattern.partition("*")[0]
        found = _CLEAR_UNIT.search(name_key(before)) or _SHORT_UNIT.search(before.casefold())
        return found[1] if found else None

    @property
    def rank(self) -> int:
        """How surely the columns are the campaign's periods; 0 if they are not."""
        if _EARLIER.search(self.pattern.casefold()):
            return 0
        if name_key(self.pattern) == "period*":
            return 4
        if len(self.columns) < 2:
            return 0
        if self.unit is not None:
            return 3 if len(self.unit) > 1 or self.unit == "w" else 2
        return int(name_key(self.pattern) in ("*", "orders*", "purchases*", "revenue*", "sales*"))


def period_runs(columns: Iterable[str]) -> list[PeriodRun]:
    """Every set of columns whose names differ only in their last number, each in numeric order."""
    members: defaultdict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for column in columns:
        if found := _NUMBERED.fullmatch(column):
            if found[1].endswith((" -", "_-")):
                # `week -1` is before the start, unlike `week-1`.
                continue
            pattern = f"{found[1]}*{found[3]}"
            members[name_key(pattern)].append((int(found[2]), column, pattern))
    runs = (zip(*sorted(group), strict=True) for group in members.values())
    return [PeriodRun(patterns[0], names, numbers) for numbers, names, patterns in runs]


def likeliest_runs(columns: Iterable[str]) -> list[PeriodRun]:
    runs = period_runs(columns)
    best = max((run.rank for run in runs), default=0)
    return [run for run in runs if best and run.rank == best]
