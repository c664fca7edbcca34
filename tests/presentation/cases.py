"""Small analyses, fitted once for the tests of presentation, saving and the command line."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from surrogate_core.analysis.run import analyze
from surrogate_core.analysis.sweep import sweep_t0
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.settings import Settings
from surrogate_core.policy.economics import Economics
from surrogate_core.project.project import Pin, Project
from surrogate_core.report import charts
from surrogate_core.simulation.campaigns import simulate

MONEY = Economics(order_value=40, margin=0.3, cost=12)
HTML = '<img src=x onerror="window.ran=1"></script><a href="x">link</a>'
IMAGE = "![x](x.png) $x$ %{y}"
FORMULA = "=SUM(1+1)"
HOSTILE_IDS = ["=1+1", "'=1+1", "-2+3", "@A1", "00123", "-5", "'-5", "a;=1+1", "1234567890123456789", "NA"]


@cache
def clear_case():
    """A third of customers respond strongly. Every name, level and source is hostile."""
    drawn = simulate("one-segment", customers=2000, history_customers=800, horizon=5, strength=3, seed=1)

    def renamed(covariates):
        level = pd.array(np.where(covariates["x4"] > -0.5, "00123", "<b>no</b>"), dtype="str")
        names = {"x3": HTML, "x4": IMAGE, "x1": FORMULA}
        return covariates.assign(x4=level)[["x1", "x2", "x3", "x4"]].rename(columns=names)

    experiment = replace(
        drawn.experiment,
        ids=np.array([*HOSTILE_IDS, *drawn.experiment.ids[len(HOSTILE_IDS) :]], dtype=object),
        covariates=renamed(drawn.experiment.covariates),
        current_rule=drawn.experiment.covariates["x5"].to_numpy() > 0,
        source=HTML,
    )
    history = replace(drawn.history, covariates=renamed(drawn.history.covariates), source=FORMULA)
    settings = Settings(imputation=["recommended", "long-term"])
    analysis = analyze(experiment, history, settings)
    pins = (Pin(FORMULA, MONEY), Pin(HTML, replace(MONEY, budget=500)))
    campaign = Campaign(experiment, history, notes=(HTML,))
    return Project(campaign, settings, MONEY, analysis, tuple(sweep_t0(analysis, [1, 2])), pins)


@cache
def projected_case():
    """Two of five periods are observed, so the first method asked for fails."""
    drawn = simulate("paper", customers=600, history_customers=400, horizon=5, observed_periods=2)
    settings = Settings(imputation=["long-term", "recommended", "myopic"])
    analysis = analyze(drawn.experiment, drawn.history, settings)
    return Project(Campaign(drawn.experiment, drawn.history), settings, MONEY, analysis)


@cache
def waiting_case():
    """Two of ten weeks are observed, at a cost that leaves the choice open."""
    drawn = simulate("one-segment", customers=1500, history_customers=600, observed_periods=2)
    experiment = replace(drawn.experiment, period_length="week")
    analysis = analyze(experiment, drawn.history)
    even = MONEY.order_value * MONEY.margin * analysis.average_effect().estimate
    economics = replace(MONEY, cost=round(even, 2))
    project = Project(Campaign(experiment, drawn.history), analysis.settings, economics, analysis)
    assert project.plan.on_hold and project.plan.today.recipients.any()
    return project


@cache
def bare_case():
    """No effect, no covariates, no history and one outcome."""
    drawn = simulate("no-effect", customers=300, history_customers=100, horizon=1).experiment
    experiment = replace(drawn, covariates=drawn.covariates.iloc[:, :0], true_effect=None)
    return Project(Campaign(experiment), analysis=analyze(experiment))


def every_chart(project):
    analysis, economics = project.analysis, project.economics
    of_ranking = [
        "gates",
        "toc",
        "toc_comparison",
        "blend",
        "drivers",
        "profile",
        "course",
        "gates_comparison",
    ]
    of_money = ["policy", "profit_curve", "projection", "action_map", "break_even", "rule", "improvement"]
    found = [
        *(getattr(charts, f"{name}_chart")(analysis) for name in of_ranking),
        *(getattr(charts, f"{name}_chart")(analysis, economics) for name in of_money),
        *charts.comparison_charts(analysis, economics),
        *charts.sweep_charts(project.sweep or [analysis], economics),
        *map(charts.evidence_chart, analysis.findings),
        *charts.short_and_long_charts(analysis),
        *charts.arm_charts(analysis.experiment, analysis.history),
    ]
    return [chart for chart in found if chart is not None]
