from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.project import steps
from surrogate_core.project.formats.archive import project_bytes
from surrogate_core.project.formats.model2 import model_bytes, open_model
from surrogate_core.readers.files.source import NamedBytes
from tests.sending.shop import HORIZON, START, Shop

MONEY = sc.Economics(order_value=1, cost=1.5)


@pytest.fixture(scope="module")
def project():
    made = sc.simulate(
        "one-segment", customers=2000, history_customers=300, horizon=4, observed_periods=4, strength=4
    )
    return steps.fitted(sc.Project(sc.Campaign(made.experiment), economics=MONEY), None, None, None)


@pytest.mark.parametrize("holdout", [0, 0.3])
def test_a_random_share_outside_the_list_is_sent_to_and_priced(project, holdout):
    plain = replace(project, holdout=holdout)
    opted_out = pd.DataFrame({"customer_id": project.campaign.experiment.ids[:200]})
    exploring = steps.with_skipped(replace(plain, explore=0.3), [opted_out])
    table, before = exploring.audience(), plain.audience()
    assert not table[:200][["treatment", "propensity"]].any(axis=None)
    assert table["target"][200:].equals(before["target"][200:])
    outside, listed = table[200:].query("target == 0"), table.query("target == 1")
    assert (outside["propensity"] == 0.3).all() and (listed["propensity"] == 1 - holdout).all()
    assert outside["treatment"].mean() == pytest.approx(0.3, abs=0.04)
    sent, size = table.query("treatment == 1"), exploring.size
    assert [*exploring.recipients()["customer_id"]] == [*sent["customer_id"]]
    assert (size.explored, size.held_out) == (outside["treatment"].sum(), (listed["treatment"] == 0).sum())
    assert (size.cost, exploring.plan.profit.estimate) == pytest.approx((1.5 * len(sent), sent["gain"].sum()))
    assert sc.open_project(NamedBytes("p.zip", project_bytes(exploring))).audience().equals(table)


@pytest.mark.parametrize(("limit", "most"), [({"budget": 600}, 400), ({"max_share": 0.2}, 400)])
@pytest.mark.parametrize(("asked", "chance"), [(0.05, 0.05), (0.5, 0.1)])
def test_the_explored_are_within_the_limits_and_take_half_at_most(project, limit, most, asked, chance):
    table = replace(project, economics=replace(MONEY, **limit), explore=asked).audience()
    assert most - 2 <= table["treatment"].sum() <= most
    assert table.query("target == 0")["propensity"].unique() == pytest.approx([chance])


def test_no_one_is_explored_while_the_advice_is_to_wait():
    made = sc.simulate(customers=400, history_customers=300, observed_periods=1, strength=0.2)
    campaign = sc.Campaign(made.experiment, made.history)
    waiting = steps.fitted(
        sc.Project(campaign, economics=replace(MONEY, cost=0.1), explore=0.3), None, None, None
    )
    assert waiting.plan.on_hold and not waiting.audience()[["treatment", "propensity"]].any(axis=None)


def test_sends_that_explore_are_graded_and_become_past_campaigns(surrogate):
    shop, earned = Shop(4000, 1000), []
    money = f"--horizon {HORIZON} --margin 0.5 --cost 12"
    surrogate(
        f"analyze {shop.export(6)} {money} --budget 12000 --explore 0.1 --save-model s/m.zip --out test"
    )
    for week, holdout in [(6, 0.3), (7, 0)]:
        shop.export(week, "new.csv")
        surrogate(f"score --model s/m.zip --orders new.csv --sends s --holdout {holdout}")
        table = sc.read_sends("s")[-1].table
        sent, outside = table.query("treatment == 1"), table.query("target == 0 and propensity > 0")
        assert outside["treatment"].mean() == pytest.approx(0.1, abs=0.02)
        assert not sent["customer_id"].isin(shop.mailings[-1][1] if week > 6 else []).any()
        shop.mailings.append((week, sent["customer_id"].to_numpy(str)))
        graded = sent.query("propensity < 1")
        earned.append(len(graded) * (20 * shop.effect(graded["customer_id"].to_numpy(str)) - 12))
    refit = f"analyze {shop.export(6)} {money} --out refit --past"
    assert "send of 2025-04-14 is unfinished" in surrogate(
        f"{refit.replace('orders.csv', 'new.csv')} s", status=2
    )
    shop.export(13, "later.csv")
    surrogate("audit --sends s --orders later.csv")
    sends = sc.read_sends("s", whole=True)
    for send, truth in zip(sends, earned, strict=True):
        assert send.grade.earned.low < truth < send.grade.earned.high
    assert sends[0].grade.promised == sends[0].origin.promised
    assert sends[1].grade.promised == sends[1].origin.explored_profit != sends[1].origin.promised

    printed = surrogate("analyze --config test/campaign.toml --past s --out refit --details")
    assert "Past campaigns: 'send of 2025-04-14', 'send of 2025-04-21'." in printed

    # A test from a table has no log, so all that is learned from was kept with the sends.
    test = steps.load(sc.read_description("test/campaign.toml")).campaign.experiment
    tabled = sc.Project(sc.Campaign(replace(test, launch=None)))
    past = sc.with_past(tabled, ["s"]).past
    drawn = sends[0].table.query("0 < propensity < 1").set_index("customer_id").loc[past[0].ids]
    assert [each.source for each in past] == ["send of 2025-04-14", "send of 2025-04-21"]
    assert np.array_equal(past[0].propensity, drawn["propensity"])
    before = shop.orders(6).groupby("customer_id")["order_date"].max().reindex(past[0].ids)
    recency = (START + pd.Timedelta(weeks=6) - before).dt.days
    assert np.allclose(past[0].covariates["recency_days"], recency, equal_nan=True)

    Path("kept").mkdir()
    Path("s/2025-04-14/s-2025-04-14-targets.csv").rename("kept/targets.csv")
    Path("s/2025-04-14/audience.json").rename("kept/audience.json")
    [alone] = sc.with_past(tabled, ["kept/targets.csv"], "later.csv").past
    assert np.array_equal(alone.outcomes, past[0].outcomes)


def test_a_send_is_graded_from_a_table_and_then_teaches(surrogate):
    surrogate("simulate --customers 3000 --out data")
    money = "--order-value 40 --margin 0.3 --cost 7"
    surrogate(f"analyze --experiment data/experiment.csv {money} --save-model s/m.zip --out test")
    others = sc.simulate_customers("paper", 4000, seed=1)[0]
    others.covariates.assign(customer_id=others.ids).to_csv("new.csv", index=False)
    surrogate("score --model s/m.zip --customers new.csv --sends s --holdout 0.3")
    table = sc.read_sends("s")[0].table.query("target == 1")
    bought = np.random.default_rng(0).poisson(0.5 + 0.2 * table[["treatment"]], (len(table), 10))
    weeks = {f"week_{week + 1}": own for week, own in enumerate(bought.T)}
    table[["customer_id", "treatment"]].assign(**weeks).to_csv("sent.csv", index=False)
    assert "holds the customers of 0 sends" in surrogate(
        "audit --sends s --experiment data/experiment.csv", status=2
    )
    surrogate("audit --sends s --experiment sent.csv")
    [send] = sc.read_sends("s", whole=True)
    assert send.grade.earned.low < send.recipients * (12 * 10 * 0.2 - 7) < send.grade.earned.high
    assert np.array_equal(send.campaign.experiment.outcomes, bought)
    assert send.campaign.experiment.covariates.count().all()


@pytest.mark.parametrize("listed", ["a > 0 and b > 0", "a > 0.5 or plan == 'paid'", "a + b > 0.5", "a == a"])
def test_a_sends_own_table_speaks_only_for_those_whom_it_randomized(listed):
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(12_000, 3)), columns=[*"abc"])
    people = people.assign(plan=rng.choice(["free", "paid"], 12_000, p=[0.8, 0.2]), customer_id=people.index)
    sent, others = people[:9000].query(listed), people[9000:]
    treated = rng.random(len(sent)) < 0.8
    table = sent.assign(treatment=treated * 1, propensity=0.8, outcome=rng.poisson(2 + 3 * treated))
    refit = steps.fitted(sc.Project(sc.read_campaign(table), economics=MONEY), None, None, None)
    model = open_model(NamedBytes("m.zip", model_bytes(steps.model_of(refit))))
    target, alike = model.score(others).audience["target"].to_numpy(), others.eval(listed).to_numpy()
    assert target[alike].mean() > 0.9 and target[~alike].sum() < 0.15 * target.sum()
