import re

import pytest

pytestmark = pytest.mark.slow


def plain_difference(visitor):
    visitor.open_tab("How the list was made")
    return float(re.search(r"not adjusted for traits, is (-?[\d.]+)", visitor.main.inner_text())[1])


def test_hillstrom_asks_for_its_outcome_and_two_arms(visit, public_data):
    visitor = visit("data")
    visitor.read_tables(public_data / "hillstrom.csv")
    visitor.sees("Which column is the outcome?")
    visitor.sees("which treated arm should be compared with 'No E-Mail'")
    visitor.settle()
    visitor.main.get_by_role("button", name="Remove Mens E-Mail").click()
    visitor.answer("visit")
    visitor.analyse()
    assert plain_difference(visitor) == 0.0452
    assert float(visitor.figure("Average effect").inner_text()) == pytest.approx(0.0452, abs=0.0032)
    visitor.open_tab("Checks")
    visitor.sees("checks passed")
    visitor.go("What-if")
    visitor.open_tab("When to decide")
    visitor.sees("measured only once")
