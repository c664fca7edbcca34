"""When to decide, in plain words."""

from surrogate_core.analysis.timing import TOLERATED_LOSS, when_to_decide
from surrogate_core.policy.decision import Decision, Plan
from surrogate_core.project.project import Project
from surrogate_core.report.formatting import percent
from surrogate_core.report.headline import amount, gain_name, period_noun, span
from surrogate_core.report.offer_kind import open_question, projection_note
from surrogate_core.report.past import leans_on_past
from surrogate_core.report.verdict import VerdictText
from surrogate_core.report.waiting import risk_words, wait_label, why_not_to_wait


def total_with_lead(now: Decision, lead: float) -> float:
    """Return what a list with this lead per customer earns in all. Today's own list gives today's profit."""
    return now.today.profit.estimate + (lead - now.lead_of(now.policy).estimate) * now.limits.heads


def differs_from_test(project: Project) -> bool:
    """Return whether the recipients are other than the whole list of the test's own customers."""
    plan = project.plan
    return plan.for_others or bool((plan.today.recipients != plan.decision.today.recipients).any())


def describe_timing(project: Project) -> VerdictText | None:
    """Return when to decide, in at most 30 words; None for a finished test with no earlier T0 tried."""
    analysis, plan = project.finished_analysis(), project.plan
    if plan.evidence.unfinished:
        return _of_a_running_test(plan, leans_on_past(analysis))
    timing = when_to_decide(analysis, project.sweep, project.test_economics)
    if timing is None or plan.verdict.confidence is None:
        return None
    noun, notes = period_noun(plan), [f"This test has run its {span(plan)}, so you can act on Results now."]
    label = "Wait" if timing.advice == "wait" else f"Decide at {noun} {timing.period}"
    if not plan.verdict.proved:
        notes.append("Its advice is not yet clear, and the timing rests on the same evidence.")
    if timing.leads is None:
        reason = f"Let a test like this run all {span(plan)}: the checks show that its early {noun}s mislead."
        return VerdictText(label, reason, tuple(notes))
    now = analysis.decide(project.test_economics)
    then, final = (amount(plan, total_with_lead(now, lead)) for lead in timing.leads)
    enough = "too early" if timing.advice == "wait" else "early enough"
    sentence = (
        f"With hindsight, {noun} {timing.period} was {enough}: "
        f"its list brings {then} in {gain_name(plan).lower()}, against {final} after {span(plan)}."
    )
    if timing.advised is not None:
        sentence += f" The advice said to decide at {noun} {timing.advised}."
    notes.append(
        f"A {noun} is early enough if neither its list nor any later one tried gives up more than "
        f"{percent(TOLERATED_LOSS)} of what the final advice gains."
    )
    return VerdictText(label, sentence, tuple(notes))


def _of_a_running_test(plan: Plan, from_past: bool) -> VerdictText:
    timing, noun = plan.timing, period_noun(plan)
    notes = (*filter(None, [open_question(plan)]), projection_note(plan, from_past))
    if timing.advice != "wait":
        return VerdictText("Decide now", f"Decide now: {why_not_to_wait(plan)}.", notes)
    label, back = wait_label(timing, noun), percent(min(timing.gain / timing.risk, 1))
    sentence = (
        f"{label}: deciding today gives up about {risk_words(plan)}, and waiting wins back {back} of that."
    )
    return VerdictText(
        label, sentence, (*["It is too early to tell: no clear change shows yet."] * timing.too_early, *notes)
    )
