"""Several offers on an order log, from the command line to the audit."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from tests.sending.shop import HORIZON, LIFT, Shop

GIFT = "=gift <b>"
MONEY = f"--treated mail '{GIFT}' --margin 0.5 --cost 20 30"


class TwoOfferShop(Shop):
    """The mail works on frequent buyers, and the gift on the others."""

    def __init__(self):
        super().__init__(3000, 1800)
        arms = np.array(["holdout", "mail", GIFT])[np.arange(1800) % 3]
        self.groups, self.sent = self.groups.assign(group=arms), [(0, self.ids[:1800], arms)]

    def effects(self, ids, offers):
        frequent = pd.Series(self.frequent, self.ids)[ids].to_numpy()
        return np.where(frequent, offers == "mail", offers == GIFT) * LIFT * HORIZON

    def orders(self, weeks):
        self.mailings = []
        parts, rng = [super().orders(weeks)], np.random.default_rng(7)
        for week, ids, offers in self.sent:
            buyers = np.repeat(ids, rng.poisson(self.effects(ids, offers)))
            days = pd.Timestamp("2025-03-03") + pd.to_timedelta(
                7 * week + rng.integers(0, 7 * HORIZON, len(buyers)), "D"
            )
            parts.append(pd.DataFrame({"customer_id": buyers, "order_date": days, "amount": 40.0}))
        return pd.concat(parts, ignore_index=True)


def read(name):
    return json.loads(Path(name).read_text())


def test_the_offer_goes_through_every_file_and_is_graded(surrogate):
    shop = TwoOfferShop()
    test = f"{shop.export(HORIZON + 1)} --horizon {HORIZON}"
    assert "--treated to one or more of" in surrogate(f"analyze {test} --out out", status=2)
    assert "3 values, for 2 offers" in surrogate(f"analyze {test} {MONEY} 40 --out out", status=2)
    options = "--score-all --holdout 0.3 --budget 40000 --save project.zip --save-model model.zip"
    surrogate(f"analyze {test} {MONEY} {options} --out out")
    summary, targets = read("out/summary.json"), sc.read_audience("out/targets.csv")
    sent = targets[targets["treatment"] == 1]
    assert (
        set(targets["offer"]) == {"", "mail", GIFT} and ((targets["offer"] != "") == targets["target"]).all()
    )
    assert list(pd.read_csv("out/recipients.csv")) == ["Email", "offer"]
    assert [each["recipients"] for each in summary["offers"]] == [
        sum(sent["offer"] == each) for each in ("mail", GIFT)
    ]
    cost = sent["offer"].map({"mail": 20, GIFT: 30}).sum()
    assert 39_900 < cost <= 40_000 and summary["audience"]["cost"] == pytest.approx(cost)
    profit = 20 * shop.effects(sent["customer_id"], sent["offer"].to_numpy()).sum() - cost
    assert summary["verdict"] == "target" and summary["best_single_list"]["lead"]["low"] > 0
    report = Path("out/report.html").read_text("utf-8")
    assert "Profit against budget" in report and "=gift &lt;b&gt;: TOC curve" in report and GIFT not in report
    assert "mail: Short-term GATEs" in report and "Retention, by week" in report

    project = sc.open_project("project.zip")
    assert sc.csv_bytes(project.audience()) == Path("out/targets.csv").read_bytes()
    # The offers have since changed these customers' traits, so the profit is checked on the test itself.
    analysis, economics = project.analysis, project.test_economics
    own, plan = analysis.targets(economics), analysis.plan(economics)
    earned = 20 * shop.effects(own["customer_id"], own["offer"].to_numpy()).sum() - plan.cost
    assert plan.profit.low < earned < plan.profit.high
    assert sc.read_description("out/campaign.toml").economics.cost == (20, 30)
    assert "--cost 20 30" in summary["command"]
    swapped = f"analyze --config out/campaign.toml --treated '{GIFT}' mail --out again"
    assert "given for other offers" in surrogate(swapped, status=2)

    surrogate("score --model model.zip --orders orders.csv --out scored")
    assert Path("scored/recipients.csv").read_bytes() == Path("out/recipients.csv").read_bytes()
    surrogate("score --model model.zip --orders orders.csv --cost 20 500 --out scored")
    assert set(pd.read_csv("scored/recipients.csv")["offer"]) == {"mail"}

    shop.sent.append((8, sent["customer_id"].to_numpy(), sent["offer"].to_numpy()))
    shop.export(15, "later.csv")
    surrogate("audit --targets out/targets.csv --orders later.csv --sent 2025-04-28 --out out")
    graded = read("out/audit.json")
    assert (
        graded["grade"] == "paid_off" and graded["gain"]["low"] < profit / len(sent) < graded["gain"]["high"]
    )
    for each, price in zip(graded["offers"], (20, 30), strict=True):
        own = targets[targets["offer"] == each["offer"]]
        truth = 20 * shop.effects(own["customer_id"], own["offer"].to_numpy()).mean() - price
        assert each["gain"]["low"] < truth < each["gain"]["high"]


def test_an_audience_is_graded_on_a_test_of_its_offers():
    shop = TwoOfferShop()
    arms = sc.Arms(treated=["mail", GIFT])
    choices = sc.Choices(arms=arms, order_rules=sc.OrderRules(start="2025-03-03", horizon=HORIZON))
    experiment = sc.read_order_campaign(shop.orders(HORIZON + 1), shop.groups, choices).experiment
    offer = np.where(shop.frequent[:1800], "mail", GIFT)
    audience = pd.DataFrame({"customer_id": shop.ids[:1800], "target": 1, "offer": offer})
    graded = sc.audit(experiment, audience, sc.Economics(40, 0.5, (20, 30)))
    frequent = shop.frequent[:1800].mean()
    earned = 60 - 20 * frequent - 30 * (1 - frequent)
    assert graded.over_none.low < earned < graded.over_none.high
    assert graded.gain.low < earned - max(60 * frequent - 20, 60 * (1 - frequent) - 30) < graded.gain.high
    for test, listed in [(experiment.with_offer(0), audience), (experiment, audience.drop(columns="offer"))]:
        with pytest.raises(sc.InputError, match="offer"):
            sc.audit(test, listed, sc.Economics())


def test_the_rival_and_the_segments_say_which_offer_they_are_of(surrogate):
    arms, rng = np.resize(["control", "mail", "call"], 900), np.random.default_rng(0)
    north = rng.random(900) < 0.5
    bought = rng.poisson(1 + 3 * (arms == np.where(north, "mail", "call")))
    columns = {"treatment": arms, "region": np.where(north, "N", "S"), "rule": north * 1, "period_1": bought}
    pd.DataFrame(columns).rename_axis("customer_id").to_csv("test.csv")
    options = "--treated mail call --order-value 1 --cost 1 --current-rule-column rule --segment-by region"
    printed = surrogate(f"analyze --experiment test.csv {options} --out out --details")
    assert "the offer that serves it best, 'mail'" in printed and "and all offers together" in printed
    assert "would give them" not in printed and "any offer" not in printed
    for row in read("out/summary.json")["segments"]["region"]:
        truth = 3 * ((row["offer"] == "mail") == (row["segment"] == "N"))
        assert row["effect"]["low"] < truth < row["effect"]["high"]
