from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, RidgeCV

import surrogate_core as sc
from surrogate_core.estimation.imputation.proxies import proxy
from surrogate_core.estimation.imputation.regression import lifetimes_of
from surrogate_core.estimation.models.features import Encoder
from surrogate_core.estimation.models.ridge import fit_ridge
from surrogate_core.estimation.study import prepare

DATA = sc.simulate("paper", history_customers=3000, seed=3)


def proxy_of(name, experiment=DATA.experiment, history=DATA.history, **settings):
    study = prepare(experiment, history, 10, 0)
    return study.restore(proxy(name, 3, study.panel, study.treated, study.history, sc.Settings(**settings)))


def scrambled_after(t0):
    outcomes = DATA.experiment.outcomes.copy()
    outcomes[:, t0:] = np.random.default_rng(0).permutation(outcomes[:, t0:])
    return replace(DATA.experiment, outcomes=outcomes)


@pytest.mark.parametrize(
    ("name", "imputer"),
    [
        ("separate", "linear"),
        ("separate", "trees"),
        ("single", "linear"),
        ("bgnbd", "linear"),
        ("myopic", "linear"),
    ],
)
def test_periods_after_t0_leave_the_proxy_unchanged(name, imputer):
    before = proxy_of(name, imputer=imputer)
    assert np.array_equal(before, proxy_of(name, scrambled_after(3), imputer=imputer))
    assert np.corrcoef(before, DATA.experiment.outcomes.sum(axis=1))[0, 1] > 0.8


def test_with_a_fixed_t0_later_periods_leave_the_recommended_score_unchanged():
    before, after = (
        sc.analyze(each, DATA.history, sc.Settings(t0=3)) for each in (DATA.experiment, scrambled_after(3))
    )
    assert np.array_equal(before.result().scores, after.result().scores)


def test_linear_imputers_follow_the_papers_regressions():
    def terms(cohort):
        x, early = cohort.covariates.to_numpy(), cohort.outcomes[:, :3]
        return np.hstack([x, x.prod(axis=1, keepdims=True), early, early * x[:, :1], early * x[:, 1:]])

    def predicted(target):
        return LinearRegression().fit(terms(DATA.history), target).predict(terms(DATA.experiment))

    total = DATA.history.outcomes.sum(axis=1)
    last = np.array([max(np.flatnonzero(row), default=0) + 1 for row in DATA.history.outcomes])
    for name, expected in [
        ("single", predicted(total)),
        ("separate", predicted(last) * predicted(total / last)),
    ]:
        # Ours are lightly penalized, and clip the most extreme covariates.
        assert np.median(np.abs(proxy_of(name) - expected)) < 0.02 * expected.std()


def test_any_regressor_can_impute():
    def inputs(cohort):
        # Every model sees a number as the nearest of the experiment's knots.
        traits = Encoder(DATA.experiment.covariates).encode(cohort.covariates).values
        return np.hstack([traits, cohort.outcomes[:, :3]])

    model = LinearRegression().fit(inputs(DATA.history), DATA.history.outcomes.sum(axis=1))
    gaps = proxy_of("single", imputer=LinearRegression()) - model.predict(inputs(DATA.experiment))
    assert np.median(np.abs(gaps)) < 0.02


def test_lifetime_is_the_last_purchase_unless_recorded():
    panel = prepare(DATA.experiment, DATA.history, 4, 0).history.take(slice(3))
    panel = replace(panel, outcomes=np.array([[0, 0, 0, 0], [1, 0, 2, 0], [0, 0, 0, 5.0]]))
    assert lifetimes_of(panel).tolist() == [1, 3, 4]
    assert lifetimes_of(replace(panel, lifetime=np.array([2, np.nan, 9]))).tolist() == [2, 4, 4]


def test_without_history_a_customers_own_later_periods_do_not_reach_their_proxy():
    control = np.flatnonzero(~DATA.experiment.treated)[0]
    outcomes = DATA.experiment.outcomes.copy()
    outcomes[control, 3:] += 500
    before, after = (
        proxy_of("separate", replace(DATA.experiment, outcomes=each), None)
        for each in (DATA.experiment.outcomes, outcomes)
    )
    assert before[control] == after[control]
    assert not np.array_equal(before, after)


def test_ridge_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    design, weights = rng.normal(size=(3000, 6)), rng.uniform(0.5, 2, 3000)
    outcome = design @ np.arange(6) + 4 + rng.normal(size=3000)
    for free, reference, tolerance in [(6, LinearRegression(), 1e-9), (2, RidgeCV(), 0.01)]:
        reference.fit(design, outcome, sample_weight=weights)
        assert fit_ridge(design, outcome, weights, free).coefficients == pytest.approx(
            reference.coef_, abs=tolerance
        )
