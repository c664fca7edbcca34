"""The recommended proxy: a blend of early windows, weighted by how clearly each shows an effect."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.imputation.forecast import SurrogateIndex
from surrogate_core.estimation.learners.recommended import evidence_of_effect
from surrogate_core.estimation.models.centring import Units
from surrogate_core.estimation.results import Window

FORECAST_SHARES = (0.0, 0.5, 1.0)
MAX_WINDOWS = 8
# Of the horizon. The paper's simulation peaks at 3 of 10 periods.
USUAL_T0_SHARE = 0.3
# The prior standard deviation of log T0 around its usual value.
T0_SPREAD = 0.45
MAX_WEIGHED_ROWS = 100_000
# A window enters the blend only if this share of customers has completed it.
MIN_COMPLETE = 0.75


@dataclass(frozen=True, eq=False)
class Blend:
    windows: tuple[Window, ...]
    proxy: Floats

    @property
    def t0(self) -> int:
        """The weighted median window."""
        reached = np.cumsum([window.weight for window in self.windows])
        return self.windows[int(np.searchsorted(reached, 0.5))].t0


def usual_t0(horizon: int) -> int:
    """Where the search centres before it sees any evidence."""
    return max(1, round(USUAL_T0_SHARE * horizon))


def candidate_t0s(outcomes: Floats, depth: int) -> tuple[int, ...]:
    horizon = outcomes.shape[1]
    complete = np.count_nonzero((~np.isnan(outcomes)).mean(axis=0) >= MIN_COMPLETE)
    last = max(1, min(int(complete), depth, horizon - 1))
    spaced = np.arange(1, last + 1) if last <= MAX_WINDOWS else np.geomspace(1, last, MAX_WINDOWS + 1).round()
    return tuple(sorted({*map(int, spaced), min(usual_t0(horizon), last)}))


def blend_windows(index: SurrogateIndex, units: Units, t0s: tuple[int, ...]) -> Blend:
    """Every customer must have completed the last of `t0s`."""
    horizon = index.panel.horizon
    so_far = {t0: index.so_far(t0) for t0 in t0s}
    # Where everyone has done the same so far, as in a subscription's first period, there is nothing to learn.
    t0s = tuple(t0 for t0 in t0s if np.ptp(so_far[t0])) or t0s[-1:]
    choices = [(t0, share) for t0 in t0s for share in (FORECAST_SHARES if t0 < horizon else (0.0,))]
    rows = slice(MAX_WEIGHED_ROWS)
    candidates = np.column_stack([so_far[t0][rows] + share * index.future(t0)[rows] for t0, share in choices])
    weighed = units.take(rows)
    residuals = weighed.centre(candidates)
    distance = np.log([t0 / usual_t0(horizon) for t0, _ in choices])
    weights = softmax(evidence_of_effect(weighed, candidates, residuals) - (distance / T0_SPREAD) ** 2 / 2)

    spread = residuals.std(axis=0) + 1e-12
    scaled = weights / spread * (weights @ spread)
    proxy = np.zeros(len(units))
    for (t0, share), weight in zip(choices, scaled, strict=True):
        proxy += weight * (so_far[t0] + share * index.future(t0))
    windows = (Window(t0, share, float(weight)) for (t0, share), weight in zip(choices, weights, strict=True))
    return Blend(tuple(windows), proxy)
