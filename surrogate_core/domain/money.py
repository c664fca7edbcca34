"""What the data records about money. What the user assumes about it is in `Economics`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Recorded:
    """Arrays follow the customers' rows. Those to be scored have only a margin and a cost."""

    margin: Floats | None = None
    """Each customer's own fraction, from a column that the user named."""
    cost: Floats | None = None
    """What it costs to treat each customer, in either arm, from a column that the user named."""
    margin_column: str | None = None
    cost_column: str | None = None
    discounts: Floats | None = None
    """Money taken off each customer's orders in the observed periods, where the treated clearly got more."""
    first_order: Floats | None = None
    """The amount of each customer's first order among the outcomes; NaN without one."""
    after_discount: bool | None = None
    """Whether amounts are what was paid, where the file shows it."""
    currency: str | None = None
    """A sign or a code, such as $ or EUR."""

    @property
    def arrays(self) -> dict[str, Floats]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def take(self, rows: Ints) -> "Recorded":
        arrays: dict[str, Any] = {name: value[rows] for name, value in self.arrays.items()}
        return replace(self, **arrays)


NOTHING_RECORDED = Recorded()


@dataclass(frozen=True)
class MoneyBasis:
    """What a test's data settles about money, without any customer's row. `Economics` adds the rest."""

    in_money: bool = False
    """Whether the outcome is revenue, so that no order value multiplies it."""
    lower_is_better: bool = False
    order_value: float | None = None
    period_length: str | None = None
    outcome_name: str | None = None
    currency: str | None = None
    offers: tuple[str, ...] = ()
    own_margins: bool = False
    own_costs: bool = False
    records_discounts: bool = False
    records_coupons: bool = False
    season: tuple[float, ...] = ()
    """If the test met a peak or a dip: each observed period's level, as a multiple of the normal one."""
    guardrails: tuple[str, ...] = ()

    @property
    def direction(self) -> int:
        """Times an effect, this gives the benefit."""
        return -1 if self.lower_is_better else 1
