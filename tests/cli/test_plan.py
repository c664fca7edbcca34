import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.checks.sample_ratio import sample_ratio
from surrogate_core.project.steps import load


@pytest.fixture(autouse=True)
def no_rehearsals(monkeypatch):
    """They take seconds, and are tested with the sizes."""
    monkeypatch.setattr("surrogate_core.planning.learning.MOST_ROWS", 0)


@pytest.fixture
def history(surrogate):
    rng = np.random.default_rng(0)
    rate = rng.gamma(2, 0.3, 900).round(2)
    weeks = {f"week_{number}": rng.poisson(rate) for number in range(1, 5)}
    ids = [f"{number:05}" for number in range(900)]
    pd.DataFrame({"customer_id": ids, "prior_rate": rate, **weeks}).to_csv("history.csv", index=False)
    return "--history history.csv"


@pytest.fixture
def shop(surrogate):
    """A year of orders. Ten customers arrive each day, and `orders.csv` ends on 30 September."""
    rng = np.random.default_rng(0)
    first = np.arange(3650) // 10
    who = np.repeat(np.arange(3650), rng.poisson(rng.gamma(2, 4, 3650)))
    day = np.r_[first, first[who] + rng.integers(1, 365, len(who))]
    orders = pd.DataFrame({"customer_id": np.r_[np.arange(3650), who], "amount": 20.5})
    orders["order_date"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(day, "D")
    orders[orders["order_date"] < "2025-10-01"].to_csv("orders.csv", index=False)
    return orders[orders["order_date"] < "2026"]


def read(name):
    return json.loads(Path(name).read_text())


def split_found(summary):
    return next(each for each in summary["findings"] if each["code"] == "sample_ratio")


def test_an_order_logs_groups_are_analysed_with_the_planned_split(surrogate, shop):
    surrogate(
        "plan --orders orders.csv --lift 20% --horizon 4 --planned-share 0.57 --size 2000 "
        "--start 2025-10-01 --margin 0.3 --cost 2 --out plan"
    )
    plan, groups = read("plan/plan.json"), pd.read_csv("plan/groups.csv")
    assert (plan["available"], plan["weeks"], plan["groups"]["cost"]["outlay"]) == (2730, 4, 2280)
    sent = pd.read_csv("plan/test_recipients.csv")["customer_id"]
    assert sent.tolist() == groups.query("treatment == 1")["customer_id"].tolist()
    shop.to_csv("orders.csv", index=False)
    described = load(sc.read_description("plan/campaign.toml")).campaign
    for campaign in (described, sc.read_order_campaign("orders.csv", "plan/groups.csv")):
        finding = sample_ratio(campaign.experiment)
        assert finding.level == "ok" and "the plan was 57%" in finding.message
    assert described.experiment.periods == 4


def test_a_historys_groups_become_the_tests_table_and_lost_rows_show(surrogate, summarize, history):
    printed = surrogate(f"plan {history} --lift 0.05 --planned-share 0.6 --out plan")
    assert "There are only 900 customers" in printed
    groups = pd.read_csv("plan/groups.csv", dtype={"customer_id": str})
    assert groups["customer_id"][1] == "00001" and read("plan/plan.json")["customers"] > 900
    groups[["week_1", "week_2"]] = np.random.default_rng(1).poisson(groups["prior_rate"], (2, 900)).T
    # Without a third of the treated, the split looks like a usual 50/50.
    groups.drop(groups.query("treatment == 1").index[::3]).to_csv("plan/groups.csv", index=False)
    assert sample_ratio(sc.read_experiment("plan/groups.csv")).level == "problem"
    assert split_found(summarize("--config plan/campaign.toml"))["level"] == "problem"


def test_new_customers_take_time_to_arrive_and_are_balanced_as_they_do(surrogate, shop):
    surrogate("plan --orders orders.csv --audience new --lift 0.2 --horizon 4 --size 700 --out plan")
    assert read("plan/plan.json")["weeks"] == 700 / 70 + 4
    assert (pd.read_csv("plan/groups.csv")["treatment"].to_numpy().reshape(-1, 20).sum(axis=1) == 10).all()


def test_a_list_of_ids_limits_who_is_drawn(surrogate, history):
    ids = [f"{number:05}" for number in range(0, 900, 3)]
    Path("ids.csv").write_text("\n".join(["customer_id", *ids]))
    surrogate(f"plan {history} --customers ids.csv --lift 0.1 --out plan")
    assert pd.read_csv("plan/groups.csv", dtype=str)["customer_id"].tolist() == ids
    Path("ids.csv").write_text("\n".join(["customer_id", *ids, "99999"]))
    assert "not in history.csv" in surrogate(f"plan {history} --customers ids.csv --lift 0.1 --out plan", 2)


def export_subscriptions(day):
    """Five sign up each day at 20 a month, and stay 500 days on average."""
    start = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.arange(7300) // 5, "D")
    end = start + pd.to_timedelta(np.random.default_rng(0).geometric(1 / 500, 7300), "D")
    rows = {"customer_id": range(7300), "start_date": start, "cancel_date": end.where(end <= day)}
    members = pd.DataFrame(rows).assign(monthly_price=20.0)[start <= day]
    members.to_csv("members.csv", index=False)
    return members


@pytest.mark.parametrize("option", ["--orders", "--history"])
def test_current_subscribers_are_drawn_and_analysed_with_a_later_export(surrogate, option):
    members = export_subscriptions("2024-12-31")
    surrogate(f"plan {option} members.csv --lift 0.1 --out plan")
    plan, current = read("plan/plan.json"), members[members["cancel_date"].isna()]["customer_id"]
    # The next bill is half a month away.
    assert plan["mean"] == pytest.approx(20 * np.exp(-(np.arange(12) + 0.5) * 30.44 / 500).sum(), rel=0.03)
    assert (plan["available"], plan["horizon"], plan["period_length"]) == (len(current), 12, "month")
    export_subscriptions("2025-12-31")
    test = sc.read_order_campaign(
        "members.csv", "plan/groups.csv", sc.Choices(order_rules=sc.OrderRules(start="2025-01-01"))
    ).experiment
    assert len(test) == plan["customers"] and set(map(int, test.ids)) <= set(current)
    assert test.outcomes.sum(axis=1).var() == pytest.approx(plan["variance"]["control"], rel=0.1)


def test_new_subscribers_pay_on_signing_up_and_take_time_to_arrive(surrogate):
    export_subscriptions("2024-12-31")
    surrogate("plan --orders members.csv --audience new --lift 0.1 --horizon 6 --size 600 --out plan")
    plan = read("plan/plan.json")
    assert plan["mean"] == pytest.approx(20 * np.exp(-np.arange(6) * 30.44 / 500).sum(), rel=0.02)
    assert plan["periods"] == 4 + 6 and [each["periods"] for each in plan["lengths"]] == [6]
    refusal = surrogate("plan --orders members.csv --lift 0.1 --horizon 48 --out plan", status=2)
    assert "shorten the horizon" in refusal


def test_a_lone_outcome_is_remembered_for_the_analysis(surrogate):
    converted = np.random.default_rng(0).random(600) < 0.3
    pd.DataFrame({"customer_id": range(600), "converted": 1 * converted}).to_csv("past.csv", index=False)
    assert "column 'converted'" in surrogate(
        "plan --history past.csv --outcome converted --lift 0.1 --out plan"
    )
    pd.read_csv("plan/groups.csv").assign(converted=1 * converted).to_csv("plan/groups.csv", index=False)
    test = load(sc.read_description("plan/campaign.toml")).campaign.experiment
    assert test.outcomes.sum() == converted.sum()


def test_planning_again_keeps_a_list_that_may_have_been_sent(surrogate, history):
    surrogate(f"plan {history} --lift 0.3 --out plan")
    sent = Path("plan/groups.csv").read_bytes()
    surrogate(f"plan {history} --lift 0.3 --out plan")
    assert not list(Path("plan").glob("groups-*"))
    surrogate(f"plan {history} --lift 0.2 --out plan --offer-name '<b>Ten off'")
    assert [file.read_bytes() for file in Path("plan").glob("groups-*")] == [sent]
    assert "&lt;b&gt;Ten off" in Path("plan/plan.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--lift 5", "5% is 0.05"),
        ("--lift 0", "must be a fraction"),
        ("--lift nan", "must be a fraction"),
        ("--lift 0.1 --size 901", "only 900 customers"),
        ("--lift 0.1 --planned-share 0.01", "fewer than 50"),
        ("--lift 0.1 --horizon 9", "0 customers cover a horizon of 9"),
        ("--lift 0.1 --measure revenue", "only to an order log"),
        ("--lift 0.1 --orders history.csv", "either a history or an order log"),
    ],
)
def test_what_cannot_be_planned_is_refused(surrogate, history, options, words):
    assert words in surrogate(f"plan {history} {options} --out plan", status=2)
    assert not Path("plan").exists()
