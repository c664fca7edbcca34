"""What purchases earn and treatment costs."""

from dataclasses import dataclass, replace
from math import inf, isfinite
from typing import Literal

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError


@dataclass(frozen=True)
class Economics:
    order_value: float | None = None
    """Money per purchase: by default an order log's mean, or 1. On revenue it only prices a discount."""
    margin: float = 1.0
    cost: float = 0.0
    """Per treated customer."""
    discount: float = 0.0
    """The share of the order value given away on each coupon used."""
    coupons_per_customer: float = 1.0
    """Extra coupons that a treated customer uses, where no column records them."""
    budget: float | None = None
    """The most to spend on the customers being scored."""
    max_share: float = 1.0
    rule: Literal["profit", "positive-effect"] = "profit"
    """`positive-effect` is the paper's rule, which ignores cost when it picks customers."""

    def __post_init__(self) -> None:
        for name, high in [
            ("order_value", inf),
            ("margin", 1),
            ("cost", inf),
            ("discount", 1),
            ("coupons_per_customer", inf),
            ("budget", inf),
            ("max_share", 1),
        ]:
            value = getattr(self, name)
            if value is not None and not (isfinite(value) and 0 <= value <= high):
                bound = "a fraction from 0 to 1 (40% is 0.4)" if high == 1 else "a number, zero or more"
                raise InputError(f"The {name.replace('_', ' ')} is {value:g}; it must be {bound}.")
        if self.rule not in ("profit", "positive-effect"):
            raise InputError(f"rule is {self.rule!r}; use 'profit' or 'positive-effect'.")

    def for_experiment(self, experiment: Experiment) -> "Economics":
        """With the order value that its data shows, unless one is given."""
        return (
            self if self.order_value is not None else replace(self, order_value=experiment.order_value or 1.0)
        )

    @property
    def per_order(self) -> float:
        return 1.0 if self.order_value is None else self.order_value

    def value(self, experiment: Experiment) -> float:
        """Profit on one more unit of the outcome: a loss, where lower is better."""
        return experiment.direction * self.margin * (1.0 if experiment.in_money else self.per_order)

    @property
    def coupon_cost(self) -> float:
        return self.per_order * self.discount

    def cost_of(self, extra_coupons: Floats | None) -> Floats | float:
        return self.cost + self.coupon_cost * (
            self.coupons_per_customer if extra_coupons is None else extra_coupons
        )


NO_COSTS = Economics()
