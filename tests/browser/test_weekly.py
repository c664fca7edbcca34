"""The guide, from a database to a second week's recipients and the audit."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import running_server
from tests.sending.shop import START, Shop

pytestmark = pytest.mark.slow


def test_two_weeks_and_their_audit(visit, tmp_path, monkeypatch):
    shop = Shop()
    with closing(sqlite3.connect(tmp_path / "shop.db")) as link:
        shop.orders(8).to_sql("orders", link, index=False)
    shop.groups.assign(start_date=START).to_csv(tmp_path / "groups.csv", index=False)
    monkeypatch.setenv("SURROGATE_DATABASE_shop", f"sqlite:///{tmp_path}/shop.db")
    with running_server(tmp_path / "log") as server:
        visitor = visit("data", server)
        visitor.main.get_by_text("Orders: from a database").click()
        visitor.select("Orders: table or view", "orders")
        visitor.sees("Using orders")
        visitor.upload("Who was in which group", tmp_path / "groups.csv")
        visitor.press("Read the files")
        visitor.sees("Outcomes are orders per week")
        visitor.settle()
        visitor.analyse()
        visitor.type("Margin", 50)
        visitor.type("Cost per treated customer", 20)

        visitor.go("Audience and report")
        visitor.pick("Everyone in the order log")
        visitor.press("Score these customers")
        visitor.sees("customers scored")
        visitor.settle()
        visitor.slider("Keep a random holdout").press("End")
        visitor.sees("more held out")
        first = pd.read_csv(visitor.download("Download the recipients", tmp_path))
        assert pd.read_excel(visitor.download("As a workbook", tmp_path), engine="openpyxl").equals(first)
        targets = visitor.download("Download the audience", tmp_path)
        assert first["Email"].tolist() == pd.read_csv(targets).query("treatment == 1")["customer_id"].tolist()
        visitor.settle()
        visitor.press("Save the model")
        expect(visitor.button("Download the model")).to_be_visible()

        shop.mailings.append((8, first["Email"]))
        for weeks in (9, 16):
            shop.orders(weeks).to_csv(tmp_path / f"week{weeks}.csv", index=False)
        visitor.go("Score again")
        visitor.upload("Newer orders", tmp_path / "week9.csv")
        visitor.upload("Leave out an earlier audience", targets)
        visitor.press("Choose the recipients")
        visitor.sees("population stability index")
        second = pd.read_csv(visitor.download("Download the recipients", tmp_path / "second"))
        assert len(second) and not second["Email"].isin(first["Email"]).any()

        visitor.go("Audit")
        visitor.sees("margin 50%; cost per treated customer 20")
        visitor.press("Grade the decision")
        visitor.sees("Export the orders again on or after 2025-06-30")
        visitor.upload("Audience file", targets)
        visitor.upload("Newer orders", tmp_path / "week16.csv")
        visitor.press("Grade the decision")
        visitor.sees("The earlier decision paid off")
        visitor.sees("over 8 weeks from 2025-04-28")
        assert visitor.clipped() == []
    assert "Traceback" not in server.log.read_text()
