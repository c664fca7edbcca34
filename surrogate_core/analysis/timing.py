"""When to decide: what the audience advised at each T0 is worth, by all that is known now."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import LONG_TERM, Method
from surrogate_core.inference.intervals import Interval
from surrogate_core.inference.paired import autoc_lead
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.economics import Economics

# An early decision may give up this share of what is at stake.
TOLERATED_LOSS = 0.15


@dataclass(frozen=True)
class Timing:
    """When to decide the next test like a finished one."""

    advice: Literal["at_period", "wait"]
    period: int
    """When to decide; for `wait`, the last period that does not suffice."""
    leads: tuple[float, float] | None = None
    """The lead per customer over the best blanket policy: of a decision in that period, and of the last."""
    early_periods_mislead: bool = False
    advised: int | None = None
    """The first period from `period` on in which the advice of the time was to decide."""


def had_hindsight(point: Analysis) -> bool:
    """Whether a point of the sweep set its threshold with later periods, as in project format 1."""
    early = any(method.imputation != LONG_TERM for method in point.methods)
    return early and point.known_then is None and point.t0 < point.dr_scores.periods_used


def decided_then(point: Analysis, economics: Economics, method: Method) -> Decision:
    return (point if method.imputation == LONG_TERM else point.as_known_then).decide(economics, method)


def lead_of_point(point: Analysis, economics: Economics, method: Method) -> Interval:
    """Return the lead over the best blanket policy of the audience that was advised at a point's T0."""
    return point.decide(economics, method).lead_of(decided_then(point, economics, method).policy)


def sweep_table(points: Sequence[Analysis], economics: Economics) -> pd.DataFrame:
    """Return `Analysis.compare` for each T0, with the money of the audience that was advised then.

    Parameters
    ----------
    points : list of Analysis
        From `sweep_t0`.
    economics : Economics
        The margin and costs.

    Returns
    -------
    DataFrame
    """
    rows = []
    for point in points:
        first = decided_then(point, economics, point.methods[0]).policy
        for method in point.methods:
            now, then = point.decide(economics, method), decided_then(point, economics, method)
            row = point.comparison_row(now, method, then.policy, first)
            rows.append(row | {"t0": point.t0, "best_guess": then.choice.best_guess})
    return pd.DataFrame(rows).astype({"improvement": float, "share_of_oracle": float})


def worth_of_waiting(points: Sequence[Analysis], method: Method) -> pd.DataFrame:
    """Return the measured, paired change in AUTOC from each T0 to the next."""
    fitted = sorted((point for point in points if method in point.methods), key=lambda point: point.t0)
    return pd.DataFrame(
        {"from_t0": earlier.t0, "to_t0": later.t0}
        | autoc_lead(later.benefit, later.result(method).ranking, earlier.result(method).ranking).columns(
            "autoc"
        )
        for earlier, later in pairwise(fitted)
    )


def when_to_decide(analysis: Analysis, points: Sequence[Analysis], economics: Economics) -> Timing | None:
    """Return the timing for the next test like this one. That of a running test is `Advice.timing`.

    There is none for a running test, without a verdict, or without an earlier point.
    """
    now, seen = analysis.decide(economics), analysis.dr_scores.periods_used
    if analysis.withheld or seen < analysis.horizon:
        return None
    if any(finding.code == "surrogacy" and finding.flagged for finding in analysis.findings):
        return Timing("wait", seen - 1, early_periods_mislead=True)
    final, timing, advised = now.lead_of(now.policy).estimate, None, None
    stake = final if now.choice.best_guess == "target" else now.gain_of(now.policy).estimate
    for point in sorted(points, key=lambda point: -point.t0):
        method = analysis.methods[0] if analysis.methods[0] in point.methods else point.methods[0]
        if point.t0 >= seen or method.imputation == LONG_TERM or had_hindsight(point):
            continue
        lead = lead_of_point(point, economics, method).estimate
        if final - lead > max(TOLERATED_LOSS * stake, now.choice.tie):
            return timing or Timing("wait", point.t0, (lead, final))
        if decided_then(point, economics, method).timing.until is None:
            advised = point.t0
        timing = Timing("at_period", point.t0, (lead, final), advised=advised)
    return timing
