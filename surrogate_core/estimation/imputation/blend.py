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
from surrogate_core.inference.prior import DEFAULT_PRIOR

# The prior odds of each measure of activity, against a window's total and against its surrogate index.
ACTIVITY_ODDS = 0.2
MAX_WINDOWS = 8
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
    return max(1, round(DEFAULT_PRIOR.usual_duration * horizon))


def candidate_t0s(outcomes: Floats, depth: int) -> tuple[int, ...]:
    horizon = outcomes.shape[1]
    complete = np.count_nonzero((~np.isnan(outcomes)).mean(axis=0) >= MIN_COMPLETE)
    last = max(1, min(int(complete), depth, horizon - 1))
    spaced = np.arange(1, last + 1) if last <= MAX_WINDOWS else np.geomspace(1, last, MAX_WINDOWS + 1).round()
    whole = [horizon] * (min(int(complete), depth) == horizon)
    return tuple(sorted({*map(int, spaced), min(usual_t0(horizon), last), *whole}))


def signal_periods(outcomes: Floats, depth: int) -> tuple[int, int]:
    """Return the periods whose signals most customers have, and those after which the forecast starts."""
    return candidate_t0s(outcomes, depth)[-1], depth


def blend_windows(index: SurrogateIndex, units: Units, t0s: tuple[int, ...]) -> Blend:
    """Average the windows' outcomes by posterior weight. Everyone must have completed the last of `t0s`."""
    horizon, amounts = index.panel.horizon, _usual_amounts(index, t0s[-1])
    # Where everyone has done the same so far, as in a subscription's first period, there is nothing to learn.
    t0s = tuple(t0 for t0 in t0s if np.ptp(index.so_far(t0))) or t0s[-1:]
    windows, prior, outcomes = [], [], list[Floats]()
    for t0, chance in zip(t0s, DEFAULT_PRIOR.duration_chances(np.array(t0s), horizon), strict=True):
        so_far = index.so_far(t0)
        kinds = [(0.0, 1.0, so_far)]
        if t0 < horizon:
            kinds.append((1.0, 1.0, so_far + index.future(t0)))
        if amounts is not None:
            pairs = zip(_activity(index.panel.outcomes[:, :t0]), amounts, strict=True)
            kinds += [(0.0, ACTIVITY_ODDS, periods * amount) for periods, amount in pairs if np.ptp(periods)]
        shares, odds, columns = zip(*kinds, strict=True)
        windows += [(t0, share) for share in shares]
        prior += [chance * each / sum(odds) for each in odds]
        outcomes += columns

    weighed = units.take(slice(MAX_WEIGHED_ROWS))
    candidates = side_by_side(*(each[:MAX_WEIGHED_ROWS] for each in outcomes), dtype=float)
    residuals = weighed.centre(candidates)
    weights = softmax(evidence_of_effect(weighed, candidates, residuals) + np.log(np.array(prior) + 1e-300))
    spread = residuals.std(axis=0) + 1e-12
    proxy, by_window = np.zeros(len(units)), dict.fromkeys(windows, 0.0)
    for window, outcome, weight, own in zip(windows, outcomes, weights, spread, strict=True):
        proxy += weight * (weights @ spread) / own * outcome
        by_window[window] += float(weight)
    return Blend(tuple(Window(*window, weight) for window, weight in by_window.items()), proxy, horizon)


def _activity(outcomes: Floats) -> Floats:
    """Two rows: each customer's number of periods with a purchase, and the last of them."""
    bought = outcomes > 0
    return np.array([bought.sum(axis=1), last_marked(bought)], dtype=float)


def _usual_amounts(index: SurrogateIndex, periods: int) -> Floats | None:
    """What covariates predict a buyer to buy for each period of either kind of `_activity`, or None.

    Times the activity, it shows an effect on frequency or retention without the noise of order sizes.
    """
    outcomes, profiles = index.panel.outcomes[:, :periods], index.profiles
    buyers = np.flatnonzero((outcomes > 0).any(axis=1))[:MAX_WEIGHED_ROWS]
    # One period only tells who bought at all, which overstates an effect on light buyers.
    if len(buyers) < MIN_BUYERS or index.panel.horizon == 1:
        return None
    bought = take_rows(outcomes, buyers)
    logs = np.log(bought.clip(0).sum(axis=1) / _activity(bought)).T
    design = side_by_side(np.log(profiles.baseline), profiles.features.select(profiles.leading).ranks)
    predicted = fit_ridge(take_rows(design, buyers), logs, free=1).predict(design)
    return np.exp(predicted.clip(logs.min(axis=0), logs.max(axis=0))).T
