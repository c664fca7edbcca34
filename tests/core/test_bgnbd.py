from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from surrogate_core.estimation.imputation.bgnbd import BgNbd, Purchases, fit_bgnbd, fit_without_covariates

NO_SLOPES = np.zeros((3, 0))


def purchases(table, covariates=()):
    columns = (table[name].to_numpy(dtype=float) for name in ("frequency", "recency", "T"))
    return Purchases(*columns, table[list(covariates)].to_numpy(dtype=float))


def one_customer(frequency, recency, age):
    return Purchases(*np.array([[frequency], [recency], [age]], dtype=float), np.zeros((1, 0)))


def test_cdnow_gives_the_published_parameters():
    folder = Path(find_spec("lifetimes").origin).parent / "datasets"
    data = purchases(pd.read_csv(folder / "cdnow_customers_summary.csv"))
    published, ours = [0.243, 4.414, 0.793, 2.426], fit_bgnbd(data)
    assert fit_without_covariates(data) == pytest.approx(published, abs=2e-3)
    assert [ours.r, ours.alpha, ours.a, ours.b] == pytest.approx(published, abs=2e-3)
    # The worked example of Fader, Hardie and Lee (2005).
    assert ours.expected_purchases(one_customer(2, 30.43, 38.86), 39)[0] == pytest.approx(1.226, abs=1e-3)


def test_covariate_fit_matches_the_reference():
    data = purchases(pd.read_csv(Path(__file__).parent / "reference" / "bgnbd_input.csv.gz"), ["z1", "z2"])
    model = fit_bgnbd(data)
    assert [model.r, model.alpha, model.a, model.b] == pytest.approx(
        [1.1456, 1.8901, 1.2647, 4.8799], abs=1e-3
    )
    assert model.slopes.ravel() == pytest.approx([0.4602, 0.1983, -0.2318, -0.0712, 0.2711, 0.2112], abs=1e-3)
    assert model.log_likelihood(data)[0] == pytest.approx(-52666.21, abs=0.01)


def test_forecast_where_lifetimes_gives_nan():
    model = BgNbd(0.11, 2.24, 0.31, 0.5, NO_SLOPES)
    assert model.expected_purchases(one_customer(0, 0, 1), 30)[0] == pytest.approx(0.5646, abs=1e-4)


@pytest.mark.parametrize(("a", "b", "frequency"), [(1, 2, 0), (1, 1, 3), (0.4, 1, 0), (2, 5, 900)])
def test_forecast_equals_numerical_integration(a, b, frequency):
    r, alpha, age, periods = 0.8, 1.5, 3, 7

    def if_alive(quantile):
        churn = stats.beta.ppf(quantile, a, b + frequency)
        return -np.expm1(-(r + frequency) * np.log1p(churn * periods / (alpha + age))) / churn

    alive = 1 / (1 + a / (b + frequency - 1)) if frequency else 1
    customer = one_customer(frequency, age if frequency else 0, age)
    forecast = BgNbd(r, alpha, a, b, NO_SLOPES).expected_purchases(customer, periods)[0]
    assert forecast == pytest.approx(alive * integrate.quad(if_alive, 0, 1)[0], rel=1e-4)
