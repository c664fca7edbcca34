"""95% intervals for statistics of doubly robust scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from surrogate_core.arrays import Floats

Z95 = 1.959963984540054

Statistic: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]
"""From customers' scores to estimates and their standard errors."""


@dataclass(frozen=True)
class Interval:
    """All three are NaN where the quantity is not estimable."""

    estimate: float
    low: float
    high: float

    @property
    def estimable(self) -> bool:
        return not np.isnan(self.estimate)

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.estimate, f"{name}_low": self.low, f"{name}_high": self.high}

    def __mul__(self, factor: float) -> "Interval":
        low, high = sorted([self.low * factor, self.high * factor])
        return Interval(self.estimate * factor + 0.0, low + 0.0, high + 0.0)


@dataclass(frozen=True, eq=False)
class Band:
    """Many intervals at once."""

    estimate: Floats
    low: Floats
    high: Floats

    def __getitem__(self, place: int) -> Interval:
        return Interval(float(self.estimate[place]), float(self.low[place]), float(self.high[place]))

    def columns(self, name: str) -> dict[str, Floats]:
        return {name: self.estimate, "low": self.low, "high": self.high}


@dataclass(frozen=True, eq=False)
class EffectScores:
    """One doubly robust score a customer.

    When the horizon is not observed, `central` lies halfway between "the effect stops now" and "the index
    is right", and an interval spans both readings and the imputer's own uncertainty.
    """

    central: Floats
    half_gap: Floats | None = None
    """Added to `central` it gives the index's reading; taken away, the other."""
    redraws: Floats | None = None
    """Changes to the index's reading under imputers refitted on resampled history, one row a draw."""
    pooling: Floats | None = None
    """Added to `central`, it gives a small arm the noise of both. No standard error falls below theirs."""

    @property
    def projected(self) -> bool:
        return self.half_gap is not None

    @property
    def if_effect_stops(self) -> "EffectScores":
        if self.half_gap is None:
            return self
        return replace(self, central=self.central - self.half_gap, half_gap=None, redraws=None)

    @property
    def if_index_holds(self) -> "EffectScores":
        if self.half_gap is None:
            return self
        return replace(self, central=self.central + self.half_gap, half_gap=None)

    def in_money(self, value: float, cost: Floats | float) -> "EffectScores":
        parts = (
            None if part is None else part * value for part in (self.half_gap, self.redraws, self.pooling)
        )
        return EffectScores(self.central * value - cost, *parts)

    def band(self, statistic: Statistic, inflation: float = 1.0, z: float = Z95) -> Band:
        """`inflation` multiplies the standard errors that come from sampling customers."""
        if self.projected:
            one, other = (
                end.band(statistic, inflation, z) for end in (self.if_effect_stops, self.if_index_holds)
            )
            middle = (one.estimate + other.estimate) / 2
            return Band(middle, np.minimum(one.low, other.low), np.maximum(one.high, other.high))
        estimate, error = statistic(self.central)
        if self.pooling is not None:
            error = np.maximum(error, statistic(self.central + self.pooling)[1])
        error = error * inflation
        if self.redraws is not None:
            shifts = np.array([statistic(self.central + change)[0] for change in self.redraws]) - estimate
            error = np.sqrt(error**2 + np.mean(shifts**2, axis=0))
        return Band(estimate, estimate - z * error, estimate + z * error)

    def mean(self, weights: Floats | float = 1.0, inflation: float = 1.0) -> Interval:
        """The mean over all customers of weight times effect."""
        return self.band(lambda scores: mean_and_error(weights * scores), inflation)[0]


def mean_and_error(contributions: Floats) -> tuple[Floats, Floats]:
    error = contributions.std(ddof=1) / np.sqrt(len(contributions))
    return np.array([contributions.mean()]), np.array([error])


def smaller_of(one: Interval, other: Interval) -> Interval:
    """An interval for the smaller of two quantities."""
    return Interval(min(one.estimate, other.estimate), min(one.low, other.low), min(one.high, other.high))
