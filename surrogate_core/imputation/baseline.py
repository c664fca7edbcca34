"""What a customer buys without treatment, from covariates alone."""

import numpy as np

from surrogate_core.arrays import Floats
from surrogate_core.models.boosting import fit_correction
from surrogate_core.models.features import Features
from surrogate_core.models.ridge import fit_ridge

LOWEST, HIGHEST = 0.05, 30.0
# Negative totals up to this share of the others are refunds. More mean a signed outcome, such as profit.
REFUND_SHARE = 0.02


class Baseline:
    """A log-linear model, corrected by trees where they help. It predicts multiples of the average."""

    def __init__(self, features: Features, total: Floats, seed: int) -> None:
        if np.count_nonzero(total < 0) > REFUND_SHARE * np.count_nonzero(total > 0):
            # Zero is no floor then. Far from zero, the log-linear model is close to a linear one.
            total = total - total.mean() + 10 * total.std()
        relative = total.clip(0)
        if relative.any():
            relative = relative.clip(max=np.quantile(relative[relative > 0], 0.998))
            relative = relative / relative.mean()
        else:
            relative = np.ones(len(total))
        design = features.for_linear_models()
        self._emphasis = np.ones(design.shape[1])
        mean: Floats = np.ones(len(total))
        for step in range(6):
            # Weights of sqrt(mean) suit totals whose variance lies between Poisson and gamma.
            working = np.log(mean) + (relative - mean) / mean
            self._model = fit_ridge(design * self._emphasis, working, np.sqrt(mean))
            mean = self._linear(design)
            if step in (2, 3):
                # Penalize again by what each covariate has shown, which silences the useless ones.
                size = np.abs(self._model.coefficients * self._emphasis)
                self._emphasis = size / size.max() + 0.02 if size.max() > 1e-9 else self._emphasis
        self._trees = fit_correction(features.values, relative / mean - 1, np.sqrt(mean), seed)

    def predict(self, features: Features) -> Floats:
        correction = (1 + self._trees.predict(features.values)).clip(0.1)
        return (self._linear(features.for_linear_models()) * correction).clip(LOWEST, HIGHEST)

    def _linear(self, design: Floats) -> Floats:
        return np.exp(self._model.predict(design * self._emphasis).clip(np.log(LOWEST), np.log(HIGHEST)))
