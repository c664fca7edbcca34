"""The extra events that an audience caused, as measured, beside those that it promised."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surrogate_core.analysis.results import OfferResults
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.inference.intervals import Interval
from surrogate_core.inference.scores import DRScores, EffectScores, among_all_arms, summed_over_offers
from surrogate_core.policy.economics import Economics
from surrogate_core.project.measured import OfPolicy


@dataclass(frozen=True)
class GuardrailGrade:
    name: str
    cost: float | None
    limit: float | None
    extra: Interval | None
    """Among all whom the grade is of. None if the data lacks this guardrail."""
    promised: float | None = None
    promised_periods: int | None = None
    """The promise is for as many periods as the test had observed."""

    @property
    def breach(self) -> str | None:
        """A warning, if the measured events exceed the limit."""
        if self.extra is None or self.limit is None or self.extra.estimate <= self.limit:
            return None
        verb = "broke" if self.extra.low > self.limit else "may have broken"
        return (
            f"The list {verb} your limit of {self.limit:,.0f} extra {self.name!r}: "
            f"it caused about {self.extra.estimate:,.0f}."
        )


def measured_events(
    experiment: Experiment, dr_scores: DRScores, by_offer: Sequence[OfferResults], offers: int
) -> dict[str, OfPolicy]:
    """Return, for each guardrail, a policy's scores in extra events."""
    each = [own.dr_scores for own in by_offer] or [dr_scores] * offers

    def scores(name: str) -> Sequence[EffectScores]:
        plain = [replace(own.effect, values=own.metrics[name], pooling=None) for own in each]
        return among_all_arms(experiment, dr_scores, each, plain)

    return {name: partial(summed_over_offers, scores(name)) for name in experiment.guardrails}


def net_of_events(earned: OfPolicy, events: dict[str, OfPolicy], economics: Economics) -> OfPolicy:
    """Return what a policy earned, less the cost of its extra events."""
    costs = {name: cost for name in events if (cost := economics.guardrail(name).cost)}

    def net(policy: Floats) -> EffectScores:
        gross = earned(policy)
        charge = sum(cost * events[name](policy).values for name, cost in costs.items())
        return gross.less(np.asarray(charge))

    return net
