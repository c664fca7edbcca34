"""The recommended proxy: a blend of early windows, weighted by how clearly each shows an effect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.imputation.forecast import SurrogateIndex
from surrogate_core.estimation.imputation.panel import last_marked
from surrogate_core.estimation.learners.recommended import evidence_of_effect
from surrogate_core.estimation.models.centring import Units
from surrogate_core.estimation.models.layout import side_by_side, take_rows
from surrogate_core.estimation.models.ridge import fit_ridge
from surrogate_core.estimation.results import Window

FORECAST_SHARES = (0.0, 0.5, 1.0)
MAX_WINDOWS = 8
# Of the horizon. The paper's simulation peaks at 3 of 10 periods.
USUAL_T0_SHARE = 0.3
# The prior standard deviation of log T0 around its usual value.
T0_SPREAD = 0.45
# The prior chance that the effect shows best in the whole horizon, where that is observed.
WHOLE_HORIZON = 0.12
# Against each forecast share, the prior odds of counting active periods, and of the lifetime.
ACTIVITY_ODDS = (0.25, 0.15)
# Each way to sum up a window: its forecast share and its prior odds.
KINDS = (*((share, 1.0) for share in FORECAST_SHARES), *((0.0, odds) for odds in ACTIVITY_ODDS))
MIN_BUYERS = 30
MAX_WEIGHED_ROWS = 50_000
# A T0 whose outcomes all weigh less than this is not worth computing for everyone.
LEAST_WEIGHT = 1e-6
# A window enters the blend only if this share of customers has completed it.
MIN_COMPLETE = 0.75


@dataclass(frozen=True, eq=False)
class Blend:
    windows: tuple[Window, ...]
    proxy: Floats
    horizon: int

    @property
    def median(self) -> int:
        """The weighted median window."""
        return _median(self.windows)

    @property
    def t0(self) -> int:
        """The same among those that end before the horizon, if any does."""
        return _median([window for window in self.windows if window.t0 < self.horizon] or self.windows)


def _median(windows: Sequence[Window]) -> int:
    reached = np.cumsum([window.weight for window in windows])
    return windows[int(np.searchsorted(reached, reached[-1] / 2))].t0


def usual_t0(horizon: int) -> int:
    """Where the search centres before it sees any evidence."""
    return max(1, round(USUAL_T0_SHARE * horizon))


def candidate_t0s(outcomes: Floats, depth: int) -> tuple[int, ...]:
    horizon = outcomes.shape[1]
    complete = np.count_nonzero((~np.isnan(outcomes)).mean(axis=0) >= MIN_COMPLETE)
    last = max(1, min(int(complete), depth, horizon - 1))
    spaced = np.arange(1, last + 1) if last <= MAX_WINDOWS else np.geomspace(1, last, MAX_WINDOWS + 1).round()
    whole = [horizon] * (min(int(complete), depth) == horizon)
    return tuple(sorted({*map(int, spaced), min(usual_t0(horizon), last), *whole}))


def blend_windows(index: SurrogateIndex, units: Units, t0s: tuple[int, ...]) -> Blend:
    """Every customer must have completed the last of `t0s`."""
    horizon = index.panel.horizon
    # Where everyone has done the same so far, as in a subscription's first period, there is nothing to learn.
    t0s = tuple(t0 for t0 in t0s if np.ptp(index.so_far(t0))) or t0s[-1:]
    if t0s[-1] == horizon > 1 and len(t0s) > 1:
        chances = np.r_[(1 - WHOLE_HORIZON) * _t0_chances(t0s[:-1], horizon), WHOLE_HORIZON]
    else:
        chances = _t0_chances(t0s, horizon)

    rows, windows, prior, columns = slice(MAX_WEIGHED_ROWS), [], [], []
    measures = _Measures.of(index, t0s[-1])
    few = _Measures(index.take(rows), measures.worth[rows])
    kinds = {t0: few.kinds(t0) for t0 in t0s}
    for t0, chance in zip(t0s, chances, strict=True):
        shares, odds = zip(*(KINDS[kind] for kind in kinds[t0]), strict=True)
        windows += [(t0, share) for share in shares]
        prior += list(chance * np.array(odds) / sum(odds))
        columns.append(few.at(t0)[:, kinds[t0]])
    candidates, weighed = side_by_side(*columns, dtype=float), units.take(rows)
    residuals = weighed.centre(candidates)
    weights = softmax(evidence_of_effect(weighed, candidates, residuals) + np.log(np.array(prior) + 1e-300))

    spread = residuals.std(axis=0) + 1e-12
    factors, proxy = weights / spread * (weights @ spread), np.zeros(len(units))
    for t0 in t0s:
        own = np.array([window[0] == t0 for window in windows])
        if weights[own].max() > LEAST_WEIGHT:
            proxy += measures.at(t0)[:, kinds[t0]] @ factors[own]
    by_window = dict.fromkeys(windows, 0.0)
    for window, weight in zip(windows, weights, strict=True):
        by_window[window] += float(weight)
    return Blend(tuple(Window(*window, weight) for window, weight in by_window.items()), proxy, horizon)


def _t0_chances(t0s: tuple[int, ...], horizon: int) -> Floats:
    return softmax(-((np.log(np.array(t0s) / usual_t0(horizon)) / T0_SPREAD) ** 2) / 2)


@dataclass(frozen=True, eq=False)
class _Measures:
    """The ways to sum up a window. Order sizes and rates are only noise where an offer leaves them alone."""

    index: SurrogateIndex
    worth: Floats
    """As covariates predict it: of a period with a purchase, and of a period up to the last purchase."""

    @classmethod
    def of(cls, index: SurrogateIndex, periods: int) -> "_Measures":
        outcomes, profiles = index.panel.outcomes[:, :periods], index.profiles
        buyers = np.flatnonzero((outcomes > 0).any(axis=1))[:MAX_WEIGHED_ROWS]
        # One period only tells who bought at all, which overstates an effect on light buyers.
        if len(buyers) < MIN_BUYERS or index.panel.horizon == 1:
            return cls(index, np.zeros((len(outcomes), 2)))
        bought = take_rows(outcomes, buyers)
        each = np.log(bought.clip(0).sum(axis=1, keepdims=True) / _activity(bought))
        design = side_by_side(np.log(profiles.baseline), profiles.features.select(profiles.leading).ranks)
        predicted = np.asfortranarray(fit_ridge(take_rows(design, buyers), each, free=1).predict(design))
        return cls(index, np.exp(predicted.clip(each.min(axis=0), each.max(axis=0))))

    def kinds(self, t0: int) -> list[int]:
        """The places in `KINDS` of those that say something of their own."""
        totals = len(FORECAST_SHARES) if t0 < self.index.panel.horizon else 1
        varies = np.ptp(_activity(self.index.panel.outcomes[:, :t0]), axis=0) * self.worth.any(axis=0)
        return [*range(totals), *(len(FORECAST_SHARES) + np.flatnonzero(varies))]

    def at(self, t0: int) -> Floats:
        """One column for each of `KINDS`."""
        so_far, activity = self.index.so_far(t0), _activity(self.index.panel.outcomes[:, :t0])
        totals = (so_far + share * self.index.future(t0) for share in FORECAST_SHARES)
        return side_by_side(*totals, activity * self.worth, dtype=float)


def _activity(outcomes: Floats) -> Floats:
    """Each customer's number of periods with a purchase, and the last of them."""
    bought = outcomes > 0
    return side_by_side(bought.sum(axis=1), last_marked(bought), dtype=float)
