"""Files in the shapes of real exports, small enough to count by eye."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from surrogate_core.domain.choices import Choices, OrderRules
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.orders.reading import read_order_campaign

SHOPIFY = (
    "Name,Email,Financial Status,Currency,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,"
    "Cancelled at,Refunded Amount",
    "#1001,A@Example.com,paid,EUR,50.00,2025-02-20 09:50:26 +0100,1,Mug,20.00,,0.00",
    "#1001,A@Example.com,,,,2025-02-20 09:50:26 +0100,1,Tea,30.00,,",
    "#1002,a@example.com,paid,EUR,45.00,2025-03-03 00:10:00 +0100,1,Mug,20.00,,0.00",
    "#1002,,,,,,1,Pot,25.00,,",
    "#1003,a@example.com,partially_refunded,EUR,60.00,2025-03-11 10:00:00 +0100,2,Tea,30.00,,30.00",
    "#1004,b@example.com,refunded,EUR,20.00,2025-03-04 10:00:00 +0100,1,Mug,20.00,,20.00",
    "#1005,b@example.com,paid,EUR,25.00,2025-03-05 10:00:00 +0100,1,Pot,25.00,2025-03-06 08:00:00 +0100,0.00",
    "#1006,,paid,EUR,30.00,2025-03-07 10:00:00 +0100,1,Tea,30.00,,0.00",
    "#1007,b@example.com,paid,EUR,30.00,2025-03-16 23:50:00 +0100,1,Tea,30.00,,0.00",
)
STRIPE = (
    "id,Created date (UTC),Amount,Amount Refunded,Currency,Status,Customer ID,Customer Email",
    'ch_1,2025-02-20 18:37:41,"1,000.00",0.00,usd,Paid,cus_A,a@example.com',
    "ch_2,2025-03-04 08:00:00,40.00,0.00,usd,Failed,cus_A,a@example.com",
    "ch_3,2025-03-04 08:05:00,40.00,0.00,usd,Paid,cus_A,a@example.com",
    "ch_4,2025-03-05 08:00:00,15.00,15.00,usd,Refunded,cus_B,b@example.com",
    "ch_5,2025-03-12 08:00:00,80.00,20.00,usd,Refunded,cus_B,b@example.com",
    "ch_6,2025-03-16 08:00:00,10.00,0.00,usd,Paid,,",
)
SQUARE = (
    "Date,Time,Time Zone,Gross Sales,Net Sales,Transaction ID,Event Type,Customer ID,Customer Name",
    "02/20/2025,13:05:00,Eastern Time (US & Canada),$22.50,$22.50,T1,Payment,A,",
    "03/03/2025,09:00:00,Eastern Time (US & Canada),$10.00,$10.00,T2,Payment,A,",
    "03/03/2025,15:00:00,Eastern Time (US & Canada),$12.00,$12.00,T3,Payment,A,",
    "03/04/2025,10:00:00,Eastern Time (US & Canada),-$3.00,-$3.00,T4,Refund,A,",
    "03/12/2025,10:00:00,Eastern Time (US & Canada),$8.00,$8.00,T5,Payment,B,",
    "03/12/2025,10:30:00,Eastern Time (US & Canada),-$8.00,-$8.00,T5,Refund,B,",
    "03/17/2025,10:00:00,Eastern Time (US & Canada),$5.00,$5.00,T6,Payment,B,",
)
PLAIN = "order_id,customer_id,order_date,amount,status"
EMAILS = ("a@example.com", "B@example.com", "c@example.com")


@pytest.fixture
def read(file):
    def campaign(lines, ids="ABC", start="2025-03-03", **rules):
        rows = [f"{name},{int(place == 0)},{start}" for place, name in enumerate(ids)]
        arms = file("customer_id,treatment,start_date", *rows, name="arms.csv")
        return read_order_campaign(
            file(*lines, name="orders.csv"), arms, Choices(order_rules=OrderRules(**rules))
        )

    return campaign


def outcomes(campaign):
    return campaign.experiment.outcomes.tolist()


def rows_by_reason(campaign):
    return {tally.reason: tally.rows for tally in campaign.reconciliation.tallies}


def test_shopify(read):
    campaign = read(SHOPIFY, EMAILS)
    assert outcomes(campaign) == [[1, 1], [0, 1], [0, 0]]
    assert campaign.experiment.ids.tolist() == list(EMAILS)
    assert_array_equal(
        campaign.experiment.covariates[:2], [[10, 1, 50, 10, 50], [np.nan, 0, 0, np.nan, np.nan]]
    )
    assert campaign.experiment.order_value == 50
    assert rows_by_reason(campaign) == {
        "outcomes of the experiment": 4,
        "before the start, as covariates": 2,
        "no customer": 1,
        "cancelled": 1,
        "refunded in full": 1,
    }
    assert campaign.reconciliation.table().iloc[-1].tolist() == ["Read in all", 9, 7, 260]
    revenue = read(SHOPIFY, EMAILS, measure="revenue")
    assert outcomes(revenue) == [[45, 30], [0, 30], [0, 0]]
    assert revenue.experiment.in_money
    assert outcomes(read(SHOPIFY, EMAILS, refunded_orders="count", cancelled_orders="count"))[1] == [2, 1]


@pytest.mark.parametrize("ids", [("cus_A", "cus_B", "cus_C"), EMAILS])
def test_stripe(read, ids):
    assert outcomes(read(STRIPE, ids)) == [[1, 0], [0, 1], [0, 0]]
    revenue = read(STRIPE, ids, measure="revenue")
    assert outcomes(revenue) == [[40, 0], [0, 60], [0, 0]]
    assert revenue.experiment.covariates["prior_spend"].tolist() == [1000, 0, 0]
    assert outcomes(read(STRIPE, ids, failed_orders="count"))[0] == [2, 0]


def test_square(read):
    campaign = read(SQUARE, start="2025-03-03 12:00")
    assert outcomes(campaign) == [[1, 0], [0, 1], [0, 0]]
    assert campaign.experiment.covariates["prior_spend"][0] == 32.5
    assert rows_by_reason(campaign)["refund rows"] == 1
    assert outcomes(read(SQUARE, measure="revenue")) == [[19, 0], [0, 0], [0, 0]]
    assert outcomes(read(SQUARE, measure="revenue", refunded_orders="count")) == [[22, 0], [0, 8], [0, 0]]


def test_analytics_events(read):
    lines = [
        "event_date,event_timestamp,event_name,user_pseudo_id",
        "20250303,1741003200000000,page_view,A",
        "20250303,1741003260000000,purchase,A",
        "20250309,1741521600000000,page_view,B",
    ]
    assert outcomes(read(lines)) == [[1], [0], [0]]


def test_zones_are_compared_when_both_files_state_them(read):
    assert outcomes(read(SHOPIFY, EMAILS, start="2025-03-02T23:05:00Z"))[0] == [1, 1]
    assert outcomes(read(SHOPIFY, EMAILS, start="2025-03-02T23:15:00Z"))[0] == [0, 1]


def test_a_total_repeated_on_every_line_is_asked_about(read):
    lines = [PLAIN, "1,A,2025-03-03,30,paid", "2,B,2025-03-09,5,paid", "1,A,2025-03-03,30,paid"]
    with pytest.raises(AmbiguityError, match="Set amount-per"):
        read(lines, measure="revenue")
    assert outcomes(read(lines, measure="revenue", amount_per="order"))[0] == [30]
    assert outcomes(read(lines, measure="revenue", amount_per="line"))[0] == [60]
    assert outcomes(read([PLAIN.replace("amount", "total"), *lines[1:]], measure="revenue"))[0] == [30]


def test_shared_order_ids(read):
    lines = [PLAIN, "1,A,2025-03-03,30,failed", "1,A,2025-03-04,30,paid", "1,B,2025-03-09,5,test"]
    assert outcomes(read(lines, measure="revenue", status_meanings=("test=paid",))) == [[30], [5], [0]]
    assert outcomes(read(lines, exclude_statuses=("Test",))) == [[1], [0], [0]]


def test_one_cancelled_item_leaves_the_order_standing(read):
    lines = ["order_id,customer_id,date,amount,cancelled", "1,A,2025-03-03,30,no", "1,A,2025-03-03,9,yes"]
    assert outcomes(read(lines, measure="revenue", log_end="2025-03-09"))[0] == [30]


def test_what_happens_to_an_order_after_the_start_is_no_covariate(read):
    header = f"{PLAIN},cancelled_at"
    for later in (
        ["1,A,2025-03-01,30,paid,"],
        ["1,A,2025-03-01,30,refunded,"],
        ["1,A,2025-03-01,30,voided,2025-03-04"],
        ["1,A,2025-03-01,30,paid,", "1,A,2025-03-05,-30,paid,"],
    ):
        campaign = read([header, *later, "2,B,2025-03-09,5,paid,"])
        assert campaign.experiment.covariates.iloc[0].tolist() == [2, 1, 30, 2, 30]


def test_an_undated_hour_on_the_start_day_is_no_covariate(read):
    campaign = read([PLAIN, "1,A,2025-03-03,30,paid", "2,B,2025-03-09,5,paid"], start="2025-03-03 14:00")
    assert outcomes(campaign) == [[1], [1], [0]]
    assert campaign.experiment.covariates.columns.empty


def test_months_are_calendar_months(read):
    days = ["2025-01-31", "2025-02-27", "2025-02-28", "2025-03-30", "2025-03-31"]
    campaign = read(["customer_id,date", *(f"A,{day}" for day in days)], start=days[0], period_length="month")
    assert outcomes(campaign)[0] == [2, 2]


def test_a_stray_late_date_is_left_out(read):
    lines = ["customer_id,date", *(f"A,2025-03-{day:02d}" for day in range(1, 17)), "B,2052-03-04"]
    assert outcomes(read(lines)) == [[7, 7], [0, 0], [0, 0]]
    assert rows_by_reason(read(lines))["a stray date"] == 1
    assert outcomes(read(lines, log_end="2025-03-16")) == [[7, 7], [0, 0], [0, 0]]


def test_repeated_assignments(file):
    orders = file("customer_id,date", "17850.0,2025-03-04", "17851.0,2025-03-09")
    rows = ["visitor_id,variation_id,timestamp", "17850,1,1741176000000", "17850,1,1740960000000"]
    campaign = read_order_campaign(orders, file(*rows, "17851,0,1740960000000"))
    assert outcomes(campaign) == [[1], [1]]
    with pytest.raises(InputError, match=r"row 4 .*different arms"):
        read_order_campaign(orders, file(*rows, "17850,0,1741176000000"))


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (STRIPE, {}, "no customer in common"),
        (["customer_id,date", "7,2025-03-09", "12,2025-03-03"], {"ids": ["007", "12"]}, "leading zeros"),
        (SQUARE, {"start": "2025-03-15"}, "no whole week after the start"),
        (SQUARE, {"start": "2024-03-03"}, "Export orders from before the start"),
        (SQUARE, {"start": ""}, "the start is blank"),
        (SQUARE, {"log_end": "soon"}, "log end is 'soon'"),
        (SQUARE, {"horizon": 5000}, "limit of 400 periods"),
        (SQUARE, {"horizon": 2, "history_cutoff": "2025-03-01"}, "Choose 2025-02-17 or earlier"),
        ([*STRIPE, "ch_7,2025-03-16 09:00:00,1.00,0.00,eur,Paid,,"], {}, "several currencies"),
        (["who,date", "Z,2025-03-09"], {}, "Set order-customer"),
    ],
)
def test_bad_input_gets_its_cause(read, lines, options, message):
    with pytest.raises(InputError, match=message):
        read(lines, **options)


def test_text_that_looks_like_sql_stays_text(read):
    name = "x'); DROP TABLE orders; --"
    lines = [PLAIN, f"{name},{name},2025-03-03,1,{name}", "2,B,2025-03-09,5,paid"]
    assert outcomes(read(lines, [name, "B"], status_meanings=(f"{name}=paid",))) == [[1], [1]]
