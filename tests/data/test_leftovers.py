"""An order log is read right, or a question names the cause and one of its answers gives the right effect."""

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from benchmarks.shops import START, draw_shop, harmless_columns

REVENUE = sc.Choices(order_rules=sc.OrderRules(measure="revenue", horizon=10))
DAY = pd.Timedelta(days=1)


@pytest.fixture
def rng():
    return np.random.default_rng(4)


@pytest.fixture
def shop(rng):
    return draw_shop(rng)


def effect(orders, groups, choices=REVENUE):
    experiment = sc.read_order_campaign(orders, groups, choices).experiment
    totals = experiment.outcomes.sum(axis=1)
    return totals[experiment.treated].mean() - totals[~experiment.treated].mean()


def answered(orders, groups, choice, words=None):
    with pytest.raises(sc.AmbiguityError, match=words) as asked:
        effect(orders, groups)
    assert choice in asked.value.choices
    return effect(orders, groups, REVENUE.answer(asked.value, choice))


def charge(shop, rng):
    extra = rng.choice([0, 4.9], len(shop.orders))
    goods = shop.orders.amount
    return shop.orders.assign(a=goods, x=extra, amount=(goods + extra).round(2)), goods, "order-charges=x"


def refund(shop, rng):
    back = shop.orders.amount * (rng.random(len(shop.orders)) < 0.1)
    return shop.orders.assign(x=back), shop.orders.amount - back, "order-refunded=x"


def partly_captured(shop, rng):
    paid = (shop.orders.amount * rng.choice([1, 0.5], len(shop.orders), p=[0.8, 0.2])).round(2)
    return shop.orders.assign(x=paid), paid, "order-amount=x"


def exchange_rate(shop, rng):
    rate = rng.choice([1, 0.13], len(shop.orders), p=[0.7, 0.3])
    local = (shop.orders.amount / rate).round(2)
    own = (local * rate).round(2)
    return shop.orders.assign(amount=local, a=rate, x=own), own, "order-amount=x"


def promotion_of_one_arm(shop, rng):
    off = (0.2 * shop.orders.amount * (shop.treated[shop.buyer] & shop.in_test)).round(2)
    return shop.orders.assign(x=-off), shop.orders.amount - off, "order-charges=x"


def returns_of_one_arm(shop, rng):
    back = rng.random(len(shop.orders)) < 0.04 + 0.25 * (shop.treated[shop.buyer] & shop.in_test)
    dates = (shop.orders.order_date + 9 * DAY).where(back)
    return shop.orders.assign(x=dates), shop.orders.amount * ~back, "order-refunded=x"


def disputes(shop, rng):
    lost = rng.random(len(shop.orders)) < 0.08
    return shop.orders.assign(was_disputed=lost), shop.orders.amount * ~lost, "order-refunded=was_disputed"


def unnamed_status(shop, rng):
    status = rng.choice(["Paid", "Declined"], len(shop.orders), p=[0.85, 0.15])
    return shop.orders.assign(x=status), shop.orders.amount * (status == "Paid"), "order-status=x"


def holds_before_payments(shop, rng):
    held = shop.orders.sample(frac=0.4, random_state=1)
    held = held.assign(order_id=held.order_id + 10**6, order_date=held.order_date - DAY / 24, x="q")
    return pd.concat([shop.orders.assign(x="p"), held]), shop.orders.amount, "drop-rows=x=q"


def queued_a_month_ahead(shop, rng):
    early = shop.orders.order_date - rng.integers(25, 35, len(shop.orders)) * DAY
    return shop.orders.assign(x=shop.orders.order_date, order_date=early), shop.orders.amount, "order-time=x"


def dated_by_account(shop, rng):
    opened = shop.orders.order_date.groupby(shop.buyer).transform("min")
    return shop.orders.assign(x=shop.orders.order_date, order_date=opened), shop.orders.amount, "order-time=x"


def unit_prices(shop, rng):
    price, count = rng.choice([7.5, 12.9, 31.0], len(shop.orders)), rng.integers(1, 4, len(shop.orders))
    return shop.orders.assign(amount=price, qty=count), price * count, "order-quantity=qty"


def postage_rows(shop, rng):
    both = pd.concat([shop.orders.assign(x="goods"), shop.orders.assign(x="Postage", amount=4.5)])
    return both, shop.orders.amount, "drop-rows=x=Postage"


def history_of_statuses(shop, rng):
    undone, changed = rng.random((2, len(shop.orders))) < 0.1
    last = shop.orders.assign(status=np.where(undone, "cancelled", "shipped"))
    last = last.assign(order_date=last.order_date + DAY / 99, amount=last.amount + (changed & ~undone))
    return pd.concat([shop.orders.assign(status="paid"), last]), shop.orders.amount * ~undone, "order"


def split_orders(shop, rng):
    whole = shop.orders.assign(x=0)
    some = whole.sample(frac=0.3, random_state=1)
    parts = [
        some.assign(x=some.order_id, order_id=some.order_id + 10**6 * k, amount=some.amount / 2)
        for k in (1, 2)
    ]
    return pd.concat([whole, *parts]), whole.amount, "only-rows=x=0"


def older_versions(shop, rng):
    older = shop.orders.sample(frac=0.2, random_state=1).assign(x="no", amount=99.5)
    return pd.concat([older, shop.orders.assign(x="yes")]), shop.orders.amount, "drop-rows=x=no"


def trial_runs(shop, rng):
    staged = rng.random(len(shop.orders)) < 0.03
    orders = shop.orders.assign(x=np.where(staged, "sandbox", "production"))
    return orders, orders.amount * ~staged, "drop-rows=x=sandbox"


def cents(shop, rng):
    return shop.orders.assign(amount=(100 * shop.orders.amount).round()), shop.orders.amount, "cents"


@pytest.mark.parametrize(
    "spoil",
    [
        *(charge, refund, partly_captured, exchange_rate, promotion_of_one_arm, returns_of_one_arm, disputes),
        *(unnamed_status, holds_before_payments, queued_a_month_ahead, dated_by_account, cents),
        *(unit_prices, postage_rows, history_of_statuses, split_orders, older_versions, trial_runs),
    ],
)
def test_a_telling_column_is_asked_about_whatever_its_name(spoil, shop, rng):
    orders, revenue, choice = spoil(shop, rng)
    assert answered(orders, shop.groups, choice) == pytest.approx(shop.effect(revenue))


def test_guests_orders_are_found_by_a_second_id(shop, rng):
    phones = np.char.add("+49 30 ", np.arange(5000, 5000 + len(shop.groups)).astype(str))
    guest = rng.random(len(shop.orders)) < 0.2 * ~shop.treated[shop.buyer]
    orders = shop.orders.assign(x=phones[shop.buyer], customer_id=shop.orders.customer_id.mask(guest))
    right = shop.effect(shop.orders.amount)
    assert answered(orders, shop.groups.assign(y=phones), "customer=y") == pytest.approx(right)
    with pytest.raises(sc.AmbiguityError, match="add this column to the group list"):
        effect(orders, shop.groups)


def test_a_row_that_two_exports_both_hold_counts_once(shop):
    orders = shop.orders.drop(columns="order_id")
    twice = pd.concat([orders, orders[orders.order_date.between(START, START + 21 * DAY)]])
    with pytest.raises(sc.AmbiguityError, match="same customer and time"):
        effect(twice, shop.groups)


def test_line_items_that_stand_twice_are_asked_about(shop):
    lines = pd.concat([shop.orders, shop.orders.assign(amount=3.5)])
    twice = pd.concat([lines, lines[lines.order_date.between(START, START + 21 * DAY)]])
    with pytest.raises(sc.AmbiguityError, match="rows stand twice"):
        effect(twice, shop.groups)


def test_a_price_that_grows_with_the_quantity_is_not_multiplied_again(shop, rng):
    orders, revenue, _ = unit_prices(shop, rng)
    orders = orders.drop(columns="amount").assign(price=revenue.round(2))
    assert effect(orders, shop.groups) == pytest.approx(shop.effect(revenue))


def test_refunds_with_a_plus_sign_are_known_by_their_label(shop):
    back = np.arange(len(shop.orders)) % 7 == 0
    refunds = shop.orders[back].assign(x="Refund", order_id=lambda rows: -rows.order_id)
    orders = pd.concat(
        [shop.orders.assign(x="Sale"), refunds.assign(order_date=refunds.order_date + DAY / 999)]
    )
    assert effect(orders, shop.groups) == pytest.approx(shop.effect(shop.orders.amount * ~back), 0.01)


def test_gifts_sent_as_orders_are_asked_about(shop):
    gifts = shop.groups[shop.treated].assign(order_date=START + 2 * DAY, amount=0.0)
    orders = pd.concat([shop.orders, gifts[["customer_id", "order_date", "amount"]]])
    choices = sc.Choices(order_rules=sc.OrderRules(horizon=10))
    with pytest.raises(sc.AmbiguityError, match="nothing was paid") as asked:
        effect(orders, shop.groups, choices)
    choices = choices.answer(asked.value, asked.value.choices[0])
    assert effect(orders, shop.groups, choices) == pytest.approx(shop.effect())


def test_an_export_of_one_arm_or_of_mixed_units_is_asked_about(shop):
    answered(shop.orders[shop.treated[shop.buyer]], shop.groups, "accept=silent-arm")
    amounts = shop.orders.amount
    mixed = amounts.mask(shop.buyer % 5 == 0, (100 * amounts).round())
    answered(shop.orders.assign(amount=mixed), shop.groups, "accept=large-amounts")


def test_dates_that_a_spreadsheet_half_converted_are_refused(shop):
    placed = shop.orders.order_date.dt
    mixed = np.where(placed.day <= 12, placed.strftime("%Y-%d-%m"), placed.strftime("%m/%d/%Y"))
    with pytest.raises(sc.InputError, match="swapped day and month"):
        effect(shop.orders.assign(order_date=mixed), shop.groups)


def test_queued_charges_neither_lengthen_the_log_nor_count_as_undated(shop):
    queued = shop.orders.tail(900).assign(order_id=lambda rows: -rows.order_id, status="unpaid")
    queued["order_date"] = (queued.order_date + 40 * DAY).mask(queued.index % 2 == 0)
    campaign = sc.read_order_campaign(pd.concat([shop.orders.assign(status="paid"), queued]), shop.groups)
    assert campaign.experiment.periods == 10


def test_starts_on_opening_and_a_list_of_buyers_are_asked_about(shop, rng):
    opened = shop.groups.start_date + shop.treated * rng.integers(0, 9, len(shop.treated)) * DAY
    with pytest.raises(sc.AmbiguityError, match="one arm starts on a single day") as asked:
        effect(shop.orders, shop.groups.assign(start_date=opened))
    assert asked.value.choices[0] == "start=2026-04-06"
    with pytest.raises(sc.AmbiguityError, match="every customer bought"):
        effect(shop.orders, shop.groups.iloc[np.unique(shop.buyer[shop.in_test])])


def test_a_table_of_running_totals_or_with_codes_is_not_added_up(shop, rng):
    weeks = rng.poisson(0.4, (len(shop.groups), 5))

    def read(values, **formats):
        table = shop.groups.join(pd.DataFrame(values, columns=[f"week_{k}" for k in range(1, 6)]))
        return sc.read_experiment(table, formats=sc.Formats(**formats)).outcomes

    with pytest.raises(sc.AmbiguityError, match="total so far"):
        read(weeks.cumsum(axis=1))
    for values in (weeks, weeks.cumsum(axis=1)):
        assert (read(values, rising_periods="running-totals") == weeks).all()
    for code in (-999, 99999, -1):
        with pytest.raises(sc.InputError, match="code for no record"):
            read(np.where(shop.groups.index.to_numpy()[:, None] % 50 == 0, code, weeks))
    assert read(99 * (weeks - (rng.random(weeks.shape) < 0.05))).min() == -99


def clicked_twice(orders):
    again = orders.iloc[::15]
    return pd.concat(
        [orders, again.assign(order_id=-again.order_id, order_date=again.order_date + DAY / 9999)]
    )


def paged(orders):
    rows = np.arange(len(orders))
    return orders.iloc[rows - (rows % 10 == 5)]


def till_offline(orders):
    orders = orders.assign(x=np.where(orders.index % 3, "web", "till"))
    return orders[(orders.x == "web") | (orders.order_date < START + 30 * DAY)]


def with_crowns(orders):
    return orders.assign(amount=orders.amount.astype(str) + np.where(orders.index % 9, " €", " kr"))


def appended(orders):
    other = orders.tail(9)[["order_id", "customer_id", "amount", "order_date"]].astype(str)
    rows = pd.DataFrame([other.columns, *other.to_numpy()], columns=orders.columns)
    return pd.concat([orders.astype(str), rows])


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (clicked_twice, "within two minutes"),
        (paged, "as many rows stand twice"),
        (till_offline, "no orders with 'till' from 2026-05-06"),
        (with_crowns, "several currencies"),
        (appended, "a second header"),
    ],
)
def test_a_faulty_export_stops_with_its_cause(shop, spoil, words):
    with pytest.raises(sc.InputError, match=words):
        effect(spoil(shop.orders), shop.groups)


def test_a_channel_that_takes_over_from_another_is_no_fault(shop):
    orders = shop.orders.assign(x=np.where(shop.orders.order_date < START + 30 * DAY, "old", "new"))
    assert effect(orders, shop.groups) == pytest.approx(shop.effect(shop.orders.amount))


def test_zeros_in_periods_that_have_not_come_are_asked_about(shop, rng):
    behind = rng.integers(0, 3, len(shop.groups))
    weeks = rng.poisson(0.4, (len(behind), 4)) * (np.arange(4) < 4 - behind[:, None])
    table = shop.groups.assign(start_date=START + 7 * behind * DAY)
    with pytest.raises(sc.AmbiguityError, match="have not come for them yet"):
        sc.read_experiment(table.join(pd.DataFrame(weeks).add_prefix("week_")))


def test_a_currency_is_known_by_its_codes(shop, rng):
    with pytest.raises(sc.InputError, match="several currencies"):
        effect(shop.orders.assign(x=rng.choice(["EUR", "SEK"], len(shop.orders))), shop.groups)


@pytest.mark.parametrize("seed", range(3))
def test_harmless_columns_raise_no_question(seed):
    rng = np.random.default_rng(seed)
    shop = draw_shop(rng)
    orders = shop.orders.join(harmless_columns(shop, rng))
    assert effect(orders, shop.groups) == pytest.approx(shop.effect(shop.orders.amount))


def spoiled_from(orders, day, days, column, change):
    rows = orders.order_date.between(START + day * DAY, START + (day + days) * DAY)
    return orders.assign(**{column: orders[column].mask(rows, change(orders[column]))})


@pytest.mark.parametrize(
    ("day", "days", "column", "change", "fault"),
    [
        (14, 8, "customer_id", lambda ids: None, "gap:2026-04-20"),
        (49, 21, "customer_id", lambda ids: None, "gap:2026-05-25"),
        (14, 14, "amount", lambda amounts: 0, "gap:2026-04-20"),
        (14, 5, "amount", lambda amounts: None, "unpriced:3%"),
        (21, 99, "amount", lambda amounts: amounts * 100, "step:2026-04-27"),
        (0, 99, "amount", lambda amounts: amounts / 2, "step:2026-04-06"),
        (-140, 30, "order_date", lambda dates: dates - 5000 * DAY, "undated:14%"),
    ],
)
def test_a_broken_log_stops_until_its_fault_is_accepted(shop, day, days, column, change, fault):
    orders = spoiled_from(shop.orders, day, days, column, change)
    assert np.isfinite(answered(orders, shop.groups, f"accept={fault}"))


def test_accepting_one_gap_does_not_pass_another(shop):
    orders = shop.orders[~shop.orders.order_date.dt.isocalendar().week.isin([5, 6, 18, 19])]
    assert np.isfinite(answered(orders, shop.groups, "accept=gap:2026-01-26,2026-04-27"))
    first = sc.Choices(order_rules=sc.OrderRules(accept=("gap:2026-01-26",)))
    with pytest.raises(sc.AmbiguityError, match="orders from 2026-04-27 to 2026-05-10"):
        effect(orders, shop.groups, first)


def test_closed_days_and_a_peak_are_no_faults(shop):
    placed = shop.orders.order_date
    is_open = (placed.dt.day_of_week < 5) & ~placed.between("2025-12-22", "2026-01-04")
    peak = placed.between("2026-04-20", "2026-04-27")
    orders = shop.orders.assign(amount=shop.orders.amount * (1 + peak))
    rush = [orders[peak].assign(order_id=orders.order_id + 10**6 * k, amount=9.5 * k + 80) for k in (1, 2, 3)]
    rush = [each.assign(order_date=each.order_date + k * DAY / 1440) for k, each in enumerate(rush, 1)]
    assert effect(pd.concat([orders[is_open], *rush]), shop.groups) > 0


def test_the_periods_before_the_start_are_kept_by_arm(shop):
    lead_in = sc.read_order_campaign(shop.orders, shop.groups).lead_in
    last_week = shop.orders.order_date.between(START - 7 * DAY, START, inclusive="left")
    counts = np.bincount(shop.buyer, last_week, len(shop.treated))
    assert lead_in.shape == (2, 12)
    assert lead_in[:, -1] == pytest.approx([counts[~shop.treated].mean(), counts[shop.treated].mean()], 1e-4)
