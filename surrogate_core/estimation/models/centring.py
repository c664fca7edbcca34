"""Remove from an outcome what covariates predict, so that less noise hides the effect."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.estimation.models.features import Features
from surrogate_core.estimation.models.layout import cuts_below, side_by_side, take_rows
from surrogate_core.estimation.models.ridge import RidgeDesign, fit_ridge

# Baselines that differ less than this, in logs, cannot show how noise grows with them.
MIN_BASELINE_SPREAD = 0.02
# Floors under a decile's variance. The first follows the median, because a few whales can own the mean.
FLOOR_OF_MEDIAN, FLOOR_OF_MEAN = 0.05, 1e-4
# Residuals are clipped at this many standard deviations, or at this quantile of buyers' if that is more.
WINSOR_SD, WINSOR_BUYER_QUANTILE = 4.0, 0.9
# More customers would lower the variance of a doubly robust score by under a thousandth.
MAX_FITTED_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Profiles:
    """What is known of customers before treatment."""

    features: Features
    baseline: Floats
    """The expected long-term total without treatment, as a multiple of the average. Always positive."""

    def __len__(self) -> int:
        return len(self.baseline)

    def take(self, rows: Ints | Flags | slice) -> "Profiles":
        return Profiles(self.features.take(rows), self.baseline[rows])

    @property
    def leading(self) -> Ints:
        """The columns for a linear model. The baseline stands in for the others."""
        return self.features.closest_to(np.log(self.baseline))

    def select(self, places: Ints) -> "Profiles":
        return Profiles(self.features.select(places), self.baseline)

    def with_columns(self, columns: Floats) -> "Profiles":
        return Profiles(self.features.with_columns(columns), self.baseline)


@dataclass(frozen=True, eq=False)
class Units:
    """Customers and their arms, without outcomes."""

    profiles: Profiles
    treated: Flags
    propensity: Floats

    def __len__(self) -> int:
        return len(self.treated)

    def take(self, rows: Ints | Flags | slice) -> "Units":
        return Units(self.profiles.take(rows), self.treated[rows], self.propensity[rows])

    @cached_property
    def treatment_residual(self) -> Floats:
        """Treatment less its chance."""
        return self.treated - self.propensity

    @cached_property
    def ipw_weight(self) -> Floats:
        """Times an outcome, this has the effect as its mean."""
        return self.treatment_residual / (self.propensity * (1 - self.propensity))

    def centre(self, outcome: Floats) -> Floats:
        """Outcome less its expectation over both arms. Takes one outcome or a column of each."""
        model, design = self._centring.fit(outcome), self._centring.design
        model.coefficients[:2] = 0
        return outcome - model.predict(design)

    @cached_property
    def _centring(self) -> RidgeDesign:
        """Its first two columns, the arm's, are fitted but not removed."""
        baseline, dose = self.profiles.baseline, self.treatment_residual
        covariates = _covariates(self.profiles.select(self.profiles.leading))
        return RidgeDesign(side_by_side(dose, dose * baseline, baseline, *covariates), 1 / baseline, free=3)

    def expected_by_arm(self, outcome: Floats, fold: Ints) -> tuple[Floats, Floats]:
        """Cross-fitted expectations without and with treatment."""
        control, treated = np.empty(outcome.shape), np.empty(outcome.shape)
        everyone = self.profiles.select(self.profiles.leading)
        design = _arm_design(everyone, self.treatment_residual)
        for label in np.unique(fold):
            held, rows = np.flatnonzero(fold == label), np.flatnonzero(fold != label)[:MAX_FITTED_ROWS]
            model = fit_ridge(take_rows(design, rows), outcome[rows], 1 / everyone.baseline[rows], free=3)
            profiles, chance = everyone.take(held), self.propensity[held]
            control[held] = model.predict(_arm_design(profiles, -chance))
            treated[held] = model.predict(_arm_design(profiles, 1 - chance))
        return control, treated

    def doubly_robust(self, outcome: Floats, control: Floats, treated: Floats) -> Floats:
        """Scores whose mean over any group chosen by covariates is that group's effect."""
        error = outcome.T - np.where(self.treated, treated.T, control.T)
        return treated - control + (self.ipw_weight * error).T

    def effect_scores(self, outcome: Floats, fold: Ints) -> Floats:
        return self.doubly_robust(outcome, *self.expected_by_arm(outcome, fold))


def noise_level(residual: Floats, baseline: Floats) -> Floats:
    """Each customer's standard deviation, as a power of the baseline."""
    squares, log_baseline = residual**2, np.log(baseline)
    if not squares.any():
        return np.ones(len(residual))
    power = 0.0
    if log_baseline.std() > MIN_BASELINE_SPREAD:
        decile = cuts_below(np.quantile(log_baseline, np.arange(1, 10) / 10), log_baseline)
        counts = np.bincount(decile)
        filled = counts > 0
        if filled.sum() > 1:
            level = np.bincount(decile, log_baseline)[filled] / counts[filled]
            spread = np.bincount(decile, squares)[filled] / counts[filled]
            spread += FLOOR_OF_MEDIAN * np.median(spread) + FLOOR_OF_MEAN * squares.mean()
            power = np.polyfit(level, np.log(spread), 1, w=np.sqrt(counts[filled]))[0].clip(0, 2)
    shape = baseline**power
    return np.sqrt(shape * np.mean(squares / shape))


def winsorized(signal: Floats, outcome: Floats) -> Floats:
    """Clip the outliers of a residual with unit noise, but not the ordinary purchases of a rare outcome."""
    buyers = np.abs(signal.compress(outcome != 0))
    limit = max(WINSOR_SD, np.quantile(buyers, WINSOR_BUYER_QUANTILE)) if len(buyers) else WINSOR_SD
    return signal.clip(-limit, limit)


def _covariates(profiles: Profiles) -> tuple[Floats, Floats]:
    """Scaled for an outcome that multiplies the baseline, and plain for one that adds up."""
    plain = profiles.features.for_linear_models()
    return plain * np.sqrt(profiles.baseline, dtype=np.float32)[:, None], plain


def _arm_design(profiles: Profiles, dose: Floats) -> Floats:
    scaled, plain = _covariates(profiles)
    by_dose = scaled * dose[:, None].astype(np.float32)
    return side_by_side(dose, dose * profiles.baseline, profiles.baseline, scaled, plain, by_dose)
