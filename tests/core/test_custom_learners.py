"""Regressors and EconML estimators as learners, and a custom imputer in the recommended method."""

import pickle
from dataclasses import dataclass, replace
from threading import Lock

import cloudpickle
import numpy as np
import pytest
from econml.dml import CausalForestDML, LinearDML
from econml.dr import DRLearner
from econml.grf import CausalForest, RegressionForest
from econml.metalearners import TLearner, XLearner
from econml.policy import DRPolicyForest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import surrogate_core as sc
from surrogate_core.domain.settings import Unsaved
from tests.sending.terms import compare_terms

DATA = sc.simulate("paper", customers=1500, history_customers=1000, strength=2)
FRESH, TRUTH = sc.simulate_customers("paper", 1000, strength=2, seed=1)


@dataclass
class LeastSquares:
    """It has no base class, hash or weights, and `fit` returns nothing."""

    def fit(self, x, y):
        self.slopes = np.linalg.lstsq(np.c_[np.ones(len(x)), x], y)[0]

    def predict(self, x):
        return np.c_[np.ones(len(x)), x] @ self.slopes


def forest(**options):
    return RandomForestRegressor(8, min_samples_leaf=60, **options)


def settings(learner, **others):
    return sc.Settings("separate", learner, t0=3, **others)


def scores(chosen, **helpers):
    analysis = sc.analyze(DATA.experiment, DATA.history, chosen, checks=False, **helpers)
    assert not analysis.failures
    return np.array([result.scores for result in analysis.results])


@pytest.mark.parametrize(
    "learner",
    [
        Ridge(),
        LeastSquares(),
        make_pipeline(FunctionTransformer(lambda x: x / 2), KNeighborsRegressor(200)),
        TLearner(models=Ridge()),
        XLearner(models=Ridge()),
        LinearDML(model_y=Ridge(), model_t=Ridge()),
        CausalForestDML(model_y=Ridge(), model_t=DummyClassifier(), discrete_treatment=True, n_jobs=1),
        DRLearner(model_regression=Ridge(), model_propensity=DummyClassifier()),
        DRPolicyForest(
            model_regression=Ridge(),
            model_propensity=DummyClassifier(),
            n_estimators=20,
            min_samples_leaf=40,
            n_jobs=1,
        ),
        CausalForest(20, min_samples_leaf=40, n_jobs=1),
        RegressionForest(20, min_samples_leaf=40, n_jobs=1),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_any_learner_ranks_and_is_left_as_it_was(learner, monkeypatch):
    compare_terms(monkeypatch, FRESH.covariates)
    before, model = cloudpickle.dumps(learner), sc.fit(DATA.experiment, DATA.history, settings(learner))
    effect = model.predict(FRESH).effect
    assert model.method == sc.Method("separate", type(learner).__name__)
    assert np.corrcoef(effect, TRUTH)[0, 1] > 0.5
    assert 0.3 < effect.mean() / TRUTH.mean() < 1.5
    assert [step.operation for step in model.program.steps].count("python") == 1
    assert np.array_equal(pickle.loads(cloudpickle.dumps(model)).predict(FRESH).effect, effect)
    assert cloudpickle.dumps(learner) == before


def test_learners_are_named_after_their_class_and_compared_by_content():
    chosen = settings([Ridge(1), "t", Ridge(1e4), LeastSquares()])
    assert [method.learner for method in chosen.methods] == ["Ridge", "t", "Ridge 2", "LeastSquares"]
    assert chosen.only(chosen.methods[2]).custom_learners["Ridge 2"].alpha == 1e4
    assert replace(chosen, seed=1).methods == chosen.methods
    assert len({settings(Ridge(1)), settings(Ridge(1)), settings(Ridge(2))}) == 2


def test_the_cache_tells_estimators_apart_by_content():
    cache, ridge = sc.Cache(), Ridge(1)
    first = scores(settings(ridge), cache=cache)
    second = scores(settings(ridge.set_params(alpha=1e4)), cache=cache)
    assert not np.array_equal(first, second)
    assert np.array_equal(scores(settings([Ridge(1), Ridge(1e4)]), cache=cache), np.r_[first, second])


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline, lambda model: TLearner(models=model)])
def test_an_unset_random_state_follows_the_seed(wrap):
    unset, same, other = scores(settings([wrap(forest(random_state=each)) for each in (None, 7, 8)], seed=7))
    assert np.array_equal(unset, same)
    assert not np.array_equal(unset, other)


def test_custom_learners_run_with_every_imputation_and_in_the_sweep():
    chosen = sc.Settings("all", [Ridge(), TLearner(models=Ridge())])
    assert list(sc.score_customers(DATA.experiment, DATA.history, FRESH, chosen)) == list(chosen.methods)
    analysis = sc.analyze(DATA.experiment, DATA.history, replace(chosen, imputation="recommended"))
    assert [point.methods for point in sc.sweep_t0(analysis, [2, 3])] == [analysis.methods] * 2


@pytest.mark.slow
def test_workers_give_the_same_scores():
    chosen = sc.Settings(learner=make_pipeline(FunctionTransformer(lambda x: -x), forest()), imputer=Ridge())
    with sc.WorkerPool(1) as pool:
        assert np.array_equal(scores(chosen, executor=pool), scores(chosen))


def test_a_learner_that_fails_leaves_the_others_standing():
    analysis = sc.analyze(DATA.experiment, DATA.history, settings([Ridge(alpha=-1), "r-lasso"]), checks=False)
    assert [method.learner for method in analysis.methods] == ["r-lasso"]
    assert "alpha" in analysis.failures[0].reason


@pytest.mark.parametrize("learner", [Ridge, None, 3, [], [Ridge(), object()], Ridge(alpha=Lock())])
def test_what_cannot_learn_is_refused(learner):
    with pytest.raises(sc.InputError):
        sc.Settings(learner=learner)


@pytest.mark.parametrize("role", ["learner", "imputer"])
def test_an_object_saved_by_name_asks_to_be_passed_again(role):
    chosen = sc.Settings(**{role: Unsaved("Ridge 2")})
    assert chosen.methods[0].learner == ("Ridge 2" if role == "learner" else "recommended")
    for run in (sc.analyze, sc.fit):
        with pytest.raises(sc.InputError, match=r"Ridge 2 was saved by name only\. Pass the object again"):
            run(DATA.experiment, DATA.history, chosen)


@pytest.mark.parametrize("with_history", [True, False])
def test_the_recommended_method_forecasts_with_the_imputer(with_history):
    # Where the offer keeps customers longer, the forecast carries weight in the blend.
    data, cache = sc.simulate("retention-only"), sc.Cache()
    cohorts = data.experiment, data.history if with_history else None
    found = [
        sc.analyze(*cohorts, sc.Settings(t0=3, imputer=each), cache=cache, checks=False).result().scores
        for each in ("linear", "trees", Ridge(), DummyRegressor())
    ]
    assert len(np.unique(found, axis=0)) == len(found)
    assert np.corrcoef(found).min() > 0.8


def test_an_imputer_that_fails_is_named_as_the_cause():
    with pytest.raises(sc.MethodError, match=r"The imputer could not forecast.*alpha"):
        scores(sc.Settings(imputer=Ridge(alpha=-1)))


def test_an_imputer_that_nothing_would_use_is_refused():
    with pytest.raises(sc.InputError, match="Ridge would not be used by myopic or bgnbd"):
        sc.Settings(["myopic", "bgnbd"], imputer=Ridge())
    mixed = sc.Settings(["myopic", "single"], imputer=Ridge())
    assert sc.fit(DATA.experiment, DATA.history, mixed).method.imputation == "myopic"
