"""How far the customers being scored differ from those of the test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats, Ints

BINS, MOST_LEVELS = 10, 20
LEAST_LEVEL = 5
# The population stability index at which credit scoring usually calls a shift large.
LARGE = 0.25


def decimals_for(values: Floats) -> int:
    """Return the decimals to round to, so that a number describes these values and gives away none."""
    if not len(values):
        return 0
    middle = np.ptp(np.quantile(values, [0.1, 0.9])) or np.ptp(values) or abs(values[0]) or 1
    # From 10 to 100 steps span the middle of the values.
    return int(np.clip(1 - np.floor(np.log10(middle)), -30, 12))


@dataclass(frozen=True)
class Drift:
    covariate: str
    psi: float
    """The population stability index, less what chance alone would give."""
    gaps: float
    gaps_in_test: float
    """The shares without a value."""
    unseen: int
    """Customers in a category too rare in the test for the model to know."""

    @property
    def is_large(self) -> bool:
        return self.psi > LARGE


@dataclass(frozen=True, eq=False)
class Distribution:
    """A covariate in the test: counts between cuts or by level, then of other levels, and of gaps."""

    covariate: str
    cuts: Floats | None
    levels: tuple[str, ...]
    counts: Ints

    @classmethod
    def of(cls, name: str, column: pd.Series) -> "Distribution":
        cuts, levels = None, tuple[str, ...]()
        if pd.api.types.is_numeric_dtype(column):
            deciles = column.quantile(np.arange(1, BINS) / BINS).dropna().to_numpy()
            cuts = np.unique(deciles.round(decimals_for(column.dropna().to_numpy())))
        else:
            counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            levels = tuple(counts.index[counts >= LEAST_LEVEL][:MOST_LEVELS])
        return cls(name, cuts, levels, cls(name, cuts, levels, np.empty(0, int)).count(column))

    def count(self, column: pd.Series) -> Ints:
        known = column.dropna()
        if self.cuts is None:
            counts = known.value_counts().reindex(self.levels, fill_value=0).to_numpy()
        else:
            # Values on a cut get a bin of their own, so that a count which is mostly 0 can drift too.
            edges = np.column_stack([self.cuts, np.nextafter(self.cuts, np.inf)]).ravel()
            counts = np.diff(np.r_[0, np.searchsorted(np.sort(known.to_numpy()), edges)])
        return np.r_[counts, len(known) - counts.sum(), len(column) - len(known)].astype(int)

    def drift(self, counts: Ints, unseen: int) -> Drift:
        # Gaps are reported apart. A test has customers without orders, and a whole log has none.
        used, psi = np.flatnonzero(counts[:-1] + self.counts[:-1]), 0.0
        if counts[used].any() and self.counts[used].any():
            then, now = ((each[used] + 0.5) / (each[used] + 0.5).sum() for each in (self.counts, counts))
            chance = (len(used) - 1) * (1 / self.counts[used].sum() + 1 / counts[used].sum())
            psi = max(float((now - then) @ np.log(now / then) - chance), 0.0)
        gaps, usual = (float(each[-1] / each.sum()) for each in (counts, self.counts))
        return Drift(self.covariate, psi, gaps, usual, unseen)
