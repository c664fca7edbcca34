"""Real experiments with known effects. The files lie outside the repository."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surrogate_core.inference.intervals import Z95

pytestmark = pytest.mark.slow


@pytest.fixture
def public(public_data):
    return lambda name: shlex.quote(str(public_data / name))


def assert_known_effect(summary, effect, error):
    raw = summary["difference_in_means"]
    assert raw["estimate"] == pytest.approx(effect, rel=0.002)
    assert (raw["high"] - raw["estimate"]) / Z95 == pytest.approx(error, rel=0.02)
    assert summary["ate"]["low"] < effect < summary["ate"]["high"]


def levels(summary):
    return {finding["code"]: finding["level"] for finding in summary["findings"]}


def test_penn(summarize, public):
    summary = summarize(f"--experiment {public('penn_bonus.csv')} --t0 8")
    assert (summary["n_treated"], summary["n_control"], summary["horizon"]) == (10_559, 3354, 52)
    assert_known_effect(summary, -0.557, 0.210)
    assert levels(summary)["surrogacy"] == "ok"
    # The expected effect is shrunk towards zero, but by less than two of the published standard errors.
    assert -0.557 < summary["average_effect"]["estimate"] < -0.557 + 2 * 0.21


def test_job_corps(summarize, public):
    summary = summarize(f"--experiment {public('jobcorps_yearly.csv')} --t0 1")
    assert (summary["n_treated"], summary["n_control"]) == (5577, 3663)
    assert_known_effect(summary, -5.77, 2.44)
    assert "ok" not in (levels(summary)["surrogacy"], levels(summary)["balance"])


def test_hillstrom(summarize, public, public_data):
    arms = "--treatment segment --control 'No E-Mail' --treated 'Womens E-Mail'"
    summary = summarize(f"--experiment {public('hillstrom.csv')} {arms} --outcome visit")
    assert_known_effect(summary, 0.0452, 0.0032)
    assert not {"conversion", "spend"} & set(summary["covariates"])
    targets = pd.read_csv("out/targets.csv")
    womens = pd.read_csv(public_data / "hillstrom.csv")["womens"].to_numpy()[targets["customer_id"] - 1]
    effects = targets["effect"].groupby(womens).mean()
    assert effects[1] > effects[0]


def test_hillstrom_with_both_mailings(summarize, public, public_data):
    offers = "--treatment segment --treated 'Mens E-Mail' 'Womens E-Mail' --order-value 1 --cost 0.06 0.04"
    summary = summarize(f"--experiment {public('hillstrom.csv')} {offers} --outcome visit --budget 2000")
    table = pd.read_csv(public_data / "hillstrom.csv")
    rates = table.groupby("segment")["visit"].mean()
    for each in summary["offers"]:
        assert each["ate"]["estimate"] == pytest.approx(rates[each["offer"]] - rates["No E-Mail"], abs=0.002)
    assert levels(summary)["sample_ratio"] == "ok" and summary["audience"]["cost"] <= 2000.001
    sent = pd.read_csv("out/recipients.csv")
    womens = table["womens"].to_numpy()[sent["row_number"] - 1]
    assert (
        womens[sent["offer"] == "Womens E-Mail"].mean() > 0.9 > womens[sent["offer"] == "Mens E-Mail"].mean()
    )


def test_starbucks(summarize, public, public_data):
    summary = summarize(f"--experiment {public('starbucks.csv')} --treatment Promotion --outcome purchase")
    rates = pd.read_csv(public_data / "starbucks.csv").groupby("Promotion")["purchase"].mean()
    assert_known_effect(summary, rates["Yes"] - rates["No"], 0.00076)
    assert len(summary["covariates"]) == 7


def test_a_random_assignment_on_a_real_order_log_finds_no_targets(summarize, surrogate, public, public_data):
    customers = pd.read_csv(public_data / "online_retail.csv.gz", usecols=["CustomerID"], dtype=str)
    assignments = customers.dropna().drop_duplicates()
    assignments["treatment"] = np.random.default_rng(0).integers(2, size=len(assignments))
    assignments.to_csv("groups.csv", index=False)
    summary = summarize(
        f"--orders {public('online_retail.csv.gz')} --assignments groups.csv --start 2011-09-01"
    )
    assert summary["verdict"] != "target"
    assert summary["reconciliation"]["rows_read"] == 541_909
    assert summary["economics"]["order_value"] > 100
    surrogate(summary["command"].removeprefix("surrogate"))
    assert json.loads(Path("reproduced/summary.json").read_text()) == summary
