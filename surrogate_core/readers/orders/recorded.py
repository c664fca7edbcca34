"""What an order log adds to an experiment's record of money."""

from dataclasses import replace

import numpy as np

from surrogate_core.domain.choices import OrderColumns
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.readers.orders.queries import Cohort, Ledger
from surrogate_core.readers.recorded.evidence import treated_got_more


def with_log_money(
    experiment: Experiment, ledger: Ledger, cohort: Cohort
) -> tuple[Experiment, OrderColumns, tuple[str, ...]]:
    """With the log's columns that were used, and notes. The group list comes before unnamed columns."""
    log, treated = ledger.log, experiment.treated
    columns, offer, orders = log.columns, log.offer, log.orders
    money = replace(
        experiment.money,
        after_discount=offer.after_discount,
        currency=log.currency or experiment.money.currency,
        first_order=ledger.first_amounts(cohort) if columns.amount else None,
    )
    coupons, notes = experiment.coupons_used, []
    unclear = "is not taken for the offer, since the treated did not clearly get more. Name it to use it."
    if orders.discount is not None and (money.discounts is None or columns.discount):
        size = orders.final_amount if columns.amount else np.ones(len(orders.discount))
        given, bought = ledger.totals(cohort, orders.discount, size)
        if columns.discount or treated_got_more(given, bought, treated):
            money, columns = replace(money, discounts=given), replace(columns, discount=offer.discount)
            notes.append(f"the discounts that customers received are added up from {offer.discount!r}.")
        elif given.any():
            notes.append(f"{offer.discount!r} {unclear}")
    if orders.coded is not None and (columns.code or (coupons is None and money.discounts is None)):
        each = orders.coded * 1.0, np.ones(len(orders.coded))
        used, count = ledger.totals(cohort, *each)
        earlier, earlier_count = ledger.totals(cohort, *each, before=True)
        if not columns.code and not treated_got_more(used, count, treated):
            notes += [f"{offer.code!r} {unclear}"] * bool(used.any())
        elif not columns.code and treated_got_more(earlier, earlier_count, treated):
            notes.append(f"{offer.code!r} marks the treated before the start too, so it does not show use.")
        else:
            coupons, columns = used, replace(columns, code=offer.code)
            notes.append(f"each order with a value in {offer.code!r} counts as one coupon used.")
    experiment = replace(experiment, money=money, coupons_used=coupons)
    return experiment, columns, tuple(f"{log.name}: {note}" for note in notes)
