"""What outcomes earn and the offer costs."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.display import Brief
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import MoneyBasis
from surrogate_core.domain.offer import OFFER_KINDS, Offer

AMOUNTS = ("before-discount", "after-discount")
LEVELS = ("normal", "tested")
PERIODS_A_YEAR = {"day": 365.25, "week": 365.25 / 7, "month": 12.0, "quarter": 4.0, "year": 1.0}
PerOffer: TypeAlias = Any
"""A number, or a sequence with one for each offer in the order of their labels."""
PER_OFFER = ("cost", "discount", "coupon_amount")
# Far above any price in any currency, and low enough that totals and their squares stay finite.
MOST_MONEY, MOST_BUDGET, MOST_PERIODS = 1e15, 1e30, 100_000
_HIGHEST = {
    **dict.fromkeys(["order_value", "cost", "coupons_per_customer", "coupon_amount"], MOST_MONEY),
    "budget": MOST_BUDGET,
    **dict.fromkeys(["margin", "discount", "max_share", "yearly_rate"], 1),
}


@dataclass(frozen=True)
class Guardrail:
    """What the user says of one kind of event that the offer should not raise, such as unsubscribes."""

    name: str
    cost: float | None = None
    """What one more event costs."""
    limit: float | None = None
    """The most extra events among all recipients."""

    def __post_init__(self) -> None:
        for word, value in [("cost", self.cost), ("limit", self.limit)]:
            if value is not None and not 0 <= value <= MOST_MONEY:
                raise InputError(
                    f"The {word} for {self.name!r} is {value:g}; it must be a number, zero or more, up to "
                    f"{MOST_MONEY:g}.",
                    f"guardrail-{word}",
                )

    @property
    def is_heeded(self) -> bool:
        """Whether it has a cost or a limit. A cost of 0 says that these events do not matter."""
        return self.cost is not None or self.limit is not None


@dataclass(frozen=True)
class Economics(Brief):
    """What the user says about money and limits. Changing it needs no new fit."""

    order_value: float | None = None
    """Money per purchase: by default an order log's mean. On revenue it only prices a coupon."""
    margin: float = 1.0
    cost: PerOffer = 0.0
    """Per treated customer, whether or not they buy."""
    discount: PerOffer = 0.0
    """The share taken off one order, or with `offer_periods` off all that is bought in them."""
    coupons_per_customer: float | None = None
    """The mean over all treated customers. By default each one who buys uses one."""
    budget: float | None = None
    """The most to spend on the customers who are sent the offer."""
    max_share: float = 1.0
    rule: Literal["profit", "positive-effect"] = "profit"
    """`positive-effect` is the paper's rule, which ignores cost when it picks customers."""
    coupon_amount: PerOffer = 0.0
    """Money taken off one order."""
    offer_periods: int | None = None
    amounts: str | None = None
    """Whether the data's amounts are before or after the discount. By default the data tells."""
    yearly_rate: float = 0.0
    """At which later money is discounted to the start."""
    period_unit: str | None = None
    currency: str | None = None
    offer_name: str | None = None
    offer_kind: str | None = None
    """One of `OFFER_KINDS`. It rules out courses that a projection must otherwise allow for."""
    level: str = "normal"
    """Where the test ran in a peak or a dip: whether money is for `normal` periods, or as `tested`."""
    decide_now: bool = False
    """Whether to send today's best list, even if the advice is to wait."""
    guardrails: tuple[Guardrail, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "guardrails", tuple(sorted(self.guardrails, key=lambda each: each.name)))
        if len({each.name for each in self.guardrails}) < len(self.guardrails):
            raise InputError("A guardrail is named twice. Name each once.", "guardrail")
        for name in (name for name in PER_OFFER if np.ndim(getattr(self, name))):
            values = tuple(map(float, getattr(self, name)))
            object.__setattr__(self, name, values if len({*values}) > 1 else sum(values[:1], 0.0))
        for name, high in _HIGHEST.items():
            for value in self.by_offer.get(name, [getattr(self, name)]):
                if value is not None and not 0 <= value <= high:
                    bound = "a fraction from 0 to 1 (40% is 0.4)"
                    bound = bound if high == 1 else f"a number, zero or more, up to {high:g}"
                    raise InputError(f"The {name.replace('_', ' ')} is {value:g}; it must be {bound}.")
        if len({*map(len, self.by_offer.values())}) > 1:
            raise InputError("Give one value for all offers, or one for each.", *self._options)
        if self.rule not in ("profit", "positive-effect"):
            raise InputError(f"rule is {self.rule!r}; use 'profit' or 'positive-effect'.")
        choices = {
            "amounts": AMOUNTS,
            "period_unit": PERIODS_A_YEAR,
            "offer_kind": OFFER_KINDS,
            "level": LEVELS,
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"{name} is {getattr(self, name)!r}; use one of: {', '.join(allowed)}.")
        if self.offer_periods is not None and not 1 <= self.offer_periods <= MOST_PERIODS:
            raise InputError(
                f"The offer lasts {self.offer_periods} periods; it must last at least 1, and at most "
                f"{MOST_PERIODS:,}."
            )
        if np.logical_and(self.discount, self.coupon_amount).any():
            raise InputError(
                "An offer takes off a share or an amount, not both.", "discount", "coupon-amount"
            )
        sign = self.currency or ""
        if len(sign) > 4 or not all(mark.isalpha() or unicodedata.category(mark) == "Sc" for mark in sign):
            raise InputError(f"The currency is {sign!r}; write a sign or a code, such as $ or EUR.")

    @property
    def offer(self) -> Offer:
        return Offer(self.offer_periods, self.offer_kind)

    def guardrail(self, name: str) -> Guardrail:
        return next((each for each in self.guardrails if each.name == name), Guardrail(name))

    @property
    def has_limits(self) -> bool:
        """Whether a budget, a cap or a guardrail's limit may keep the offer from some who would gain."""
        guarded = any(each.limit is not None for each in self.guardrails)
        return self.budget is not None or self.max_share < 1 or guarded

    def scaled(self, factor: float) -> "Economics":
        """Return the same budget and guardrails' limits per head, for `factor` times as many recipients."""
        guardrails = tuple(
            each if each.limit is None else replace(each, limit=min(each.limit * factor, MOST_MONEY))
            for each in self.guardrails
        )
        budget = None if self.budget is None else self.budget * factor
        return replace(self, budget=budget, guardrails=guardrails)

    @property
    def by_offer(self) -> dict[str, tuple[float, ...]]:
        """What differs between offers."""
        return {name: value for name in PER_OFFER if isinstance(value := getattr(self, name), tuple)}

    @property
    def _options(self) -> list[str]:
        return [name.replace("_", "-") for name in self.by_offer]

    def of_offer(self, place: int) -> "Economics":
        own: dict[str, Any] = {name: values[place] for name, values in self.by_offer.items()}
        return replace(self, **own)

    def for_offers(self, earlier: Sequence[str], offers: Sequence[str]) -> "Economics":
        """Each label keeps what it had among the `earlier` ones. What differed is zero for any other."""
        moved: dict[str, Any] = {}
        for name, values in self.by_offer.items():
            own = dict(zip(map(str.casefold, earlier), values, strict=False))
            moved[name] = [own.get(label.casefold(), 0.0) for label in offers]
        return replace(self, **moved, rule="profit" if len(offers) > 1 else self.rule)

    def check_offers(self, offers: Sequence[str]) -> None:
        for option, values in zip(self._options, self.by_offer.values(), strict=True):
            if len(values) != len(offers):
                have = f"{len(offers)} offers ({', '.join(offers)})" if offers else "one offer"
                raise InputError(
                    f"The {option.replace('-', ' ')} has {len(values)} values, for {have}. Give one value, "
                    "or one for each offer in their order.",
                    option,
                    "treated",
                )
        if offers and self.rule != "profit":
            raise InputError("The paper's rule ignores cost, so it cannot choose among offers.", "rule")

    def with_order_value(self, basis: MoneyBasis) -> "Economics":
        """Return these economics with the order value that the data shows, unless one is given."""
        if self.order_value is not None:
            return self
        return replace(self, order_value=basis.order_value or None)

    def lacks_order_value(self, basis: MoneyBasis) -> bool:
        """Whether money is set against a counted outcome, and nothing says what one of those is worth."""
        known = basis.in_money or self.order_value is not None or basis.order_value
        return not known and (self.is_entered(basis) or self.budget is not None)

    def check(self, basis: MoneyBasis) -> None:
        """Refuse what cannot be priced on this data."""
        self.check_offers(basis.offers)
        for each in (each for each in self.guardrails if each.is_heeded):
            if each.name not in basis.guardrails:
                raise InputError(
                    f"The test has no guardrail {each.name!r}. It has: "
                    f"{', '.join(map(repr, basis.guardrails)) or 'none'}. Name the column as a guardrail, "
                    "and analyze again.",
                    "guardrail",
                )
        if self.lacks_order_value(basis):
            raise InputError(
                "The outcome is a count, and the data does not show what one is worth, so it cannot be set "
                "against money. Give the order value: the money per purchase, or per event gained or "
                "avoided.",
                "order-value",
            )
        sized = self.order_value or basis.order_value or basis.records_discounts
        if self.discount and basis.in_money and not (sized or self.offer_periods):
            raise InputError(
                "The outcome is revenue, so the discount needs either the order value, if it is off one "
                "order, or the offer periods, if it is off all that is bought in them.",
                "order-value",
                "offer-periods",
            )
        if self.yearly_rate and self.unit(basis) is None:
            raise InputError("A yearly discount rate needs the length of a period.", "period-unit")

    def is_entered(self, basis: MoneyBasis) -> bool:
        """Whether anything is said about money. A margin of 100% on a free campaign says nothing."""
        own = basis.own_margins or basis.own_costs or any(each.cost for each in self.guardrails)
        return bool(own or self.margin != 1 or self.cost or self.discount or self.coupon_amount)

    def has_discount(self, basis: MoneyBasis) -> bool:
        """Whether any offer gives money away, as entered or as the data records it."""
        return bool(
            self.discount or self.coupon_amount or (basis.records_discounts and self.is_entered(basis))
        )

    def unit(self, basis: MoneyBasis) -> str | None:
        length = self.period_unit or basis.period_length
        return length if length in PERIODS_A_YEAR else None

    def period_noun(self, basis: MoneyBasis) -> str:
        return self.unit(basis) or "period"

    def present_weights(self, basis: MoneyBasis, horizon: int) -> Floats:
        """Return what money in the middle of each period is worth at the start."""
        if not self.yearly_rate or (unit := self.unit(basis)) is None:
            return np.ones(horizon)
        return np.asarray((1 + self.yearly_rate) ** (-(np.arange(horizon) + 0.5) / PERIODS_A_YEAR[unit]))

    def period_worth(self, basis: MoneyBasis, horizon: int) -> Floats:
        """Return what a unit of the outcome in each period counts for: at the start, and at this `level`."""
        season = basis.season if self.level == "normal" else ()
        return self.present_weights(basis, horizon) / np.r_[season, np.ones(horizon)][:horizon]

    @property
    def per_order(self) -> float:
        """The order value. Until there is one, results are in units of the outcome."""
        return 1.0 if self.order_value is None else self.order_value

    def revenue_per_unit(self, basis: MoneyBasis) -> float:
        """Return the revenue from one more unit of the outcome: a loss, where lower is better."""
        return basis.direction * (1.0 if basis.in_money else self.per_order)


NO_COSTS = Economics()
