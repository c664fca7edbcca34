"""When to decide, in plain words."""

from surrogate_core.analysis.timing import when_to_decide
from surrogate_core.policy.decision import Plan
from surrogate_core.project.project import Project
from surrogate_core.report.formatting import THOUSAND, percent
from surrogate_core.report.headline import amount, period_noun, span
from surrogate_core.report.offer_kind import open_question, projection_note
from surrogate_core.report.past import leans_on_past
from surrogate_core.report.verdict import VerdictText
from surrogate_core.report.waiting import wait_label, wait_reason, why_not_to_wait


def describe_timing(project: Project) -> VerdictText | None:
    analysis, plan = project.finished_analysis(), project.plan
    if plan.evidence.unfinished:
        return _of_a_running_test(plan, leans_on_past(analysis))
    timing = when_to_decide(analysis, project.sweep, project.test_economics)
    if timing is None or plan.verdict.confidence is None:
        return None
    noun = period_noun(plan)
    label = "Wait" if timing.advice == "wait" else f"Decide at {noun} {timing.period}"
    after = span(plan, timing.period)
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
        note += " Its advice is not yet clear, and the timing rests on the same evidence."
    return VerdictText(label, f"{label}: {reason}.", (note,))


def _of_a_running_test(plan: Plan, from_past: bool) -> VerdictText:
    timing, noun = plan.timing, period_noun(plan)
    notes = (*filter(None, [open_question(plan)]), projection_note(plan, from_past))
    if timing.advice == "wait":
        back = percent(min(timing.gain / timing.risk, 1))
        won = f"Waiting until then should win back {back} of what deciding today gives up."
        return VerdictText(wait_label(timing, noun), wait_reason(plan), (won, *notes))
    return VerdictText("Decide now", f"Decide now: {why_not_to_wait(plan)}.", notes)
