import tomllib

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import RESULT_PAGES

pytestmark = pytest.mark.slow
TYPED = {"Order value": 45, "Margin": 40, "Cost per recipient": 2, "Discount": 5, "Offer weeks": 2}
TYPED["Budget"] = 5000
UNDER_MORE = {"Largest share to send to": 60, "Yearly discount rate": 8}


def test_every_money_input_is_carried_through_all_pages(visit, tmp_path):
    visitor = visit()
    page = visitor.page
    visitor.press("See results on a sample")
    expect(visitor.verdict).to_be_visible()
    visitor.settle()
    visitor.select("The offer", "A percentage off for a set time")
    for label, value in TYPED.items():
        visitor.type(label, value)
    visitor.press("More")
    for role, fields in [
        ("spinbutton", UNDER_MORE),
        ("textbox", {"Currency": "$", "Name of the offer": "Spring"}),
    ]:
        for label, value in fields.items():
            visitor.settle()
            page.get_by_role(role, name=label).fill(str(value))
            page.get_by_role(role, name=label).press("Enter")
    page.keyboard.press("Escape")
    visitor.settle()
    sentence, cost = visitor.verdict.inner_text(), visitor.figure("Cost").inner_text()
    visitor.sees("with Spring")
    assert "within 10 weeks" in sentence and cost.startswith("$4,9")

    for title in [*RESULT_PAGES, "Results"]:
        visitor.go(title)
        visitor.settle()
        if title == "Send":
            expect(visitor.verdict).to_contain_text(f"a cost of {cost}")
        if title in ("Results", "What-if"):
            expect(visitor.verdict).to_have_text(sentence)
            expect(visitor.figure("Cost")).to_have_text(cost)
    expect(page.get_by_role("spinbutton", name="Budget")).to_have_value("5000")

    visitor.go("What-if")
    visitor.unfold("Pin and compare scenarios")
    for place, name in enumerate(("Thrifty", "Other")):
        visitor.main.get_by_role("textbox", name="Name of this scenario").fill(name)
        visitor.press("Pin scenario")
        expect(visitor.main.locator(f".st-key-pin-{place}")).to_contain_text(name)
        visitor.slider("Margin").press("PageUp")
        visitor.settle()
    thrifty = visitor.main.locator(".st-key-pin-0")
    expect(thrifty).to_contain_text(f"Cost: {cost}")
    thrifty.get_by_role("button", name="Use these figures").click()
    expect(visitor.verdict).to_have_text(sentence)
    visitor.settle()
    thrifty.get_by_role("button", name="Remove").click()
    expect(visitor.button("Remove")).to_have_count(1)

    visitor.go("Send")
    saved = tomllib.loads(visitor.download("Settings only", tmp_path).read_text())
    assert saved == {
        "format": 1,
        "data-from": "project.zip",
        "imputation": ["recommended", "separate", "myopic", "long-term"],
        "learner": ["recommended", "t"],
        "order-value": 45,
        "margin": 0.4,
        "cost": 2,
        "discount": 0.05,
        "offer-periods": 2,
        "yearly-rate": 0.08,
        "currency": "$",
        "offer-name": "Spring",
        "budget": 5000,
        "max-share": 0.6,
    }


def test_money_columns_and_a_pair_of_group_columns_are_chosen_in_forms(visit, tmp_path):
    row = np.arange(800)
    treated = np.random.default_rng(0).permutation(row % 2)
    table = pd.DataFrame({"treatment": treated, "region": row % 7, "store_no": row % 11})
    table = table.assign(gm="50%", postage=2, outcome=20 + 30 * treated + row % 3)
    table.assign(outcome="$" + table["outcome"].astype(str)).to_csv(tmp_path / "test.csv", index=False)
    visitor = visit("data")
    visitor.read_tables(tmp_path / "test.csv")
    visitor.unfold("Change columns and rules")
    visitor.select("Margin of each customer", "gm")
    visitor.select("Cost of treating each customer", "postage")
    visitor.press("Apply the changes")
    visitor.sees("The cost of treating each customer is read from 'postage'")
    visitor.analyse()
    expect(visitor.figure("Cost")).to_have_text("$1,600")
    assert visitor.figure("Profit").inner_text()[:4] == "$10,"

    stores = np.random.default_rng(0).integers(0, 2, (7, 11))[row % 7, row % 11]
    table.assign(treatment=stores).to_csv(tmp_path / "stores.csv", index=False)
    visitor.go("Data")
    visitor.read_tables(tmp_path / "stores.csv")
    visitor.sees("77 whole groups of 'region + store_no'")
    visitor.change("Draw", "Column of the groups that were drawn", "There is none")
    visitor.sees("Customers were drawn one by one")
    form = visitor.statement_form("Draw")
    for label, column in [("Column of the groups", "region"), ("Second column", "store_no")]:
        form.get_by_role("combobox", name=label).click()
        visitor.page.get_by_role("option", name=column, exact=True).click()
    form.get_by_role("button", name="Apply").click()
    visitor.sees("77 whole groups of 'region + store_no'")
    table.assign(treatment=stores).to_csv(tmp_path / "later.csv", index=False)
    visitor.read_tables(tmp_path / "later.csv")
    visitor.sees("Loaded: later.csv")
    expect(visitor.main).not_to_contain_text("is dropped")
