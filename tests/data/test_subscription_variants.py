"""The same subscribers, as analysts save them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.domain.choices import UNDECIDED
from surrogate_core.inference.segments import segments_of
from surrogate_core.project.steps import load
from tests.data.test_subscriptions import BASE, GROUPS, NEW, asked, assert_same, rules
from tests.subscribers import EXPORTED, LAUNCH, months, period_table, subscribers

BY_HAND = sc.read_experiment(period_table(NEW))
ENDED = NEW["cancel_date"].notna()


def assert_as_by_hand(frame, choices=UNDECIDED):
    experiment = sc.read_campaign(frame, choices=choices).experiment
    np.testing.assert_array_equal(experiment.outcomes, BY_HAND.outcomes)
    np.testing.assert_array_equal(experiment.lifetime, BY_HAND.lifetime)
    return experiment


def next_bills(days):
    pairs = zip(NEW["start_date"], days, strict=True)
    return pd.Series(
        [next(months(start, n) for n in range(1, 20) if months(start, n) >= day) for start, day in pairs]
    )


@pytest.mark.parametrize(
    ("names", "questions"),
    [
        (("plan_start_date", "plan_end_date", "plan_monthly_price"), []),
        (("valid_from", "valid_to", "monthly_dues"), []),
        (("start_date", "left_on", "monthly_price"), ["end"]),
        (("first_payment", "customer_churn_date", "monthly_price"), ["start"]),
        (("registered", "deactivated_at", "arpu"), ["end", "start", "price"]),
    ],
)
def test_dates_under_other_names_are_found_or_asked_for(names, questions):
    frame = NEW.rename(columns=dict(zip(("start_date", "cancel_date", "monthly_price"), names, strict=True)))
    choices = sc.Choices()
    for role in questions:
        question = asked(frame, choices=choices)
        assert question.option == f"subscription-{role}"
        answer = names[("start", "end", "price").index(role)]
        assert answer in question.choices
        choices = choices.answer(question, answer)
    assert_as_by_hand(frame, choices)


def test_a_customer_table_that_looks_like_subscriptions_can_say_so():
    frame = NEW.rename(columns={"cancel_date": "last_login"})
    assert asked(frame, choices=sc.Choices().answer(asked(frame), "none")).option == "outcome"


def test_the_price_is_no_outcome_unless_cancellations_are_ignored():
    with pytest.raises(sc.InputError, match="Name no outcome"):
        sc.read_experiment(NEW, outcomes="monthly_price")
    assert sc.read_experiment(NEW, outcomes="monthly_price", ignore="cancel_date").periods == 1


def test_a_running_subscription_with_an_end_is_censored():
    bare, renewal = NEW.drop(columns="cancel_date"), next_bills([EXPORTED + pd.Timedelta(days=1)] * len(NEW))
    filled = bare.assign(end_date=NEW["cancel_date"].fillna(EXPORTED))
    due = bare.assign(end_date=NEW["cancel_date"].fillna(renewal))
    for frame in (filled.assign(churned=ENDED * 1), due.assign(is_active=~ENDED), due.assign(churned=ENDED)):
        assert {*assert_as_by_hand(frame).covariates} == {*BY_HAND.covariates}
    unmarked = sc.read_experiment(filled)
    np.testing.assert_array_equal(unmarked.outcomes, BY_HAND.outcomes)
    # Nothing tells a cancellation on the last day from the others.
    np.testing.assert_array_equal(np.isnan(unmarked.lifetime), filled["end_date"] == EXPORTED)
    assert len(sc.read_customers(filled, unmarked)) == (filled["end_date"] == EXPORTED).sum()
    assert_as_by_hand(due, sc.Choices().answer(asked(due), "2025-06-30"))
    with pytest.raises(sc.InputError, match="no date says when"):
        sc.read_experiment(NEW.assign(churned=1))


def test_ends_that_a_cancellation_scheduled_add_no_month():
    frame = NEW.assign(end_date=next_bills(NEW["cancel_date"].fillna(EXPORTED)).where(ENDED))
    np.testing.assert_array_equal(sc.read_experiment(frame).outcomes, BY_HAND.outcomes)


def test_traits_are_no_billing_intervals():
    assert_as_by_hand(NEW.assign(plan=["Monthly", "Annual (billed monthly)"] * 300))
    assert "billing" in assert_as_by_hand(NEW.assign(billing=["card", "paypal"] * 300)).covariates


def test_a_start_may_be_named_or_be_blank_for_the_control_group():
    assert_as_by_hand(NEW, sc.Choices(sc.Roles(start="start_date")))
    groups = GROUPS.assign(start_date=GROUPS["start_date"].where(GROUPS["treatment"] == 1))
    assert_same(
        sc.read_order_campaign(BASE, groups, rules(start="2025-01-15")).experiment,
        sc.read_order_campaign(BASE, GROUPS).experiment,
    )


def test_a_young_base_that_was_chosen_later_is_asked_for_its_start():
    young = subscribers(1000, "2024-10-20", "2025-01-05", launch=LAUNCH)
    assert asked(young[~(young["cancel_date"] < LAUNCH)]).option == "audience"
    assert sc.read_experiment(young).subscribers.audience == "new"


def test_a_rival_and_segments_come_from_the_export_beside_a_list(tmp_path):
    # A later plan comes first in the file, and is not the segment.
    moved = BASE[BASE["cancel_date"].isna()].assign(start_date=pd.Timestamp("2025-03-01"), channel="later")
    export = pd.concat([moved, BASE]).assign(clv_score=lambda frame: frame["age"])
    export.to_csv(tmp_path / "export.csv", index=False)
    GROUPS.to_csv(tmp_path / "groups.csv", index=False)
    files = sc.Files(orders=str(tmp_path / "export.csv"), assignments=str(tmp_path / "groups.csv"))
    choices = sc.Choices(
        sc.Roles(current_rule="clv_score", ignore=("channel",)),
        subscriptions=sc.SubscriptionChoices(overlaps="replace"),
    )
    campaign = load(sc.Description(files, choices, segments=("channel",))).campaign
    own, (segments,) = BASE.set_index("customer_id").loc[campaign.experiment.ids], campaign.segments
    np.testing.assert_array_equal(campaign.experiment.current_rule, own["age"].rank(method="dense") + 1)
    assert [segments.labels[code] for code in segments.codes] == own["channel"].tolist()

    newest = sc.Choices(
        sc.Roles(current_rule="months_subscribed"), design=sc.DesignChoices(rule_order="lowest-first")
    )
    priority = sc.read_order_campaign(BASE, GROUPS, newest).experiment.current_rule
    assert priority[own["start_date"].argmax()] == priority.max() > priority[own["start_date"].argmin()]


def test_a_score_that_was_refreshed_after_cancellations_is_asked_about():
    frame = subscribers(600, "2024-12-01", "2025-02-28", offer=False).assign(treatment=NEW["treatment"])
    frame["score"] = np.linspace(1, 2, 600) * frame["cancel_date"].isna()
    question = asked(frame, choices=replace(sc.Choices(), roles=sc.Roles(current_rule="score")))
    assert question.option == "timing" and "who has cancelled" in question.message


def test_segments_are_named_once_and_years_as_years():
    treated = np.arange(600) // 15 % 2 == 0
    assert segments_of("year", pd.Series(2010 + np.arange(600) % 3), False, treated).labels == (
        "2010",
        "2011",
        "2012",
    )
    labels = pd.Series(["a", "all others"] * 299 + ["b", "b"])
    assert segments_of("kind", labels, False, treated).labels == ("a", "all others")
