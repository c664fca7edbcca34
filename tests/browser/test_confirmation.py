import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import ROOT
from tests.data.test_events import EVENTS, GROUPS, ORDERS

SAMPLES = ROOT / "sample_data"

pytestmark = pytest.mark.slow


def test_settings_survive_a_page_change_and_a_corrected_upload(visit, tmp_path):
    table = pd.read_csv(SAMPLES / "experiment.csv", nrows=600)
    table["treatment"] = table["treatment"].map({0: "A", 1: "B"})
    table.to_csv(tmp_path / "test.csv", index=False)
    table[:500].to_csv(tmp_path / "corrected.csv", index=False)
    visitor = visit("data")
    visitor.read_tables(tmp_path / "test.csv")
    visitor.answer("B")
    visitor.sees("with 'B' in column 'treatment' were left alone")
    visitor.change("Control", "Label of those left alone", "A")
    visitor.sees("with 'A' in column 'treatment' were left alone")
    visitor.sees("takes the offer to be free")
    money = {"Margin": 30, "Order value": 40, "Cost per recipient": 7, "Budget": 700}
    for label, value in money.items():
        visitor.type(label, value)
    visitor.type("Offer periods", 10)
    visitor.type("Offer periods", "")
    expect(visitor.main.get_by_role("spinbutton", name="Offer periods")).to_have_value("")
    visitor.analyse()

    visitor.go("Data")
    visitor.pick("Customer table")
    visitor.sees("Using test.csv")
    expect(visitor.button("Read the files")).to_be_enabled()
    visitor.read_tables(tmp_path / "corrected.csv")
    visitor.sees("Loaded: corrected.csv")
    visitor.sees(f"The {(table[:500]['treatment'] == 'A').sum()} customers with 'A'")
    visitor.analyse()
    for label, value in money.items():
        expect(visitor.main.get_by_role("spinbutton", name=label)).to_have_value(str(value))
    visitor.go("Start")
    expect(visitor.main.locator("[class*=st-key-listed-]")).to_have_count(1)
    expect(visitor.button("See results on a sample")).to_be_visible()


def test_one_workbook_supplies_both_files(visit, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "campaign.xlsx") as writer:
        pd.read_csv(SAMPLES / "history.csv", nrows=400).to_excel(writer, sheet_name="Past", index=False)
        pd.read_csv(SAMPLES / "experiment.csv", nrows=300).to_excel(writer, sheet_name="Test", index=False)
    visitor = visit("data")
    visitor.read_tables(book, book)
    visitor.sees("Which one holds the campaign test?")
    visitor.answer("Test")
    visitor.sees("For the campaign test: sheet 'Test'. For the past customers: sheet 'Past'.")
    assert (visitor.count("Past customers"), visitor.count("Treated") + visitor.count("Control")) == (
        400,
        300,
    )


def test_the_simulator_keeps_typed_sizes(visit):
    visitor = visit("data")
    visitor.pick("Simulate")
    typed = {"Customers in the test": 700, "Weeks observed so far": 4, "Horizon, in weeks": 12}
    for label, value in typed.items():
        visitor.type(label, value)
    visitor.select("Scenario", "one-segment:")
    visitor.go("Method")
    visitor.go("Data")
    visitor.press("Simulate the campaign")
    visitor.sees("12 weeks: 4 observed")
    assert visitor.count("Treated") + visitor.count("Control") == 700


def test_an_event_log_gives_signals_that_can_be_cleared(visit, tmp_path):
    visitor = visit("data")
    for label, frame in {"Orders": ORDERS, "Who was in": GROUPS, "Visits and other": EVENTS}.items():
        frame.to_csv(path := tmp_path / f"{label}.csv", index=False)
        visitor.upload(label, path)
    visitor.press("Read the files")
    visitor.sees("Events are counted as early signals")
    form = visitor.statement_form("Signals")
    form.get_by_test_id("stMultiSelect").get_by_role("button", name="Clear all").click()
    form.get_by_role("button", name="Apply").click()
    visitor.sees("No early signals")
