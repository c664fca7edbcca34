"""When to decide, in plain words."""

from surrogate_core.analysis.timing import when_to_decide
from surrogate_core.project.project import Project
from surrogate_core.report.formatting import THOUSAND
from surrogate_core.report.headline import amount, period_noun, span
from surrogate_core.report.verdict import VerdictText, confidence_words


def describe_timing(project: Project) -> VerdictText | None:
    analysis, plan = project.finished_analysis(), project.plan
    timing = when_to_decide(analysis, project.sweep, project.test_economics)
    if timing is None or plan.verdict.confidence is None:
        return None
    noun = period_noun(plan)
    label = {"now": "Decide now", "at_period": f"Decide at {noun} {timing.period}", "wait": "Wait"}[
        timing.advice
    ]
    after = span(plan, timing.period)
    if plan.verdict.projection is not None:
        sure = confidence_words(plan.verdict.confidence)
        reason = f"after {after}, the confidence in the advice on Results is {sure}"
        note = (
            f"Only {timing.period} of {span(plan)} are observed. No one can know yet whether customers will "
            "pay the lift back, or whether an effect starts later. Earlier decisions are judged on the same "
            "projection, not on final outcomes."
        )
        return VerdictText(label, f"{label}: {reason}.", (note,))
    if timing.early_periods_mislead:
        reason = (
            f"the checks show that early {noun}s mislead here, so let such a campaign run all {span(plan)}"
        )
    else:
        assert timing.leads is not None
        then, final = (amount(plan, lead * THOUSAND) for lead in timing.leads)
        reason = (
            f"in a campaign like this one, the audience advised after {after} leads the best blanket "
            f"policy by {then} per 1,000 customers, against {final} after {span(plan)}"
        )
    note = f"This campaign has run its {span(plan)}, so act on Results now."
    if not plan.verdict.proved:
        note += " Its advice is not yet proved, and the timing rests on the same evidence."
    return VerdictText(label, f"{label}: {reason}.", (note,))
