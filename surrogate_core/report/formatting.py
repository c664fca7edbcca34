"""Numbers in words."""

from collections.abc import Callable, Sequence
from math import floor, isfinite, log10

from surrogate_core.inference.intervals import Interval

THOUSAND = 1000
NOT_ESTIMABLE = "not estimable"
MAX_DECIMALS = 6


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, and never an exponent."""
    if not isfinite(value):
        return NOT_ESTIMABLE
    if not round(value, MAX_DECIMALS):
        return "0"
    decimals = min(max(digits - 1 - floor(log10(abs(value))), 0), MAX_DECIMALS)
    return f"{value:,.{decimals}f}"


def money(value: float) -> str:
    """Whole units from 100 up, cents below, and more digits where cents would hide the amount."""
    return f"{value:.2f}" if 0.1 <= abs(value) < 100 else number(value, 2)


def percent(share: float) -> str:
    """Only none and all read as 0% and 100%."""
    if not isfinite(share):
        return NOT_ESTIMABLE
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{round(100 * share):,}%"


def a_random(share: float) -> str:
    """Return a random part in words, such as: a random 24%. Near none or all, it has more digits."""
    return f"a random {percent(share) if 0.01 <= share <= 0.99 else f'{100 * share:.4g}%'}"


def entered_percent(share: float) -> str:
    """Return a share that the user gave, with all its digits."""
    return f"{100 * share:g}%"


def bounds(interval: Interval, style: Callable[[float], str] = number) -> str:
    return f"95% range {style(interval.low)} to {style(interval.high)}"


def with_interval(interval: Interval, unit: str = "", style: Callable[[float], str] = number) -> str:
    """Such as: 1.20 purchases (95% range 0.800 to 1.60)."""
    if not interval.estimable:
        return NOT_ESTIMABLE
    return f"{style(interval.estimate)} {unit}".rstrip() + f" ({bounds(interval, style)})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def in_currency(value: float, currency: str | None) -> str:
    """Such as -$1,200 or 1,200 EUR."""
    if not currency or not isfinite(value):
        return money(value)
    if currency.isalpha():
        return f"{money(value)} {currency}"
    return f"{'-' * money(value).startswith('-')}{currency}{money(abs(value))}"


def by_offer(value: object, offers: tuple[str, ...]) -> str:
    """Values for each offer are given by their place, so a slip in the order shows only beside the labels."""
    if not isinstance(value, tuple):
        return str(value)
    if len(value) != len(offers):
        return " ".join(map(str, value))
    return joined([f"{each} for {label!r}" for each, label in zip(value, offers, strict=True)])
