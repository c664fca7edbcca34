import numpy as np
import pytest

import surrogate_core as sc
from surrogate_core.inference.ranking import Ranking
from surrogate_core.simulation.scenarios import SCENARIOS


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_closed_form_effect_matches_the_draws(scenario):
    experiment = sc.simulate(scenario, customers=60_000, history_customers=100, strength=2).experiment
    total, truth = experiment.outcomes.sum(axis=1), experiment.true_effect
    for half in (truth >= np.median(truth), truth <= np.median(truth)):
        treated, control = total[half & experiment.treated], total[half & ~experiment.treated]
        error = np.sqrt(treated.var() / len(treated) + control.var() / len(control))
        assert treated.mean() - control.mean() == pytest.approx(truth[half].mean(), abs=3.5 * error)


def test_the_papers_design_has_its_known_effect_and_oracle():
    _, truth = sc.simulate_customers("paper", 400_000)
    assert truth.mean() == pytest.approx(1.69, abs=0.02)
    assert Ranking(truth).autoc(truth)[0][0] == pytest.approx(2.19, abs=0.04)
