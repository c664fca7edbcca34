"""The DR scores of the observed total, split into its periods."""

from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import Experiment, History, periods_observed
from surrogate_core.inference.intervals import Z95, student
from surrogate_core.inference.scores import FORECAST, SIGNALLED, DRScores, EffectScores

# Noise grows as one of these powers of the baseline, which counts as at least this share of its mean.
NOISE_POWERS, LEAST_BASELINE = np.linspace(0, 2, 9), 0.2
# Of the mean level. An offer can act where nothing is usually bought.
LEVEL_FLOOR = 0.02
NOISE_ROWS, MOST_BREAKS = 200_000, 6


@dataclass(frozen=True, eq=False)
class PeriodScores:
    """A two-arm test's DR scores by period, with each customer's precision."""

    scores: Floats
    """One row a customer and one column an observed period."""
    usual: Floats
    """The mean size of the outcome in each period of the horizon."""
    baseline: Floats
    """The expected total without treatment, less its mean, as a share of the usual total."""
    weight: Floats
    """The inverse of each customer's noise, with mean 1."""
    cluster: Ints | None = None
    freedom: float | None = None
    pooling: Floats | float = 1.0
    """Times a score's error, this gives it the size expected before the arms were drawn."""
    forecast: Floats | None = None
    """In a projection, the DR scores of the surrogate index's forecast."""
    signalled: Floats | None = None
    """The same for what early signals foretell."""
    unit: float = 0.0
    """The amount of the outcome that 1 stands for in `usual`."""
    plain_errors: Floats | None = None
    """A difference in means' standard error: for the observed total, then for 1, 2, … further periods."""
    breaks: tuple[int, ...] = ()
    """The periods after which a peak or a dip starts or ends."""

    def total_of(self, periods: slice) -> EffectScores:
        return EffectScores(self.scores[:, periods].sum(axis=1), cluster=self.cluster, freedom=self.freedom)

    def weighted(self, total: EffectScores, worth: Floats) -> EffectScores:
        """Return the scores of the observed `total`, with each period weighed by its `worth`."""
        worth = worth[: self.scores.shape[1]]
        return total if (worth == 1).all() else replace(total.times(worth.mean()), values=self.scores @ worth)

    def shared_noise(self, periods: int) -> float:
        """Return the correlation of the total's noise with that of the first periods, which a learner meets.

        Its square would be the shared variance of one window, but a learner also weighs the others.
        """
        total, early = self.scores.sum(axis=1), self.scores[:, :periods].sum(axis=1)
        total, early = total - total.mean(), (early - early.mean()) * np.sqrt(self.weight)
        return float(abs(total @ early) / np.sqrt((total @ total) * (early @ early) + 1e-300))

    def design_effect(self, influence: Floats) -> Floats | float:
        """For each column, how much randomizing whole groups widens the interval."""
        if self.cluster is None or self.freedom is None:
            return 1.0
        grouped = np.array([np.sum(np.bincount(self.cluster, each) ** 2) for each in influence.T])
        ratio = grouped / (np.sum(influence**2, axis=0) + 1e-300)
        return np.sqrt(ratio.clip(1)) * student(Z95, self.freedom) / Z95


def period_scores(experiment: Experiment, history: History | None, dr: DRScores) -> PeriodScores:
    outcomes, treated, chance = experiment.outcomes[:, : dr.periods_used], experiment.treated, dr.propensity
    # The untreated score is the model's prediction, plus a control's weighted error.
    baseline = np.where(treated, dr.untreated, (dr.total - (1 - chance) * dr.untreated) / chance)
    baseline = (baseline - baseline.mean()) / (np.abs(dr.total).mean() or 1.0)
    ipw_weight, seen = (treated - chance) / (chance * (1 - chance)), periods_observed(outcomes)
    design = np.column_stack(
        [treated - chance, (treated - chance) * baseline, np.ones(len(chance)), baseline]
    )
    scores = np.empty(outcomes.shape)
    for period, outcome in enumerate(np.nan_to_num(outcomes).T):
        reached = seen > period
        known = design * reached[:, None]
        fit = np.linalg.lstsq(known.T @ known, known.T @ outcome)[0]
        error = (outcome - design @ fit) * reached / reached.mean()
        scores[:, period] = design[:, 2:] @ fit[:2] + ipw_weight * error

    covering = history if history is not None and dr.projected else experiment
    usual = np.nanmean(np.abs(covering.outcomes[:, : dr.horizon]), axis=0)
    unit = float(usual.mean())
    usual = usual / (unit or 1.0) + LEVEL_FLOOR
    if covering is history:
        usual[: len(dr.season)] *= dr.season
    so_far, shares = dr.effect.values, usual[: dr.periods_used]
    # The total's own scores draw on every covariate, and allow for strata and late starters.
    scores += np.outer(so_far - scores.sum(axis=1), shares / shares.sum())
    weight = 1 / _noise(((so_far - so_far.mean()) / ipw_weight) ** 2, baseline) * chance * (1 - chance)
    pooling = 1 / (np.sqrt(chance * (1 - chance)) * np.abs(ipw_weight))
    return PeriodScores(
        scores,
        usual,
        baseline,
        weight / weight.mean(),
        dr.effect.cluster,
        dr.effect.freedom,
        pooling,
        dr.metrics.get(FORECAST),
        dr.metrics.get(SIGNALLED),
        unit,
        _plain_errors(covering.outcomes[:, : dr.horizon], dr) if dr.projected else None,
        tuple(map(int, np.flatnonzero(np.diff(np.sign(np.log(dr.season))))[:MOST_BREAKS] + 1)),
    )


def _plain_errors(outcomes: Floats, dr: DRScores) -> Floats:
    observed, later = np.hsplit(outcomes[~np.isnan(outcomes[:, -1])][:NOISE_ROWS], [dr.periods_used])
    spread = np.r_[observed.sum(axis=1).std(), later.cumsum(axis=1).std(axis=0)]
    return np.asarray(spread / np.sqrt(np.sum(dr.propensity * (1 - dr.propensity))))


def _noise(squares: Floats, baseline: Floats) -> Floats:
    """Return each customer's variance, as the likeliest power of the baseline.

    A closer fit would give most weight to those who happened to buy little.
    """
    size = np.log((1 + baseline).clip(LEAST_BASELINE))
    size -= size.mean()
    power = min(NOISE_POWERS, key=lambda power: float(squares @ np.exp(-power * size)))
    return np.asarray(np.exp(power * size))
