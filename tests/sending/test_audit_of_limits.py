"""Audits of customer tables: within the audience's limits, and of a rollout of several offers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc

# Purchases that each offer adds for everyone, or for the young and the old. One is worth 10.
FLAT, BY_AGE = {"mail": (2, 2), "call": (0, 0)}, {"mail": (3, 0), "call": (0, 3)}
MONEY = "--order-value 40 --margin 0.25"


def table(arms, effects, seed=0):
    age = np.arange(len(arms)) * 7 % 50 + 20
    added = [effects.get(arm, (0, 0))[int(years >= 45)] for arm, years in zip(arms, age, strict=True)]
    bought = np.random.default_rng(seed).poisson(np.add(added, 1))
    return pd.DataFrame({"customer_id": range(len(arms)), "age": age, "treatment": arms, "period_1": bought})


def write_test(effects):
    table(np.resize(["control", "mail", "call"], 1500), effects).to_csv("test.csv", index=False)


def grade(surrogate, file):
    printed = surrogate(f"audit --targets out/targets.csv --experiment {file} --out out")
    return json.loads(Path("out/audit.json").read_text()), printed


def holds(interval, truth):
    return interval["low"] < truth < interval["high"]


def test_treating_up_to_the_budget_is_not_blamed_for_the_budget(surrogate):
    write_test(FLAT)
    # With nothing to rank by, the advice is one offer for all that the budget allows.
    pd.read_csv("test.csv").drop(columns="age").to_csv("test.csv", index=False)
    offers = "--treated mail call --cost 4 1"
    surrogate(f"analyze --experiment test.csv {offers} {MONEY} --budget 1000 --holdout 0.5 --out out")
    graded, printed = grade(surrogate, "test.csv")
    assert graded["grade"] == "paid_off" and graded["limited"] and "within the cap or budget" in printed
    # The budget pays for 250 mails, so with the holdout a third are targets.
    assert holds(graded["gain"], 16 / 3) and holds(graded["over_all"], 0)


@pytest.mark.parametrize("limit", [{"max_share": 0.25}, {"budget": 1000}])
def test_a_list_is_graded_against_the_share_that_its_limit_allows(limit):
    frame = table(np.resize(["control", "mail", "mail", "control"], 1000), BY_AGE)
    frame["period_1"] += 2 * (frame["treatment"] == "mail")
    young = frame.index[frame["age"] < 45][:250]
    audience = frame[["customer_id"]].astype(str).assign(target=frame.index.isin(young) * 1)
    experiment = sc.read_experiment(frame)
    graded = sc.audit(experiment, audience, sc.Economics(40, 0.25, 4, **limit))
    for_all = sc.audit(experiment, audience.assign(target=1), sc.Economics(40, 0.25, 4)).over_none
    assert graded.gain.estimate == pytest.approx(graded.over_none.estimate - for_all.estimate / 4)
    assert graded.grade == "paid_off" and graded.gain.low < (46 - 31) / 4 < graded.gain.high


def test_a_rollout_in_a_table_is_priced_by_the_offer_sent(surrogate):
    write_test(BY_AGE)
    surrogate(
        f"analyze --experiment test.csv --treated mail call --cost 4 20 {MONEY} --holdout 0.4 --out out"
    )
    targets = pd.read_csv("out/targets.csv")
    named = table(targets["offer"].where(targets["treatment"] == 1, "control"), BY_AGE, seed=1)
    for rollout in (named, named.assign(treatment=targets["treatment"])):
        rollout.to_csv("rollout.csv", index=False)
        graded, printed = grade(surrogate, "rollout.csv")
        gains = {each["offer"]: each["gain"] for each in graded["offers"]}
        assert graded["rollout"] and holds(gains["mail"], 26) and holds(gains["call"], 10)
        assert "--cost 4.0 for 'mail' and 20.0 for 'call'" in printed
