import pandas as pd
import pytest
from playwright.sync_api import expect

from surrogate_core.simulation.frames import experiment_frame
from surrogate_core.simulation.offers import simulate_offers

pytestmark = pytest.mark.slow


def test_two_offers_from_upload_to_recipients(visit, tmp_path):
    drawn, _ = simulate_offers({"mail": ("additive", 3), "voucher": ("two-channels", 2)}, 1500)
    labels = pd.Series(["mail", "voucher", "Holdout"]).to_numpy()[drawn.experiment.offer]
    experiment_frame(drawn.experiment).assign(treatment=labels).to_csv(tmp_path / "test.csv", index=False)
    visitor = visit("data")
    visitor.read_tables(tmp_path / "test.csv")
    visitor.sees("which treated arm should be compared with 'Holdout'")
    visitor.press("Continue")
    visitor.sees("500 got 'mail' and 500 got 'voucher'")
    visitor.analyse()
    visitor.type("Order value", 1)
    for place, cost in enumerate(["4", "3"]):
        field = visitor.main.locator(f".st-key-offer-{place}").get_by_role("spinbutton").first
        field.fill(cost)
        field.press("Enter")
        visitor.settle()
    expect(visitor.verdict).to_contain_text("of 1,500 customers")
    visitor.sees("'mail' costs 4.00 per contact. 'voucher' costs 3.00 per contact.")
    visitor.open_tab("Alternatives")
    visitor.sees("The mix against the alternatives")
    visitor.go("What-if")
    visitor.sees("Profit against budget")
    recipients, cost = visitor.count("Recipients"), visitor.count("Cost")
    visitor.go("Send")
    sent = pd.read_csv(visitor.download_audience(tmp_path, "Download the recipients"))
    assert set(sent["offer"]) == {"mail", "voucher"} and len(sent) == recipients
    assert sent["offer"].map({"mail": 4, "voucher": 3}).sum() == cost
