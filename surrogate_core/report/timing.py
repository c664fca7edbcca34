"""When to decide, in plain words."""

from surrogate_core.analysis.timing import when_to_decide
from surrogate_core.project.project import Project
from surrogate_core.report.formatting import percent
from surrogate_core.report.headline import period_noun, span
from surrogate_core.report.verdict import VerdictText, chance


def describe_timing(project: Project) -> VerdictText | None:
    analysis, plan = project.finished_analysis(), project.plan
    timing, odds = when_to_decide(analysis, project.sweep, project.test_economics), plan.verdict.odds
    if timing is None or odds is None:
        return None
    noun = period_noun(plan)
    label = {"now": "Decide now", "at_period": f"Decide at {noun} {timing.period}", "wait": "Wait"}[
        timing.advice
    ]
    after = span(plan, timing.period)
    if plan.verdict.projection is not None:
        reason = f"after {after}, the advice on Results has {chance(odds.chance_of_best)} of being the best"
        note = (
            f"Only {timing.period} of {span(plan)} are observed. No one can know yet whether "
            "customers will pay the lift "
            "back, or whether an effect starts later. Earlier decisions are judged on the same "
            "projection, not on final outcomes."
        )
        return VerdictText(label, f"{label}: {reason}.", (note,))
    if timing.early_periods_mislead:
        reason = (
            f"the checks show that early {noun}s mislead here, so let such a campaign run all {span(plan)}"
        )
    elif timing.advice == "wait":
        reason = f"in a campaign like this one, a decision after {after} still falls short of the final one"
    else:
        lost = percent(1 - (timing.kept or 0))
        reason = f"in a campaign like this one, a decision after {after} gives up {lost} of what is at stake"
    note = f"This campaign has run its {span(plan)}, so act on Results now."
    if not plan.verdict.proved:
        note += " Its advice is not yet proved, and the timing rests on the same evidence."
    return VerdictText(label, f"{label}: {reason}.", (note,))
