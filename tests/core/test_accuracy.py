"""Quick versions of the studies in `benchmarks/`."""

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from benchmarks import accuracy, verdicts
from surrogate_core.domain.settings import LEARNERS

pytestmark = pytest.mark.slow

PAPER_METHOD = "separate + causal forest"


def mean_share(scenario, method, runs, customers=None, measure="AUTOC"):
    return np.mean(
        [accuracy.replication(scenario, customers, method, seed)[0][measure] for seed in range(runs)]
    )


def test_the_papers_method_nears_the_oracle_and_beats_long_term():
    separate = mean_share("paper", PAPER_METHOD, 20)
    assert separate >= 0.80
    assert separate > mean_share("paper", "long-term + causal forest", 20) + 0.1


def test_recommended_on_the_papers_scenario():
    assert mean_share("paper", "recommended", 20) >= 0.96


def test_a_large_experiment_finds_a_late_effect():
    assert mean_share("late-effect", "recommended", 1, 50_000, "profit") > 0.9


@pytest.mark.parametrize("customers", [3000, 16_000], ids=["honest forests", "binned trees"])
def test_every_learner_finds_a_strong_effect(customers):
    data = sc.simulate("one-segment", customers=customers, strength=3)
    others, truth = sc.simulate_customers("one-segment", 3000, strength=3, seed=9)
    scored = sc.score_customers(data.experiment, data.history, others, sc.Settings("myopic", "all", t0=3))
    assert [method.learner for method in scored] == list(LEARNERS)
    for each in scored.values():
        assert np.corrcoef(each.effect, truth)[0, 1] > 0.55, each.method


def test_effects_are_in_true_units_for_every_imputation():
    data = sc.simulate("paper", customers=80_000)
    analysis = sc.analyze(
        data.experiment, data.history, sc.Settings("all", "causal-forest", t0=3), checks=False
    )
    truth = data.experiment.true_effect.mean()
    assert analysis.result(sc.Method("separate", "causal-forest")).scores.mean() > 1.5 * truth
    for result in analysis.results:
        assert analysis.effects(result.method).mean() == pytest.approx(truth, rel=0.2), result.method


def test_power_on_one_segment():
    assert all(verdicts.simulated("one-segment", 0.5, seed, 20_000)[0]["proved target"] for seed in range(2))


def test_a_true_win_is_recognised_in_a_small_test():
    runs = pd.DataFrame(verdicts.simulated("paper", 0.5, seed)[0] for seed in range(10))
    assert runs["truly wins"].all()
    assert runs["likely target"].mean() >= 0.7
