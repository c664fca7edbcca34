import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def click_point(visitor, place, label="limit"):
    point = visitor.main.locator("[class*=st-key-chart-profit_against_extra] .scatterlayer .point").nth(place)
    # The chart takes clicks on a layer above its points, and gives them to the point whose label shows.
    point.hover(force=True)
    expect(visitor.main.locator(".hovertext")).to_contain_text(label)
    visitor.page.mouse.down()
    visitor.page.mouse.up()


def test_a_click_on_the_trade_sets_the_limit(visit):
    visitor = visit("data")
    visitor.settle()
    visitor.pick("Sample")
    visitor.sees("Sale e-mails")
    visitor.main.locator(".st-key-sample-guardrail button").click()
    visitor.sees("Loaded: Sale e-mails")
    visitor.analyse()
    visitor.sees("A guardrail rises")
    everyone = visitor.count("Recipients")
    visitor.go("What-if")
    visitor.sees("The advice at every margin and cost")
    visitor.unfold("Trade profit against a guardrail")
    click_point(visitor, 4)
    visitor.sees("Who is spared")
    visitor.settle()
    limit = visitor.main.get_by_role("spinbutton", name="Limit on extra")
    visitor.sees(f"Your limit is {limit.input_value()},")
    assert 0 < visitor.count("Recipients") < everyone
    click_point(visitor, -2, "no limit")
    expect(limit).to_have_value("")
    expect(visitor.figure("Recipients")).to_have_text(f"{everyone:,}")
