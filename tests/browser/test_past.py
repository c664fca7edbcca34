import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_past_campaigns_turn_waiting_into_a_decision(visit):
    visitor = visit("data")
    visitor.pick("Sample")
    visitor.main.locator(".st-key-sample-past").get_by_role("button").click()
    visitor.sees("Past campaigns (8 chosen, switched off)")
    visitor.analyse()
    expect(visitor.verdict).to_contain_text("Wait, and come back")
    visitor.main.get_by_text("Learn from 8 past campaigns").click()
    expect(visitor.verdict).to_contain_text(re.compile(r"Send to [\d,]+ of"))
    visitor.sees("of the advice rests on the 8 past campaigns")
    visitor.go("What-if")
    visitor.open_tab("When to decide")
    visitor.unfold("Deciding early in past campaigns")
    visitor.sees("Deciding at week 3 would have been right in")
    visitor.pick("5")
    visitor.sees("The range projected at week 5")
