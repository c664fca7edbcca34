"""A small project that fills every part of the saved format."""

from dataclasses import replace

import numpy as np

from surrogate_core.analysis.run import analyze, score_customers
from surrogate_core.analysis.sweep import sweep_t0
from surrogate_core.domain.campaign import Campaign, Enrolment, Reconciliation, Tally
from surrogate_core.domain.choices import Choices, Roles
from surrogate_core.domain.design import Design
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.policy.economics import Economics
from surrogate_core.project.description import Files
from surrogate_core.project.project import Pin, Project, ScoredList
from surrogate_core.simulation.campaigns import simulate, simulate_customers


def example_project():
    drawn = simulate("category", customers=100, history_customers=100, horizon=3, observed_periods=2)
    covariates = drawn.experiment.covariates.copy()
    covariates.loc[:4, ["x1", "region"]] = np.nan
    experiment = replace(
        drawn.experiment,
        covariates=covariates,
        propensity=np.full(100, 0.5),
        coupons_used=drawn.experiment.treated * drawn.experiment.outcomes[:, 0],
        order_value=19.9,
        design=Design(np.arange(100), np.arange(100) % 2),
        current_rule=covariates["x2"].to_numpy() > 0,
    )
    reconciliation = Reconciliation(
        9, (Tally("outcomes", True, 7, 5, 99.5), Tally("refunded", False, 2, 1, -8.0))
    )
    campaign = Campaign(
        experiment,
        drawn.history,
        reconciliation,
        ("These customers are simulated.",),
        Choices(Roles(ignore=("name",), in_money=False)),
        Enrolment(True, True, 0, True, False),
    )
    settings, economics = (
        Settings(["recommended", "long-term"], seed=3),
        Economics(20, 0.4, 1, 0.1, budget=50),
    )
    analysis = analyze(experiment, drawn.history, settings)
    customers, _ = simulate_customers("category", 10)
    scored = score_customers(experiment, drawn.history, customers, settings)[Method()]
    return Project(
        campaign,
        settings,
        economics,
        analysis,
        tuple(sweep_t0(analysis, [1])),
        (Pin("Dearer", replace(economics, cost=2)),),
        customers,
        scored,
        0.1,
        Files("my campaign.csv"),
        Choices(Roles(ignore=("name",))),
        lists=(ScoredList(customers, scored, "spring.csv", ("A note.",), Files(score="spring.csv")),),
    )
