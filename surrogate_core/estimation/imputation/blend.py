"""The recommended proxy: a blend of early windows, weighted by how clearly each shows an effect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.imputation.forecast import SurrogateIndex
from surrogate_core.estimation.learners.recommended import evidence_of_effect
from surrogate_core.estimation.models.centring import Units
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
MIN_BUYERS = 30
MAX_WEIGHED_ROWS = 50_000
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
    for t0, chance in zip(t0s, chances, strict=True):
        shares, odds, values = zip(*measures.at(t0), strict=True)
        windows += [(t0, share) for share in shares]
        prior += list(chance * np.array(odds) / sum(odds))
        columns += [each[rows].copy() for each in values]
    candidates, weighed = np.column_stack(columns), units.take(rows)
    residuals = weighed.centre(candidates)
    weights = softmax(evidence_of_effect(weighed, candidates, residuals) + np.log(np.array(prior) + 1e-300))

    spread = residuals.std(axis=0) + 1e-12
    everyone = (values for t0 in t0s for _, _, values in measures.at(t0))
    proxy = np.zeros(len(units))
    for weight, measure in zip(weights / spread * (weights @ spread), everyone, strict=True):
        proxy += weight * measure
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
        each = np.log(outcomes[buyers].clip(0).sum(axis=1, keepdims=True) / _activity(outcomes[buyers]))
        design = np.hstack([np.log(profiles.baseline)[:, None], profiles.features.ranks], dtype=np.float32)
        predicted = fit_ridge(design[buyers], each, free=1).predict(design)
        return cls(index, np.exp(predicted.clip(each.min(axis=0), each.max(axis=0))))

    def at(self, t0: int) -> list[tuple[float, float, Floats]]:
        """Each one's forecast share, prior odds and values."""
        so_far, activity = self.index.so_far(t0), _activity(self.index.panel.outcomes[:, :t0])
        shares = FORECAST_SHARES if t0 < self.index.panel.horizon else (0.0,)
        totals = [(share, 1.0, so_far + share * self.index.future(t0)) for share in shares]
        return totals + [
            (0.0, odds, count * worth)
            for odds, count, worth in zip(ACTIVITY_ODDS, activity.T, self.worth.T, strict=True)
            if np.ptp(count) and worth.any()
        ]


def _activity(outcomes: Floats) -> Floats:
    """Each customer's number of periods with a purchase, and the last of them."""
    bought = outcomes > 0
    last = bought.any(axis=1) * (bought.shape[1] - bought[:, ::-1].argmax(axis=1))
    return np.column_stack([bought.sum(axis=1), last])
