"""From a decision to the customers who get the offer: those of the test, or others."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.results import Scored
from surrogate_core.inference.ranking import percentiles
from surrogate_core.policy.allocation import Candidates, offer_column
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.plan import Plan

if TYPE_CHECKING:
    from surrogate_core.analysis.analysis import Analysis


def plan(
    analysis: "Analysis",
    economics: Economics,
    method: Method | None,
    scored: Scored | None,
    holdout: float,
    draws: Floats | None,
) -> Plan:
    on_test = economics
    if economics.budget is not None:
        per_head = economics.budget / (1 - holdout) / len(analysis.fold if scored is None else scored.ids)
        on_test = (
            economics
            if scored is None and not holdout
            else replace(economics, budget=per_head * len(analysis.fold))
        )
    decision = analysis.decide(on_test, scored.method if scored else method)
    policy = replace(
        decision.policy,
        economics=economics.for_experiment(analysis.experiment),
        sent=None if draws is None else draws >= holdout,
    )
    if scored is not None:
        priorities, one_fold = (
            np.apply_along_axis(percentiles, 0, scored.scores),
            np.zeros(len(scored.ids), int),
        )
        others = Candidates(
            scored.effects, priorities, scored.spending, one_fold, scored.tie_break, scored.money
        )
        policy = replace(policy, candidates=others, prices=decision.prices(others))
    return Plan(decision, decision.advised(policy))


def table(
    analysis: "Analysis", plan: Plan, method: Method | None, scored: Scored | None, **more: np.ndarray
) -> pd.DataFrame:
    """One row a customer, with their predictions: of several offers, for the one that is theirs."""
    if scored is None:
        own = [each.results[analysis.results.index(analysis.result(method))] for each in analysis.offers]
        ids, scores = (
            analysis.experiment.ids,
            np.hstack([each.scores for each in own or [analysis.result(method)]]),
        )
    else:
        ids, scores = scored.ids, scored.scores
    columns = {"customer_id": ids, "score": plan.policy.of_offer(scores), "effect": plan.effect, **more}
    columns |= offer_column(analysis.experiment.offers, plan.policy.offer, plan.target)
    if scored is None and analysis.outliers is not None:
        # The verdict says nothing of them, so they are listed but not targeted.
        order = np.argsort(analysis.outliers.rows)
        places = analysis.outliers.rows[order] - np.arange(len(order))
        blank: dict[str, Any] = {"customer_id": analysis.outliers.ids[order], "offer": ""}
        columns = {name: np.insert(values, places, blank.get(name, 0)) for name, values in columns.items()}
    return pd.DataFrame(columns)
