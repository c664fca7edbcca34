"""What tables and logs record about money. Forty customers: the first twenty are treated."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from surrogate_core.domain.choices import Choices, OrderColumns, OrderRules, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import Recorded
from surrogate_core.readers.orders.reading import read_order_campaign
from surrogate_core.readers.orders.scoring import read_order_customers
from surrogate_core.readers.reading import read_campaign, read_campaign_customers

EVERYONE = range(40)


def redeems(i):
    return i < 12


@pytest.fixture
def table(file):
    """The first fifteen of each arm spend 50."""

    def read(header, cells, **roles):
        rows = [f"c{i},{int(i < 20)},{50 * (i % 20 < 15)},0,{cells(i)}" for i in EVERYONE]
        source = file(f"customer_id,treatment,revenue_week_1,revenue_week_2,{header}", *rows)
        campaign = read_campaign(source, choices=Choices(Roles(**roles)))
        again = read_campaign(source, choices=campaign.choices)
        assert again.experiment.fingerprint == campaign.experiment.fingerprint
        return campaign

    return read


@pytest.fixture
def log(file):
    def read(header, rows, listed=("", ""), **choices):
        orders = file(header, *(row for i in EVERYONE for row in rows(i)), name="orders.csv")
        people = (f"c{i},{int(i < 20)},2025-03-03{listed[1]}" for i in EVERYONE)
        groups = file(f"customer_id,treatment,start_date{listed[0]}", *people)
        rules = OrderRules(log_end="2025-03-16", measure="revenue", audience="existing")
        campaign = read_order_campaign(orders, groups, Choices(order_rules=rules, **choices))
        again = read_order_campaign(orders, groups, campaign.choices)
        assert again.experiment.fingerprint == campaign.experiment.fingerprint
        return campaign

    return read


def test_a_tables_discount_is_found_and_is_no_covariate(table):
    campaign = table("discount", lambda i: "€7.50" if redeems(i) else "")
    money = campaign.experiment.money
    assert_array_equal(money.discounts, [7.5] * 12 + [0] * 28)
    assert (money.currency, money.after_discount, campaign.experiment.period_length) == ("€", None, "week")
    assert campaign.experiment.covariates.columns.empty
    assert any("received are read from 'discount'" in note for note in campaign.notes)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("discount", lambda i: 0.2 * redeems(i)),
        ("discount", lambda i: 20 * redeems(i)),
        ("coupon_value", lambda i: 7.5 * (i < 20)),
        ("discount_amount", lambda i: 7.5 * (i % 20 < 12)),
        ("coupon_code", lambda i: "SAVE" * (i < 20)),
    ],
)
def test_rates_levels_and_sales_for_all_are_not_the_offer(table, header, cells):
    experiment = table(header, cells).experiment
    assert experiment.money.discounts is None
    assert experiment.coupons_used is None


@pytest.mark.parametrize(("header", "yes", "no"), [("redeemed", "yes", "no"), ("promo_code", "SAVE", "")])
def test_coupons_under_other_names(table, header, yes, no):
    experiment = table(header, lambda i: yes if redeems(i) else no).experiment
    assert_array_equal(experiment.coupons_used, [1] * 12 + [0] * 28)


@pytest.mark.parametrize(("other", "after"), [(57.5, True), (42.5, False), (60, None)])
def test_a_tables_sums_show_what_the_amounts_are(table, other, after):
    campaign = table("discount,other", lambda i: f"7.5,{other}" if redeems(i) else "0,0", ignore=("other",))
    assert campaign.experiment.money.after_discount is after


def test_a_long_table_adds_up_discounts_and_shows_its_period(file):
    rows = [
        f"c{i},{int(i < 20)},{day},50,{off * redeems(i)},usd"
        for i in EVERYONE
        for day, off in [("2025-01-01", 2.5), ("2025-02-01", 4)]
    ]
    experiment = read_campaign(
        file("customer_id,treatment,period,revenue,discount,currency", *rows)
    ).experiment
    assert_array_equal(experiment.money.discounts, [6.5] * 12 + [0] * 28)
    assert (experiment.period_length, experiment.money.currency) == ("month", "USD")


def test_margins_and_costs_are_read_and_needed_for_scoring(table, file):
    campaign = table("m,c", lambda i: f"30%,{i}", margin="m", cost="c")
    experiment = campaign.experiment
    assert_array_equal(experiment.money.margin, [0.3] * 40)
    assert_array_equal(experiment.money.cost, EVERYONE)
    assert experiment.covariates.columns.empty
    assert experiment.fingerprint != replace(experiment, money=Recorded()).fingerprint
    money = read_campaign_customers(file("customer_id,M,C", "x,0.5,2"), campaign).money
    assert (list(money.margin), list(money.cost)) == ([0.5], [2])
    with pytest.raises(InputError, match="no column 'c'"):
        read_campaign_customers(file("customer_id,m", "x,0.5"), campaign)
    with pytest.raises(InputError, match="`cost` has 1 rows"):
        replace(experiment, money=Recorded(cost=np.ones(1)))


@pytest.mark.parametrize(
    ("role", "cells", "message"),
    [
        ("margin", lambda i: 30, "fraction"),
        ("margin", lambda i: "" if i == 3 else 0.3, "row 5: blank"),
        ("cost", lambda i: 2 if i < 20 else "", "cost that was paid"),
        ("cost", lambda i: -1, "negative"),
    ],
)
def test_bad_margins_and_costs_are_refused(table, role, cells, message):
    with pytest.raises(InputError, match=message):
        table("x", cells, **{role: "x"})


def test_shopify_discounts_count_once_and_only_among_the_outcomes(log):
    def rows(i):
        off = 5 * redeems(i)
        yield f"#a{i},c{i},paid,EUR,30,3,,2025-02-20,Mug"
        yield f"#b{i},c{i},refunded,EUR,20,9,,2025-03-04,Mug"
        yield from [f"#c{i},c{i},paid,EUR,{50 - off},{off},,2025-03-05,{item}" for item in ("Mug", "Tea")]
        yield f"#d{i},c{i},paid,EUR,70,0,,2025-03-12,Mug"

    header = (
        "Name,Email,Financial Status,Currency,Total,Discount Amount,Discount Code,Created at,Lineitem name"
    )
    experiment = log(header, rows).experiment
    money = experiment.money
    assert_array_equal(money.discounts, [5] * 12 + [0] * 28)
    assert_array_equal(money.first_order, [45] * 12 + [50] * 28)
    assert (money.after_discount, money.currency, experiment.period_length) == (True, "EUR", "week")


def test_square_discounts_are_negative_and_each_lines_own(log):
    def rows(i):
        return [f"2025-03-05,10:00:00,$9.00,-${redeems(i):d}.00,${9 - redeems(i)}.00,T{i},c{i}"] * 2

    money = log("Date,Time,Gross Sales,Discounts,Net Sales,Transaction ID,Customer ID", rows).experiment.money
    assert_array_equal(money.discounts, [2] * 12 + [0] * 28)
    assert (money.after_discount, money.currency) == (True, "$")


def test_a_sale_for_all_counts_only_if_named_though_the_treated_buy_more(log):
    def rows(i):
        return [f"c{i},2025-03-0{day},50,5.5,44.5" for day in range(4, 7 if i < 20 else 5)]

    header = "customer_id,date,subtotal,discount,total"
    money = log(header, rows).experiment.money
    assert (money.discounts, money.after_discount) == (None, True)
    money = log(
        header, rows, order_columns=OrderColumns(discount="discount", amount="subtotal")
    ).experiment.money
    assert_array_equal(money.discounts, [16.5] * 20 + [5.5] * 20)
    assert money.after_discount is False


@pytest.mark.parametrize("earlier", [False, True])
def test_codes_count_orders_unless_they_mark_the_arm(log, earlier):
    def rows(i):
        code = "SAVE" * redeems(i)
        return [f"c{i},2025-02-20,9,{code * earlier}", *(f"c{i},2025-03-0{day},9,{code}" for day in (4, 5))]

    used = log("customer_id,date,amount,coupon", rows).experiment.coupons_used
    assert used is None if earlier else list(used) == [2] * 12 + [0] * 28


def test_scoring_all_takes_margins_from_the_list_or_the_log(log, file):
    header, rows = "customer_id,date,amount", [f"c{i},2025-03-04,9" for i in EVERYONE]
    campaign = log(header, lambda i: [rows[i]], (",m", ",0.3"), roles=Roles(margin="m"))
    with_margins = file(f"{header},m", *(f"{row},0.3" for row in rows), "new,2025-03-04,9,0.6")
    customers = read_order_customers(with_margins, campaign)
    assert dict(zip(customers.ids, customers.money.margin, strict=True))["new"] == 0.6
    with pytest.raises(InputError, match=r"1 of the 41 customers .* no usable 'm'"):
        read_order_customers(file(header, *rows, "new,2025-03-04,9"), campaign)
