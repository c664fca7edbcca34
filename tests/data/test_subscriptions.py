from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.policy.redemption import Purchases
from surrogate_core.project.segmenting import with_segments
from surrogate_core.project.steps import load
from surrogate_core.readers.templates import TEMPLATES
from tests.subscribers import EXPORTED, LAUNCH, base_and_groups, months, period_table, subscribers

NEW = subscribers(600, "2024-12-01", "2025-02-28")
EARLIER = subscribers(300, "2024-03-01", "2024-06-30", seed=1, offer=False, prefix="h")
BASE, GROUPS = base_and_groups(2000)
HEADER = "customer_id,treatment,start_date,cancel_date,price"
BLANK = np.nan


def rules(**said):
    return sc.Choices(order_rules=sc.OrderRules(**said))


def asked(*files, choices=None):
    with pytest.raises(sc.AmbiguityError) as caught:
        sc.read_campaign(*files, choices=choices or sc.Choices())
    return caught.value


@pytest.fixture
def revenue(file):
    """Of customer `a` in the months up to the end of June."""

    def read(*rows, more="", start=None, **said):
        other = "z,0,2025-01-01,2025-06-30,10" + "," * more.count(",")
        choices = replace(rules(start=start), subscriptions=sc.SubscriptionChoices(**said))
        experiment = sc.read_campaign(file(HEADER + more, *rows, other), choices=choices).experiment
        return experiment.outcomes[0][~np.isnan(experiment.outcomes[0])].tolist()

    return read


def assert_same(ours, theirs):
    np.testing.assert_array_equal(ours.outcomes, theirs.outcomes)
    np.testing.assert_array_equal(ours.lifetime, theirs.lifetime)
    pd.testing.assert_frame_equal(ours.covariates, theirs.covariates, check_like=True)


def test_subscriptions_give_the_result_of_their_period_table():
    ours, theirs = sc.read_campaign(NEW, EARLIER), sc.read_campaign(period_table(NEW), period_table(EARLIER))
    assert_same(ours.experiment, theirs.experiment)
    assert_same(ours.history, theirs.history)
    settings = sc.Settings(["separate", "recommended"], horizon=12)
    one, other = (sc.analyze(each.experiment, each.history, settings) for each in (ours, theirs))
    assert one.ate() == other.ate()
    assert len(one.methods) == 2
    for method in one.methods:
        np.testing.assert_array_equal(one.effects(method), other.effects(method))


def test_either_table_may_be_the_subscriptions():
    assert_same(
        sc.read_campaign(period_table(NEW), EARLIER).history,
        sc.read_campaign(NEW, period_table(EARLIER)).history,
    )


def test_existing_subscribers_are_followed_from_the_launch_with_a_history_from_the_year_before():
    campaign = sc.read_order_campaign(BASE, GROUPS)
    experiment, history = campaign.experiment, campaign.history
    tested = BASE.merge(GROUPS[["customer_id", "treatment"]])
    tested = tested[~(tested["cancel_date"] < LAUNCH)]
    assert len(tested) < len(GROUPS)
    assert experiment.ids.tolist() == tested["customer_id"].tolist()
    by_hand = sc.read_experiment(period_table(tested, LAUNCH))
    tenure = experiment.covariates.pop("months_subscribed")
    assert_same(experiment, by_hand)
    assert all(
        months(day, n) <= LAUNCH < months(day, n + 1)
        for day, n in zip(tested["start_date"], tenure, strict=True)
    )
    cutoff = months(LAUNCH, -12)
    then = BASE[(BASE["start_date"] < cutoff) & ~(BASE["cancel_date"] < cutoff)]
    expected = period_table(then, cutoff, LAUNCH - pd.Timedelta(days=1)).filter(like="revenue")
    np.testing.assert_array_equal(history.outcomes, expected)


def test_every_way_of_giving_a_group_list_reads_alike(tmp_path):
    names = {name: str(tmp_path / f"{name}.csv") for name in ("base", "groups", "both")}
    both = BASE.merge(GROUPS.rename(columns={"start_date": "campaign_date"}), "left")
    for name, frame in zip(names, (BASE, GROUPS, both), strict=True):
        frame.to_csv(names[name], index=False)
    expected = sc.read_order_campaign(BASE, GROUPS)
    for files in [
        sc.Files(orders=names["base"], assignments=names["groups"]),
        sc.Files(experiment=names["base"], assignments=names["groups"]),
        sc.Files(experiment=names["groups"], history=names["base"]),
        sc.Files(experiment=names["both"]),
        sc.Files(orders=names["both"]),
    ]:
        campaign = load(sc.Description(files)).campaign
        assert_same(campaign.experiment, expected.experiment)
        assert_same(campaign.history, expected.history)


def test_survivors_alone_are_no_history_and_their_start_is_asked_for():
    tested = BASE.merge(GROUPS[["customer_id", "treatment"]])
    question = asked(tested)
    assert (question.option, question.column) == ("audience", "start_date")
    with pytest.raises(sc.InputError, match="day on which the campaign started"):
        sc.read_campaign(tested, choices=sc.Choices().answer(question, "existing"))
    campaign = sc.read_campaign(tested, choices=rules(start="2025-01-15"))
    assert campaign.history is None
    assert_same(campaign.experiment, sc.read_order_campaign(BASE, GROUPS).experiment)


def test_new_subscribers_beside_a_list_take_earlier_ones_as_their_history():
    export = pd.concat([EARLIER, NEW.drop(columns="treatment")])
    expected = sc.read_campaign(NEW, EARLIER)
    for choices in (sc.Choices(), rules(start="2024-12-01")):
        campaign = sc.read_order_campaign(export, NEW[["customer_id", "treatment"]], choices)
        assert_same(campaign.experiment, expected.experiment)
        assert_same(campaign.history, expected.history)


@pytest.mark.parametrize(
    ("rows", "more", "expected"),
    [
        (["a,1,2025-01-01,2025-03-01,10"], "", [10, 10, 0, 0, 0, 0]),
        (["a,1,2025-01-01,2025-03-02,10"], "", [10, 10, 10, 0, 0, 0]),
        (["a,1,2025-01-01,2025-01-01,10"], "", [10, 0, 0, 0, 0, 0]),
        (["a,1,2025-01-01 09:00,2025-02-01 09:00,10"], "", [10, 0, 0, 0, 0, 0]),
        (["a,1,2025-01-01 09:00,2025-02-01 17:00,10"], "", [10, 10, 0, 0, 0, 0]),
        (["a,1,2025-01-31,2025-02-28,10"], "", [10, 0, 0, 0, 0]),
        (["a,1,2025-01-31,2025-03-30,10"], "", [10, 10, 0, 0, 0]),
        *[
            ([f"a,1,2025-01-01,{end},10"], "", [10] * 6)
            for end in ("9999-12-31", "12/31/2099", "2030-01-01", "NULL", "active")
        ],
        (["a,1,2025-05-01,,20", "a,,2025-01-01,2025-01-20,10"], "", [10, 0, 0, 0, 20, 20]),
        (["a,1,2025-01-01,2025-02-15,10", "a,1,2025-02-15,2025-05-10,20"], "", [10, 10, 20, 20, 20, 0]),
        (["a,1,2025-01-01,,10", "a,1,2025-01-01,,10"], "", [10] * 6),
        (["a,1,2025-01-01,,10,s1", "a,1,2025-03-01,,5,s2"], ",subscription_id", [10, 10, 15, 15, 15, 15]),
        (["a,1,2025-01-01,2025-02-10,120,year"], ",interval", [10] * 6),
        (["a,1,2025-01-01,2025-02-10,27,month,3"], ",interval,interval_count", [9, 9, 9, 0, 0, 0]),
        (["a,1,2025-01-01,,96,Pro Annual"], ",plan", [8] * 6),
        (["a,1,2025-01-01,,8,Pro Annual"], ",plan", [8] * 6),
        (["a,1,2025-01-01,2025-01-10,10,2025-01-15"], ",trial_end", [0] * 6),
        (["a,1,2025-01-01,2025-03-10,10,14"], ",trial_days", [10, 10, 0, 0, 0, 0]),
        (["a,1,2025-01-01,,10,3"], ",quantity", [30] * 6),
        (["a,1,2025-01-01,,10,incomplete_expired"], ",status", [0] * 6),
        (["a,1,2025-01-01,2025-01-20,10,2025-04-01"], ",ended_at", [10, 10, 10, 0, 0, 0]),
    ],
)
def test_what_a_subscription_pays(revenue, rows, more, expected):
    assert revenue(*rows, more=more) == expected


def test_a_start_at_a_months_end_leaves_one_bill_in_each_month(revenue):
    assert revenue("a,1,2024-10-30,,10", start="2025-01-31") == [10] * 5


def test_what_the_rows_do_not_settle_is_asked(revenue):
    for rows, more, option, answers in [
        (["a,1,2025-01-01,,10", "a,1,2025-06-01,,5"], "", "overlaps", {"add": 15, "replace": 5}),
        (["a,1,2025-01-01,,36,annual"], ",plan", "price-per", {"bill": 3, "month": 36}),
    ]:
        with pytest.raises(sc.AmbiguityError) as caught:
            revenue(*rows, more=more)
        assert (caught.value.option, set(caught.value.choices)) == (option, set(answers))
        for answer, last in answers.items():
            assert revenue(*rows, more=more, **{option.replace("-", "_"): answer})[-1] == last


def stamp(days):
    return (days + pd.Timedelta(hours=9)).dt.strftime("%Y-%m-%d %H:%M")


def test_billing_systems_exports_read_as_the_plain_file():
    ended = NEW["cancel_date"].notna()
    start, cancel = stamp(NEW["start_date"]), stamp(NEW["cancel_date"])
    number = pd.Series(np.arange(len(NEW))).astype(str)
    renewed = pd.Series([months(day, (EXPORTED - day).days // 31) for day in NEW["start_date"]])
    stripe = {
        "id": "sub_" + number,
        "Customer ID": NEW["customer_id"],
        "Customer Email": number + "@example.com",
        "Quantity": 1,
        "Interval": "month",
        "Amount": NEW["monthly_price"],
        "Currency": "usd",
        "Status": np.where(ended, "canceled", "active"),
        "Created (UTC)": start,
        "Start (UTC)": stamp(renewed),
        "Start Date (UTC)": start,
        "Cancel At Period End": ended,
        "Canceled At (UTC)": cancel,
        "Ended At (UTC)": cancel,
    }
    recurly = {
        "uuid": "u" + number,
        "account_code": NEW["customer_id"],
        "state": np.where(ended, "expired", "active"),
        "unit_amount": NEW["monthly_price"],
        "total_recurring_amount": NEW["monthly_price"],
        "activated_at": start + ":00 UTC",
        "expires_at": cancel + ":00 UTC",
        "canceled_at": None,
    }
    chargebee = {
        "subscriptions.id": "s" + number,
        "customers.id": NEW["customer_id"],
        "subscriptions.plan_unit_price": NEW["monthly_price"],
        "subscriptions.mrr": NEW["monthly_price"] * ~ended,
        "subscriptions.status": np.where(ended, "Cancelled", "Active"),
        "subscriptions.start_date": None,
        "subscriptions.started_at": NEW["start_date"].dt.strftime("%d-%b-%Y %H:%M"),
        "subscriptions.cancelled_at": NEW["cancel_date"].dt.strftime("%d-%b-%Y %H:%M"),
    }
    expected = sc.read_experiment(NEW)
    for columns in (stripe, recurly, chargebee):
        experiment = sc.read_order_campaign(
            pd.DataFrame(columns), NEW[["customer_id", "treatment"]]
        ).experiment
        np.testing.assert_array_equal(experiment.outcomes, expected.outcomes)
        assert [name for name, values in experiment.covariates.items() if values.nunique() > 1] == [
            experiment.subscribers.price
        ]
    by_mail = pd.DataFrame({"email": stripe["Customer Email"].str.upper(), "treatment": NEW["treatment"]})
    experiment = sc.read_order_campaign(pd.DataFrame(stripe), by_mail).experiment
    np.testing.assert_array_equal(experiment.outcomes, expected.outcomes)
    assert experiment.money.currency == "USD"


@pytest.mark.parametrize("start", [None, "2025-01-15"])
def test_nothing_that_follows_from_the_cancel_date_is_a_covariate(start):
    frame = BASE.merge(GROUPS[["customer_id", "treatment"]]) if start else NEW
    ended, days = (
        frame["cancel_date"].notna(),
        (frame["cancel_date"].fillna(EXPORTED) - frame["start_date"]).dt.days,
    )
    rng = np.random.default_rng(0)
    leaks = {
        "status": np.where(ended, "churned", "active"),
        "x1": ended * 1,
        "x2": days // 30,
        "x3": (days // 30 + 1) * frame["monthly_price"],
        "x4": np.where(ended, rng.choice(["price", "moved", ""], len(frame)), ""),
        "x5": frame["cancel_date"].dt.month,
        "x6": frame["cancel_date"].fillna(EXPORTED),
        "tenure": days,
        "lifetime": days,
        "renewals": rng.poisson(days / 30),
    }
    honest = {
        "days_as_a_user": (LAUNCH - frame["start_date"]).dt.days.clip(0) * bool(start)
        + rng.poisson(9, len(frame))
    }
    expected = sc.read_campaign(frame.assign(**honest), choices=rules(start=start)).experiment
    assert {"days_as_a_user", "channel", "age", "monthly_price"} <= {*expected.covariates}
    assert_same(
        sc.read_campaign(frame.assign(**honest, **leaks), choices=rules(start=start)).experiment, expected
    )
    for name in ("cancel_date", "status"):
        with pytest.raises(sc.InputError, match="cannot be a covariate"):
            sc.read_campaign(
                frame.assign(**leaks), choices=replace(rules(start=start), roles=sc.Roles(covariates=(name,)))
            )


def test_a_price_that_is_the_treatment_is_revenue_and_no_covariate():
    cheaper = NEW.assign(monthly_price=NEW["monthly_price"] * np.where(NEW["treatment"], 0.5, 1))
    experiment = sc.read_experiment(cheaper)
    assert {*experiment.covariates} == {"channel", "age"}
    assert (
        Purchases(experiment, None, 4)
        .facts.terms(sc.Economics(discount=0.5, offer_periods=4), experiment.basis)
        .net_of_discount
    )
    np.testing.assert_array_equal(experiment.outcomes[:, 0], cheaper["monthly_price"])
    two_prices = NEW.assign(monthly_price=np.where(NEW["treatment"], 8, 12)).drop(columns="treatment")
    assert "monthly_price" in asked(two_prices).choices
    experiment = sc.read_experiment(two_prices, treatment="monthly_price", control="12")
    np.testing.assert_array_equal(experiment.treated, NEW["treatment"])
    assert {*experiment.covariates} == {"channel", "age"}


def test_those_who_never_subscribed_stay_with_zeros_and_the_export_describes_no_one():
    visitors = pd.DataFrame({"customer_id": [f"v{n}" for n in range(400)], "treatment": np.arange(400) % 2})
    groups = pd.concat([NEW[["customer_id", "treatment"]], visitors]).assign(start_date="2024-12-01")
    experiment = sc.read_order_campaign(NEW.drop(columns="treatment"), groups).experiment
    assert (len(experiment), experiment.subscribers.audience) == (1000, "prospects")
    assert experiment.covariates.empty
    assert not experiment.outcomes[600:].any()


def test_the_day_of_the_export_is_not_taken_from_scheduled_or_stray_ends():
    expected = sc.read_experiment(NEW).outcomes
    running = NEW.index[NEW["cancel_date"].isna()]
    scheduled, stray = (
        NEW.assign(status=np.where(NEW["cancel_date"].isna(), "active", "canceled")),
        NEW.copy(),
    )
    scheduled.loc[running, "cancel_date"] = EXPORTED + pd.to_timedelta(running % 200 + 1, "D")
    stray.loc[running[0], "cancel_date"] = pd.Timestamp("2026-01-01")
    for frame in (scheduled, stray):
        np.testing.assert_array_equal(sc.read_experiment(frame).outcomes, expected)
    earlier = period_table(NEW, until=pd.Timestamp("2025-04-30")).filter(like="revenue")
    for frame, choices in [
        (NEW, rules(log_end="2025-04-30")),
        (NEW.assign(export_date="2025-04-30"), rules()),
    ]:
        np.testing.assert_array_equal(sc.read_campaign(frame, choices=choices).experiment.outcomes, earlier)
    ahead = pd.Timestamp.today().normalize() - EXPORTED + pd.Timedelta(days=40)
    future = NEW.assign(start_date=NEW["start_date"] + ahead, cancel_date=NEW["cancel_date"] + ahead)
    assert asked(future).option == "log-end"


def test_cents_and_a_missing_price_are_asked_about():
    cents = NEW.drop(columns="monthly_price").assign(plan_amount=(NEW["monthly_price"] * 100).astype(int))
    question = asked(cents)
    experiment = sc.read_campaign(cents, choices=sc.Choices().answer(question, "cents")).experiment
    np.testing.assert_array_equal(experiment.outcomes, (expected := sc.read_experiment(NEW)).outcomes)
    question = asked(unpriced := NEW.drop(columns="monthly_price"))
    counted = sc.read_campaign(unpriced, choices=sc.Choices().answer(question, "none")).experiment
    np.testing.assert_array_equal(counted.outcomes, np.sign(expected.outcomes))
    assert not counted.in_money


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cancel_date": None}, "Export the cancelled subscriptions too"),
        ({"cancel_date": "2024-01-01"}, "before the start"),
        ({"status": "canceled"}, "no date says when"),
        ({"monthly_price": NEW["monthly_price"] * NEW["cancel_date"].isna()}, "no price once"),
        ({"currency": ["usd", "eur"] * 300}, "several currencies"),
        (
            {"customer_id": [f"c{n // 2}" for n in range(600)], "subscription_id": range(600)},
            "different arms",
        ),
    ],
)
def test_what_cannot_be_right_is_refused(change, message):
    with pytest.raises(sc.InputError, match=message):
        sc.read_experiment(NEW.assign(**change))


def test_tables_with_outcomes_and_logs_with_cancelled_orders_are_read_as_before():
    assert sc.read_experiment(NEW.assign(period_1=NEW["age"] % 3, period_2=1)).subscribers is None
    assert sc.read_experiment(NEW.assign(visit=NEW["age"] % 2), outcomes="visit").periods == 1
    log = NEW.rename(
        columns={"start_date": "created_at", "cancel_date": "cancelled_at", "monthly_price": "amount"}
    )
    groups = NEW[["customer_id", "treatment"]].assign(start_date="2025-01-01")
    assert sc.read_order_campaign(log.drop(columns="treatment"), groups).enrolment is not None


def test_current_subscribers_are_scored_as_they_stand_today():
    campaign = sc.read_order_campaign(BASE, GROUPS)
    current = BASE[BASE["cancel_date"].isna()]
    for customers in (
        sc.read_order_customers(BASE, campaign),
        sc.read_customers(BASE, campaign.experiment),
        sc.read_customers(current.drop(columns="cancel_date"), campaign.experiment),
    ):
        assert customers.ids.tolist() == current["customer_id"].tolist()
        tenure = customers.covariates["months_subscribed"]
        assert abs(tenure - (EXPORTED - current["start_date"]).dt.days.to_numpy() // 30.44).max() <= 1
    few = sc.read_order_customers(BASE, campaign, BASE[["customer_id"]][:50])
    assert few.ids.tolist() == current.loc[:49, "customer_id"].tolist()


def test_one_start_for_all_is_the_campaigns_and_earlier_cancellations_are_left_out():
    tested = BASE.merge(GROUPS[["customer_id", "treatment"]]).assign(start_date=LAUNCH)
    experiment = sc.read_experiment(tested)
    by_hand = period_table(tested[tested["cancel_date"] != LAUNCH].query("not cancel_date < @LAUNCH"))
    assert len(experiment) == (~(tested["cancel_date"] < LAUNCH)).sum() < len(tested)
    kept = experiment.take(np.flatnonzero(np.isin(experiment.ids, by_hand["customer_id"])))
    assert_same(kept, sc.read_experiment(by_hand))


def test_a_win_back_keeps_and_scores_those_who_had_cancelled():
    gone = BASE[BASE["cancel_date"] < LAUNCH]
    groups = gone[["customer_id"]].assign(treatment=np.arange(len(gone)) % 2, campaign_start=LAUNCH)
    back = gone[1:80:2].assign(start_date=LAUNCH, cancel_date=pd.NaT, monthly_price=5.0)
    campaign = sc.read_order_campaign(export := pd.concat([BASE, back]), groups)
    experiment = campaign.experiment
    assert experiment.outcomes.sum() == experiment.outcomes[experiment.treated].sum() == 40 * 5 * 5
    assert experiment.covariates["monthly_price"].tolist() == gone["monthly_price"].tolist()
    assert len(sc.read_order_customers(export, campaign)) == BASE["cancel_date"].notna().sum() - 40


def test_results_are_not_split_by_todays_status_unasked():
    frame = NEW.assign(auto_renew=NEW["age"] % 2)
    with pytest.raises(sc.AmbiguityError, match="day of the export"):
        with_segments(sc.read_campaign(frame), ["auto_renew"], frame)


def test_the_template_reads(file):
    experiment = sc.read_experiment(file(TEMPLATES["subscriptions"].text))
    np.testing.assert_array_equal(experiment.lifetime, [BLANK, 2, 6, BLANK])
