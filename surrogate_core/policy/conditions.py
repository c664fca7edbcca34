"""The search for up to three conditions on covariates that mark a group of customers."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.readers.cells.dates import day_text

MAX_CONDITIONS = 3
MAX_LEVELS = 40
# A further condition must add this share of the gain that the model sees.
MIN_IMPROVEMENT = 0.03
# A rule with this share of that gain ends the search.
NEAR_ENOUGH = 0.7
# The share of a group that must be on the list for a rule to admit it. A lower bar gives a wider rule.
ADMISSION_BARS = (0.5, 0.35, 0.2)


@dataclass(frozen=True)
class Condition:
    """A test of one covariate, which a customer with a gap in it fails."""

    covariate: str
    test: Literal[">", "<=", "in"]
    value: float | tuple[str, ...]
    is_date: bool = False

    def holds(self, covariates: pd.DataFrame) -> Flags:
        column = covariates[self.covariate]
        if isinstance(self.value, tuple):
            return column.isin(self.value).to_numpy()
        return (column > self.value if self.test == ">" else column <= self.value).to_numpy()

    def __str__(self) -> str:
        if isinstance(self.value, tuple):
            return f"{self.covariate} is {' or '.join(self.value)}"
        if self.is_date:
            side = "after" if self.test == ">" else "no later than"
            return f"{self.covariate} is {side} {day_text(self.value)}"
        return f"{self.covariate} is {'above' if self.test == '>' else 'at most'} {self.value:,.10g}"


def meeting(conditions: tuple[Condition, ...], covariates: pd.DataFrame) -> Flags:
    return np.all(
        [np.ones(len(covariates), dtype=bool), *(each.holds(covariates) for each in conditions)], axis=0
    )


def find_conditions(covariates: pd.DataFrame, worth: Floats, dates: tuple[str, ...]) -> tuple[Condition, ...]:
    """The group with the largest total `worth` that a greedy search finds."""
    attainable = worth.clip(0).sum() - max(0, worth.sum())
    least = MIN_IMPROVEMENT * attainable

    def merit(rule: tuple[Condition, ...]) -> float:
        return float(worth[meeting(rule, covariates)].sum() - least * len(rule))

    chosen = _narrowed((), covariates, worth, least)
    # Where no one condition marks a group that pays, the smallest group loses least, and leads nowhere.
    # So start also from the conditions that best tell the better customers from the rest.
    start: tuple[Condition, ...] = ()
    for _ in range(MAX_CONDITIONS - 1 if worth.sum() < 0 and merit(chosen) < NEAR_ENOUGH * attainable else 0):
        centred = worth - worth[meeting(start, covariates)].mean()
        start = _narrowed(start, covariates, centred, 0, len(start) + 1)
        chosen = max(chosen, _narrowed(start, covariates, worth, least), key=merit)
    return tuple(replace(each, is_date=each.covariate in dates) for each in chosen)


def _narrowed(
    chosen: tuple[Condition, ...],
    covariates: pd.DataFrame,
    worth: Floats,
    least: float,
    most: int = MAX_CONDITIONS,
) -> tuple[Condition, ...]:
    for _ in range(most - len(chosen)):
        inside = meeting(chosen, covariates)
        options = [each for _, column in covariates.items() for each in _options(column, worth, inside)]
        if not options:
            break
        total, best = max(options, key=lambda option: option[0])
        if total - worth[inside].sum() <= least:
            break
        chosen = (
            *(each for each in chosen if (each.covariate, each.test) != (best.covariate, best.test)),
            best,
        )
    return chosen


def imitate(covariates: pd.DataFrame, listed: Flags, dates: tuple[str, ...]) -> tuple[Condition, ...]:
    """For a list under a limit, whose size matters: the rule that overlaps it most, for their joint size."""
    rules = [find_conditions(covariates, listed - bar, dates) for bar in ADMISSION_BARS]
    chosen = (meeting(rule, covariates) for rule in rules)
    return rules[int(np.argmax([(each & listed).sum() / max((each | listed).sum(), 1) for each in chosen]))]


def _options(column: pd.Series, worth: Floats, inside: Flags) -> list[tuple[float, Condition]]:
    """The best conditions on one covariate that keep at least a few customers."""
    name, known = str(column.name), inside & column.notna().to_numpy()
    if not known.any():
        return []
    if not pd.api.types.is_numeric_dtype(column):
        groups = pd.Series(worth[known]).groupby(column[known].to_numpy())
        totals = groups.sum()[groups.size().nlargest(MAX_LEVELS).index]
        levels = tuple(sorted(map(str, totals.index[totals > 0])))
        return [(float(totals.clip(lower=0).sum()), Condition(name, "in", levels))] if levels else []
    values = column.to_numpy()[known]
    quantiles = np.quantile(values, np.arange(1, 20) / 20, method="lower")
    rounding = 1 - int(np.floor(np.log10(np.ptp(quantiles) or 1)))
    cuts = np.unique(quantiles.round(max(rounding, 0) if not (values % 1).any() else rounding)) + 0.0
    cuts = cuts[(cuts >= values.min()) & (cuts < values.max())]
    if not len(cuts):
        return []
    above = (values > cuts[:, None]) @ worth[known]
    below = worth[known].sum() - above
    return [
        (float(above.max()), Condition(name, ">", float(cuts[above.argmax()]))),
        (float(below.max()), Condition(name, "<=", float(cuts[below.argmax()]))),
    ]
