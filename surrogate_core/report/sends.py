"""A campaign's sends in words: what each promised and earned, and the running total."""

from collections.abc import Sequence
from functools import partial

from surrogate_core.project.auditing import Audit
from surrogate_core.project.sends import Send, running_total
from surrogate_core.report.formatting import counted, in_currency, number, with_interval

GRADE_LABELS = {"paid_off": "Paid off", "lost": "Did harm", "unclear": "Too close to tell"}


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
    money = partial(in_currency, currency=next(filter(None, (send.origin.currency for send in sends)), None))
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
