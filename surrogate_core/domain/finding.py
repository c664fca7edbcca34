"""The result of a check. Texts are plain and may quote users' column names."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Level: TypeAlias = Literal["ok", "skipped", "warning", "problem"]
"""`skipped`: the check could not be made, or has no bearing on this verdict."""


@dataclass(frozen=True)
class Point:
    series: str
    label: str
    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Evidence:
    """A small chart: labels along one axis, values along the other, one colour a series."""

    kind: Literal["bars", "lines"]
    label_axis: str
    value_axis: str
    points: tuple[Point, ...]
    guide: float | None = None
    """A value worth a reference line."""


@dataclass(frozen=True)
class Finding:
    code: str
    level: Level
    title: str
    message: str
    advice: str = ""
    evidence: Evidence | None = None
    withholds: bool = False
    """The test cannot support any verdict."""

    @property
    def flagged(self) -> bool:
        return self.level in ("warning", "problem")
