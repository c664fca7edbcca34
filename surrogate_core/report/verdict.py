"""The verdict in plain words."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import Method
from surrogate_core.policy.advice import Advice
from surrogate_core.policy.decision import Plan
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.verdict import LIKELY, PROVED, Verdict
from surrogate_core.report.formatting import a_random, counted, joined, number, percent
from surrogate_core.report.guardrails import guardrail_notes
from surrogate_core.report.headline import amount, cash_style, period_noun, ranged, reachable, span, whose
from surrogate_core.report.names import VERDICT_NAMES, benefit_unit, method_name, outcome_noun
from surrogate_core.report.offer_kind import open_question, projection_note
from surrogate_core.report.past import leans_on_past
from surrogate_core.report.rival import against_rival, backwards_score
from surrogate_core.report.waiting import no_effect_shows, wait_label, wait_overruled, wait_sentence

# A limit is remarked on where the profit would be this many times as large without it.
HELD_BACK = 1.25


@dataclass(frozen=True)
class VerdictText:
    label: str
    """A few words, for a badge."""
    sentence: str
    notes: tuple[str, ...]
    """What must be shown with the sentence."""
    cautions: tuple[str, ...] = ()
    """Those of the notes that could change a reader's mind."""


def describe_verdict(analysis: Analysis, economics: Economics, method: Method | None = None) -> VerdictText:
    """Put the advice for the test's own customers into words.

    Parameters
    ----------
    analysis : Analysis
    economics : Economics
        The margin and costs.
    method : Method, optional
        By default the first that succeeded.

    Returns
    -------
    VerdictText
        A `label`, a `sentence`, and the `notes` that must be shown with it.
    """
    return describe_plan(analysis, analysis.plan(economics, method), method)


def describe_plan(analysis: Analysis, plan: Plan, method: Method | None = None) -> VerdictText:
    verdict, notes = plan.verdict, list[str]()
    if verdict.withheld is not None:
        advice = next(finding.advice for finding in analysis.findings if finding.withholds)
        return VerdictText(verdict_label(verdict), verdict_sentence(plan), (advice,))
    if not (verdict.proved or verdict.waits):
        notes.append(_doubt(plan))
    if not plan.on_hold:
        notes += _of_the_audience(plan)
    if analysis.outliers is not None:
        left_out = counted(len(analysis.outliers.ids), "account")
        notes.append(f"The test is read without {left_out} far larger than all others.")
    if verdict.projection is not None:
        notes.append(projection_note(plan, leans_on_past(analysis)))
    cautions = _cautions(analysis, plan, method)
    words = against_rival(analysis, plan, plan_label(plan), verdict_sentence(plan), (*cautions, *notes))
    return VerdictText(*words, cautions)


def _cautions(analysis: Analysis, plan: Plan, method: Method | None) -> tuple[str, ...]:
    verdict = plan.verdict
    notes = guardrail_notes(
        plan.guardrails, plan.economics, plan.basis, plan.on_hold, plan.evidence.unfinished
    )
    notes += filter(None, [open_question(plan), backwards_score(analysis, plan)])
    asked, used = analysis.settings.methods[0], analysis.result(method).method
    if used == analysis.methods[0] != asked:
        reason = next(failure.reason for failure in analysis.failures if failure.method == asked)
        notes.insert(
            0, f'"{method_name(asked)}" failed, so "{method_name(used)}" gives this advice. {reason}'
        )
    if plan.timing.too_early and not verdict.waits and verdict.projection is not None:
        notes.append(no_effect_shows(plan))
    if analysis.only_signals_moved:
        notes.append(
            f"The offer has moved the early signals, but not yet {outcome_noun(analysis.experiment)}. The "
            "figures rest on those signals, and an offer can raise them without selling more."
        )
    if plan.economics.rule == "positive-effect" and verdict.best_guess != "target" and not plan.on_hold:
        notes.append(
            f"The list does not follow this advice: under the paper's rule it holds the "
            f"{percent(plan.target.mean())} of customers with an effect above zero, whatever they cost."
        )
    if not plan.on_hold and plan.recipients.any():
        notes += _held_back(plan) + _leads_without_ranking(analysis, plan, method)
    if not plan.in_money:
        notes.append(
            "No margin or cost is entered, so the offer counts as free and only its effect is judged."
        )
    return tuple(notes)


def _held_back(plan: Plan) -> list[str]:
    """What a budget or cap costs, if that is much."""
    economics = plan.economics
    if not (plan.in_money and economics.has_limits) or plan.guard.harms:
        return []
    gains = plan.gains_by_offer.max(axis=1)
    worth_it = gains[plan.within_reach & (gains > 0)]
    if worth_it.sum() < HELD_BACK * plan.profit.estimate or len(worth_it) <= plan.recipients.sum():
        return []
    limit = "limit" if economics.budget is None or economics.max_share < 1 else "budget"
    return [
        f"Your {limit} holds profit back. Without it, sending to {len(worth_it):,} customers "
        f"should add about {amount(plan, float(worth_it.sum()))}."
    ]


def _leads_without_ranking(analysis: Analysis, plan: Plan, method: Method | None) -> list[str]:
    """The AUTOC counts orders, so it can show nothing while a list leads in money."""
    verdict = plan.verdict
    priced_apart = np.ptp(plan.prices.value) > 0 or np.ptp(plan.prices.net_costs) > 0
    if verdict.best_guess != "target" or not verdict.is_firm or plan.basis.offers or not priced_apart:
        return []
    if analysis.so_far.autoc(method).low > 0:
        return []
    return [
        "The test does not clearly show who responds most. The list also counts what each customer's orders "
        "are worth and cost, and so can lead all the same."
    ]


def _of_the_audience(plan: Plan) -> list[str]:
    verdict, notes = plan.verdict, []
    if verdict.best_guess == "target" and verdict.all_over_none.estimate > 0:
        notes.append(_lead(plan))
    if plan.basis.offers and verdict.best_guess == "target":
        notes += _of_the_mix(plan)
    if plan.sent is not None and plan.recipients.any():
        notes.append("These totals leave out the holdout. The charts of the evidence do not.")
    if explored := int(plan.explored.sum()):
        gain = amount(plan, float(plan.gains[plan.explored].sum()))
        notes.append(
            f"{counted(explored, 'recipient')} drawn at random from outside the list, for later "
            f"campaigns to learn from, should change the result by {gain}."
        )
    if plan.for_others and plan.recipients.any():
        notes.append("The range holds if the customers scored respond as like ones did in the test.")
    return notes


def _lead(plan: Plan) -> str:
    lead = plan.lead
    tie = ", and a shortfall that small counts as a tie" * (plan.verdict.proved and lead.low < 0)
    rival = f"treating {everyone(plan.verdict)}" + " with the same holdout" * (plan.sent is not None)
    both = ", against the better of that and no campaign" * (plan.verdict.all_over_none.low < 0)
    return (
        f"The list should earn {amount(plan, lead.estimate)} more than {rival} "
        f"({ranged(plan, lead)}{both}{tie})."
    )


def _of_the_mix(plan: Plan) -> list[str]:
    counts = np.bincount(plan.policy.offer[plan.recipients], minlength=len(labels := plan.basis.offers))
    whom = joined([f"{count:,} get {label!r}" for label, count in zip(labels, counts, strict=True)])
    label, lead = plan.decision.best_single[0], plan.decision.best_single[1] * len(plan.decision.target)
    standing = "beats" if lead.low > 0 else "trails" if lead.high < 0 else "is not shown to beat"
    return [
        f"Of the recipients, {whom}.",
        f"Mixing offers {standing} the best list with a single offer ({label!r}): its lead is "
        f"{amount(plan, lead.estimate)} on the test's customers ({ranged(plan, lead)}).",
    ]


def plan_label(plan: Plan) -> str:
    return wait_label(plan.timing, period_noun(plan)) if plan.on_hold else verdict_label(plan.verdict)


def verdict_label(verdict: Verdict) -> str:
    if verdict.withheld is not None:
        return "No advice"
    limited = verdict.best_guess == "treat_all" and verdict.affordable_share < 1
    label = "Send up to the limit" if limited else VERDICT_NAMES[verdict.best_guess]
    sure = "waiting was advised" if verdict.waits else sureness(verdict.confidence or 0.0)
    marks = [sure] + ["projected"] * bool(verdict.projection)
    return f"{label} ({', '.join(marks)})"


def verdict_sentence(plan: Plan) -> str:
    verdict, offer = plan.verdict, plan.economics.offer_name
    if verdict.withheld is not None:
        return f"No advice. {verdict.withheld}"
    if plan.allowed is not None and not plan.allowed.any():
        return f"There are no recipients: all of {whose(plan)} are left out."
    if not (verdict.affordable_share or plan.today.recipients.any()):
        return "Treat no one: your limits leave no room for treatment."
    if plan.on_hold:
        return wait_sentence(plan)
    if verdict.offer is not None:
        offer = repr(verdict.offer) if verdict.best_guess == "treat_all" else None
    action = _action(plan) + (f" with {offer}" if offer else "")
    assert verdict.confidence is not None
    sure = wait_overruled(plan) if verdict.waits else confidence_sentence(verdict.confidence)
    sentence = f"{action}: {_expectation(plan)}. {sure}"
    if verdict.projection is None:
        return sentence[0].upper() + sentence[1:]
    return f"Projected: {sentence}"


def sureness(confidence: float) -> str:
    """Return the plain word for a confidence."""
    return "clear" if confidence >= PROVED else "likely" if confidence >= LIKELY else "a close call"


def confidence_sentence(confidence: float) -> str:
    return f"Confidence that this is the best choice: {confidence_words(confidence)}."


def confidence_words(confidence: float) -> str:
    return f"{confidence_percent(confidence)} ({sureness(confidence)})"


def confidence_percent(confidence: float) -> str:
    # No chance from a model reads as certain, and none is rounded up to the next word's step.
    return percent(min(max(confidence, 0.001), 0.999 if confidence >= LIKELY else LIKELY - 0.01))


def _doubt(plan: Plan) -> str:
    verdict = plan.verdict
    for_all = verdict.all_over_none
    if verdict.best_guess == "target":
        rival = "treating no one" if verdict.may_lose else f"treating {everyone(verdict)}"
    elif not for_all.excludes_zero:
        rival = "treating no one" if verdict.best_guess == "treat_all" else f"treating {everyone(verdict)}"
    else:
        rival = "choosing among customers" + " or offers" * bool(plan.basis.offers)
    assert verdict.expected_loss is not None
    unit = "" if plan.in_money else f" in {benefit_unit(plan.decision.experiment)}"
    loss = amount(plan, verdict.expected_loss * len(plan.target))
    return (
        f"Not yet clear: {rival} may earn more. Weighed by its chance, that risk comes to {loss}{unit}. "
        f"{_what_would_settle(verdict)}."
    )


def _expectation(plan: Plan) -> str:
    """What the audience is expected to bring; without one, what treating everyone would."""
    unit = "profit" if plan.in_money else benefit_unit(plan.decision.experiment)
    if (plan.recipients & plan.target).any():
        gain, sent = plan.profit, f"{plan.recipients.sum():,} of {whose(plan)}"
        brings = (
            f"a profit of {amount(plan, gain.estimate)}"
            if plan.in_money
            else f"a gain of {amount(plan, gain.estimate)} in {unit}"
        )
        brings += within_horizon(plan)
        return f"sending to {sent} should bring {brings}, over no campaign ({ranged(plan, gain)})"
    gain, whom = (
        plan.verdict.all_over_none * plan.limits.heads,
        "all" if plan.verdict.affordable_share == 1 else a_random(plan.verdict.affordable_share),
    )
    return (
        f"treating {whom} of {reachable(plan)}{_with_offer(plan.verdict)} would change {unit} by "
        f"{amount(plan, gain.estimate)}{within_horizon(plan)} ({ranged(plan, gain)})"
    )


def within_horizon(plan: Plan) -> str:
    return "" if span(plan) == "1 period" else f" within {span(plan)}"


def everyone(verdict: Verdict) -> str:
    """Whom the uniform policy treats."""
    if verdict.affordable_share == 1:
        return f"everyone{_with_offer(verdict)}"
    return f"{a_random(verdict.affordable_share)}{_with_offer(verdict)}"


def _with_offer(verdict: Verdict) -> str:
    return "" if verdict.offer is None else f" with {verdict.offer!r}"


def chosen_action(verdict: Verdict) -> str:
    return "today's best choice" if verdict.waits else "the advised action"


def projected_range(advice: Advice) -> str:
    verdict, projection = advice.verdict, advice.verdict.projection
    assert projection is not None
    ends = projection.if_effect_stops, projection.if_index_holds, projection.if_effect_goes_on
    stops, holds, goes_on = (cash_style(advice)(end.estimate * len(advice.target)) for end in ends)
    rivals = {"target": "the best choice without a list", "treat_all": "treating no one"}
    rival = rivals.get(verdict.best_guess, f"treating {everyone(verdict)}")
    return (
        f"{chosen_action(verdict).capitalize()} leads {rival} "
        f"by {stops} if the effect stops now, {holds} if the "
        f"forecast from past customers is right, and {goes_on} if the effect goes on."
    )


def reversal(analysis: Analysis, verdict: Verdict) -> str | None:
    """The unseen later effect that would reverse the decision."""
    if verdict.projection is None or (effect := verdict.projection.reversing_effect) is None:
        return None
    whom = "the list" if verdict.best_guess == "target" else "everyone"
    size = f"{number(abs(effect))} in {benefit_unit(analysis.experiment)} per treated customer"
    later = f"after {analysis.experiment.period_noun} {analysis.dr_scores.periods_used}"
    if effect < 0:
        return f"Treating {whom} would turn into a loss if the campaign took back more than {size} {later}."
    return f"Treating {whom} pays only if the campaign adds more than {size} {later}."


def _action(plan: Plan) -> str:
    verdict = plan.verdict
    if verdict.best_guess != "treat_all":
        return "target the model's list" if verdict.best_guess == "target" else "treat no one"
    return "treat everyone" if verdict.affordable_share == 1 else "treat as many as your limits allow"


def _what_would_settle(verdict: Verdict) -> str:
    if verdict.test_sizes is not None:
        low, _, high = verdict.test_sizes
        size = (
            f"{low:,} or more"
            if high is None
            else f"about {low:,}"
            if low == high
            else f"{low:,} to {high:,}"
        )
        return f"A test of {size} customers would probably settle it"
    if verdict.projection is not None:
        return "Waiting is not expected to add enough to be worth the time"
    return "The difference is too small for a test of practical size to settle"
