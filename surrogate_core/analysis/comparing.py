"""Methods against each other, paired on the same customers."""

from typing import TYPE_CHECKING

import pandas as pd

from surrogate_core.domain.settings import Method
from surrogate_core.policy.economics import Economics

if TYPE_CHECKING:
    from surrogate_core.analysis.analysis import Analysis

# How often a winner may be named among methods that are in truth alike.
FALSE_WINNERS = 0.05


def table(analysis: "Analysis", economics: Economics) -> pd.DataFrame:
    rows = []
    for method in analysis.methods:
        decision = analysis.decide(economics, method)
        intervals = {
            "autoc": analysis.autoc(method),
            "qini": analysis.qini(method),
            "profit_gain": decision.verdict.list_gain,
            "autoc_lead": analysis.autoc_difference(method, analysis.methods[0]),
            "profit_lead": analysis.profit_difference(method, analysis.methods[0], economics),
        }
        row: dict[str, object] = {"imputation": method.imputation, "learner": method.learner}
        for name, interval in intervals.items():
            row |= interval.columns(name)
        share, oracle = decision.verdict.list_share, analysis.share_of_oracle(method)
        rows.append(
            row | {"list_share": share, "improvement": decision.improvement, "share_of_oracle": oracle}
        )
    return pd.DataFrame(rows).astype({"improvement": float, "share_of_oracle": float})


def leading_group(analysis: "Analysis") -> tuple[Method, ...]:
    if len(analysis.methods) < 2 or analysis.dr_scores.effect.projected:
        return analysis.methods
    best, *rivals = sorted(analysis.methods, key=lambda method: -analysis.autoc(method).estimate)
    confidence = 1 - 2 * FALSE_WINNERS / len(analysis.methods)
    return best, *(each for each in rivals if analysis.autoc_difference(best, each, confidence).low <= 0)
