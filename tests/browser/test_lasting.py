import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from surrogate_core.project.formats.archive import open_project
from tests.browser.driver import ROOT, running_server
from tests.processes import is_alive, until

pytestmark = pytest.mark.slow


@pytest.fixture
def table(tmp_path):
    pd.read_csv(ROOT / "sample_data" / "experiment.csv", nrows=800).to_csv(
        tmp_path / "spring.csv", index=False
    )
    return tmp_path / "spring.csv"


def cost(visitor):
    # In mid-redraw, the page also holds the field that this one replaces.
    return visitor.main.get_by_role("spinbutton", name="Cost per recipient").first


def banner(visitor):
    return visitor.page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app, '::after').content")


def test_work_survives_a_reload_and_a_killed_server_and_no_other_browser_sees_it(visit, table, tmp_path):
    def stored():
        return [json.loads(path.read_text())["work"] for path in tmp_path.glob("campaigns/*/*/work.json")]

    with running_server(tmp_path / "log") as first:
        link_file = tmp_path / "campaigns" / "link.txt"
        assert str(link_file) in first.log.read_text() and not link_file.stat().st_mode & 0o077
        private, visitor = link_file.read_text().strip(), visit("data", first)
        visitor.pick("Customer table")
        visitor.upload("Campaign test", table)
        visitor.page.reload()
        visitor.sees("Using spring.csv, uploaded earlier")
        visitor.press("Read the files")
        visitor.analyse()
        visitor.type("Cost per recipient", 0.25)
        visitor.sees("there is no advice in money without it")
        expect(visitor.verdict).to_have_count(0)
        visitor.go("Send")
        visitor.sees("there is no advice in money without it")
        visitor.type("Order value", 1)
        visitor.go("Results")
        verdict = visitor.verdict.inner_text()
        visitor.page.reload()
        expect(visitor.verdict).to_have_text(verdict)
        expect(cost(visitor)).to_have_value("0.25")

        visitor.go("Send")
        targets = visitor.download_audience(tmp_path / "before").read_bytes()
        until(lambda: [work["page"] for work in stored()] == ["send"])
        # The browser's latest campaign is now another, which must not take this tab's place.
        other = visitor.second_tab(first)
        other.press("Use your own data")
        other.simulate("paper", 200)
        until(lambda: len(stored()) == 2)
        other.page.close()
        assert banner(visitor) == "none"
        family = first.process.children(recursive=True)
        assert first.workers()
        first.process.kill()
        until(lambda: "Not connected" in banner(visitor))
        until(lambda: not any(map(is_alive, family)))

    with running_server(tmp_path / "second log", port=first.port) as second:
        until(lambda: banner(visitor) == "none")
        assert visitor.download_audience(tmp_path / "after").read_bytes() == targets
        visitor.go("Results")
        expect(visitor.verdict).to_have_text(verdict)
        expect(cost(visitor)).to_have_value("0.25")

        link = visitor.page.url.removeprefix(f"{second.url}/")
        assert link.startswith("results?campaign=")
        stranger = visit(link, second)
        stranger.sees("not kept for this browser")
        stranger.sees("No campaign is loaded yet")
        stranger.go("Start")
        stranger.sees("They open in this browser")
        assert "spring" not in stranger.page.content()

        # The link that the first server gave still opens the campaigns of a browser whose cookie is lost.
        visitor.page.close()
        stranger.page.goto(f"{second.url}/owner#{'0' * 64}")
        expect(stranger.page.get_by_text("incomplete or out of date")).to_be_visible()
        owner = visit(private.removeprefix(f"{second.url}/"), second)
        row = owner.main.locator("[class*=st-key-listed-]").filter(has_text="spring.csv")
        expect(row).to_contain_text("from another browser")
        row.get_by_role("button", name="Open").click()
        expect(owner.verdict).to_have_text(verdict)
        owner.page.go_back()
        secret = private.partition("#")[2]
        assert secret not in owner.page.url + first.log.read_text() + second.log.read_text()
    assert "Traceback" not in first.log.read_text() + second.log.read_text()


def test_two_tabs_share_a_campaign_which_start_renames_exports_and_deletes(visit, server, table, tmp_path):
    visitor = visit("data")
    visitor.read_tables(table)
    visitor.analyse()
    tab = visitor.second_tab(server)
    tab.press("Continue with your campaign")
    tab.type("Order value", 1)
    tab.type("Cost per recipient", 0.5)
    expect(cost(visitor)).to_have_value("0.5")
    visitor.settle()
    visitor.type("Cost per recipient", 0.75)
    expect(cost(tab)).to_have_value("0.75")
    tab.page.close()

    visitor.go("Data")
    visitor.simulate("paper", 200)
    visitor.go("Start")
    visitor.settle()
    row = visitor.main.locator("[class*=st-key-listed-]").filter(has_text="800 customers, analysed")
    row.get_by_role("button", name="Rename").click()
    visitor.page.get_by_test_id("stPopoverBody").get_by_role("textbox").fill("*Spring* <b>coupon</b>")
    visitor.page.get_by_role("button", name="Save the name").click()
    expect(row).to_contain_text("*Spring* <b>coupon</b>")
    visitor.settle()
    with visitor.page.expect_download() as started:
        row.get_by_role("button", name="Export").click()
    assert open_project(started.value.path()).economics.cost == 0.75
    row.get_by_role("button", name="Open").click()
    expect(visitor.figure("Treated")).to_have_text(str(pd.read_csv(table)["treatment"].sum()))

    id = visitor.page.url.rpartition("=")[2]
    assert list(server.log.parent.glob(f"campaigns/*/{id}"))
    visitor.go("Start")
    row.get_by_role("button", name="Delete").click()
    visitor.page.get_by_role("button", name="Delete for good").click()
    expect(row).to_have_count(0)
    visitor.sees("200 customers, not analysed yet")
    assert not list(server.log.parent.glob(f"campaigns/*/{id}"))
