import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.project import keys
from tests.sending.shop import HORIZON, Shop

N = 3000


def customers(seed, treated=None):
    """The offer adds 2 purchases, and raises unsubscribes from 2% to 12%."""
    rng = np.random.default_rng(seed)
    treated = rng.integers(0, 2, N) if treated is None else treated
    own = {"customer_id": np.arange(N) + seed * N, "treatment": treated, "age": rng.integers(20, 70, N)}
    unsubscribed = (rng.random(N) < 0.02 + 0.1 * treated) * 1
    return pd.DataFrame(own | {"period_1": rng.poisson(1 + 2 * treated), "unsubscribed": unsubscribed})


def read(name):
    return json.loads(Path(name).read_text())


def test_costs_and_limits_of_found_guardrails_survive_a_description(tmp_path):
    guardrails = [sc.Guardrail("x=1", limit=100), sc.Guardrail("b", 1 / 3, 7), sc.Guardrail("c")]
    said = sc.Description(economics=sc.Economics(guardrails=guardrails))
    sc.write_description(said, tmp_path / "campaign.toml")
    assert sc.read_description(tmp_path / "campaign.toml") == said
    assert keys.entries_of(said)["guardrail-limit"] == ("b=7", "x=1=100")


def test_a_send_carries_its_guardrail_from_the_model_to_the_audit(surrogate):
    customers(1).to_csv("test.csv", index=False)
    customers(2)[["customer_id", "age"]].to_csv("new.csv", index=False)
    money = "--order-value 10 --cost 1 --guardrail-cost 30 --holdout 0.4"
    surrogate(f"analyze --experiment test.csv {money} --out first --save-model model.zip --save project.zip")
    assert sc.open_project("project.zip").economics.guardrails == (sc.Guardrail("unsubscribed", 30),)
    assert "unsubscribed=30" in Path("first/campaign.toml").read_text()

    score = "score --model model.zip --customers new.csv"
    assert "has 2 values" in surrogate(f"{score} --guardrail-cost 1 2 --out x", status=2)
    surrogate(f"{score} --guardrail-limit 50 --out few")
    record = read("few/audience.json")["audience"]
    assert record["economics"]["guardrail-cost"] == ["unsubscribed=30"]
    assert 35 < record["guardrails"][0]["extra"] <= 50

    surrogate(f"{score} --out sent")
    sent = pd.read_csv("sent/targets.csv").sort_values("customer_id")["treatment"].to_numpy()
    (later := customers(2, sent)).to_csv("later.csv", index=False)
    later.drop(columns="unsubscribed").to_csv("lacking.csv", index=False)
    audit = "audit --targets sent/targets.csv --experiment"
    printed = surrogate(f"{audit} later.csv --out with")
    assert "lacks the guardrail 'unsubscribed'" in surrogate(f"{audit} lacking.csv --out without")
    charged, plain = read("with/audit.json"), read("without/audit.json")
    (grade,) = charged["guardrails"]
    by_hand = later.groupby("treatment")["unsubscribed"].mean().diff()[1] * sent.sum()
    assert grade["extra"]["estimate"] == pytest.approx(by_hand, rel=0.05)
    assert grade["extra"]["low"] < 0.1 * sent.sum() < grade["extra"]["high"]
    assert f"against a promise of {grade['promised']:.0f}" in printed
    earned = plain["earned"]["estimate"] - 30 * grade["extra"]["estimate"]
    assert charged["earned"]["estimate"] == pytest.approx(earned)
    assert charged["promised"] == pytest.approx(plain["promised"] - 30 * grade["promised"])

    assert "your limit" not in printed
    sent = pd.read_csv("few/targets.csv").sort_values("customer_id")["treatment"].to_numpy()
    customers(2, sent).assign(unsubscribed=sent).to_csv("worse.csv", index=False)
    printed = surrogate("audit --targets few/targets.csv --experiment worse.csv --out worse")
    assert f"broke your limit of 50 extra 'unsubscribed': it caused about {sent.sum():,}." in printed


def test_a_rollout_finds_its_guardrail_in_newer_events(surrogate):
    shop = Shop()
    test = shop.export(3)
    groups = pd.read_csv(listed := test.split("--assignments ")[1].split()[0])
    groups.assign(unsubscribed=np.arange(len(groups)) % 20 == 0).to_csv(listed, index=False)
    options = "--margin 0.5 --cost 5 --guardrail-cost 5 --decide-now --score-all --holdout 0.3"
    surrogate(f"analyze {test} --horizon {HORIZON} {options} --out out")
    send = sc.Send.of(audience := sc.read_audience("out/targets.csv"), "2025-03-31")
    left = audience.query("treatment == 1")["customer_id"][::10]
    pd.DataFrame({"customer_id": left, "time": "2025-04-02", "event": "unsubscribed"}).to_csv(
        "e.csv", index=False
    )
    shop.export(20, "later.csv")
    surrogate("audit --targets out/targets.csv --orders later.csv --events e.csv --sent 2025-03-31 --out out")
    grade = next(each for each in read("out/audit.json")["guardrails"] if each["name"] == "unsubscribed")
    assert grade["extra"]["estimate"] == pytest.approx(len(left), rel=0.15)
    lacking = [each for each in send.graded("later.csv").grade.guardrails if each.name == "unsubscribed"]
    assert [(each.cost, each.extra) for each in lacking] == [(5, None)]
