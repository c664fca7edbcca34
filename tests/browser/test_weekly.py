"""The guide, from a database to three weekly sends and their grades, with a restart before each."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import running_server
from tests.sending.shop import HORIZON, START, Shop

pytestmark = pytest.mark.slow
DAYS = {6: "2025-04-14", 7: "2025-04-21", 8: "2025-04-28"}
COST = 8


def card(visitor, day):
    return visitor.main.locator(f".st-key-send-{day}")


def files_of(visitor, day, folder):
    labels = "Download the recipients", "All scores (not for the CRM)", "Audit record"
    visitor.settle()
    card(visitor, day).get_by_role("button", name="Files and details").click()
    paths = [
        visitor.download(label, folder, visitor.page.get_by_test_id("stPopoverBody")) for label in labels
    ]
    visitor.page.keyboard.press("Escape")
    expect(visitor.page.get_by_test_id("stPopoverBody")).to_have_count(0)
    return {path.name: path.read_bytes() for path in paths}


def field(visitor, label):
    return visitor.main.get_by_role("spinbutton", name=label)


def analyse_from_a_database(visitor, folder):
    visitor.main.get_by_text("Orders: from a database").click()
    visitor.select("Orders: table or view", "orders")
    visitor.sees("Using orders")
    visitor.upload("Who was in which group", folder / "groups.csv")
    visitor.press("Read the files")
    visitor.sees("Outcomes are orders per week")
    visitor.settle()
    visitor.go("Method")
    visitor.unfold("More settings")
    visitor.select("Horizon", str(HORIZON))
    visitor.analyse()
    visitor.type("Margin", 50)
    visitor.type("Cost per recipient", COST)


def test_three_weekly_sends_outlast_restarts_and_are_graded(visit, tmp_path, monkeypatch):
    shop, cards, files, earned = Shop(), {}, {}, 0
    with closing(sqlite3.connect(tmp_path / "shop.db")) as link:
        shop.orders(HORIZON).to_sql("orders", link, index=False)
    shop.groups.assign(start_date=START).to_csv(tmp_path / "groups.csv", index=False)
    monkeypatch.setenv("SURROGATE_DATABASE_shop", f"sqlite:///{tmp_path}/shop.db")
    visitor = None
    for week, day in DAYS.items():
        shop.orders(week).to_csv(export := tmp_path / f"week{week}.csv", index=False)
        with running_server(tmp_path / f"log{week}", port=visitor and visitor.port) as server:
            if visitor is None:
                visitor = visit("data", server)
                analyse_from_a_database(visitor, tmp_path)
                verdict = visitor.verdict.inner_text()
                visitor.go("Send")
                visitor.pick("A newer export")
                visitor.type("Budget", 1200)
                visitor.slider("Keep a random holdout").press("End")
            else:
                visitor = visitor.second_tab(server, "send")
            expect(field(visitor, "Budget")).to_have_value("1200")
            visitor.upload("Newer orders", export)
            visitor.press("Preview the recipients")
            visitor.sees(f"150 recipients on {day}")
            expect(visitor.button("Download the recipients")).to_have_count(min(len(cards), 1))
            visitor.settle()
            visitor.press("Record this send")
            expect(card(visitor, day)).to_contain_text("150 recipients")
            files[day] = files_of(visitor, day, tmp_path)
            cards[day] = card(visitor, day).inner_text()
            assert {each: card(visitor, each).inner_text() for each in cards} == cards
            visitor.page.close()
        [sent] = [pd.read_csv(path)["Email"] for path in tmp_path.glob(f"*-{day}-recipients.csv")]
        shop.mailings.append((week, sent))
        earned += len(sent) * (20 * shop.effect(sent) - COST)
    chosen = pd.concat(pd.read_csv(path).query("target == 1") for path in tmp_path.glob("*-targets.csv"))
    assert chosen["customer_id"].is_unique and chosen["treatment"].sum() == 450

    with running_server(tmp_path / "log", port=visitor.port) as server:
        visitor = visitor.second_tab(server, "send")
        promised = visitor.count("Profit promised")
        for weeks, status in [(12, f"Interim, after 4 of {HORIZON} weeks"), (15, "Paid off")]:
            shop.orders(weeks).to_csv(export := tmp_path / f"week{weeks}.csv", index=False)
            visitor.upload("Orders since the sends", export)
            visitor.press("Grade the sends")
            expect(card(visitor, DAYS[8])).to_contain_text(status)
            visitor.settle()
        assert visitor.count("Profit earned") == pytest.approx(earned, rel=0.25)
        assert visitor.count("Profit promised") == promised
        expect(visitor.verdict).to_contain_text(f"3 graded sends earned {visitor.count('Profit earned'):,}")
        assert {day: files_of(visitor, day, tmp_path / "again") for day in files} == files
        workbook = visitor.download("As a workbook", tmp_path)
        assert pd.read_excel(workbook, engine="openpyxl")["Email"].equals(sent)
        expect(field(visitor, "Budget")).to_have_value("1200")
        assert visitor.clipped() == []
        visitor.go("Results")
        expect(visitor.verdict).to_have_text(verdict)
    assert not [log for log in tmp_path.glob("log*") if "Traceback" in log.read_text()]
