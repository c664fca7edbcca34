"""Subscriptions whose rows hide what was paid are rebuilt right or asked about, and payments settle it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.project import keys
from surrogate_core.project.steps import load

LAUNCH, EXPORTED = "2024-03-01", "2025-02-28"
CHOICES = sc.Choices(order_rules=sc.OrderRules(log_end=EXPORTED))


class Business:
    """Monthly subscribers in a year's test. `paid` has what each paid in each month of it."""

    def __init__(self, seed=0, n=500):
        self.rng = rng = np.random.default_rng(seed)
        self.n, self.arm, self.monthday = n, rng.permutation(n) % 2 == 1, rng.integers(0, 28, n)
        self.bills = np.minimum(rng.geometric(np.where(self.arm, 0.06, 0.11)) - 1, 12)
        self.runs, self.price = self.bills == 12, rng.choice([9.5, 19.5, 29.5], n)
        self.paid = self.price[:, None] * (np.arange(12) < self.bills[:, None])
        ids = pd.Series(range(n)).astype(str)
        self.export = pd.DataFrame(
            {
                "id": "sub_" + ids,
                "customer_id": "cus_" + ids,
                "status": np.where(self.runs, "active", "canceled"),
                "start_date": self.bill(-rng.integers(1, 20, n)),
                "ended_at": self.bill(self.bills).mask(self.runs),
                "amount": self.price,
                "interval": "month",
            }
        )
        self.groups = pd.DataFrame({"customer_id": "cus_" + ids, "treatment": self.arm, "start_date": LAUNCH})

    def bill(self, month):
        days = (np.datetime64(LAUNCH, "M") + month).astype("datetime64[D]") + self.monthday
        return pd.Series(days.astype("datetime64[s]"))

    def some(self, share):
        return self.rng.random(self.n) < share

    def with_columns(self, **columns):
        self.export = self.export.assign(**columns)

    def payments(self, key="customer_id"):
        each = {"payer": self.export.drop_duplicates("id").sort_index()[key], "status": "paid"}
        rows = pd.concat(
            pd.DataFrame(each | {"created": self.bill(k), "amount": self.paid[:, k]}) for k in range(12)
        ).query("amount > 0")
        return rows.assign(invoice_id=[f"in_{k}" for k in range(len(rows))])

    def read(self, payments=None, choices=CHOICES):
        return sc.read_order_campaign(self.export, self.groups, choices, payments=payments)

    def check(self, campaign):
        np.testing.assert_allclose(campaign.experiment.outcomes.sum(axis=1), self.paid.sum(axis=1), atol=0.1)


def pause_with_a_status(b):
    paused = ~b.runs & b.some(0.3)
    status = b.export.pop("status").mask(paused, "en pause")
    b.with_columns(x=status, ended_at=b.export.ended_at.mask(paused))


def pause_that_ended(b):
    paused = b.runs & b.some(0.2)
    b.paid[paused, 4:6] = 0
    b.with_columns(x=(b.bill(4) - pd.Timedelta(days=9)).where(paused))


def pause_flag(b):
    paused = ~b.runs & b.arm & b.some(0.4)
    b.with_columns(
        x=paused, ended_at=b.export.ended_at.mask(paused), status=b.export.status.mask(paused, "active")
    )


def unpaid_but_active(b):
    lapsed = ~b.runs & b.some(0.3)
    b.with_columns(ended_at=b.export.ended_at.mask(lapsed), status=b.export.status.mask(lapsed, "active"))
    b.with_columns(x=b.bill(b.bills - 1))


def free_month_as_a_trial(b):
    free, month = b.arm & b.runs, b.rng.integers(2, 9, b.n)
    b.paid[free, month[free]] = 0
    b.with_columns(trial_end=b.bill(month + 1).where(free))
    return "trial_end"


def coupon(b):
    b.paid[b.arm] *= 0.6
    b.with_columns(x=np.where(b.arm, 40, np.nan))


def personal_codes(b):
    used = b.arm & b.some(0.3)
    b.paid[used, :3] /= 2
    b.with_columns(x=("SAVE" + b.export.id).where(used))


def coupons_in_both_arms(b):
    b.paid[used := b.some(0.3)] /= 2
    b.with_columns(discount_percent=50 * used)
    return "discount_percent"


def money_back(b):
    back = b.arm & ~b.runs & (b.bills > 0) & b.some(0.6)
    b.paid[back, 0] = 0
    b.with_columns(x=b.price * back)


def seats_added(b):
    b.paid[more := b.arm & b.runs, 6:] *= 2
    b.with_columns(quantity=1 + more)
    return "quantity"


def upgrade_in_place(b):
    b.paid[more := b.arm & b.runs & b.some(0.5), 6:] = 49.5
    b.with_columns(amount=np.where(more, 49.5, b.price))
    return "amount"


def versions_at_two_prices(b):
    b.paid[more := b.runs & b.some(0.3), 6:] = 49.5
    newer = b.export.assign(amount=49.5, x=b.bill(6))[more]
    b.export = pd.concat([newer, b.export.assign(x=b.export.start_date)])
    return "amount"


def yearly_by_the_next_bill(b):
    yearly, month = b.runs & b.some(0.5), b.rng.integers(0, 12, b.n)
    b.paid[yearly] = (12 * b.price[:, None] * (np.arange(12) == month[:, None]))[yearly]
    b.with_columns(amount=b.price * np.where(yearly, 12, 1), x=b.bill(12 + month * yearly).where(b.runs))


def yearly_by_a_label(b):
    yearly = b.some(0.5)
    b.paid[yearly] = 12 * b.price[yearly, None] * (np.arange(12) == 0)
    b.with_columns(ended_at=b.export.ended_at.mask(yearly), status=b.export.status.mask(yearly, "active"))
    b.with_columns(amount=b.price * np.where(yearly, 12, 1), x=np.where(yearly, "Annual", "Monthly"))


def quarterly_by_the_ends(b):
    b.bills = b.bills // 3 * 3
    b.paid = b.price[:, None] * (np.arange(12) < b.bills[:, None])
    b.with_columns(amount=3 * b.price, start_date=b.bill(-3), ended_at=b.bill(b.bills).mask(b.runs))
    return "ended_at"


def net_price_beside_the_list_price(b):
    b.paid[used := b.some(0.2)] /= 2
    b.with_columns(x=b.price / (1 + used))


def missed_bills_in_a_total(b):
    b.paid[b.runs & b.some(0.4), 3:6] = 0
    b.with_columns(start_date=b.bill(-2), x=2 * b.price + b.paid.sum(axis=1))


UNSETTLED = [
    *(pause_with_a_status, pause_that_ended, pause_flag, unpaid_but_active, free_month_as_a_trial, coupon),
    *(personal_codes, coupons_in_both_arms, money_back, seats_added, upgrade_in_place),
    *(versions_at_two_prices, yearly_by_the_next_bill, yearly_by_a_label, quarterly_by_the_ends),
    *(net_price_beside_the_list_price, missed_bills_in_a_total),
]


@pytest.mark.parametrize("situation", UNSETTLED)
def test_rows_that_hide_the_revenue_are_asked_about_and_payments_give_it(situation):
    business = Business()
    column = situation(business) or "x"
    with pytest.raises(sc.AmbiguityError, match="invoices or payments") as caught:
        business.read()
    assert caught.value.column == column
    business.check(business.read(business.payments()))


def test_a_column_can_be_declared_harmless():
    business = Business()
    business.with_columns(x=np.where(business.arm, "new design", "old design"))
    with pytest.raises(sc.AmbiguityError) as caught:
        business.read()
    business.check(business.read(choices=CHOICES.answer(caught.value, caught.value.choices[-1])))


def with_harmless_columns(b):
    last = b.export.ended_at.fillna(pd.Timestamp(EXPORTED))
    before = pd.to_timedelta(b.rng.integers(0, 25, b.n), "D")
    columns = [
        *(b.export.start_date - before, last, EXPORTED, (last - before).where(b.some(0.85))),
        *(b.bill(b.bills - 1), b.bill(b.bills), b.bill(12).where(b.runs), (last - before).mask(b.runs)),
        *(b.bills, b.bills * b.price, b.price * b.runs, b.runs & b.some(0.05), b.rng.integers(18, 80, b.n)),
        *(np.where(b.runs, "", b.rng.choice(["price", "moved"], b.n)), b.export.id + "@example.com"),
    ]
    b.with_columns(**{f"x{place}": each for place, each in enumerate(columns)})


def test_harmless_columns_raise_no_question():
    with_harmless_columns(business := Business())
    business.check(business.read())


def test_the_latest_version_of_a_subscription_counts():
    business = Business()
    export = business.export
    older = export[~business.runs].assign(status="active", ended_at=pd.NaT, x=export.start_date)
    business.export = pd.concat([export.assign(x=export.ended_at.fillna(export.start_date)), older])
    business.check(business.read())


@pytest.mark.parametrize("names", [("current_period_start", "current_period_end"), ("x", "y")])
def test_the_current_period_overrules_an_interval_without_its_count(names):
    b, choices = Business(), CHOICES
    longer = b.runs & b.some(0.5)
    period = b.bill(np.where(longer, 9, b.bills - 1)), b.bill(b.bills)
    b.with_columns(amount=b.price * np.where(longer, 3, 1), **dict(zip(names, period, strict=True)))
    if names[0] == "x":
        with pytest.raises(sc.AmbiguityError, match="'y'") as caught:
            b.read()
        choices = choices.answer(caught.value, caught.value.choices[0])
    b.check(b.read(choices=choices))


def test_running_subscriptions_alone_are_no_orders_and_need_the_payments_of_all():
    business = Business()
    payments = business.payments()
    business.export = business.export[business.runs].drop(columns="ended_at")
    with pytest.raises(sc.InputError, match="cancelled subscriptions too"):
        business.read()
    business.check(campaign := business.read(payments))
    assert campaign.experiment.covariates.empty


def test_payments_by_subscription_serve_the_test_its_history_and_the_scoring(tmp_path):
    b = Business()
    coupon(b)
    # Half a year into the export, so that the months before are a history.
    b.groups["start_date"] = "2024-09-01"
    payments = b.payments("id").rename(columns={"payer": "subscription"})
    failed = payments[::10].assign(status="failed", invoice_id=lambda rows: rows.invoice_id + "f")
    frames = {"orders": b.export, "assignments": b.groups, "payments": pd.concat([payments, failed])}
    for name, frame in frames.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    entries = {name: str(tmp_path / f"{name}.csv") for name in frames}
    project = load(keys.with_entries(sc.Description(), entries | {"score-all": True, "horizon": 6}))
    np.testing.assert_allclose(project.campaign.experiment.outcomes, b.paid[b.bills >= 6, 6:])
    np.testing.assert_allclose(project.campaign.history.outcomes, b.paid[:, :6])
    assert len(project.customers) == b.runs.sum()


def test_payments_must_cover_the_test_and_its_subscribers():
    business = Business()
    payments = business.payments()
    with pytest.raises(sc.InputError, match="payments from before the start"):
        business.read(payments[payments.created > "2024-05-01"])
    with pytest.raises(sc.InputError, match="2024-10-2"):
        business.read(payments[payments.created < "2024-11-01"])
    with pytest.raises(sc.AmbiguityError, match="who owed a bill"):
        business.read(payments[payments.payer.str[-1] < "6"])
    with pytest.raises(sc.AmbiguityError, match="usual amount"):
        business.read(
            payments.assign(amount=payments.amount * np.where(payments.created > "2024-09", 100, 1))
        )
    with pytest.raises(sc.InputError, match="share too few ids"):
        business.read(payments.assign(payer="other" + payments.payer))
    unpriced = replace(CHOICES, order_rules=sc.OrderRules())
    business.export.pop("amount")
    business.check(business.read(payments, unpriced))
