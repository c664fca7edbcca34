"""A campaign's sends in words: what each promised and earned, and the running total."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from surrogate_core.project.audience import is_on_hold
from surrogate_core.project.auditing import Audit
from surrogate_core.project.formats.origin import read_origin
from surrogate_core.project.origin import Origin, sent_rows
from surrogate_core.project.sends import Send, running_total
from surrogate_core.report.formatting import counted, in_currency, number, with_interval
from surrogate_core.report.guardrails import events

GRADE_LABELS = {"paid_off": "Paid off", "lost": "Did harm", "unclear": "Too close to tell"}


def ready_sentence(audience: pd.DataFrame) -> str:
    """Return what a list that is not yet on record would send and earn, or why it cannot be sent."""
    origin, count = read_origin(audience.attrs["origin"]), int(sent_rows(audience).sum())
    if is_on_hold(audience):
        return "Nothing to send yet: the advice is to wait for more results."
    if not count:
        return "Nothing to send: there are no recipients."
    whom = counted(count, "customer")
    if origin.spoils_test or origin.numbered:
        why = "their test is still running" if origin.spoils_test else "they have no ids"
        return f"Nothing to send yet: {whom} would get the offer, but {why}."
    return f"Ready to send to {whom}{_promise(origin)}."


def record_sentence(sends: Sequence[Send]) -> str:
    """Return promised against earned once a send has its final grade, and until then the latest send."""
    total, last = running_total(sends), sends[-1]
    if total.earned is None:
        whom = counted(last.recipients, "recipient")
        return f"The send of {last.day} is on record: {whom}{_promise(last.origin)}."
    money = partial(in_currency, currency=currency_of(sends))
    which = counted(total.graded, "graded send")
    promise = (
        ""
        if total.promised_by_graded is None
        else f", against a promise of {money(total.promised_by_graded)}"
    )
    return f"Your {which.removeprefix('1 ')} earned {with_interval(total.earned, style=money)}{promise}."


def _promise(origin: Origin) -> str:
    if origin.promised is None:
        return ""
    profit, cost = (in_currency(each, origin.currency) for each in (abs(origin.promised), origin.spent or 0))
    side = "loss" if origin.promised < 0 else "profit"
    return f", for about {profit} in {side} after {cost_words(cost, [origin])}"


def cost_words(cost: str, origins: Sequence[Origin]) -> str:
    """Return all that a promised profit is net of. `cost` is that of the offer, as it is to be shown."""
    charge = sum(
        each.extra * (origin.economics.guardrail(each.name).cost or 0)
        for origin in origins
        for each in origin.guardrails
    )
    if not charge:
        return f"a cost of {cost}"
    amount = in_currency(abs(charge), origins[0].currency)
    return f"a cost of {cost} and {amount} {'for extra' if charge > 0 else 'saved on'} guardrail events"


def money_sentences(send: Send) -> list[str]:
    """Return what a send should cost, cause and earn or, once graded, what it did earn."""
    origin, words = send.origin, [earned_sentence(send.grade)] if send.grade else []
    money = partial(in_currency, currency=origin.currency)
    if origin.spent is not None:
        within = "" if (budget := origin.economics.budget) is None else f", of a budget of {money(budget)}"
        words.append(f"Expected cost {money(origin.spent)}{within}.")
    for each in origin.guardrails:
        price = origin.economics.guardrail(each.name).cost
        charge = f", charged at {money(each.extra * price)}" if price else ""
        words.append(f"Expected extra {each.name!r}: {events(each.extra)}{charge}.")
    if send.grade is None and origin.promised is not None:
        words.append(f"Promised profit {money(origin.promised)}.")
    return words


def currency_of(sends: Sequence[Send]) -> str | None:
    return next(filter(None, (send.origin.currency for send in sends)), None)


def send_status(send: Send) -> str:
    """Return a few words on how far a send has come."""
    if send.grade is None:
        return f"Not graded; runs until {send.ends}" if send.can_be_graded else "No holdout, so no grade"
    grade = send.grade
    if grade.interim:
        return f"Interim, after {grade.periods} of {counted(grade.horizon or 0, grade.period_noun)}"
    return GRADE_LABELS[grade.grade]


def earned_sentence(grade: Audit) -> str:
    """Return a rollout's total over its recipients, beside what it promised."""
    money = partial(in_currency, currency=grade.currency)
    if grade.per_unit is not None:
        gained = with_interval(grade.earned * (1 / grade.per_unit), style=number)
        return f"The send added {gained} to the outcome{' so far' * grade.interim}."
    earned = f"The send earned {with_interval(grade.earned, style=money)}"
    if grade.interim:
        earned += " so far, after what the offer has cost"
    if grade.promised is None:
        return f"{earned}."
    if grade.interim:
        span = counted(grade.horizon or 0, grade.period_noun)
        return f"{earned}. The promise for all {span} is {money(grade.promised)}."
    beside = "clearly short of its" if grade.earned.high < grade.promised else "against a"
    return f"{earned}, {beside} promise of {money(grade.promised)}."


def send_line(send: Send) -> str:
    size = f"{counted(send.recipients, 'recipient')}, {send.held_out:,} held out"
    return f"{send.day}: {size}. {send_status(send)}." + (
        f" {earned_sentence(send.grade)}" if send.grade else ""
    )


def total_sentences(sends: Sequence[Send]) -> list[str]:
    """Return the running total over all sends: promised against earned."""
    total = running_total(sends)
    money = partial(in_currency, currency=currency_of(sends))
    reach = f"{counted(total.sends, 'send')} reached {counted(total.recipients, 'recipient')}"
    if total.promised is not None:
        reach += (
            f", at an expected cost of {money(total.cost)} and a promised profit of {money(total.promised)}"
        )
    if total.earned is None:
        return [f"{reach}."]
    which = "In all, they" if total.graded == total.sends > 1 else f"The {total.graded:,} with a final grade"
    promise = "" if total.promised_by_graded is None else f" promised {money(total.promised_by_graded)} and"
    return [f"{reach}.", f"{which}{promise} earned {with_interval(total.earned, style=money)}."]
