"""Whom a test speaks for: the range of its customers' traits, in round numbers."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias
from zlib import crc32

import numpy as np
import pandas as pd

from surrogate_core.checks.drift import decimals_for
from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.table import listed, name_key, spelling_key

_RECENCY = re.compile(r"recency|since(the)?last|lastorder|lastpurchase|inactive")
# These grow by themselves as time passes.
_TENURE = re.compile(
    r"tenure|subscribed|(account|customer)age|since(signup|join|first|regist)|(as|being)(customer|member)"
)
JUDGED_ROWS, BINS = 50_000, 10
# The shares of variance from which a trait counts as bearing on the effect, and on the outcome.
OF_EFFECT, OF_OUTCOME = 0.05, 0.02
# Effects that vary by less than this share of their mean rest on no trait.
LEAST_SPREAD = 0.05
# The range ends at the last thousandth of the test, plus the width of the tail and a share of the middle.
EDGE, TAIL, MARGIN = 0.001, 0.02, 0.15
# A trait has this many blanks, or categories seen only once, before more of them are to be expected.
USUAL = 0.005
LEVEL_MARKS = 2**20
# Customers like the test's also stray into its holes, so one counts only if it has this many and this share.
CROWD, CROWDED = 10, 0.015


@dataclass(frozen=True, eq=False)
class Scope:
    """The values of one trait that the test covered. An end of None is open."""

    covariate: str
    low: float | None
    high: float | None
    levels: Ints | None
    """Short hashes of a category's levels."""
    filled: float
    """The share of the test that has a value."""
    decides: bool
    """The list rests on this trait."""
    grows: bool = False
    """The test did not select on this recency, so its range grows as the log does."""

    def beyond(self, column: pd.Series, aged: int, blanks_too: bool) -> Flags:
        """Return who is outside the range, `aged` days after the test began."""
        outside = column.isna().to_numpy() & (blanks_too and self.decides and self.filled > 1 - USUAL)
        if self.levels is not None:
            codes, words = pd.factorize(column)
            outside |= np.r_[~np.isin(level_marks(words), self.levels), False][codes]
        if self.low is not None:
            outside |= column.to_numpy() < self.low
        if self.high is not None:
            outside |= column.to_numpy() > self.high + self.grows * np.clip(aged, 0, self.high)
        return np.asarray(outside)


Hole: TypeAlias = tuple[Scope, ...]
"""Next to none of the test's customers were within all of these ranges at once."""


def drifts(name: str) -> bool:
    """Return whether a trait grows by itself as time passes."""
    return bool(_TENURE.search(name_key(name)))


def scopes_of(
    covariates: pd.DataFrame,
    effects: Floats,
    outcome: Floats,
    dates: Collection[str],
    days_seen: int | None,
) -> tuple[Scope, ...]:
    """Return the scope of each trait that matters.

    `effects` has a column for each offer. `days_seen` is how far an order log went back before the test.
    """
    rows, found = slice(None, None, len(covariates) // JUDGED_ROWS + 1), []
    varying = [each[rows] for each in effects.T if each.std() > LEAST_SPREAD * abs(each.mean())]
    for name in covariates.columns:
        column, is_number = covariates[name], pd.api.types.is_numeric_dtype(covariates[name])
        if not len(known := column.dropna()):
            continue
        own, filled = column.iloc[rows], len(known) / len(column)
        groups = pd.factorize(np.ceil(own.rank(pct=True) * BINS) if is_number else own)[0] + 1
        decides = any(_explained(groups, each) >= OF_EFFECT for each in varying)
        is_recency = bool(_RECENCY.search(name_key(name))) and name not in dates
        if not is_number:
            counts = known.value_counts()
            # Where many levels occur once, as postcodes do, a new one is no surprise.
            levels = (
                np.unique(level_marks(counts.index)) if (counts == 1).sum() <= USUAL * len(known) else None
            )
            found.append(Scope(name, None, None, levels, round(filled, 3), decides))
        elif decides or is_recency or _explained(groups, outcome[rows]) >= OF_OUTCOME:
            low, high = _range(known.to_numpy(), is_recency)
            is_open = name in dates or (drifts(name) and not is_recency)
            grows = is_recency and days_seen is not None and (high >= days_seen or filled < 1 - USUAL)
            found.append(Scope(name, low, None if is_open else high, None, round(filled, 3), decides, grows))
    return tuple(found)


class Likeness:
    """Compares customers with a test's scopes, a batch at a time."""

    def __init__(
        self, scopes: Sequence[Scope], aged: int, tolerates_blanks: bool, holes: Sequence[Hole] = ()
    ) -> None:
        self._in_holes = [(hole, list[Ints]()) for hole in holes]
        self._scopes, self._aged, self._strict = scopes, aged, not tolerates_blanks
        self._unlike: list[Flags] = []
        self._beyond, self._filled = np.zeros((2, len(scopes)), int)

    def add(self, covariates: pd.DataFrame) -> None:
        unlike = np.zeros(len(covariates), bool)
        for place, scope in enumerate(self._scopes):
            unlike |= (beyond := scope.beyond(covariates[scope.covariate], self._aged, self._strict))
            self._beyond[place] += beyond.sum()
            self._filled[place] += covariates[scope.covariate].count()
        for hole, rows in self._in_holes:
            sides = ((each, covariates[each.covariate]) for each in hole)
            inside = np.all([own.notna() & ~each.beyond(own, 0, False) for each, own in sides], axis=0)
            rows.append(np.flatnonzero(inside) + sum(map(len, self._unlike)))
        self._unlike.append(unlike)

    @property
    def by_trait(self) -> dict[str, int]:
        """How many are beyond the range of each trait, the most first."""
        counts = zip(self._scopes, self._beyond.tolist(), strict=True)
        return {scope.covariate: count for scope, count in sorted(counts, key=lambda each: -each[1]) if count}

    def unlike(self) -> Flags:
        """Return who is beyond any range. Refuse them all if most lack a trait that the list rests on."""
        unlike = np.concatenate(self._unlike)
        blank = [
            scope.covariate
            for scope, filled in zip(self._scopes, self._filled, strict=True)
            if self._strict and scope.decides and 2 * filled < scope.filled * len(unlike)
        ]
        for _, parts in self._in_holes:
            if len(rows := np.concatenate(parts)) >= max(CROWD, CROWDED * len(unlike)):
                unlike[rows] = True
        if blank:
            raise InputError(
                f"The list rests on {listed(blank)}, for which most or all of the customers to score have no "
                "value. Export them again with it filled in."
            )
        return unlike


def _explained(groups: Ints, values: Floats) -> float:
    """The share of the variance that lies between the groups, less what chance would give."""
    sizes, centred = np.bincount(groups), values - values.mean()
    between = (np.bincount(groups, centred) ** 2 / sizes.clip(1)).sum()
    return float(between / (centred @ centred + 1e-300) - np.count_nonzero(sizes) / len(values))


def _range(values: Floats, is_recency: bool) -> tuple[float, float]:
    edge = min(max(EDGE, 2 / len(values)), TAIL)
    bottom, lower, first, ninth, upper, top = np.quantile(values, [edge, TAIL, 0.1, 0.9, 1 - TAIL, 1 - edge])
    margin = max(MARGIN * (ninth - first), float((values == values.round()).all()))
    # A test of lapsed customers spans years, but says nothing of those who bought a month ago.
    below = min(margin, 1 + MARGIN * abs(bottom)) if is_recency else margin
    unit = 10.0 ** -decimals_for(values)
    low, high = bottom - (lower - bottom) - below, top + (top - upper) + margin
    return round(float(np.floor(low / unit) * unit), 12), round(float(np.ceil(high / unit) * unit), 12)


def level_marks(levels: Iterable[str]) -> Ints:
    keys = (spelling_key(level).encode(errors="replace") for level in levels)
    return np.array([crc32(key) % LEVEL_MARKS for key in keys], np.int64)
