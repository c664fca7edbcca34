"""Turn covariates into numbers. No outcome is involved, so one encoding serves all folds."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtri

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.estimation.models.layout import cuts_below, side_by_side, take_rows
from surrogate_core.estimation.models.ordering import by_content

# A category of up to this many levels gives a column for each. Wider ones are pooled; see pooling.py.
FEW_LEVELS = 12
# The wider categories share this many columns, for their most common levels.
SHARED_COLUMNS = 40
# Rarer levels share one code with gaps and unseen levels. No knot stands for fewer customers.
MIN_LEVEL_COUNT = 5
# Values beyond these quantiles are clipped, so that one typing error cannot steer a linear model.
QUANTILES = np.linspace(0.001, 0.999, 201)
# A covariate that correlates less than this with its own ranks enters linear models in both forms.
SKEWED_BELOW = 0.97
# Where a step in a covariate may lie, on the scale of `ranks`.
STEP_CUTS = ndtri([0.15, 0.3, 0.5, 0.7, 0.85]).astype(np.float32)
# A linear model's cost grows with the square of its columns, so it takes at most this many. A search for the
# columns that matter takes more.
LINEAR_COLUMNS, SEARCHED_COLUMNS = 100, 300


@dataclass(frozen=True, eq=False)
class Features:
    values: Floats
    """Standardized; a category gives one column a level."""
    ranks: Floats
    """The same columns as normal scores, which no change of scale affects."""
    binary: Flags
    skewed: Flags
    codes: Ints
    """One column a wide category."""
    code_counts: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | Flags | slice) -> "Features":
        values, ranks, codes = (take_rows(each, rows) for each in (self.values, self.ranks, self.codes))
        return replace(self, values=values, ranks=ranks, codes=codes)

    def closest_to(self, target: Floats, count: int = LINEAR_COLUMNS) -> Ints:
        """The places of the columns that move most with the target, in their own order."""
        if len(self.binary) <= count:
            return np.arange(len(self.binary))
        closeness = np.abs((target - target.mean()).astype(np.float32) @ self.ranks)
        return np.sort(np.argsort(-closeness, kind="stable")[:count])

    def select(self, places: Ints) -> "Features":
        """`places` must rise."""
        if len(places) == len(self.binary):
            return self
        values, ranks = (each.T[places].T for each in (self.values, self.ranks))
        return replace(
            self, values=values, ranks=ranks, binary=self.binary[places], skewed=self.skewed[places]
        )

    def with_columns(self, columns: Floats) -> "Features":
        """Further standardized numbers, one a row."""
        if not len(columns):
            return self
        values, ranks = (side_by_side(each, columns.T) for each in (self.values, self.ranks))
        plain = np.zeros(len(columns), dtype=bool)
        return replace(
            self,
            values=values,
            ranks=ranks,
            binary=np.r_[self.binary, plain],
            skewed=np.r_[self.skewed, plain],
        )

    def for_linear_models(self) -> Floats:
        return side_by_side(self.values, self.ranks[:, self.skewed])


@dataclass(frozen=True, eq=False)
class _Column:
    covariate: str
    label: str
    level: str | None = None
    knots: Floats | None = None
    """A number is read as the nearest of these. A column with neither level nor knots marks gaps."""
    normal_scores: Floats | None = None
    fill: float = 0.0

    @property
    def cuts(self) -> Floats:
        """Where one knot gives way to the next."""
        assert self.knots is not None
        return _midpoints(self.knots)

    def read(self, series: pd.Series) -> tuple[Floats, Floats]:
        if self.knots is None or self.normal_scores is None:
            marks = series.isna() if self.level is None else series == self.level
            return np.asarray(marks, dtype=float), np.asarray(marks, dtype=float)
        values = series.to_numpy(dtype=float)
        place = cuts_below(self.cuts, np.where(np.isnan(values), self.fill, values))
        return self.knots[place], self.normal_scores[place]


class Encoder:
    """Turns covariates into `Features`. Columns and levels go by content, so names change nothing."""

    def __init__(self, covariates: pd.DataFrame) -> None:
        names = by_content(covariates)
        levels = {name: _common_levels(covariates[name]) for name in names}
        self._wide = [name for name in names if len(levels[name] or ()) > FEW_LEVELS]
        # Their order does not matter here, and sorted numbers are read several times faster.
        series = {
            name: pd.Series(np.sort(covariates[name])) if levels[name] is None else covariates[name]
            for name in names
        }
        each = max(1, SHARED_COLUMNS // max(1, len(self._wide)))
        self._columns = [
            column
            for name in names
            for column in _columns(
                name, series[name], (levels[name] or ())[: each if name in self._wide else None]
            )
        ]
        self.levels = {name: levels[name] for name in dict.fromkeys(self.covariates)}
        moments, skewed = [], []
        for column in self._columns:
            values, ranks = column.read(series[column.covariate])
            moments.append([values.mean(), values.std() or 1.0, ranks.mean(), ranks.std() or 1.0])
            skewed.append(values.std() > 0 and np.corrcoef(values, ranks)[0, 1] < SKEWED_BELOW)
        self._moments = moments
        binary = [column.knots is None or len(column.knots) <= 2 for column in self._columns]
        # With no usable covariate, one constant column lets the average effect be estimated.
        self._binary, self._skewed = np.array(binary or [True]), np.array(skewed or [False])

    @property
    def labels(self) -> list[str]:
        return [column.label for column in self._columns]

    @property
    def covariates(self) -> list[str]:
        """The covariate behind each column."""
        return [column.covariate for column in self._columns]

    def encode(self, covariates: pd.DataFrame) -> Features:
        values = np.zeros((len(covariates), len(self._binary)), dtype=np.float32, order="F")
        ranks = np.zeros_like(values)
        series = {name: covariates[name] for name in self.levels}
        for place, (column, moments) in enumerate(zip(self._columns, self._moments, strict=True)):
            raw, ranked = column.read(series[column.covariate])
            values[:, place] = (raw - moments[0]) / moments[1]
            ranks[:, place] = (ranked - moments[2]) / moments[3]
        known = [pd.Index(self.levels[name] or ()) for name in self._wide]
        codes = np.empty((len(covariates), len(known)), dtype=np.int32, order="F")
        for place, (name, index) in enumerate(zip(self._wide, known, strict=True)):
            seen, words = pd.factorize(series[name])
            codes[:, place] = np.r_[index.get_indexer(words) + 1, 0][seen]
        return Features(
            values, ranks, self._binary, self._skewed, codes, tuple(len(index) + 1 for index in known)
        )


def _columns(name: str, series: pd.Series, levels: tuple[str, ...]) -> list[_Column]:
    known = series.dropna()
    has_gaps = MIN_LEVEL_COUNT <= len(series) - len(known) < len(series)
    columns = [_Column(name, f"{name} is missing")] if has_gaps else []
    if pd.api.types.is_numeric_dtype(series):
        return columns + (_number(name, known.to_numpy(dtype=float)) if len(known) else [])
    if len(known) == len(series) and known.nunique() <= 2:
        levels = levels[1:]
    return columns + [_Column(name, f"{name} = {level}", level) for level in levels]


def _common_levels(series: pd.Series) -> tuple[str, ...] | None:
    """A category's levels, by size and then by first appearance. None for a number."""
    if pd.api.types.is_numeric_dtype(series):
        return None
    codes, labels = pd.factorize(series)
    counts = np.bincount(codes[codes >= 0])
    return tuple(
        str(labels[at]) for at in np.argsort(-counts, kind="stable") if counts[at] >= MIN_LEVEL_COUNT
    )


def _number(name: str, values: Floats) -> list[_Column]:
    """`values` must rise."""
    knots = _knots(values)
    if len(knots) < 2:
        return []
    up_to = np.r_[0, np.searchsorted(values, _midpoints(knots), "right"), len(values)] / len(values)
    scores = ndtri(_midpoints(up_to).clip(QUANTILES[0], QUANTILES[-1]))
    middle = knots[np.searchsorted(up_to[1:], 0.5)]
    return [_Column(name, name, knots=knots, normal_scores=scores, fill=float(middle))]


def _knots(values: Floats) -> Floats:
    """Coarsen rising values: each knot is the mean of several neighbours, or a value that several share.

    Every learner sees only knots, so no cut, bound or table of a saved model comes from one customer's
    value. Unlike rounding, this does not depend on the number's unit.
    """
    quantiles = np.unique(np.quantile(values, QUANTILES, method="nearest"))
    first, after = (np.searchsorted(values, quantiles, side) for side in ("left", "right"))
    ends = np.r_[np.searchsorted(values, _midpoints(quantiles), "right"), after[-1]]
    bounds = [first[0]]
    for end in ends[:-1]:
        if min(end - bounds[-1], ends[-1] - end) >= MIN_LEVEL_COUNT:
            bounds.append(end)
    knots = np.array([values[begin:end].mean() for begin, end in pairwise([*bounds, ends[-1]])])
    # A mean of many equal values and one other would give that one away.
    shared = after - first >= MIN_LEVEL_COUNT
    knots[np.searchsorted(bounds, first[shared], "right") - 1] = quantiles[shared]
    return np.unique(knots)


def _midpoints(values: Floats) -> Floats:
    return values[:-1] / 2 + values[1:] / 2
