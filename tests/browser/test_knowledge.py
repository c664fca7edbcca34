import tomllib

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_a_graded_score_is_compared_and_results_are_split_by_a_column_left_out(visit, tmp_path):
    rng, count = np.random.default_rng(0), 2000
    treated, app = rng.random(count) < 0.5, rng.random(count) < 0.4
    table = pd.DataFrame({"treatment": treated * 1, "channel": np.where(app, "app", "web")})
    table["current_rule"] = rng.choice(["A", "B", "C"], count)
    table["seen"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 99, count), "D")
    table.assign(outcome=rng.poisson(2 + 2 * treated * app)).to_csv(tmp_path / "test.csv", index=False)
    visitor = visit("data")
    visitor.read_tables(tmp_path / "test.csv")
    visitor.sees("In which order would you treat them?")
    visitor.answer("A > B > C")
    visitor.sees("Loaded: test.csv")
    visitor.analyse()
    visitor.type("Value of one more", 1)
    visitor.type("Cost per recipient", 1)
    assert visitor.count("Lead over your score") > 0
    visitor.sees("beats your score")
    visitor.open_tab("Alternatives")
    visitor.sees("Profit: the list against your score")

    visitor.open_tab("Your segments")
    for column in ("channel", "seen"):
        visitor.select("Split the results by", column)
        visitor.page.keyboard.press("Escape")
    visitor.sees("Treatment clearly pays in 'app', and loses money in 'web'.")
    visitor.sees("dates that may follow the start")
    expect(visitor.main).not_to_contain_text("Effect by seen")
    visitor.answer("It was known before the start")
    visitor.sees("Effect by seen")

    visitor.go("Send")
    saved = tomllib.loads(visitor.download("Settings only", tmp_path).read_text())
    assert (saved["segment-by"], saved["timing"]) == (["channel", "seen"], ["seen=before"])
    assert saved["current-rule-order"] == "A > B > C"
    visitor.go("Results")
    visitor.open_tab("Your segments")
    visitor.sees("Profit by seen")
