import json
from html import unescape
from pathlib import Path

import pandas as pd
import pytest


def test_a_score_and_segments_reach_every_output_and_are_repeated(campaign, surrogate, summarize):
    table = pd.read_csv("experiment.csv")
    table["decile"] = pd.qcut(-table[["x3", "x4"]].min(axis=1), 10, labels=False) + 1
    table["club"] = ["<b>in</b>", "=out"] * 300
    table.to_csv("experiment.csv", index=False)
    options = (
        f"{campaign} --current-rule-column decile --ignore club --segment-by club x3 --order-value 1 --cost 1"
    )
    assert "--current-rule-order" in surrogate(f"analyze {options} --out first", 2)
    printed = surrogate(
        f"analyze {options} --current-rule-order lowest-first --out first --save saved.zip --details"
    )
    first, report = json.loads(Path("first/summary.json").read_text()), Path("first/report.html").read_text()
    assert all(first["rival"]["sentence"] in text for text in (printed, unescape(report), first["sentence"]))
    assert first["rival"]["autoc"]["low"] > 0
    assert [each["customers"] for each in first["segments"]["club"]] == [300, 300]
    assert "Profit by club" in printed and "Profit by x3" in report and "<b>in" not in report
    for again in ("--config first/campaign.toml", "--data-from saved.zip --order-value 1 --cost 1"):
        repeated = summarize(again)
        assert (repeated["rival"], repeated["segments"]) == (first["rival"], first["segments"])


@pytest.mark.slow
def test_on_hillstrom_the_list_does_not_claim_to_beat_the_plain_rule(public_data, summarize):
    table = pd.read_csv(public_data / "hillstrom.csv")
    table.assign(current_rule=table["womens"]).to_csv("mail.csv", index=False)
    summary = summarize(
        "--experiment mail.csv --control 'No E-Mail' --treated 'Womens E-Mail' --outcome visit "
        "--order-value 5 --cost 0.2 --segment-by womens"
    )
    assert summary["verdict"] == "target" and summary["rival"]["standing"] in ("same", "unclear")
    assert summary["sentence"].endswith(summary["rival"]["sentence"])
    rates = table.groupby(["womens", "segment"])["visit"].mean().unstack()
    measured = [each["effect"]["estimate"] for each in summary["segments"]["womens"]]
    assert measured == pytest.approx((rates["Womens E-Mail"] - rates["No E-Mail"]).tolist(), abs=0.002)
