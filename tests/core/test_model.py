import gc
import pickle
import weakref
from dataclasses import replace

import numpy as np
import pytest

import surrogate_core as sc
from surrogate_core.analysis.execution import Runner
from surrogate_core.estimation.models import ridge
from surrogate_core.estimation.programs import program
from tests.sending.terms import compare_terms

DATA = sc.simulate("category", customers=1500, history_customers=1000, strength=2)
FRESH, TRUTH = sc.simulate_customers("category", 3000, strength=2, seed=1)


def some(rows):
    return sc.Customers(FRESH.ids[rows], FRESH.covariates.iloc[rows].reset_index(drop=True))


@pytest.mark.parametrize("learner", ["recommended", "s", "t", "x", "causal-forest", "r-lasso", "dr-policy"])
def test_a_prediction_fits_nothing_and_does_not_depend_on_its_batch(learner, monkeypatch):
    compare_terms(monkeypatch, FRESH.covariates)
    model = sc.fit(DATA.experiment, DATA.history, sc.Settings(learner=learner))
    monkeypatch.setattr(Runner, "run", None)
    monkeypatch.setattr(ridge, "_tuned", None)
    whole = model.predict(FRESH)
    assert np.corrcoef(whole.effect, TRUTH)[0, 1] > 0.5
    assert model.predict(some(slice(7, 8))).effect == pytest.approx(whole.effect[7:8])
    monkeypatch.setattr(program, "BATCH", 700)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(FRESH).score, whole.score)


def test_a_model_keeps_no_training_data():
    def fitted(customers):
        data = sc.simulate("paper", customers=customers, history_customers=customers)
        experiment = replace(data.experiment, coupons_used=data.experiment.treated * 1.0)
        return sc.fit(experiment), weakref.ref(data.experiment.covariates)

    (small, _), (large, covariates) = fitted(1000), fitted(3900)
    gc.collect()
    assert covariates() is None
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 3900


def test_covariates_are_matched_by_name_and_spelling():
    model, frame = sc.fit(DATA.experiment, DATA.history), FRESH.covariates
    typed = frame.assign(region=" " + frame["region"].str.upper(), x1=frame["x1"].astype(str), extra=1)
    typed = typed.iloc[:, ::-1].rename(columns={"x2": "X2 "})
    assert np.array_equal(model.predict(sc.Customers(FRESH.ids, typed)).effect, model.predict(FRESH).effect)
    assert np.array_equal(model.predict(typed).effect, model.predict(FRESH).effect)
    with pytest.raises(sc.InputError, match="missing: 'x3'"):
        model.predict(sc.Customers(FRESH.ids, frame.drop(columns="x3")))


def test_the_first_method_that_succeeds_is_fitted():
    early = replace(DATA.experiment, outcomes=DATA.experiment.outcomes[:, :3])
    assert sc.fit(early, DATA.history, sc.Settings(["long-term", "myopic"])).method == sc.Method("myopic")
    with pytest.raises(sc.MethodError, match="not observed yet"):
        sc.fit(early, DATA.history, sc.Settings("long-term"))
