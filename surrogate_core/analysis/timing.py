"""When to decide: now, at some period, or not yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.sweep import decided_then, had_hindsight
from surrogate_core.domain.settings import LONG_TERM
from surrogate_core.policy.economics import Economics

# An early decision may give up this share of what is at stake.
TOLERATED_LOSS = 0.15


@dataclass(frozen=True)
class Timing:
    advice: Literal["now", "at_period", "wait"]
    period: int
    """When to decide; for `wait`, the last period that does not suffice."""
    kept: float | None = None
    """The share of the stake that a decision in that period is expected to keep."""
    early_periods_mislead: bool = False


def when_to_decide(analysis: Analysis, points: Sequence[Analysis], economics: Economics) -> Timing | None:
    """For this test if it is unfinished, else for the next like it. None without a verdict or a point."""
    now, seen = analysis.decide(economics), analysis.dr_scores.periods_used
    if now.withheld:
        return None
    if seen < analysis.horizon:
        return Timing("now" if now.verdict.is_firm else "wait", seen)
    if any(finding.code == "surrogacy" and finding.flagged for finding in analysis.findings):
        return Timing("wait", seen - 1, early_periods_mislead=True)
    earned = now.gain_of(now.audience).estimate
    stake, timing = max(earned, now.verdict.gain.estimate), None
    for point in sorted(points, key=lambda point: -point.t0):
        method = analysis.methods[0] if analysis.methods[0] in point.methods else point.methods[0]
        if point.t0 >= seen or method.imputation == LONG_TERM or had_hindsight(point):
            continue
        audience = decided_then(point, economics, method).audience
        lost = max(0.0, earned - now.gain_of(audience).estimate)
        kept = 1 - lost / stake if stake > 0 else 1.0
        if (
            kept < 1 - TOLERATED_LOSS
            or now.measured_lead(audience, now.audience).high < -TOLERATED_LOSS * stake
        ):
            return timing or Timing("wait", point.t0, kept)
        timing = Timing("at_period", point.t0, kept)
    return timing
