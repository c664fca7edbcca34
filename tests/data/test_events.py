import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import surrogate_core as sc
from surrogate_core.domain.choices import Choices, EventChoices, OrderRules, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.project import keys, steps

WEEK = pd.Timedelta(weeks=1)
LAUNCH = pd.Timestamp("2025-03-17 10:00")
# Four weeks before the launch's day.
CUTOFF = pd.Timestamp("2025-02-17")
RULES = OrderRules(horizon=4)
BUYERS = [f"c{number:02d}" for number in range(60)]
# The last ten never order. Everyone else starts a week late, and has two whole weeks.
GROUPS = pd.DataFrame({"customer_id": [*BUYERS[20:], *(f"n{number}" for number in range(10))]}).assign(
    treatment=np.arange(50) // 2 % 2, start_date=LAUNCH + np.arange(50) % 2 * WEEK
)
ORDERS = pd.DataFrame(
    {
        "customer_id": BUYERS * 28,
        "order_date": pd.date_range("2025-01-01", "2025-04-07 23:00", 1680).round("s"),
    }
)


def draw_events(kinds=("visit", "cart"), first="2025-02-01", last="2025-04-07 23:59", count=6000):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "user_id": rng.choice([*BUYERS[:20], *GROUPS["customer_id"], "stranger"], count),
            "timestamp": pd.date_range(first, last, count).round("s"),
            "event": rng.choice(kinds, count),
        }
    )


EVENTS = draw_events()


def read(events, /, *signals, orders=ORDERS, groups=GROUPS, **choices):
    return sc.read_order_campaign(
        orders, groups, Choices(Roles(signals=signals), order_rules=RULES, **choices), events
    )


def counted(events, kind, starts, weeks, end="2025-04-08"):
    """One customer and week at a time."""
    times = dict(list(events[events["event"] == kind].groupby("user_id")["timestamp"]))
    table = np.full((len(starts), weeks), np.nan)
    for row, (customer, start) in enumerate(starts.items()):
        for week in range(weeks):
            if (finish := start + (week + 1) * WEEK) <= pd.Timestamp(end):
                table[row, week] = sum(finish - WEEK <= time < finish for time in times.get(customer, ()))
    return table


def starts_of(campaign):
    return GROUPS.set_index("customer_id")["start_date"][campaign.experiment.ids]


def test_events_are_counted_from_each_start_in_the_test_and_the_history():
    campaign = read(EVENTS)
    for kind in ("visit", "cart"):
        assert_array_equal(campaign.experiment.signals[kind], counted(EVENTS, kind, starts_of(campaign), 3))
        assert_array_equal(
            campaign.history.signals[kind], counted(EVENTS, kind, pd.Series(CUTOFF, BUYERS), 3)
        )
    assert campaign.choices.events == EventChoices("user_id", "timestamp", "event")


@pytest.mark.parametrize("end", ["2025-04-02 23:59", "2025-03-31 08:00"])
def test_a_week_that_the_events_cover_in_part_is_unobserved(end):
    events = EVENTS[EVENTS["timestamp"] < end]
    campaign = read(events)
    weeks = (pd.Timestamp(end) - LAUNCH) // WEEK
    assert_array_equal(
        campaign.experiment.signals["cart"], counted(events, "cart", starts_of(campaign), weeks, end)
    )
    assert any("ends before the orders" in note for note in campaign.notes)


def test_a_gap_in_the_export_is_asked_about():
    with pytest.raises(sc.AmbiguityError, match="no events from 2025-02-20 to 2025-03-09"):
        read(EVENTS[~EVENTS["timestamp"].between("2025-02-20", "2025-03-10")])


def written(frame, column, zone):
    times = frame[column].dt.tz_localize("America/New_York", nonexistent="shift_forward").dt.tz_convert(zone)
    return frame.assign(**{column: times.dt.strftime("%Y-%m-%d %H:%M:%S%z")})


@pytest.mark.parametrize("zoned_starts", [False, True])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_events_are_put_on_the_orders_clock(zone, zoned_starts):
    orders = written(ORDERS, "order_date", "America/New_York")
    groups = written(GROUPS, "start_date", "UTC") if zoned_starts else GROUPS
    campaign = read(written(EVENTS, "timestamp", zone) if zone else EVENTS, orders=orders, groups=groups)
    assert_array_equal(campaign.experiment.signals["visit"], counted(EVENTS, "visit", starts_of(campaign), 3))


def test_plain_dates_count_from_the_day_of_the_start():
    campaign = read(EVENTS.assign(timestamp=EVENTS["timestamp"].dt.strftime("%d.%m.%Y")))
    expected = counted(EVENTS, "visit", starts_of(campaign).dt.floor("D"), 3)
    assert_array_equal(campaign.experiment.signals["visit"], expected)


def test_the_kinds_that_cannot_teach_or_are_rare_are_left_out():
    events = draw_events([f"kind {number}" for number in range(12)])
    during = (events["timestamp"] > LAUNCH + WEEK) & (events.index % 3 == 0)
    mailed = events["user_id"].isin(GROUPS["customer_id"][GROUPS["treatment"] == 1])
    added = [events[during & mailed].assign(event="open"), events[during].assign(event="new")]
    added.append(events[events["user_id"].isin(["c20", "c22"])].assign(event="rare"))
    events = pd.concat(
        [
            events.assign(event=events["event"].where(events.index % 2 == 0, events["event"].str.upper())),
            *added,
        ]
    )
    campaign = read(events)
    assert sorted(map(str.lower, campaign.history.signals)) == sorted(
        f"kind {number}" for number in range(12)
    )
    for reason, name in [
        ("among the treated", "open"),
        ("among past", "new"),
        ("12 most widespread", "rare"),
    ]:
        assert any(reason in note and note.endswith(f"{name!r}.") for note in campaign.notes)
    assert list(read(events, "Rare").experiment.signals) == ["rare"]
    assert not read(events, "none").experiment.signals


def test_a_log_without_names_is_one_kind_and_its_customers_are_found_by_their_ids():
    events = EVENTS.assign(event="").rename(columns={"user_id": "who"})
    campaign = read(events)
    expected = counted(EVENTS.assign(event="any"), "any", starts_of(campaign), 3)
    assert_array_equal(campaign.experiment.signals["events"], expected)


@pytest.mark.parametrize(
    ("events", "signals", "message", "option"),
    [
        (EVENTS.assign(user_id="u" + EVENTS["user_id"]), (), "no customer in common", "event-customer"),
        (
            EVENTS.assign(user_id=EVENTS["user_id"].str.upper()),
            (),
            "differ only in leading zeros or case",
            None,
        ),
        (EVENTS[EVENTS["timestamp"] > "2025-03-01"], (), "Export events from 2025-02-17", "events"),
        (EVENTS[EVENTS["timestamp"] > "2025-03-19"], (), "campaign's first period", "events"),
        (EVENTS[EVENTS["timestamp"] < "2025-03-20"], (), "campaign's first period", "events"),
        (EVENTS.assign(event=EVENTS.index.astype(str)), (), "limit of 1,000 event names", None),
        (EVENTS, ("click",), "no event is named 'click'", "signals"),
        (None, ("visit",), "Give the event log", "events"),
    ],
)
def test_unusable_events_are_refused_with_the_cause(events, signals, message, option):
    with pytest.raises(InputError, match=message) as refused:
        read(events, *signals)
    assert option is None or option in refused.value.options


def test_ids_that_match_by_chance_are_refused():
    more = GROUPS.assign(customer_id="m" + GROUPS["customer_id"])
    events = EVENTS.assign(user_id=["c20", *(f"u{number}" for number in range(len(EVENTS) - 1))])
    with pytest.raises(InputError, match="only 1 customers in common"):
        read(events, groups=pd.concat([GROUPS, more]))


def test_events_may_be_a_table_of_the_database(tmp_path):
    pytest.importorskip("adbc_driver_sqlite")
    tables = {"orders": ORDERS, "assignments": GROUPS, "events": EVENTS}
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        for name, frame in tables.items():
            frame.astype(str).to_sql(name, database, index=False)
    entries = {name: name for name in tables} | {"database": f"sqlite:///{tmp_path}/shop.db", "horizon": 4}
    campaign = steps.load(keys.with_entries(keys.DEFAULTS, entries)).campaign
    assert_array_equal(campaign.experiment.signals["cart"], counted(EVENTS, "cart", starts_of(campaign), 3))
