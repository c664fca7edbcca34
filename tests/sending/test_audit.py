import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import surrogate_core as sc
from tests.sending.shop import HORIZON, Shop

MONEY = "--margin 0.5 --cost 20"


def graded():
    return json.loads(Path("out/audit.json").read_text())


def send(surrogate, shop, options, week=3):
    surrogate(f"analyze {shop.export(3)} --horizon {HORIZON} {MONEY} {options} --out out")
    shop.mailings.append((week, pd.read_csv("out/recipients.csv")["Email"]))
    targets = pd.read_csv("out/targets.csv").query("target == 1")
    return shop.effect(targets["customer_id"])


def test_a_rollout_is_graded_from_newer_orders_alone_over_its_own_horizon(surrogate):
    shop = Shop()
    truth = send(surrogate, shop, "--score-all --holdout 0.3", week=4)
    shop.export(7, "early.csv")
    test = shop.export(20, "later.csv")
    audit = "audit --targets out/targets.csv --out out"
    printed = surrogate(f"{audit} --orders later.csv --sent 2025-03-31")
    first = graded()
    assert (first["rollout"], first["horizon"], first["grade"]) == (True, HORIZON, "paid_off")
    assert "over 6 weeks from 2025-03-31" in printed
    assert first["actual_effect"]["low"] < truth < first["actual_effect"]["high"]
    assert first["gain"]["estimate"] == pytest.approx(20 * first["actual_effect"]["estimate"] - 20, rel=0.02)
    surrogate(f"{audit} --config out/campaign.toml --orders later.csv --sent 2025-03-31 --cost 25")
    assert graded()["gain"]["estimate"] == pytest.approx(first["gain"]["estimate"] - 5)
    in_python = sc.audit_rollout(sc.read_audience("out/targets.csv"), "later.csv", "2025-03-31")
    assert in_python.gain.estimate == pytest.approx(first["gain"]["estimate"])

    early = surrogate(f"{audit} --orders early.csv --sent 2025-03-31")
    assert "interim reading after 3 of 6 weeks" in early
    assert (graded()["grade"], graded()["predicted_effect"]) == ("interim", None)
    assert "2025-04-28" in surrogate(f"{audit} --orders early.csv --sent 2025-04-21", status=2)
    assert "cannot have been sent" in surrogate(f"{audit} --orders later.csv --sent 2025-03-10", status=2)
    assert "already hold the test's results" in surrogate(f"{audit} {test}", status=2)

    Path("moved").mkdir()
    shutil.copy("out/targets.csv", "moved")
    alone = "audit --targets moved/targets.csv --out out"
    assert "--sent, --horizon" in surrogate(f"{alone} --orders later.csv", status=2)
    assert "already hold" in surrogate(f"{alone} {test} --horizon 6", status=2)
    assert "only the recipients" in surrogate(
        "audit --targets out/recipients.csv --orders later.csv", status=2
    )


def test_a_control_arm_that_may_have_been_treated_is_not_used_unasked(surrogate):
    shop = Shop(1500)
    truth = send(surrogate, shop, "")
    shop.mailings.pop()
    audit = f"audit --targets out/targets.csv --out out {shop.export(20, 'later.csv')}"
    assert "--not-sent" in surrogate(audit, status=2)
    assert "no holdout" in surrogate("audit --targets out/targets.csv --orders later.csv", status=2)
    surrogate(f"{audit} --not-sent")
    assert (graded()["rollout"], graded()["horizon"]) == (False, HORIZON)
    assert graded()["actual_effect"]["low"] < truth < graded()["actual_effect"]["high"]
    surrogate(f"{audit} --not-sent --horizon 12")
    assert graded()["predicted_effect"] is None


def test_the_record_of_another_audience_is_not_used(surrogate, campaign):
    surrogate(f"analyze {campaign} --max-share 0.3 --out out")
    targets = pd.read_csv("out/targets.csv")
    targets[::-1].round(2).to_csv("out/sorted.csv", index=False)
    targets.assign(target=1).to_csv("out/other.csv", index=False)
    assert "origin" in sc.read_audience("out/sorted.csv").attrs
    assert "of another audience" in sc.read_audience("out/other.csv").attrs["notes"][0]
