"""The advice to wait, in words and as JSON. An analysis and a saved model say the same."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from surrogate_core.policy.decision import Plan
from surrogate_core.policy.verdict import Action
from surrogate_core.policy.waiting import Waiting
from surrogate_core.project.audience import HeldList, held_list, risk_total
from surrogate_core.report.formatting import bounds, counted
from surrogate_core.report.headline import amount, period_noun, span, whose
from surrogate_core.report.names import TODAYS_LIST, benefit_unit, outcome_noun


def wait_label(timing: Waiting, noun: str) -> str:
    return f"Wait, and come back after {noun} {timing.until}"


def wait_reason(plan: Plan) -> str:
    """Return the advice to wait, and what deciding today would give up."""
    early = f" It is too early to tell: {_unmoved(plan)}." * plan.timing.too_early
    label = wait_label(plan.timing, period_noun(plan))
    return f"{label}.{early} Deciding today is expected to give up {risk_words(plan)}, against a later list."


def wait_sentence(plan: Plan) -> str:
    """Return the headline of a plan that is on hold."""
    return f"{wait_reason(plan)} {_todays_list(plan)}"


def wait_overruled(plan: Plan) -> str:
    """Return what follows the list of a user who decides against the advice to wait."""
    early = f"{_unmoved(plan)}, and " * plan.timing.too_early
    return (
        f"Waiting until after {period_noun(plan)} {plan.timing.until} was advised: {early}"
        f"deciding today is expected to give up {risk_words(plan)}."
    )


def why_not_to_wait(plan: Plan) -> str:
    added = risk_words(plan)
    return f"waiting for all {span(plan)} is expected to add {added}, too little for the time it takes"


def no_effect_shows(plan: Plan) -> str:
    """Return the opening for a test in which nothing has moved, and which is not advised to wait."""
    return f"No effect shows: {_unmoved(plan)}, {despite_no_effect(plan.verdict.best_guess)}."


def despite_no_effect(advice: Action) -> str:
    """Return why there is advice although nothing has moved."""
    if advice == "treat_none":
        return "and waiting is unlikely to help"
    return "so this advice rests on what is expected of such offers. Only later results can confirm it"


def shown_list_note(plan: Plan) -> str | None:
    """Return what the charts stand for while the audience is on hold."""
    if not plan.on_hold:
        return None
    return (
        f"The advice is to wait until after {period_noun(plan)} {plan.timing.until}. Every list, rule and "
        f"figure shown here is that of {TODAYS_LIST.lower()}, which may still change."
    )


def held_list_words(held: HeldList, count: int, whom: str, unit: str, style: Callable[[float], str]) -> str:
    """Return the size and range of today's list. `count` is that of `whom`, and `unit` follows the gain."""
    if not held.recipients:
        return f"{TODAYS_LIST} is still empty."
    words = f"{TODAYS_LIST} holds {'all' if held.recipients == count else f'{held.recipients:,}'} of {whom}"
    if held.profit is None:
        return f"{words}."
    return f"{words}, and should bring {style(held.profit.estimate)} {unit} ({bounds(held.profit, style)})."


def timing_summary(timing: Waiting, held: HeldList | None) -> dict[str, Any]:
    return asdict(timing) | {"on_hold": held is not None, "today": held}


def _todays_list(plan: Plan) -> str:
    held, style = held_list(plan, with_profit=True), partial(amount, plan)
    assert held is not None
    if not held.recipients:
        for_all = plan.verdict.all_over_none * len(plan.target)
        whom = "everyone" if plan.verdict.affordable_share == 1 else "as many as the limits allow"
        return (
            f"{TODAYS_LIST} is still empty: sending to {whom} would change {_unit(plan)} by "
            f"{style(for_all.estimate)} ({bounds(for_all, style)})."
        )
    return held_list_words(held, len(plan.target), whose(plan), f"within {span(plan)}", style)


def risk_words(plan: Plan) -> str:
    return f"{amount(plan, risk_total(plan))} in {_unit(plan)}"


def _unit(plan: Plan) -> str:
    return "profit" if plan.in_money else benefit_unit(plan.decision.experiment)


def _unmoved(plan: Plan) -> str:
    experiment = plan.decision.experiment
    outcome, seen = outcome_noun(experiment), plan.decision.dr_scores.periods_used
    what = f"{outcome} or in any signal" if experiment.signals else outcome
    return f"in {counted(seen, period_noun(plan))}, there is no clear change in {what}"
