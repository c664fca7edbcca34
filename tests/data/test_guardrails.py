import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.project import keys, steps
from surrogate_core.readers.guardrails import harm_named

N = 1200
ARM = np.arange(N) % 2
# One control in 50 has the event, and six of 50 treated.
LEFT = np.where(ARM, np.arange(N) % 100 < 12, np.arange(N) % 100 < 2) * 1
START = pd.Timestamp("2025-03-03")


def table(**columns):
    rng = np.random.default_rng(0)
    weeks = {f"orders_week_{week}": rng.poisson(1, N) for week in (1, 2, 3)}
    own = {"customer_id": np.arange(N) + 1000, "treatment": ARM, "age": rng.integers(20, 70, N)}
    return pd.DataFrame(own | weeks | columns)


@pytest.fixture
def load(tmp_path):
    def read(files, **entries):
        for role, frame in files.items():
            frame.to_csv(tmp_path / f"{role}.csv", index=False)
        said = {role: str(tmp_path / f"{role}.csv") for role in files}
        said |= {name.replace("_", "-"): value for name, value in entries.items()}
        return steps.load(keys.with_entries(keys.DEFAULTS, said))

    return read


def events_of(project):
    experiment = project.campaign.experiment
    return {name: experiment.metrics[name].tolist() for name in experiment.guardrails}


@pytest.mark.parametrize(
    "cells",
    [
        LEFT,
        np.where(LEFT, "Yes", "No"),
        np.where(LEFT, "Y", "N"),
        np.where(LEFT, "1", ""),
        np.where(LEFT, "2025-03-14", ""),
        np.where(LEFT, "Unsubscribed", "Not unsubscribed"),
    ],
)
@pytest.mark.parametrize("named", [[], ["unsubscribed"]])
def test_a_guardrail_may_be_a_count_a_flag_or_a_date(load, cells, named):
    project = load({"experiment": table(unsubscribed=cells)}, guardrail=named)
    assert events_of(project) == {"unsubscribed": LEFT.tolist()}
    assert [*project.campaign.experiment.covariates] == ["age"]
    assert "not used as a covariate" not in " ".join(project.campaign.notes)


@pytest.mark.parametrize(
    "weeks, each", [((1, 0, 1), 2), ((0, 1, 1), 1), ((1, 1, 1), 1)], ids=["own", "status", "repeated"]
)
def test_periods_are_added_up_unless_they_never_fall(load, weeks, each):
    wide = table(**{f"unsub_week_{week}": LEFT * has for week, has in enumerate(weeks, 1)})
    history = wide[ARM == 0].drop(columns="treatment")
    project = load({"experiment": wide, "history": history})
    assert events_of(project) == {"unsub_week_*": (LEFT * each).tolist()}
    assert not project.campaign.experiment.signals
    long = pd.wide_to_long(wide, ["orders_week_", "unsub_week_"], "customer_id", "week").reset_index()
    long = long.rename(columns={"orders_week_": "orders", "unsub_week_": "grumbles"})
    assert events_of(load({"experiment": long}, guardrail="grumbles")) == {"grumbles": (LEFT * each).tolist()}


@pytest.mark.parametrize(
    "cells, cause",
    [
        ("", "is empty"),
        (np.where(np.arange(N) == 7, "maybe", LEFT), r"row 9 \('maybe'\): not a number"),
        (-LEFT, "below 0"),
        (np.where(np.arange(N) % 5 == 0, "", LEFT), "blank for 240 customers"),
    ],
)
def test_an_unusable_column_stops_the_run_only_if_it_was_named(load, cells, cause):
    files = {"experiment": table(unsubscribed=cells)}
    with pytest.raises(sc.InputError, match=cause):
        load(files, guardrail="unsubscribed")
    campaign = load(files).campaign
    assert not campaign.experiment.guardrails
    assert "'unsubscribed' is not used as a guardrail" in " ".join(campaign.notes)


@pytest.mark.parametrize("blank", [np.arange(N) % 100 == 51, ARM == 0])
def test_a_few_blanks_or_those_of_all_controls_are_no_events(load, blank):
    project = load({"experiment": table(unsubscribed=np.where(blank, "", LEFT))})
    assert events_of(project) == {"unsubscribed": (LEFT * ~blank).tolist()}
    assert f"blank for {blank.sum()} customers" in " ".join(project.campaign.notes)


def test_a_status_is_found_by_its_values_if_the_offer_moves_it(load):
    earlier = np.where(np.arange(N) // 2 % 7 == 0, "lapsed", "active")
    frame = table(mail=np.where(LEFT, "unsubscribed", "subscribed"), tier=earlier)
    project = load({"experiment": frame})
    assert events_of(project) == {"mail": LEFT.tolist()}
    assert [*project.campaign.experiment.covariates] == ["age", "tier"]


def test_dates_before_the_start_do_not_count(load):
    dates = np.where(LEFT, "2025-03-03", np.where(np.arange(N) % 7 == 0, "2025-03-02", ""))
    frame = table(unsubscribed_at=dates, start_date="2025-03-03 09:00")
    assert events_of(load({"experiment": frame})) == {"unsubscribed_at": LEFT.tolist()}


def test_a_flag_of_those_who_stayed_is_refused(load):
    with pytest.raises(sc.InputError, match="true of 98% of the control group"):
        load({"experiment": table(still_with_us=1 - LEFT)}, guardrail="still_with_us")


def test_only_later_harm_is_found(load):
    earlier = np.arange(N) // 2 % 7 == 0
    frame = table(complaints=LEFT, returns=earlier * 1, returns_last_year=earlier * 2, clicked=LEFT)
    experiment = load({"experiment": frame}).campaign.experiment
    assert experiment.guardrails == ("complaints",)
    assert [*experiment.covariates] == ["age", "returns", "returns_last_year"]
    assert not events_of(load({"experiment": frame}, guardrail="none"))
    assert [*events_of(load({"experiment": frame}, timing="returns=after"))] == ["complaints", "returns"]
    assert all(map(harm_named, ["SpamReports", "opted_out", "complaints_after_start", "cancellations"]))
    assert not any(
        map(harm_named, ["churn_risk", "revenue_after_refunds", "not_churned", "returning", "opens"])
    )


def test_costs_and_limits_find_their_guardrails(load):
    one, two = ({"experiment": table(unsubscribed=LEFT, **more)} for more in ({}, {"complaints": LEFT}))
    assert load(one, order_value=9, guardrail_cost=2.5).economics.guardrails == (
        sc.Guardrail("unsubscribed", 2.5),
    )
    both = ["unsubscribed", "complaints"]
    project = load(
        two, order_value=9, guardrail=both, guardrail_cost=[20, "none"], guardrail_limit=["none", 100]
    )
    assert project.economics.guardrails == (sc.Guardrail(both[1], None, 100), sc.Guardrail(both[0], 20))
    for entries, cause in [
        ({"guardrail_limit": 5}, "without its name, and the data shows 'unsubscribed', 'complaints'"),
        ({"guardrail": both, "guardrail_cost": 5}, "has 1 value, and the guardrails are"),
        ({"guardrail": "spam"}, "no column for the guardrail 'spam'"),
        ({"guardrail": "orders_week_1", "outcome": "orders_week_*"}, "two roles"),
        ({"guardrail_cost": "high"}, "must be a number"),
    ]:
        with pytest.raises(sc.InputError, match=cause):
            load(two, **entries)


def test_an_order_log_has_refunds_listed_dates_and_events(load):
    rng, ids = np.random.default_rng(1), np.arange(N) + 1000
    day = rng.integers(-60, 28, 12_000)
    orders = pd.DataFrame({"order_id": np.arange(len(day)), "customer_id": rng.choice(ids, len(day))})
    orders["date"], orders["total"] = START + pd.to_timedelta(day, "D"), rng.integers(20, 60, len(day))
    orders["status"] = np.where(refunded := rng.random(len(day)) < 0.05, "refunded", "paid")
    when = rng.integers(-10, 40, N)
    dates, within = pd.Series(START + pd.to_timedelta(when, "D")), LEFT * (when >= 0) * (when < 28)
    groups = pd.DataFrame({"customer_id": ids, "treatment": ARM, "start_date": START})
    events = pd.DataFrame({"customer_id": ids, "time": dates, "event": "Spam report"})[LEFT == 1]
    files = {"orders": orders, "assignments": groups.assign(unsubscribed_at=dates.where(LEFT == 1))}
    project = load(files | {"events": events}, horizon=4)
    assert events_of(project) == {
        "refunds": np.bincount(orders.customer_id[refunded & (day >= 0)] - 1000, minlength=N).tolist(),
        "Spam report": within.tolist(),
        "unsubscribed_at": within.tolist(),
    }
    assert not project.campaign.experiment.signals
    named = load(files | {"events": events}, horizon=4, guardrail="spam*", signals="none")
    assert events_of(named) == {"spam*": within.tolist()}


def test_a_subscription_has_its_cancellations(load):
    start = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(N) % 21, "D"))
    book = pd.DataFrame({"customer_id": np.arange(N) + 1000, "treatment": ARM, "signup_date": start})
    book["cancel_date"] = (start + pd.to_timedelta(40 + np.arange(N) % 90, "D")).where(LEFT == 1)
    book["grumbles"], book["monthly_price"] = LEFT * 2, 10
    files = {"experiment": book}
    assert events_of(load(files, log_end="2024-07-31", ignore="grumbles")) == {"cancellations": LEFT.tolist()}
    named = load(files, log_end="2024-07-31", guardrail=["grumbles", "cancellations"])
    assert events_of(named) == {"grumbles": (LEFT * 2).tolist(), "cancellations": LEFT.tolist()}
