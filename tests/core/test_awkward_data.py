from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc

DATA = sc.simulate("category", customers=400, history_customers=400, seed=6)
BASE = DATA.experiment
rng = np.random.default_rng(0)
AWKWARD = {
    "no covariates": replace(BASE, covariates=BASE.covariates.iloc[:, :0]),
    "gaps": replace(BASE, covariates=BASE.covariates.mask(rng.random((400, 5)) < 0.3)),
    "constant and empty columns": replace(BASE, covariates=BASE.covariates.assign(one=1.0, none=np.nan)),
    "nobody buys": replace(BASE, outcomes=0 * BASE.outcomes),
    "everyone buys the same": replace(BASE, outcomes=0 * BASE.outcomes + 1),
    "only treated customers buy": replace(BASE, outcomes=BASE.outcomes * BASE.treated[:, None]),
    "rare purchases": replace(BASE, outcomes=(rng.random((400, 10)) < 0.002) * 1.0),
    "negative amounts": replace(BASE, outcomes=rng.normal(-1, 5, (400, 10))),
    "one outcome column": replace(BASE, outcomes=BASE.outcomes[:, :1]),
    "twenty controls": replace(BASE, treated=np.arange(400) >= 20),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_data_gives_finite_results(name):
    experiment = AWKWARD[name]
    analysis = sc.analyze(
        experiment, settings=sc.Settings(["recommended", "separate"], ["recommended", "r-lasso"])
    )
    assert not analysis.failures
    assert np.isfinite(analysis.compare()[["autoc_low", "profit_gain_high"]]).all(axis=None)
    assert np.isfinite(analysis.toc()).all(axis=None)
    assert len(analysis.drivers()) == len(analysis.profile()) == len(analysis.covariates_used)
    assert analysis.rule() is None or analysis.rule().conditions
    raw = analysis.difference_in_means()
    assert raw.low - 1e-6 <= analysis.ate().estimate <= raw.high + 1e-6


def test_one_method_failing_leaves_the_others():
    data = sc.simulate("revenue", customers=400, history_customers=400)
    analysis = sc.analyze(data.experiment, data.history, sc.Settings(["bgnbd", "myopic"]))
    assert analysis.methods == (sc.Method("myopic"),)
    assert "whole numbers" in analysis.failures[0].reason
    with pytest.raises(sc.MethodError, match="whole numbers"):
        sc.analyze(data.experiment, data.history, sc.Settings("bgnbd"))


def test_customers_are_scored_by_column_name_with_gaps_and_new_categories():
    frame = BASE.covariates[:3].assign(region=pd.array(["atlantis", None, "north"], dtype="str"), x1=np.nan)
    effects = [
        sc.score_customers(BASE, DATA.history, sc.Customers(BASE.ids[:3], each))[sc.Method()].effect
        for each in (frame, frame.iloc[:, ::-1].rename(columns=str.upper))
    ]
    assert np.isfinite(effects[0]).all()
    assert np.array_equal(*effects)


@pytest.mark.parametrize(
    ("experiment", "history", "settings", "message"),
    [
        (BASE, DATA.history, {"t0": 11}, "T0 is 11, but the horizon is 10"),
        (AWKWARD["one outcome column"], DATA.history, {"t0": 2}, "covers only 1"),
        (BASE, None, {"horizon": 12}, "give a history"),
        (BASE, DATA.history, {"horizon": 12}, "0 customers cover the horizon"),
        (
            BASE,
            replace(DATA.history, covariates=DATA.history.covariates.drop(columns="x2")),
            {},
            "missing.*x2",
        ),
        (replace(BASE, treated=np.arange(400) < 5), None, {}, "Each arm needs"),
        (BASE, None, {"t0": 0}, "t0 is 0"),
        (BASE, None, {"learner": "forest"}, "no learner 'forest'"),
    ],
)
def test_bad_input_names_its_cause(experiment, history, settings, message):
    with pytest.raises(sc.InputError, match=message):
        sc.analyze(experiment, history, sc.Settings(**settings))
