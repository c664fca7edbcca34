"""What a customer buys without treatment, from covariates alone."""

from dataclasses import replace

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.models.boosting import fit_correction
from surrogate_core.estimation.models.features import SEARCHED_COLUMNS, Features
from surrogate_core.estimation.models.pooling import LevelTables, level_means
from surrogate_core.estimation.models.ridge import fit_ridge

# Baselines divide residuals, so an extreme one would hand a few customers all the weight.
LOWEST, HIGHEST = 0.05, 30.0
# A handful of huge accounts would otherwise set every slope.
WINSOR_QUANTILE = 0.998
# A signed outcome is moved this many standard deviations from zero, where log-linear is close to linear.
SIGNED_SHIFT = 10
# Reweighted least squares has settled after six steps. After two of them, each covariate is penalized anew by
# what it has shown, which silences the useless ones down to a floor.
STEPS, ADAPTIVE_STEPS, LEAST_EMPHASIS = 6, (2, 3), 0.02
# Negative totals up to this share of the others are refunds. More mean a signed outcome, such as profit.
REFUND_SHARE = 0.02


class Baseline:
    """A log-linear model of the untreated total over its mean, corrected by trees where they help."""

    def __init__(self, features: Features, total: Floats) -> None:
        if np.count_nonzero(total < 0) > REFUND_SHARE * np.count_nonzero(total > 0):
            total = total - total.mean() + SIGNED_SHIFT * total.std()
        relative = total.clip(0)
        if relative.any():
            relative = relative.clip(max=np.quantile(relative[relative > 0], WINSOR_QUANTILE))
            relative = relative / relative.mean()
        else:
            relative = np.ones(len(total))
        self._columns = features.closest_to(relative, SEARCHED_COLUMNS)
        design = self._design(features)
        self._emphasis = np.ones(design.shape[1])
        mean: Floats = np.ones(len(total))
        for step in range(STEPS):
            # Weights of sqrt(mean) suit totals whose variance lies between Poisson and gamma.
            working = np.log(mean) + (relative - mean) / mean
            self._model = fit_ridge(design * self._emphasis, working, np.sqrt(mean))
            mean = self._linear(design)
            if step in ADAPTIVE_STEPS:
                size = np.abs(self._model.coefficients * self._emphasis)
                self._emphasis = size / size.max() + LEAST_EMPHASIS if size.max() > 1e-9 else self._emphasis
        self._levels = LevelTables({})
        for place, count in enumerate(features.code_counts):
            table = level_means(features.codes[:, place], count, relative / mean, np.sqrt(mean)).means
            self._levels.tables[place] = (1 + table).clip(LOWEST)
            mean = mean * self._levels.tables[place][features.codes[:, place]]
        self._trees = fit_correction(features.values, relative / mean - 1, np.sqrt(mean))

    def predict(self, features: Features) -> Floats:
        correction = (1 + self._trees.predict(features.values)).clip(LOWEST)
        correction = correction * self._levels.columns(features).prod(axis=0)
        return (self._linear(self._design(features)) * correction).clip(LOWEST, HIGHEST)

    def _design(self, features: Features) -> Floats:
        return features.select(self._columns).for_linear_models()

    def _linear(self, design: Floats) -> Floats:
        model = replace(self._model, coefficients=self._model.coefficients * self._emphasis)
        return np.exp(model.predict(design).clip(np.log(LOWEST), np.log(HIGHEST)))
