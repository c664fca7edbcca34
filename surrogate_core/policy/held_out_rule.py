"""The CRM rule of a cross-fitted list, with each fold's rule judged on its own held-out customers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.inference.intervals import smaller_of
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.rule import Condition, Rule, find_conditions, imitate, meeting


def held_out_rule(
    decision: Decision, probe_effects: Floats, probe: Ints, covariates: Callable[[Ints], pd.DataFrame]
) -> Rule | None:
    """Every fold's model has predicted the customers in `probe`."""
    policy, fold = decision.policy, decision.policy.candidates.fold
    share, sample = policy.worth_treating.mean(), covariates(probe)

    def conditions_for(effects: Floats) -> tuple[Condition, ...] | None:
        spending = policy.candidates.spending
        few = replace(
            policy.candidates,
            effects=effects,
            spending=None if spending is None else spending[probe],
            money=decision.experiment.money.take(probe),
        )
        own = replace(policy, candidates=few, prices=decision.pricing.prices(decision.economics, few))
        if policy.affordable_share < 1:
            return imitate(sample, own.merit >= np.quantile(own.merit, 1 - share), decision.experiment.dates)
        return (
            find_conditions(sample, own.worth, decision.experiment.dates) if (own.worth > 0).any() else None
        )

    conditions = conditions_for(probe_effects.mean(axis=0))
    if share in (0, 1) or not conditions or decision.withheld:
        return None
    chosen = np.zeros(len(fold))
    for label, effect in enumerate(probe_effects):
        if (own := conditions_for(effect)) is not None:
            rows = np.flatnonzero(fold == label)
            chosen[rows] = meeting(own, covariates(rows))
    gain = smaller_of(
        *(decision.net.mean(chosen - base, decision.inflation) for base in (0, policy.affordable_share))
    )
    whole = decision.verdict.list_gain
    kept = gain.estimate / whole.estimate if whole.low > 0 else None
    return Rule(conditions, float(meeting(conditions, decision.experiment.covariates).mean()), gain, kept)
