import html
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from surrogate_core.simulation.samples import cdnow_files
from tests.browser.driver import RESULT_PAGES, ROOT, running_server

SAMPLES = ROOT / "sample_data"

pytestmark = pytest.mark.slow


def test_two_uploads_reach_every_page_and_both_downloads(visit, tmp_path):
    visitor = visit("data")
    visitor.read_tables(SAMPLES / "experiment.csv", SAMPLES / "history.csv")
    expect(visitor.figure("Past customers")).to_have_text("6,000")
    visitor.analyse()
    for label, value in [("Order value", 40), ("Margin", 30), ("Cost per recipient", 7)]:
        visitor.type(label, value)
    expect(visitor.verdict).to_contain_text("of 6,000 customers")
    audience, verdict = visitor.count("Recipients"), visitor.verdict.inner_text()
    visitor.page.set_viewport_size({"width": 1440, "height": 800})
    visitor.main.locator("h1").scroll_into_view_if_needed()
    picture = visitor.main.locator(".st-key-chart-profit_by_whom_you_send_to")
    for part in (visitor.verdict, visitor.figure("Profit"), picture):
        expect(part).to_be_in_viewport(ratio=1)

    for title, landmark in RESULT_PAGES.items():
        visitor.go(title)
        visitor.sees(landmark)
        visitor.settle()
        assert visitor.clipped() == [], title
    visitor.go("Demo")
    visitor.unfold("Does it hold in other campaigns?")
    visitor.sees("ranks better than waiting in")

    visitor.go("Send")
    targets = pd.read_csv(visitor.download_audience(tmp_path))
    assert (len(targets), targets["target"].sum()) == (6000, audience)
    with visitor.page.expect_download() as started:
        report = visitor.download("Download the report", tmp_path).read_text()
    assert verdict.replace("\u2060", "") in html.unescape(report)
    assert "--experiment experiment.csv --history history.csv" in report
    assert targets["customer_id"][0] not in report

    visitor.unfold("or grade a list on the test")
    visitor.press("Grade the decision")
    visitor.sees("The earlier decision paid off")
    visitor.settle()
    visitor.press("Files and details")
    # A slow browser would ask for the report only now, after several runs of the page.
    assert visitor.context.request.get(started.value.url).text() == report
    visitor.page.get_by_text("It never went out").click()
    visitor.page.get_by_role("button", name="Delete this send").click()
    visitor.sees("Ready to send to")

    visitor.pick("A file of customers")
    expect(visitor.button("All scores (not for the CRM)")).to_have_count(0)
    others = pd.read_csv(SAMPLES / "customers.csv")
    others.loc[:6, "region"] = "the moon"
    others.to_csv(tmp_path / "others.csv", index=False)
    visitor.upload("Customers to score", tmp_path / "others.csv")
    visitor.press("Score these customers")
    visitor.sees("7 in a category new to the model for 'region'")
    visitor.settle()
    scored = pd.read_csv(visitor.download_audience(tmp_path / "others"))
    assert list(scored["customer_id"]) == list(others["customer_id"])


def test_what_if_sweep_then_save_and_reopen(visit, tmp_path):
    visitor = visit()
    visitor.press("See results on a sample")
    expect(visitor.verdict).to_be_visible()
    visitor.go("What-if")
    visitor.unfold("Pin and compare scenarios")
    visitor.press("Pin scenario")
    visitor.sees("pinned as 'Scenario 1'")
    before = visitor.count("Recipients")
    visitor.slider("Margin").press("PageDown")
    expect(visitor.figure("Recipients")).not_to_have_text(f"{before:,}")
    visitor.settle()
    audience, verdict = visitor.count("Recipients"), visitor.verdict.inner_text()
    assert audience < before
    visitor.go("Results")
    expect(visitor.main.get_by_role("spinbutton", name="Margin")).to_have_value("30")
    expect(visitor.verdict).to_have_text(verdict)

    visitor.go("What-if")
    visitor.open_tab("When to decide")
    visitor.press("Try each T0")
    visitor.sees("What deciding after each week earns")
    visitor.unfold("Each imputation by T0")
    expect(visitor.verdict).to_contain_text(re.compile("^(With hindsight|Wait)"))
    visitor.main.get_by_text("Numbers").nth(1).click()
    swept = pd.read_csv(visitor.download("Download CSV", tmp_path))
    # Once this server has shown the demo, the sample opens with the demo's one imputation.
    chosen = re.findall(
        "(?:Automatic|Separate) imputation", visitor.main.get_by_test_id("stMultiSelect").inner_text()
    )
    assert chosen and swept.groupby("Method")["T0"].agg(list).tolist() == [[*range(1, 7)]] * (len(chosen) + 1)

    visitor.go("Send")
    visitor.sees("holds every customer's id and data")
    visitor.slider("Keep a random holdout").press("PageUp")
    visitor.sees("The held out are on the list")
    visitor.settle()
    targets = visitor.download_audience(tmp_path)
    assert pd.read_csv(targets)["target"].sum() == audience
    project = visitor.download("Save the project", tmp_path)
    visitor.go("Results")
    verdict = visitor.verdict.inner_text()

    later = visit("data")
    later.pick("Saved project")
    later.upload("Project file", project)
    later.press("Open the project")
    expect(later.verdict).to_have_text(verdict)
    later.go("What-if")
    later.unfold("Pin and compare scenarios")
    later.sees("Scenario 1")
    later.open_tab("When to decide")
    later.sees("What deciding after each week earns")
    later.go("Send")
    assert later.download_audience(tmp_path / "later").read_bytes() == targets.read_bytes()


def test_order_log_to_an_audience_of_the_whole_log(visit, tmp_path):
    orders, assignments = tmp_path / "orders.csv", tmp_path / "groups.csv"
    log, groups = cdnow_files()
    orders.write_bytes(log.data)
    assignments.write_bytes(b"".join(groups.data.splitlines(keepends=True)[:4001]))
    visitor = visit("data")
    visitor.upload("Orders", orders)
    visitor.upload("Who was in which group", assignments)
    visitor.press("Read the files")
    visitor.sees("Outcomes are orders per week")
    visitor.unfold("Change columns and rules")
    visitor.select("Unit of time", "Month")
    visitor.press("Apply the changes")
    expect(visitor.figure("Months observed")).to_have_text("6")
    visitor.unfold("Everything else about how the data was read")
    rows = pd.read_csv(visitor.download("Download CSV", tmp_path))["rows"]
    assert rows.iloc[:-1].sum() == rows.iloc[-1] == len(pd.read_csv(orders))

    visitor.analyse()
    assert float(visitor.main.get_by_role("spinbutton", name="Order value").input_value()) > 20
    visitor.go("Send")
    visitor.pick("Everyone in the order log")
    visitor.press("Score these customers")
    visitor.sees("of the 23,570 customers scored")


def test_deep_link_on_a_cold_server_that_listens_on_loopback_only(visit, tmp_path):
    with running_server(tmp_path / "log") as cold:
        listening = [each.laddr.ip for each in cold.process.net_connections() if each.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        visitor = visit("what_if", cold)
        expect(visitor.main.locator("h1")).to_have_text("What-if")
        visitor.sees("No campaign is loaded yet")
        visitor.press("Try it on a sample")
        expect(visitor.verdict).to_be_visible()


def test_the_menu_has_eight_pages_and_closes_in_a_narrow_window(visit):
    visitor = visit()
    menu = visitor.page.get_by_test_id("stSidebar")
    expect(menu.get_by_test_id("stSidebarNavLink").locator("p")).to_have_text(
        ["Start", "Demo", "Plan a test", "Data", "Method", "Results", "What-if", "Send"]
    )
    visitor.go("Method")
    expect(menu).to_have_attribute("data-collapsed", "false")
    visitor.page.set_viewport_size({"width": 390, "height": 800})
    visitor.page.get_by_test_id("stExpandSidebarButton").click()
    visitor.go("Results")
    expect(menu).to_have_attribute("data-collapsed", "true")
