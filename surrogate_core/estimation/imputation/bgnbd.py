"""BG/NBD with time-invariant covariates (Fader and Hardie). The only importer of lifetimes."""

import io
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import betaln, digamma, expit, gammaln

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.errors import MethodError
from surrogate_core.estimation.imputation.panel import Panel
from surrogate_core.estimation.imputation.regression import last_purchase

MAX_FITTED_ROWS = 20_000
MAX_COUNT = 5000
LOG_BOUND = 9.0
# A prior standard deviation of 0.5 on each slope keeps rare levels from running to the bounds.
SLOPE_PRECISION = 4.0


@dataclass(frozen=True, eq=False)
class Purchases:
    frequency: Floats
    recency: Floats
    age: Floats
    covariates: Floats


@dataclass(frozen=True, eq=False)
class BgNbd:
    """Covariates z act as alpha·exp(-z·g1), a·exp(z·g2) and b·exp(z·g3); `slopes` holds g1, g2, g3."""

    r: float
    alpha: float
    a: float
    b: float
    slopes: Floats

    def log_likelihood(self, data: Purchases) -> tuple[float, Floats]:
        """The value, and its gradient in the logs of r, alpha, a and b and then the slopes."""
        x, r = data.frequency, self.r
        alpha, a, b = self._personal(data)
        log_odds = self._log_odds_gone(data)
        gone = expit(log_odds)
        value = (
            gammaln(r + x) - gammaln(r) + r * np.log(alpha) + betaln(a, b + x) - betaln(a, b)
            - (r + x) * np.log(alpha + data.age) + np.logaddexp(0, log_odds)
        )  # fmt: skip
        log_time = (1 - gone) * np.log(alpha + data.age) + gone * np.log(alpha + data.recency)
        by_r = r * (digamma(r + x) - digamma(r) + np.log(alpha) - log_time)
        by_alpha = r - alpha * (r + x) * ((1 - gone) / (alpha + data.age) + gone / (alpha + data.recency))
        shared = digamma(a + b) - digamma(a + b + x)
        by_a = a * shared + gone
        by_b = b * (shared + digamma(b + x) - digamma(b) - gone / (b + (x - 1).clip(0)))
        by_slopes = np.array([-by_alpha, by_a, by_b]) @ data.covariates
        return value.sum(), np.r_[by_r.sum(), by_alpha.sum(), by_a.sum(), by_b.sum(), by_slopes.ravel()]

    def expected_purchases(self, data: Purchases, periods: float) -> Floats:
        """Sum the chances of a first, second, ... further purchase.

        The closed form divides by a - 1 and overflows for heavy buyers; this series does neither.
        """
        alpha, a, b = self._personal(data)
        shape, b = self.r + data.frequency, b + data.frequency
        odds = periods / (alpha + data.age + periods)
        log_mass, tail = shape * np.log1p(-odds), np.ones(len(shape))
        staying, total = np.ones(len(shape)), np.zeros(len(shape))
        rows = np.arange(len(shape))
        for made in range(20 * MAX_COUNT):
            tail[rows] -= np.exp(log_mass[rows])
            term = tail[rows].clip(0) * staying[rows]
            total[rows] += term
            rows = rows[term > 1e-9]
            if not len(rows):
                break
            log_mass[rows] += np.log(odds[rows] * (shape[rows] + made) / (made + 1))
            staying[rows] *= (b[rows] + made) / (a[rows] + b[rows] + made)
        return total * expit(-self._log_odds_gone(data))

    def _personal(self, data: Purchases) -> tuple[Floats, Floats, Floats]:
        shift = np.exp((self.slopes @ data.covariates.T).clip(-LOG_BOUND, LOG_BOUND))
        return self.alpha / shift[0], self.a * shift[1], self.b * shift[2]

    def _log_odds_gone(self, data: Purchases) -> Floats:
        x = data.frequency
        alpha, a, b = self._personal(data)
        waiting = (self.r + x) * np.log((alpha + data.age) / (alpha + data.recency))
        return np.where(x > 0, np.log(a / (b + (x - 1).clip(0))) + waiting, -np.inf)


def fit_bgnbd(data: Purchases, penalty: float = 0.0) -> BgNbd:
    """Maximum likelihood. `penalty` is the precision of a normal prior on the slopes."""
    count = len(data.frequency)

    def model(point: Floats) -> BgNbd:
        r, alpha, a, b = np.exp(point[:4])
        return BgNbd(r, alpha, a, b, point[4:].reshape(3, data.covariates.shape[1]))

    def loss(point: Floats) -> tuple[float, Floats]:
        value, gradient = model(point).log_likelihood(data)
        gradient[4:] -= penalty * point[4:]
        return float(penalty * point[4:] @ point[4:] / 2 - value) / count, -gradient / count

    start = np.r_[np.log(fit_without_covariates(data)).clip(-3, 4), np.zeros(3 * data.covariates.shape[1])]
    options = {"maxiter": 400, "ftol": 1e-10 if penalty else 1e-14, "gtol": 1e-7, "maxcor": 30}
    bounds = [(-LOG_BOUND, LOG_BOUND)] * len(start)
    best = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return model(best.x)


def fit_without_covariates(data: Purchases) -> Floats:
    """r, alpha, a and b from lifetimes, as start values; ones where it does not converge."""
    table = np.column_stack([data.frequency, data.recency, data.age])
    patterns, counts = np.unique(table, axis=0, return_counts=True)
    # lifetimes changes the warning filters on import, and prints when it fails.
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        from lifetimes import BetaGeoFitter
        from lifetimes.utils import ConvergenceError

        try:
            fitted = BetaGeoFitter().fit(*patterns.T, weights=counts)
        except (ConvergenceError, np.linalg.LinAlgError):
            return np.ones(4)
    return fitted.params_[["r", "alpha", "a", "b"]].to_numpy()


def impute(history: Panel, values: Floats, early: Floats) -> Floats:
    history = history.take(slice(MAX_FITTED_ROWS))
    for counts in (history.outcomes, early):
        if (counts < 0).any() or (counts % 1).any() or counts.sum(axis=1).max(initial=0) > MAX_COUNT:
            raise MethodError(f"BG/NBD needs whole numbers of purchases, up to {MAX_COUNT:,} a customer.")
    if not history.outcomes.any():
        raise MethodError("BG/NBD cannot be fitted: nobody in the history bought anything.")
    model = fit_bgnbd(_summary(history.outcomes, history.features.values), penalty=SLOPE_PRECISION)
    return early.sum(axis=1) + model.expected_purchases(
        _summary(early, values), history.horizon - early.shape[1]
    )


def _summary(outcomes: Floats, values: Floats) -> Purchases:
    age = np.full(len(outcomes), float(outcomes.shape[1]))
    return Purchases(outcomes.sum(axis=1), last_purchase(outcomes), age, values.astype(float))
