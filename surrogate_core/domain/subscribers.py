"""How a test on subscribers was read, so that others can be described alike."""

from dataclasses import dataclass

from surrogate_core.domain.choices import SubscriptionChoices


@dataclass(frozen=True)
class Subscribers:
    audience: str
    """`new` were randomized as they signed up. The others at a later start were `existing` subscribers,
    `former` ones, or `prospects` who had never subscribed."""
    choices: SubscriptionChoices
    start_column: str
    end_columns: tuple[str, ...]
    price_column: str | None
    price: str | None
    """The monthly price's name as a covariate."""
    first_start: str
    last_start: str
    last_day: str
    """Up to which cancellations are known. Dates are written 2025-03-31."""
    payments: str | None = None
    """The file that gave the revenue, unless that was rebuilt from the prices."""
