"""What a list means for the guardrails, in words and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from surrogate_core.domain.money import MoneyBasis
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.harm import GuardrailReading
from surrogate_core.report.formatting import in_currency, joined, number, with_interval
from surrogate_core.report.names import guardrail_term


def events(count: float) -> str:
    return f"{round(count):,}"


def notable(readings: Sequence[GuardrailReading]) -> list[GuardrailReading]:
    """Return those that are raised, priced or limited. The others need no word."""
    return [each for each in readings if each.raised or each.guardrail.is_heeded]


def guardrail_notes(
    readings: Sequence[GuardrailReading], economics: Economics, basis: MoneyBasis, on_hold: bool, so_far: bool
) -> list[str]:
    """Return a note on each notable guardrail. `so_far` says that the test has not reached its horizon."""
    notes, currency = [], economics.currency or basis.currency
    whose = "Today's best list" if on_hold else "This list"
    when = f" in the {economics.period_noun(basis)}s observed so far; later ones are not counted" * so_far
    for each in notable(readings):
        words, cost, limit = [_rise(each, basis.offers)], each.guardrail.cost, each.guardrail.limit
        # An empty list has no events to count or price.
        if sends := each.extra.high > each.extra.low:
            sign, side, verb = (-1, "fewer", "save") if each.extra.estimate < 0 else (1, "more", "cost")
            change = (
                f"change their number by about {with_interval(each.extra, style=events)}"
                if sign < 0 < each.extra.high
                else f"cause about {with_interval(each.extra * sign, side, events)}"
            )
            words.append(f"{whose} would {change}{when}.")
            if cost:
                price, charge = (in_currency(value, currency) for value in (cost, sign * each.charge))
                words.append(f"At {price} each they {verb} {charge}, and the profit is net of that.")
        if limit is not None:
            margin = ", and the list aims lower where the count is in doubt" * sends
            words.append(f"Your limit is {limit:,.10g}{margin}.")
        notes.append(" ".join(words))
    return notes


def _rise(reading: GuardrailReading, offers: Sequence[str]) -> str:
    name, rate = reading.guardrail.name, reading.rate
    if not reading.raised:
        return f"{'No offer is' if offers else 'The offer is not'} shown to raise {name!r}."
    usual, *raised = (
        number(100 * max(rate + rise, 0), 2) for rise in (0, *(each.estimate for each in reading.rises))
    )
    if not offers:
        return f"The offer raises {name!r} from {usual} to {raised[0]} per 100 customers."
    each = joined([f"{value} with {label!r}" for value, label in zip(raised, offers, strict=True)])
    return f"Per 100 customers, {name!r} goes from {usual} with no offer to {each}."


def guardrail_settings(economics: Economics) -> dict[str, float]:
    """Return each cost and limit that was entered, by its label."""
    return {
        guardrail_term(field, each.name).label: value
        for each in economics.guardrails
        for field in ("cost", "limit")
        if (value := getattr(each, field)) is not None
    }


def guardrails_summary(readings: Sequence[GuardrailReading]) -> list[dict[str, Any]]:
    return [
        asdict(each.guardrail)
        | {name: getattr(each, name) for name in ("raised", "rate", "rises", "extra", "charge")}
        for each in readings
    ]
