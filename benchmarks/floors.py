"""Floors under the accuracy of the default method. They take minutes, so `make floors` runs them apart."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import accuracy, planning, planted, real, stages, verdicts


def mean_share(scenario: str, method: str) -> float:
    return float(
        np.mean([accuracy.replication(scenario, None, method, seed)[0]["AUTOC"] for seed in range(20)])
    )


@pytest.mark.parametrize("scenario", ["one-segment", "non-monotone", "category"])
def test_recommended_leads_the_papers_method(scenario: str) -> None:
    assert mean_share(scenario, "recommended") > mean_share(scenario, "separate + causal forest") + 0.08


def test_few_false_verdicts_and_intervals_that_cover() -> None:
    runs = pd.DataFrame(
        verdicts.simulated(scenario, share, seed, 1000)[0]
        for scenario, share in verdicts.NULLS
        for seed in range(50)
    )
    assert runs[["false win", "proved and wrong"]].mean().max() <= 0.05
    assert runs[["average effect", "GATEs", "AUTOC", "profit", "lead"]].mean().min() >= 0.89


def test_the_default_is_level_with_a_t_learner_on_a_wide_table() -> None:
    ours, peer = (
        np.mean([stages.shares("wide tangled", method, seed)[0]["AUTOC"] for seed in range(3)])
        for method in ("recommended", "LightGBM T-learner")
    )
    assert ours >= peer


def test_campaigns_planted_on_real_purchases() -> None:
    runs = pd.DataFrame(
        real.planted_run("cdnow", cohort, outcome, kind, "one channel", 50, "recommended")[0]
        for cohort in planted.COHORTS
        for outcome in planted.OUTCOMES
        for kind in planted.KINDS
    )
    assert runs["gain"].sum() > 0.7 * runs["best"].sum()
    assert runs["size"].mean() == pytest.approx(1, abs=0.25)


def test_a_list_of_the_planned_size_is_worth_having() -> None:
    """Four draws of a share whose mean should be 0.75."""
    assert np.mean([planning.list_share("age", seed)[0]["share"] for seed in range(4)]) > 0.6
