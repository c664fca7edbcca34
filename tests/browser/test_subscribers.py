import pytest

from tests.subscribers import base_and_groups

pytestmark = pytest.mark.slow


def test_a_billing_export_leads_to_an_audience_of_current_subscribers(visit, tmp_path):
    base, groups = base_and_groups(3000)
    base["amount"] = (base.pop("monthly_price") * 100).astype(int)
    base.to_csv(tmp_path / "export.csv", index=False)
    groups.to_csv(tmp_path / "groups.csv", index=False)
    visitor = visit("data")
    visitor.pick("Subscriptions")
    visitor.upload("Subscriptions", tmp_path / "export.csv")
    visitor.upload("Who was in which group", tmp_path / "groups.csv")
    visitor.press("Read the files")
    visitor.sees("in whole units or in cents?")
    visitor.answer("Cents")
    visitor.sees("Existing subscribers entered the test on 2025-01-15")
    visitor.sees("12 months: 5 observed, and 7 forecast")
    visitor.analyse()
    visitor.go("Send")
    visitor.pick("Today's subscribers")
    visitor.press("Score these customers")
    visitor.sees(f"the {base['cancel_date'].isna().sum():,} of 3,000 customers who are subscribed")
