"""The posterior of an offer's effect on a guardrail: the extra events that it causes in each customer.

It is the sum of two curves, along the guardrail's own held-out predictions and along the outcome's. A list is
chosen by both, so its events are measured even where the guardrail's model has missed them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.inference.mixture import NormalMixture
from surrogate_core.inference.moments import at_knots, extended, regression_of, shapes_of
from surrogate_core.inference.period_scores import PeriodScores
from surrogate_core.inference.posterior import DRAWS, EffectCurve
from surrogate_core.inference.prior import EffectPrior

# The chance that an offer leaves a guardrail alone.
UNMOVED = 0.3
# The standard deviations of its effect along the outcome's line and two bends, as shares of the average.
WITH_OUTCOME = np.array([0.4, 0.15, 0.15])


@dataclass(frozen=True, eq=False)
class HarmPosterior:
    """One offer's effect on one guardrail. It holds no customer's row."""

    knots: tuple[Floats, ...]
    bases: tuple[Floats, ...]
    """Those of the guardrail's predictions, and then of the outcome's."""
    coefficients: NormalMixture
    """On the rows of both bases."""
    rate: float
    """Events per customer without the offer."""
    rise: float
    error: float
    """The measured average effect, and its standard error."""
    seed: int
    """Keeps its draws apart from those of other offers and guardrails."""

    @cached_property
    def curves(self) -> list[EffectCurve]:
        rng = np.random.default_rng([self.seed, 5])
        normal = rng.standard_normal((DRAWS, self.coefficients.means.shape[1]))
        draws = self.coefficients.draws(normal, (rng.permutation(DRAWS) + 0.5) / DRAWS)
        return [EffectCurve(*each) for each in zip(self.knots, self.bases, np.hsplit(draws, 2), strict=True)]


def harm_posterior(
    data: PeriodScores,
    predictions: tuple[Floats, Floats],
    instability: float,
    rate: float,
    prior: EffectPrior,
    seed: int,
) -> HarmPosterior:
    """`data` has the guardrail's DR scores, and `predictions` are the guardrail's and the outcome's."""
    knots, bases = zip(*map(shapes_of, predictions), strict=True)
    own, outcome = map(at_knots, predictions, knots, bases)
    terms, spread = extended(own, outcome[:, 1:], least=0.05), predictions[0].std()
    found = regression_of(data, data.scores, data.weight, terms, np.sqrt(1 + instability))
    # Where events are few, their scatter understates the noise by about one event in each arm.
    noise = found.noise + 2 * (data.unit / len(terms)) ** 2 * np.eye(len(found.noise))
    rise, error = float(found.measured[0]), float(np.sqrt(noise[0, 0]))
    level, size = np.hypot(rise, error), len(noise)
    weights, means, sds = [UNMOVED], [np.zeros(size)], [np.zeros(size)]
    for trust in prior.trusts:
        weights.append((1 - UNMOVED) * trust.chance)
        means.append(trust.slope * spread * np.eye(size)[1])
        along = spread * np.array([trust.slope_sd, trust.bend_sd, trust.bend_sd])
        sds.append(np.r_[3 * level, along, level * WITH_OUTCOME])
    before = NormalMixture(np.array(weights), np.array(means), np.array([np.diag(sd**2) for sd in sds]))
    columns = np.c_[own, 0 * outcome[:, :1], outcome[:, 1:]]
    on_bases = np.linalg.lstsq(columns.T @ columns, columns.T @ terms, rcond=1e-9)[0]
    after = before.given(found.mapping, found.measured, noise, on_bases)
    return HarmPosterior(knots, bases, after, rate, rise, error, seed)
