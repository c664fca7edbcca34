from dataclasses import replace

import numpy as np
import pytest

from surrogate_core.policy.economics import Economics
from surrogate_core.report.answer import answer
from surrogate_core.report.verdict import describe_plan
from tests.presentation.cases import MONEY, bare_case, clear_case, projected_case, waiting_case

PRICES = [
    Economics(),
    MONEY,
    replace(MONEY, cost=0.01, currency="EUR"),
    replace(MONEY, cost=0.01, budget=1),
    replace(MONEY, cost=500),
    replace(MONEY, budget=0),
    replace(MONEY, rule="positive-effect"),
    replace(MONEY, decide_now=True),
]


@pytest.mark.parametrize("case", [clear_case, projected_case, waiting_case, bare_case])
def test_the_answer_is_short_and_loses_no_note(case):
    project = case()
    for economics in [project.economics, *PRICES]:
        plan = project.analysis.plan(economics)
        short, full = answer(project.analysis, plan), describe_plan(project.analysis, plan)
        assert len(short.sentence.split()) <= 30, short.sentence
        assert {full.sentence, *full.notes} <= {*short.cautions, *short.reasons}


def test_the_answer_gives_the_count_and_the_total_with_its_currency():
    analysis = clear_case().analysis
    plan = analysis.plan(replace(MONEY, currency="$"))
    assert answer(analysis, plan).sentence.startswith(
        f"Send to {plan.recipients.sum():,} of 2,000 customers: "
        f"that should add about ${plan.profit.estimate:,.0f} in profit"
    )


def test_a_forecast_is_named_beside_the_answer():
    project = waiting_case()
    short = answer(project.analysis, project.plan)
    assert short.sentence.startswith(f"Wait, and come back after week {project.plan.timing.until}:")
    assert "Only 2 of 10 weeks are observed" in short.cautions[-1]
    assert not short.firm


def test_a_tight_budget_is_said_to_hold_profit_back():
    analysis = clear_case().analysis
    free = analysis.plan(MONEY)
    tight, loose = (analysis.plan(replace(MONEY, budget=share * free.cost)) for share in (0.2, 2))
    without = f"{free.recipients.sum():,} customers should add about {free.profit.estimate:,.0f}."
    assert (
        f"Your budget holds profit back. Without it, sending to {without}" in answer(analysis, tight).cautions
    )
    assert "holds profit back" not in " ".join(answer(analysis, loose).cautions)


def test_the_loss_from_sending_to_all_names_those_whom_it_counts():
    analysis = clear_case().analysis
    plan = analysis.plan(replace(MONEY, cost=900), allowed=np.arange(2000) < 225)
    assert (
        f"all 225 not left out would lose about {-plan.gains[:225].sum():,.0f} "
        in answer(analysis, plan).sentence
    )
