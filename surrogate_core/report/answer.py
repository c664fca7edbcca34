"""The advice in one short sentence, which the dashboard, the report and the terminal all open with."""

from dataclasses import dataclass

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import Method
from surrogate_core.policy.decision import Plan
from surrogate_core.policy.verdict import LIKELY, PROVED
from surrogate_core.report.formatting import counted
from surrogate_core.report.headline import amount, period_noun, rival_name, span
from surrogate_core.report.names import benefit_unit
from surrogate_core.report.past import leans_on_past, past_sentences
from surrogate_core.report.rival import rival_sentence
from surrogate_core.report.verdict import confidence_percent, describe_plan, within_horizon
from surrogate_core.report.waiting import risk_words, wait_label


@dataclass(frozen=True)
class Answer:
    sentence: str
    """At most 30 words: what to do, what it brings, and how sure that is."""
    cautions: tuple[str, ...]
    """What could change a reader's mind. Show these with the sentence."""
    reasons: tuple[str, ...]
    """The rest of the verdict, which may be one step away."""
    firm: bool
    """Whether the advice can be acted on today."""


def answer(analysis: Analysis, plan: Plan, method: Method | None = None) -> Answer:
    """Return the short form of a plan's verdict. Between them, its cautions and reasons hold every note."""
    text, verdict, rival = describe_plan(analysis, plan, method), plan.verdict, plan.decision.rival
    if verdict.withheld is not None:
        return Answer("This test cannot show whom to send to.", (verdict.withheld, *text.notes), (), False)
    beaten = rival is not None and rival.standing == "trails"
    # "The best choice" is among a list, everyone and no one.
    level = [rival_sentence(plan, rival)] if rival and rival.standing in ("unclear", "same") else []
    others = [note for note in text.notes if note not in text.cautions]
    return Answer(
        _sentence(plan),
        (*text.cautions, *level * (not plan.on_hold), *_forecast(analysis, plan)),
        (text.sentence, *past_sentences(analysis, plan.decision.economics), *others),
        verdict.is_firm and not (verdict.waits or plan.decision.advice_by_length or beaten),
    )


def _sentence(plan: Plan) -> str:
    verdict, rival = plan.verdict, plan.decision.rival
    if plan.allowed is not None and not plan.allowed.any():
        return f"Send to no one: all {len(plan.target):,} customers are left out."
    if not (verdict.affordable_share or plan.today.recipients.any()):
        return "Send to no one: your limits leave no room for it."
    if plan.on_hold:
        early = "it is too early to tell, and " * plan.timing.too_early
        label = wait_label(plan.timing, period_noun(plan))
        return f"{label}: {early}deciding today is expected to give up {risk_words(plan)}."
    if rival is not None and rival.standing == "trails":
        lead = _gain(plan, -rival.total_lead.estimate)
        return f"Keep to {rival_name(rival)}: in this test, it brings about {lead} more than our best advice."
    if not (plan.recipients & plan.target).any():
        for_all = verdict.all_over_none.estimate * plan.limits.heads
        everyone = f"all {plan.limits.heads:,}" + " not left out" * (plan.limits.heads < len(plan.target))
        whom = everyone if verdict.affordable_share == 1 else "as many as the limits allow"
        change = f"{'lose' if for_all < 0 else 'add only'} about {_gain(plan, abs(for_all))}"
        return f"Send to no one: sending to {whom} would {change}. {_sureness(plan)}"
    sent, count, profit = int(plan.recipients.sum()), len(plan.target), plan.profit.estimate
    whom = f"{'all' if sent == count else f'{sent:,} of'} {count:,} customers"
    change = f"{'lose' if profit < 0 else 'add'} about {_gain(plan, abs(profit))}{within_horizon(plan)}"
    return f"Send to {whom}: that should {change}. {_sureness(plan)}"


def _gain(plan: Plan, value: float) -> str:
    unit = "in profit" if plan.in_money else benefit_unit(plan.decision.experiment)
    return f"{amount(plan, value)} {unit}"


def _sureness(plan: Plan) -> str:
    verdict = plan.verdict
    if verdict.waits:
        return f"Waiting until after {period_noun(plan)} {plan.timing.until} was advised."
    if plan.economics.rule != "profit":
        return "This follows the paper's rule, which ignores costs."
    confidence = verdict.confidence or 0.0
    chance = f"({confidence_percent(confidence)} sure)"
    if confidence < LIKELY:
        return f"It is a close call {chance}."
    return f"This is {'clearly' if confidence >= PROVED else 'likely'} the best choice {chance}."


def _forecast(analysis: Analysis, plan: Plan) -> list[str]:
    if plan.verdict.projection is None:
        return []
    source = "past customers"
    if analysis.library is not None and leans_on_past(analysis.knowing(plan.economics.offer)):
        source = counted(len(analysis.library.names), "past campaign")
        source += ", and assumes that this one runs alike"
    seen = plan.decision.dr_scores.periods_used
    return [f"Only {seen} of {span(plan)} are observed. The rest is a forecast from {source}."]
