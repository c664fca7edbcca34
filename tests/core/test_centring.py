import numpy as np
import pandas as pd
import pytest

from surrogate_core.estimation.models.centring import Profiles, Units
from surrogate_core.estimation.models.features import Encoder


@pytest.mark.parametrize("slope", [2e-5, 1e-4, 1e-3])
@pytest.mark.parametrize("seed", range(3))
def test_a_lone_useless_covariate_adds_no_noise(slope, seed):
    """The baseline is then nearly constant, and nearly a line in that covariate."""
    rng, rows = np.random.default_rng(seed), np.arange(2500)
    ages, outcome = pd.DataFrame({"age": rng.integers(18, 80, 2500) * 1.0}), rng.normal(size=2500)
    features = Encoder(ages).encode(ages)
    baseline = np.exp(slope * features.values[:, 0].astype(float))
    units = Units(Profiles(features, baseline), rows % 2 == 0, np.full(2500, 0.5))
    assert units.effect_scores(outcome, rows % 5).std() == pytest.approx(2 * outcome.std(), rel=0.01)
