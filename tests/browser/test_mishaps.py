import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import RESULT_PAGES, ROOT

EXPERIMENT = ROOT / "sample_data" / "experiment.csv"
MARKUP = [
    "<img src=/planted.png><b>bold</b>",
    "![seen](/planted.png) [link](/planted) :red[x] $x$",
    '=HYPERLINK("/planted")',
    '<a href="/planted">www.planted.invalid</a>',
]
LIVE_MARKUP = "img[src*=planted], a[*|href*=planted], b:text-is('bold'), .katex"

pytestmark = pytest.mark.slow


def test_bad_input_and_new_data_never_mix_with_earlier_results(visit, tmp_path):
    visitor = visit("data")
    visitor.simulate("paper")
    visitor.analyse()
    verdict = visitor.verdict.inner_text()

    table = pd.read_csv(EXPERIMENT, nrows=500)
    table.assign(treatment=1).to_csv(tmp_path / "one_arm.csv", index=False)
    visitor.go("Data")
    visitor.read_tables(tmp_path / "one_arm.csv")
    visitor.sees("only one arm is present")
    visitor.sees("Loaded: Simulated experiment (paper)")
    visitor.go("Results")
    expect(visitor.verdict).to_have_text(verdict)

    visitor.go("Method")
    visitor.select("T0 (early", "2")
    visitor.go("Results")
    visitor.sees("The settings have changed")
    visitor.press("Run with the new settings")
    visitor.open_tab("How the list was made")
    visitor.sees("with T0 = 2")
    expect(visitor.main).not_to_contain_text("The settings have changed")

    visitor.go("Data")
    visitor.simulate("no-effect")
    visitor.go("Send")
    visitor.sees("The data has changed")
    expect(visitor.button("Download")).to_have_count(0)


def test_long_work_survives_a_page_change_a_cancel_and_a_killed_worker(visit, server):
    visitor = visit("data")
    visitor.simulate("paper")
    visitor.analyse()
    visitor.go("Method")
    visitor.unfold("More settings")
    visitor.type("Repeated 70/30 splits", 1000)
    visitor.select("CATE learner", "Causal forest")
    visitor.press("Run the analysis")
    visitor.sees("Analysing the campaign")
    visitor.go("Results")
    visitor.press("Cancel")
    visitor.sees("Analysing the campaign was cancelled")
    visitor.open_tab("Checks")
    visitor.sees("checks passed")

    visitor.press("Run with the new settings")
    visitor.sees("Weighing the early results")
    server.workers()[0].kill()
    visitor.sees("A worker stopped before it finished")

    visitor.go("Method")
    visitor.press("Go back to Automatic")
    visitor.settle()
    visitor.select("T0 (early", "4")
    visitor.press("Run the analysis")
    visitor.open_tab("How the list was made")
    visitor.sees("with T0 = 4")


def test_two_visitors_at_once_see_nothing_of_each_other(visit, tmp_path):
    visitors = {name: visit("data") for name in ("apples", "pears")}
    for size, (name, visitor) in zip([600, 900], visitors.items(), strict=True):
        table = pd.read_csv(EXPERIMENT, nrows=size).rename(columns={"email_open_rate": f"{name}_eaten"})
        table.assign(customer_id=name + table["customer_id"]).to_csv(tmp_path / f"{name}.csv", index=False)
        visitor.read_tables(tmp_path / f"{name}.csv")
    for visitor in visitors.values():
        visitor.press("Run the analysis")
    for (name, visitor), other in zip(visitors.items(), reversed(visitors), strict=True):
        visitor.open_tab("Who responds")
        visitor.sees(f"{name}_eaten")
        assert other not in visitor.page.content()
        visitor.go("Send")
        ids = pd.read_csv(visitor.download_audience(tmp_path / name))["customer_id"]
        assert list(ids) == list(pd.read_csv(tmp_path / f"{name}.csv")["customer_id"])
    visit("results").sees("No campaign is loaded yet")


def test_markup_in_names_and_values_stays_text(visit, tmp_path):
    table = pd.read_csv(EXPERIMENT, nrows=3000)
    table["region"] = table["region"].replace({"north": MARKUP[0], "west": MARKUP[1]})
    table["treatment"] = table["treatment"].map({0: MARKUP[0], 1: MARKUP[1]})
    table["customer_id"] = "=1+" + table["customer_id"]
    names = ["email_open_rate", "discount_share", "prior_spend", "site_visits"]
    file = tmp_path / "![f](planted.png) <b>bold.csv"
    table.rename(columns=dict(zip(names, MARKUP, strict=True))).to_csv(file, index=False)
    visitor, planted = visit("data"), []
    visitor.page.on("request", lambda request: "planted" in request.url and planted.append(request.url))

    def assert_only_text():
        visitor.settle()
        assert visitor.page.locator(LIVE_MARKUP).count() == 0

    visitor.read_tables(file)
    visitor.sees("Which is the control arm?")
    assert_only_text()
    visitor.answer(MARKUP[0])
    visitor.sees(f"Loaded: {file.name}")
    visitor.unfold("Change columns and rules")
    assert_only_text()
    visitor.analyse()
    visitor.type("Order value", 1)
    visitor.type("Cost per recipient", 0.5)
    for tab in ("Checks", "Your segments", "Who responds"):
        visitor.open_tab(tab)
        assert_only_text()
    assert MARKUP[0] in visitor.main.inner_text().replace("\u2060", "")
    for title, landmark in RESULT_PAGES.items():
        visitor.go(title)
        visitor.sees(landmark)
        assert_only_text()

    visitor.go("Send")
    ids = pd.read_csv(visitor.download_audience(tmp_path))["customer_id"]
    assert ids.str.startswith("'=").all()
    visitor.go("Results")
    visitor.open_tab("Who responds")
    visitor.main.locator(".st-key-numbers-what_drives_the_predicted_effect").get_by_text("Numbers").click()
    assert f"'{MARKUP[2]}" in set(pd.read_csv(visitor.download("Download CSV", tmp_path))["Trait"])
    assert planted == []
