"""How noisy a test of these customers would be, once the analysis has adjusted for their covariates."""

from dataclasses import dataclass, replace
from math import ceil, inf, sqrt
from statistics import NormalDist

import numpy as np
import pandas as pd

from surrogate_core.analysis.run import measure_experiment
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.settings import Settings
from surrogate_core.estimation.folds import shuffled_order
from surrogate_core.estimation.imputation.baseline import Baseline
from surrogate_core.estimation.measuring import EVEN_SPLIT, TRUSTED_CUSTOMERS
from surrogate_core.estimation.models.features import Encoder
from surrogate_core.estimation.outliers import dominant_rows
from surrogate_core.estimation.study import MAX_HISTORY_ROWS
from surrogate_core.inference.intervals import Z95
from surrogate_core.planning.base import CustomerBase
from surrogate_core.policy.verdict import Z_POWER_80

# The size depends only faintly on itself, and settles within these.
STEPS = 5
STRATA = 20
# A stratum needs this many past customers to show its own level.
LEAST_STRATUM = 100
# Outcomes are subscriptions if this share of those who ever pay keep to one amount until they stop for good.
STEADY_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Population:
    """Past customers in a seeded order, weighted to resemble those who can be drawn today."""

    past: Experiment
    weight: Floats
    expected: Floats
    """The total that each one's covariates predict."""
    strata: Ints | None
    """Of today's customers, by that prediction."""
    outliers: int

    @classmethod
    def of(cls, base: CustomerBase, settings: Settings) -> "Population":
        past = base.past
        order = shuffled_order(past.covariates, list(past.outcomes.T), settings.seed)
        outliers = dominant_rows(past.outcomes) if settings.outliers == "exclude" else order[:0]
        past = past.take(order[~np.isin(order, outliers)][:MAX_HISTORY_ROWS])
        past = replace(past, treated=np.arange(len(past)) % 2 == 0)
        encoder, total = Encoder(past.covariates), past.outcomes.sum(axis=1)
        features = encoder.encode(past.covariates)
        model = Baseline(features, total)
        level, strata = model.predict(features), None
        weight: Floats = np.ones(len(past))
        if base.today is not None:
            today = model.predict(encoder.encode(base.today.covariates))
            strata, count = _strata(today, STRATA), int(np.clip(len(past) // LEAST_STRATUM, 2, STRATA))
            among = base.today.covariates if base.listed_among is None else base.listed_among
            if base.ages_by is not None:
                weight = _matching(past.covariates[base.ages_by], among[base.ages_by], count)
            if base.listed_among is not None:
                # By rank, since a log's covariates all drift as it grows longer.
                everyone = model.predict(encoder.encode(among))
                listed, usual = (_ranks(each, everyone) for each in (today, everyone))
                own = _strata(level, count)
                edges = np.cumsum(np.bincount(own, weight))[:-1] / weight.sum()
                found, due = (
                    np.bincount(np.searchsorted(edges, each), minlength=count) for each in (listed, usual)
                )
                weight = weight * (found / due.clip(1))[own]
        weight = weight + 1e-9
        return cls(past, weight / weight.mean(), level * total.mean() / level.mean(), strata, len(outliers))

    def mean(self, values: Floats) -> float:
        return float(np.mean(self.weight * values))


def _matching(past: pd.Series, today: pd.Series, count: int) -> Floats:
    """Weights that give each stratum of the past customers its share of today's."""
    edges = np.nanquantile(past, np.arange(1, count) / count, method="lower")
    edges = edges[edges < past.max()]
    own, theirs = (np.searchsorted(edges, each) for each in (past, today))
    return np.asarray((np.bincount(theirs, minlength=count) / np.bincount(own, minlength=count).clip(1))[own])


def _ranks(values: Floats, among: Floats) -> Floats:
    """From 0 to 1; ties share their middle."""
    among = np.sort(among)
    return (np.searchsorted(among, values) + np.searchsorted(among, values, "right")) / (2 * len(among))


def _strata(values: Floats, count: int) -> Ints:
    return (_ranks(values, values) * count).astype(int)


@dataclass(frozen=True)
class Shortfall:
    """What each subscriber's total lacks of that of staying to the end."""

    mean: float
    square: float
    covariance: float
    """With the total."""


@dataclass(frozen=True)
class Noise:
    """Of one customer's total."""

    mean: float
    variance: float
    """Without treatment, after the analysis' adjustment."""
    plain_variance: float
    kurtosis: float
    lump: float
    """The size of the events that the total is made of: 1 for counts, and about an order for revenue."""
    error: float
    """Of the log of a test's size, since the history is only a sample."""
    largest_lift: float
    """With a yes from everyone, or if no subscriber left."""
    shortfall: Shortfall | None

    def under(self, change: float) -> float:
        """The variance once every rate has changed by this share.

        Differences between customers grow with the square of the rate, and the luck of events with the rate.
        Subscribers can only bring more by staying, which makes them more alike.
        """
        if (gap := self.shortfall) is not None and change > 0:
            kept = min(change / self.largest_lift, 1)
            added = kept * (2 * gap.covariance + gap.square - kept * gap.mean**2)
            return max(self.variance * (1 + added / self.plain_variance), 0.0)
        luck = self.lump * self.mean
        return max((1 + change) ** 2 * self.variance - change * (1 + change) * luck, 0.0)

    def power(self, change: float, customers: float, share: float = 0.5) -> float:
        """The chance that the analysis' 95% interval excludes zero, on the right side."""
        true, reported = self._deviations(change, customers, share)
        return NormalDist().cdf((abs(change) * self.mean * sqrt(customers) - Z95 * reported) / true)

    def customers(self, change: float, share: float = 0.5) -> int:
        """For 80% power."""
        size = 0.0
        for _ in range(STEPS):
            true, reported = self._deviations(change, size, share)
            size = ((Z95 * reported + Z_POWER_80 * true) / (change * self.mean)) ** 2
        return ceil(size)

    def _deviations(self, change: float, customers: float, share: float) -> tuple[float, float]:
        """Of a DR score: in truth, and as reported, where a small arm is given the noise of both."""
        treated, control, smaller = self.under(change), self.variance, min(share, 1 - share)
        own = treated / share + control / (1 - share)
        pooled = (share * treated + (1 - share) * control) / (share * (1 - share))
        weight = TRUSTED_CUSTOMERS / (TRUSTED_CUSTOMERS + smaller * customers / self.kurtosis)
        return sqrt(own), sqrt(own + weight * max(pooled - own, 0) * (smaller <= EVEN_SPLIT))


def measure_noise(population: Population, periods: int, seed: int) -> Noise:
    """Each half of the customers is analysed as an A/A test, with the other half as its history."""
    past = replace(population.past, outcomes=population.past.outcomes[:, :periods])
    total, residual = past.outcomes.sum(axis=1), np.empty(len(past))
    halves = np.array_split(np.arange(len(past)), 2)
    for own, other in (halves, halves[::-1]):
        test = replace(past.take(own), propensity=np.full(len(own), 0.5))
        scores, *_ = measure_experiment(test, as_history(past, other), Settings(seed=seed, outliers="count"))
        # At a chance of one half, these scores lie a residual below a treated total and above a control's.
        residual[own] = np.abs(scores.untreated - total[own])
    mean, variance = population.mean(total), max(population.mean(residual**2), 1e-300)
    influence = population.weight * (residual**2 / variance - 2 * total / (mean or 1) + 1)
    lump = _luck(population, past.outcomes, variance) / (mean or 1)
    error = float(influence.std() / np.sqrt(len(past)))
    kurtosis = max(population.mean((residual**2 / variance) ** 2), 1.0)
    gap = _shortfall(population, past.outcomes)
    room = gap.mean if gap else 1 - mean if is_yes_or_no(past.outcomes) else inf
    plain = max(population.mean((total - mean) ** 2), 1e-300)
    return Noise(mean, variance, plain, kurtosis, lump, error, room / (mean or 1), gap)


def _shortfall(population: Population, outcomes: Floats) -> Shortfall | None:
    """None unless the whole horizon shows customers who pay the same in each period until they leave."""
    whole = population.past.outcomes
    price, paid = whole.max(axis=1), whole > 0
    # A trial may come first.
    spells = paid[:, 0] + (paid[:, 1:] & ~paid[:, :-1]).sum(axis=1)
    steady = (spells == 1) & np.isclose(whole, price[:, None] * paid).all(axis=1)
    # Rare orders look steady too, so only those who paid more than once count, and most must have.
    payers, again = price > 0, paid.sum(axis=1) > 1
    if again.sum() < payers.sum() / 2 or steady[again].mean() < STEADY_SHARE:
        return None
    total, owed = outcomes.sum(axis=1), np.where(payers, outcomes.shape[1] - paid.argmax(axis=1), 0).clip(0)
    most = price * owed
    gap = np.where(payers, most, most[payers].mean()) - total
    mean = population.mean(gap)
    spread = population.mean((gap - mean) * total)
    return Shortfall(mean, population.mean(gap**2), spread) if mean > 0 else None


def as_history(past: Experiment, rows: Ints) -> History:
    part = past.take(rows)
    return History(part.covariates, part.outcomes)


def is_yes_or_no(outcomes: Floats) -> bool:
    return bool(np.isin(outcomes.sum(axis=1), (0, 1)).all())


def _luck(population: Population, outcomes: Floats, variance: float) -> float:
    """The variance that is luck, given each customer's own rate."""
    total, periods = outcomes.sum(axis=1), outcomes.shape[1]
    if is_yes_or_no(outcomes):
        return population.mean(total)
    if not population.past.in_money and not (outcomes % 1).any():
        return min(population.mean(total), variance)
    if periods == 1:
        # With one period, only the share who bought nothing hints at it.
        return variance * population.mean((total == 0).astype(float))
    steps = np.diff(outcomes - outcomes.mean(axis=0), axis=1)
    return min(population.mean((steps**2).mean(axis=1)) * periods / 2, variance)
