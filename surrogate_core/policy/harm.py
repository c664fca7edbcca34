"""The extra events that offers cause among some customers, and how much of a guardrail's limit they use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from surrogate_core.domain.arrays import Floats
from surrogate_core.inference.harm import HarmPosterior
from surrogate_core.inference.intervals import Z95, Interval, credible_interval
from surrogate_core.inference.posterior import DRAWS
from surrogate_core.policy.allocate import Policy
from surrogate_core.policy.economics import Guardrail

# A limit holds for the expected events. In this worst share of outcomes, their mean may be so many times it.
WORST_SHARE, OVERRUN = 1 / 8, 1.25
# How often some guardrail may be called raised when none is.
FALSE_ALARMS = 0.015


@dataclass(frozen=True)
class GuardrailReading:
    """What the advice means for one guardrail."""

    guardrail: Guardrail
    extra: Interval
    """The extra events among all recipients of today's audience, in the periods that the test observed."""
    rate: float
    """Events per customer in the test's control arm."""
    rises: tuple[Interval, ...]
    """For each offer, the measured effect on the test's average customer."""
    raised: bool
    """Whether any offer clearly raises it."""

    @property
    def charge(self) -> float:
        """What the profit has been lowered by."""
        return (self.guardrail.cost or 0.0) * self.extra.estimate

    @property
    def is_overlooked(self) -> bool:
        return self.raised and not self.guardrail.is_heeded


@dataclass(frozen=True, eq=False)
class Harm:
    """One guardrail among some customers."""

    guardrail: Guardrail
    posteriors: Sequence[HarmPosterior]
    risks: Floats
    predictions: Floats
    """The guardrail's and the outcome's, by customer and offer."""

    @cached_property
    def events(self) -> Floats:
        """The extra events to expect, by customer and offer."""
        return self.weighed(np.full(DRAWS, 1 / DRAWS))

    def weighed(self, weights: Floats) -> Floats:
        """Return the extra events by customer and offer, summed over the posterior's draws with `weights`."""
        columns = [
            sum(
                replace(curve, coefficients=weights[None] @ curve.coefficients).at(places)
                for curve, places in zip(each.curves, positions, strict=True)
            )
            for each, positions in zip(self.posteriors, self._positions, strict=True)
        ]
        return np.column_stack(columns)

    def draws(self, policy: Policy) -> Floats:
        """Return draws of the extra events among all whom a policy treats."""
        total = np.zeros(DRAWS)
        for place, (each, positions) in enumerate(zip(self.posteriors, self._positions, strict=True)):
            rows = np.flatnonzero(policy.treated * (policy.offer == place))
            for curve, places in zip(each.curves, positions, strict=True):
                total += curve.total(places[rows], policy.treated[rows] * 1.0)
        return total

    def reading(self, sent: Policy, guardrails: int) -> GuardrailReading:
        """Return what these recipients mean for this one of so many `guardrails`."""
        own, clear = self.posteriors, -ndtri(FALSE_ALARMS / guardrails / len(self.posteriors))
        return GuardrailReading(
            self.guardrail,
            credible_interval(self.draws(sent) + 0.0),
            own[0].rate,
            tuple(
                Interval(each.rise, each.rise - Z95 * each.error, each.rise + Z95 * each.error)
                for each in own
            ),
            any(each.rise > clear * each.error for each in own),
        )

    @cached_property
    def _positions(self) -> list[list[Floats]]:
        return [
            [curve.positions(column) for curve, column in zip(each.curves, columns, strict=True)]
            for each, *columns in zip(self.posteriors, self.risks.T, self.predictions.T, strict=True)
        ]


def load(draws: Floats) -> float:
    """Return the smallest limit that these draws of a list's extra events keep."""
    return float(load_weights(draws) @ draws)


def load_weights(draws: Floats) -> Floats:
    """Return the weights of the draws in their `load`. On any other draws they give no more than its own."""
    count, weights = int(WORST_SHARE * len(draws)), np.zeros(len(draws))
    weights[np.argpartition(draws, -count)[-count:]] = 1 / count / OVERRUN
    return weights if weights @ draws > draws.mean() else np.full(len(draws), 1 / len(draws))
