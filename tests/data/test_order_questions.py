"""Logs of no known export: what the data settles, and what is asked."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surrogate_core.domain.choices import Choices, OrderRules
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.estimation.coverage import MIN_HISTORY
from surrogate_core.readers.orders.reading import read_order_campaign
from surrogate_core.readers.orders.scoring import read_order_customers
from surrogate_core.readers.orders.starts import LEAST_HISTORY
from surrogate_core.readers.orders.zones import find_zone, offsets

START = pd.Timestamp("2025-03-03")
ARMS = ("customer_id,treatment,start_date", "A,1,2025-03-03", "B,0,2025-03-03")


def answered(orders, arms, answers, **rules):
    """Read, expecting exactly these questions in this order."""
    choices = Choices(order_rules=OrderRules(**rules))
    for option, answer in answers:
        with pytest.raises(AmbiguityError) as asked:
            read_order_campaign(orders, arms, choices)
        assert asked.value.option == option
        assert answer in asked.value.choices
        choices = choices.answer(asked.value, answer)
    return read_order_campaign(orders, arms, choices)


@pytest.fixture
def week(file):
    def totals(*lines, answers=(), arms=ARMS, **rules):
        rules |= {"log_end": "2025-03-10", "trigger_order": "count"}
        campaign = answered(file(*lines), file(*arms), answers, **rules)
        return campaign.experiment.outcomes[:, 0].tolist()

    return totals


def test_statuses_that_cannot_be_placed_are_asked_about_in_turn(week):
    statuses = ["Shipped", "open", "open", "Geprüft", "Pending payment", "Partially refunded"]
    lines = ["customer_id,date,status", *(f"A,2025-03-03,{status}" for status in statuses)]
    answers = [("status-means", "open=paid"), ("status-means", "geprüft=unpaid")]
    assert week(*lines, answers=answers) == [4, 0]


def test_a_second_status_can_cancel_a_paid_order(week):
    header = "customer_id,date,payment_status,order_status"
    assert week(header, "A,2025-03-03,paid,cancelled", "B,2025-03-03,paid,packing") == [0, 1]


@pytest.mark.parametrize(
    "rows",
    [
        ["1,A,2025-03-03,30,refunded,0,sale", "9,A,2025-03-03,-30,complete,1,refund"],
        ["1,A,2025-03-03,30,complete,,sale", "9,,2025-03-05,30,complete,1,refund"],
        ["1,A,2025-03-03,30,refunded,,", "9,A,2025-03-05,-30,complete,,"],
        ["1,A,2025-03-03,30,refunded,,", "8,A,2025-03-04,-10,complete,,", "9,A,2025-03-05,-20,refunded,,"],
        ["1,A,2025-03-03,30,complete,,", "9,A,2025-03-05,30,refund,1,"],
        ["1,A,2025-03-03,30,complete,,", "1,A,2025-03-05,30,refunded,,"],
        ["1,A,2025-03-03,30,complete,,sale", "1,A,2025-03-03,-30,complete,,refund"],
    ],
)
def test_a_refund_is_taken_off_once(week, rows):
    lines = ["order_id,customer_id,date,amount,status,parent_id,type", "2,A,2025-03-04,7,paid,,", *rows]
    assert week(*lines, measure="revenue") == [7, 0]
    assert week(*lines) == [1, 0]
    assert week(*lines, measure="revenue", refunded_orders="count") == [37, 0]


@pytest.mark.parametrize(
    ("columns", "values", "answers"),
    [
        ("total,tax,shipping", "59,4,5", []),
        ("amount,tax,total", "50,4,54", []),
        ("amount,subtotal,tax", "54,50,4", []),
        ("total,tax,refunded_amount", "66,6,11", []),
        ("amount,shipping", "50,Express", []),
        ("amount_cents,note", "5000,", []),
        ("amount,tax", "54,4", [("tax-and-shipping", "included")]),
        ("amount,tax", "50,4", [("tax-and-shipping", "separate")]),
    ],
)
def test_revenue_leaves_out_tax_and_shipping(week, columns, values, answers):
    lines = [f"customer_id,date,{columns}", f"A,2025-03-03,{values}"]
    assert week(*lines, measure="revenue", answers=answers) == [50, 0]


def test_whole_amounts_that_may_be_cents_are_asked_about(week):
    lines = ["visitor_id,timestamp,revenue", "A,2025-03-03,5000"]
    assert week(*lines, measure="revenue", answers=[("amount-unit", "cents")]) == [50, 0]


@pytest.mark.parametrize(
    ("columns", "rows", "answers"),
    [
        ("payment_id,receipt_id", ["p1,r1", ",r1", "p2,r2", "p3,r3"], []),
        ("id,Beleg", ["1,K-1", "2,K-1", "3,K-2", "4,K-3"], []),
        ("order_id,note", ["1,", "1,", "2,", "(not set),"], []),
        ("sku,note", ["mug,", "tea,", "mug,", "mug,"], [("one-order-per", "time")]),
        ("order_id,note", ["1,", ",", "2,", "3,"], [("one-order-per", "time")]),
        ("order_id,note", ["TBD,", "TBD,", "TBD,", "TBD,"], []),
    ],
)
def test_the_order_id_is_tested_against_the_rows(week, columns, rows, answers):
    visits = ["A,2025-03-03 10:00", "A,2025-03-03 10:00", "A,2025-03-05 11:00", "B,2025-03-05 12:00"]
    lines = [f"{visit},{row}" for visit, row in zip(visits, rows, strict=True)]
    assert week(f"customer_id,date,{columns}", *lines, answers=answers) == [2, 1]


def test_an_id_that_lasts_for_days_is_asked_about(week):
    lines = ["id,customer_id,date", *(f"s{who},{who},2025-03-0{day}" for who in "AB" for day in (3, 6))]
    assert week(*lines, answers=[("one-order-per", "row")]) == [2, 2]


def starts(value, column="sent_at"):
    return (f"customer_id,treatment,{column}", f"A,1,{value}", f"B,0,{value}")


def test_zones(week):
    # 13:00 in Los Angeles is 21:00 UTC, and 08:00 is 16:00.
    rows, in_utc = ["A,2025-03-03 13:00", "B,2025-03-03 08:00"], starts("2025-03-03T17:00:00Z")
    local = ["customer_id,date", *rows]
    assert week(*local, arms=in_utc, answers=[("log-zone", "America/Los_Angeles")]) == [1, 0]
    assert week(*local, arms=in_utc, log_zone="UTC-08:00") == [1, 0]
    assert week("customer_id,date (PST)", *rows, arms=in_utc) == [1, 0]
    stated = ["customer_id,date,Time Zone", *(f"{row},Pacific Time (US & Canada)" for row in rows)]
    assert week(*stated, arms=in_utc) == week(*stated, arms=starts("2025-03-03 09:00")) == [1, 0]
    assert week("customer_id,date", "A,2025-03-01 13:00", "B,2025-03-05 08:00", arms=in_utc) == [0, 1]
    utc = ["customer_id,date_utc", "A,2025-03-03 21:00", "B,2025-03-03 16:00"]
    answers = [("start-zone", "America/Los_Angeles")]
    assert week(*utc, arms=starts("2025-03-03 09:00"), answers=answers) == [1, 0]
    assert week(*utc) == [1, 1]
    with pytest.raises(InputError, match="no time zone"):
        week(*local, log_zone="Atlantis")


def test_summer_time():
    clock = pd.to_datetime(["2025-03-09 01:59", "2025-03-09 03:00", "2025-11-02 01:30", "2025-11-02 02:00"])
    seconds = clock.as_unit("s").astype("int64").to_numpy()
    assert (offsets(seconds, find_zone("america/new_york")) / 3600).tolist() == [-5, -4, -4, -5]
    assert (offsets(seconds, find_zone("-03:30")) == -12_600).all()


def shop(social_gain=0.0):
    """1,200 customers, of whom the first 800 are assigned."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"customer_id": [f"{number:05d}" for number in range(1200)]})
    people["channel"], people["treatment"] = rng.choice(["search", "social"], 1200), np.arange(1200) % 2
    gain = social_gain * people["treatment"] * (people["channel"] == "social") * (people.index < 800)
    days = [
        people.loc[people.index.repeat(rng.poisson(0.03 + gain * (day >= START)))].assign(date=day)
        for day in pd.date_range("2024-10-01", "2025-03-30")
    ]
    return pd.concat(days, ignore_index=True).drop(columns="treatment"), people[:800].assign(start_date=START)


def test_orders_that_lean_to_one_arm_before_a_plain_date_raise_the_question_of_zones():
    orders, arms = shop()
    early = arms[arms["treatment"] == 1][:100].assign(date=START - pd.Timedelta(hours=2))
    orders = pd.concat([orders, early[orders.columns]]).rename(columns={"date": "date (UTC)"})
    campaign = answered(orders, arms, [("start-zone", "Australia/Sydney")])
    assert campaign.experiment.outcomes[campaign.experiment.treated][:100, 0].min() == 1


@pytest.mark.parametrize(
    "strays", [["1970-01-01", "2025-04-27"], ["2025-04-06", "2025-04-13", "2205-01-01"], ["2023-01-05"] * 9]
)
def test_stray_dates_change_nothing(strays):
    orders, arms = shop()
    extra = pd.DataFrame({"customer_id": "00001", "date": pd.to_datetime(strays)})
    clean, read = (read_order_campaign(log, arms) for log in (orders, pd.concat([orders, extra])))
    assert read.experiment.periods == 4
    assert read.experiment.fingerprint == clean.experiment.fingerprint
    assert (read.choices, read.enrolment) == (clean.choices, clean.enrolment)
    assert (read.enrolment.log_begin, read.enrolment.log_end) == ("2024-10-01", "2025-03-30")


def test_a_trait_in_the_log_reaches_history_and_scoring():
    orders, arms = shop(0.05)
    campaign = read_order_campaign(orders, arms)
    channel = orders.groupby("customer_id")["channel"].first()
    everyone = read_order_customers(orders, campaign)
    assert everyone.covariates["channel"].tolist() == channel[everyone.ids].tolist()
    assert campaign.history.covariates["channel"].notna().all()
    some = read_order_customers(orders, campaign, pd.DataFrame({"customer_id": channel.index[-5:]}))
    assert some.covariates["channel"].tolist() == channel[-5:].tolist()


def test_a_trait_that_matters_and_that_the_log_lacks_is_asked_about():
    orders, arms = shop(0.05)
    orders = orders.drop(columns="channel")
    campaign = read_order_campaign(orders, arms)
    with pytest.raises(AmbiguityError, match="'channel' is unknown") as asked:
        read_order_customers(orders, campaign)
    campaign = replace(campaign, choices=campaign.choices.answer(asked.value, "leave-out"))
    assert set(read_order_customers(orders, campaign).ids) == {*arms["customer_id"]} & {
        *orders["customer_id"]
    }


@pytest.mark.parametrize(
    ("ids", "cause"), [(["1", "2", "17"], "leading zeros"), (["a@b.org", "c@d.org"], "no customer in common")]
)
def test_ids_to_score_that_match_nothing_are_refused(ids, cause):
    orders, arms = shop()
    with pytest.raises(InputError, match=cause):
        read_order_customers(orders, read_order_campaign(orders, arms), pd.DataFrame({"customer_id": ids}))


def test_the_start(week, file):
    lines = ["customer_id,date", "A,2025-03-02", "B,2025-03-04"]
    assert week(*lines, start="2025-03-03") == [0, 1]
    assert week(*lines, start="2025-03-01", answers=[("start-from", "list")]) == [0, 1]
    assert week(*lines, start="2025-03-01", answers=[("start-from", "given")]) == [1, 1]
    vague = starts("2025-03-03", "Date")
    assert week(*lines, arms=vague, answers=[("start-column", "Date")]) == [0, 1]
    assert week(*lines, arms=vague, start="2025-03-01") == [1, 1]
    waves = file(*ARMS[:2], "B,0,2025-03-04 09:30")
    facts = answered(file(*lines), waves, [], log_end="2025-03-20").enrolment
    assert (facts.first_start, facts.last_start) == ("2025-03-03", "2025-03-04 09:30:00")


def test_swapped_files_are_named():
    orders, arms = shop()
    with pytest.raises(InputError, match="swapped"):
        read_order_campaign(arms, orders)


def test_a_history_from_the_log_is_never_too_small_to_use():
    assert LEAST_HISTORY >= MIN_HISTORY


@pytest.mark.parametrize(
    ("column", "kept", "undone"),
    [
        ("refunded_at", "NULL", "2025-03-05 09:00:00"),
        ("refunds", "0", "-20.50"),
        ("returned", "no", "yes"),
        ("is_refunded", "f", "t"),
        ("deleted_at", "", "2025-03-05"),
        ("cancelled_at", "0000-00-00 00:00:00", "2025-03-05 09:00:00"),
        ("state", "complete", "canceled"),
        ("Bestellstatus", "Abgeschlossen", "Storniert"),
    ],
)
def test_an_undone_order_is_left_out_however_it_is_marked(week, column, kept, undone):
    lines = f"customer_id,date,amount,{column}", f"A,2025-03-04,30,{kept}", f"B,2025-03-04,20.50,{undone}"
    assert week(*lines, measure="revenue") == [30, 0]


def test_columns_that_only_sound_like_refunds_or_statuses_change_nothing(week):
    lines = "customer_id,date,amount,refund,state", "A,2025-03-04,30,policy A,CA", "B,2025-03-04,20,,NY"
    assert week(*lines, measure="revenue") == [30, 20]


def test_the_date_of_a_partial_refund_does_not_undo_the_order(week):
    header = "customer_id,date,status,refunded_at"
    assert week(header, "A,2025-03-04,partially refunded,2025-03-05", "B,2025-03-04,paid,2025-03-05") == [
        1,
        0,
    ]


@pytest.mark.parametrize("column", ["cancelled_at", "cancellation_date"])
def test_the_end_of_a_subscription_cancels_no_payment(week, column):
    rows = [f"{who},2025-03-0{day},2025-03-09" for who in "ACDEF" for day in (4, 5)]
    assert week(f"customer_id,date,{column}", *rows, "B,2025-03-04,") == [2, 1]


@pytest.mark.parametrize(("net", "left"), [(20, 20), (25, 15)])
def test_a_refund_is_not_taken_off_an_amount_that_is_net_of_it(week, net, left):
    header = "customer_id,date,net_sales,gross_sales,refund_amount"
    assert week(header, f"A,2025-03-04,{net},30,10", "B,2025-03-04,8,8,0", measure="revenue") == [left, 8]


def test_a_german_log_needs_no_option(week):
    assert week(
        "Bestellnummer;Kunden-Nr.;Bestelldatum;Status;MwSt;Versandkosten;Gesamtbetrag",
        "1;A;2025-03-04;Versendet;1,90;4,95;16,85",
        "2;B;2025-03-04;Erstattet;1,90;4,95;16,85",
        measure="revenue",
    ) == pytest.approx([10, 0])


def test_the_customer_is_the_column_that_holds_the_listed_ids(week):
    assert week("Shop email,Contact email,date", "S,A,2025-03-04", "S,A,2025-03-05") == [2, 0]


@pytest.mark.parametrize("gross", [1, 1.19])
def test_a_round_rate_shows_whether_tax_is_included(week, gross):
    rows = [f"A,2025-03-04,{net * gross:.2f},{net * 0.19:.2f}" for net in range(10, 40)]
    assert week("customer_id,date,amount,tax", *rows, measure="revenue") == pytest.approx([735, 0])


def test_a_zone_may_be_abbreviated(week):
    arms = "customer_id,treatment,start_date", "A,1,2025-03-03T12:00:00Z", "B,0,2025-03-03T12:00:00Z"
    assert week("customer_id,date", "A,2025-03-03 08:00 EST", "B,2025-03-03 12:30 CET", arms=arms) == [1, 0]


def test_a_column_of_crosses_is_refused_for_its_blanks(week):
    arms = "customer_id,holdout,start_date", "A,,2025-03-03", "B,x,2025-03-03"
    with pytest.raises(InputError, match="the arm is blank"):
        week("customer_id,date", "A,2025-03-04", arms=arms)
