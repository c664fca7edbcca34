"""What was read about money, in words."""

from surrogate_core.domain.cohorts import Experiment

_AMOUNTS = {
    True: "The amounts are what was paid, after any discount.",
    False: "The amounts are list prices, before any discount.",
    None: "The data does not show whether the amounts are before or after the discount.",
}


def money_notes(experiment: Experiment) -> tuple[str, ...]:
    money = experiment.money
    priced = experiment.in_money or money.first_order is not None
    offered = money.discounts is not None or experiment.coupons_used is not None
    notes = [
        (priced and (offered or money.after_discount is not None), _AMOUNTS[money.after_discount]),
        (money.currency, f"Money is in {money.currency}."),
        (money.margin_column, f"Each customer's margin is read from {money.margin_column!r}."),
        (money.cost_column, f"The cost of treating each customer is read from {money.cost_column!r}."),
    ]
    return tuple(note for applies, note in notes if applies)
