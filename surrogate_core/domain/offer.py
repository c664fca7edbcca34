"""What the user knows of how an offer acts."""

from typing import NamedTuple

SHORT, STOCK_UP, ONGOING, RETENTION = OFFER_KINDS = ("short", "stock-up", "ongoing", "retention")


class Offer(NamedTuple):
    """How long an offer runs, and its kind. None is "not known"."""

    periods: int | None = None
    kind: str | None = None
    """`short` acts at once and is never paid back, while `stock-up` lets customers buy ahead. `ongoing` runs
    to the horizon. `retention` keeps or wins over customers, so its effect builds up or starts late."""


UNKNOWN_OFFER = Offer()
