"""The surrogate index: what a customer has bought so far, plus a forecast of the rest of the horizon."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Signals
from surrogate_core.domain.settings import Regressor
from surrogate_core.estimation.imputation.baseline import Baseline
from surrogate_core.estimation.imputation.panel import Panel, control_histories, last_marked
from surrogate_core.estimation.imputation.regression import fit_imputer
from surrogate_core.estimation.imputation.signals import SignalTerms
from surrogate_core.estimation.models.centring import Profiles
from surrogate_core.estimation.models.layout import chunks, side_by_side, take_rows
from surrogate_core.estimation.models.ridge import fit_ridge

MAX_HISTORY_ROWS = 50_000
# Periods since the last purchase, in the bands that get their own intercept and slopes.
SILENCE_STEPS = (1, 2, 4, 8)
# Covariates already act through the baseline, so they enter on a small scale and shrink hard.
COVARIATE_SCALE = 0.1


class Forecaster:
    """Learned from untreated customers, who must be in random order."""

    def __init__(self, history: Panel) -> None:
        history = history.take(slice(MAX_HISTORY_ROWS))
        self.baseline = Baseline(history.features, history.outcomes.sum(axis=1))
        past = Profiles(history.features, self.baseline.predict(history.features))
        self._columns = past.leading
        self._past = past.select(self._columns)
        self._outcomes, self._signals = history.outcomes, history.signals
        self.mean_baseline = float(past.baseline.mean())
        self._unit = np.abs(history.outcomes).mean() or 1.0

    def future(self, profiles: Profiles, early: Floats) -> Floats:
        """The expected total after the periods in `early`."""
        period = early.shape[1]
        later = self._outcomes[:, period:].sum(axis=1)
        weights = 1 / self._past.baseline
        model = fit_ridge(self._design(self._past, self._outcomes[:, :period]), later, weights)
        profiles = profiles.select(self._columns)
        parts = [model.predict(self._design(profiles.take(rows), early[rows])) for rows in chunks(len(early))]
        return np.concatenate(parts).clip(min(later.min(), 0), later.max())

    def signalled(self, profiles: Profiles, signals: Signals, known: int, after: int) -> Floats:
        """The expected total after period `after`, from the signals of the first `known` periods.

        Purchases are left out, so that outcomes can later bear the signals out or not.
        """
        terms, later = SignalTerms(self._signals, known), self._outcomes[:, after:].sum(axis=1)
        design = _with_signals(self._past, terms.of(self._signals, len(later)))
        model = fit_ridge(design, later, 1 / self._past.baseline, free=1)
        profiles, own = profiles.select(self._columns), terms.of(signals, len(profiles))
        parts = [model.predict(_with_signals(profiles.take(rows), own[rows])) for rows in chunks(len(own))]
        return np.concatenate(parts)

    def imputed_future(
        self, profiles: Profiles, early: Floats, imputer: str | Regressor, seed: int
    ) -> Floats:
        """The expected total after the periods in `early`, by trees or a custom regressor."""
        past, later = np.hsplit(self._outcomes, [early.shape[1]])
        predict = fit_imputer(imputer, np.c_[self._past.features.values, past], later.sum(axis=1), seed)
        return predict(np.c_[profiles.features.select(self._columns).values, early])

    def _design(self, profiles: Profiles, early: Floats) -> Floats:
        period, baseline = early.shape[1], profiles.baseline
        active = early != 0
        bands = np.searchsorted(SILENCE_STEPS, np.arange(period), side="right")
        state = np.r_[-1, bands[::-1]][last_marked(active)]
        pace, last = early.mean(axis=1) / self._unit, early[:, -1] / self._unit
        recent = early[:, -max(1, period // 3) :].mean(axis=1) / self._unit
        columns = [last, recent, active.mean(axis=1) * baseline, np.sqrt(np.abs(pace)) * baseline]
        columns += [last * np.log(baseline), pace * np.log(baseline)]
        for label in range(-1, bands[-1] + 1):
            here = state == label
            columns += [here, here * baseline, here * pace]
        covariates = COVARIATE_SCALE * profiles.features.values
        return side_by_side(*columns, covariates, covariates * (state == 0)[:, None], dtype=float)


def _with_signals(profiles: Profiles, terms: Floats) -> Floats:
    baseline = profiles.baseline
    by_baseline = terms * np.log(baseline, dtype=np.float32)[:, None]
    scaled = np.hstack([terms, by_baseline]) * np.sqrt(baseline, dtype=np.float32)[:, None]
    return side_by_side(baseline, scaled, COVARIATE_SCALE * profiles.features.values)


@dataclass(frozen=True, eq=False)
class SurrogateIndex:
    """Forecasts for an experiment's customers, each from a forecaster that never saw them."""

    panel: Panel
    profiles: Profiles
    groups: list[tuple[Forecaster, Flags]]
    _futures: dict[int | tuple[int, int], Floats] = field(default_factory=dict)

    def take(self, rows: Ints | Flags | slice) -> "SurrogateIndex":
        groups = [(forecaster, group[rows]) for forecaster, group in self.groups]
        panel, futures = self.panel.take(rows), {at: each[rows] for at, each in self._futures.items()}
        return SurrogateIndex(panel, Profiles(panel.features, self.profiles.baseline[rows]), groups, futures)

    def so_far(self, period: int) -> Floats:
        return self.panel.outcomes[:, :period].sum(axis=1)

    def future(self, period: int) -> Floats:
        """NaN for customers not yet observed for that long."""
        if period not in self._futures:
            self._futures[period] = self._by_group(period, Forecaster.future)
        return self._futures[period]

    def signalled(self, known: int, after: int) -> Floats | None:
        """What the first `known` periods' signals foretell of the total after period `after`, if anything.

        It is NaN for customers not yet observed for that long.
        """
        if not self.panel.signals or after == self.panel.horizon:
            return None
        if (known, after) not in self._futures:
            self._futures[known, after] = foretold = np.full(len(self.panel), np.nan)
            for forecaster, group in self.groups:
                if (rows := group & self.panel.seen_through(known)).any():
                    signals = {name: values[rows] for name, values in self.panel.signals.items()}
                    foretold[rows] = forecaster.signalled(self.profiles.take(rows), signals, known, after)
        return self._futures[known, after]

    def at(self, period: int) -> Floats:
        return self.so_far(period) + self.future(period)

    def with_imputer(self, imputer: str | Regressor, periods: Iterable[int], seed: int) -> "SurrogateIndex":
        """Return this index with its forecasts after `periods` made by trees or a custom regressor."""
        future = partial(Forecaster.imputed_future, imputer=imputer, seed=seed)
        return replace(self, _futures=self._futures | {at: self._by_group(at, future) for at in periods})

    def _by_group(self, period: int, predict: Callable[[Forecaster, Profiles, Floats], Floats]) -> Floats:
        seen = self.panel.seen_through(period)
        future = np.where(seen, 0.0, np.nan)
        for forecaster, group in self.groups if period < self.panel.horizon else []:
            if (rows := group & seen).any():
                early = take_rows(self.panel.outcomes[:, :period], rows)
                future[rows] = predict(forecaster, self.profiles.take(rows), early)
        return future


def fit_index(panel: Panel, treated: Flags, forecaster: Forecaster | None) -> SurrogateIndex:
    """Without a forecaster from history, the panel's own controls teach."""
    if forecaster is None:
        groups = [(Forecaster(history), rows) for history, rows in control_histories(panel, treated)]
    else:
        groups = [(forecaster, np.ones(len(panel), dtype=bool))]
    baseline = np.empty(len(panel))
    for model, rows in groups:
        baseline[rows] = model.baseline.predict(panel.features.take(rows))
    return SurrogateIndex(panel, Profiles(panel.features, baseline), groups)
