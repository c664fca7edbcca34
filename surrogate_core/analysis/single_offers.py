"""Each of several offers as an analysis of two arms, and their prices side by side."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from surrogate_core.domain.settings import Method
from surrogate_core.policy.offers import Offers

if TYPE_CHECKING:
    from surrogate_core.analysis.analysis import Analysis


def cut_out(analysis: "Analysis", place: int) -> "Analysis":
    own, rows = analysis.offers[place], analysis.experiment.compared(place)
    return replace(
        analysis,
        experiment=analysis.experiment.with_offer(place),
        dr_scores=own.dr_scores,
        fold=analysis.fold[rows],
        tie_break=analysis.tie_break[rows].argsort().argsort(),
        results=tuple(result.among(rows, analysis.tie_break) for result in own.results),
        outliers=None,
        offers=(),
    )


def side_by_side(analysis: "Analysis", singles: list["Analysis"]) -> dict[Method, Offers]:
    spending, found = np.hstack([each.spending for each in analysis.offers]), {}
    for results in zip(*(each.results for each in analysis.offers), strict=True):
        whole = analysis.pricing[method := results[0].method]
        candidates = replace(
            whole.candidates,
            effects=np.hstack([each.effects for each in results]),
            priorities=np.hstack([each.priorities for each in results]),
            spending=spending,
        )
        found[method] = Offers(whole, tuple(each.pricing[method] for each in singles), candidates)
    return found
