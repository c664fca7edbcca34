"""Names, labels and the order of columns and rows change no score, and the seed changes only the folds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

import surrogate_core as sc
from surrogate_core.estimation.models.ordering import by_content

COUNT = 900


def table(rng):
    """Two flags share their distribution, as do two ranks, and a category's levels are equally large."""
    rows = np.arange(COUNT)
    numbers = {
        name: rng.permutation(rows % size) * 1.0 for name, size in zip("abcd", (2, 2, 9, 9), strict=True)
    }
    frame = pd.DataFrame(numbers).assign(
        spend=np.where(rows % 10, rng.poisson(3, COUNT), np.nan),
        channel=rng.permutation(np.repeat(["mail", "shop", "web"], COUNT // 3)),
        district=[f"D{each}" for each in rng.integers(0, 60, COUNT)],
    )
    return frame, rng.poisson(1 + frame[["a"]].to_numpy(), (COUNT, 4)) * 1.0


def campaign():
    rng = np.random.default_rng(0)
    (frame, usual), treated = table(rng), rng.random(COUNT) < 0.5
    outcomes = usual + treated[:, None] * rng.poisson(frame[["c"]].to_numpy() / 8, (COUNT, 4))
    ids = np.array([f"c{row}" for row in range(COUNT)], dtype=object)
    return sc.Experiment(ids, frame, treated, outcomes), sc.History(*table(rng))


def renamed(cohort):
    frame = cohort.covariates.assign(
        channel=cohort.covariates["channel"].replace({"mail": "z", "web": "a"}),
        district=cohort.covariates["district"].str[::-1],
    )
    names = dict(zip(sorted(frame), "zyxwvut", strict=True))
    return replace(cohort, covariates=frame.rename(columns=names).iloc[:, ::-1])


def scores(experiment, history, settings):
    return np.array([each.scores for each in sc.analyze(experiment, history, settings, checks=False).results])


@pytest.mark.parametrize("with_history", [True, False])
def test_names_labels_and_order_change_no_score(with_history):
    experiment, history = campaign()
    settings = sc.Settings(["recommended", "separate"], ["all", RandomForestRegressor(3, max_features=2)])
    rows = np.random.default_rng(1).permutation(COUNT)
    before = scores(experiment, history if with_history else None, settings)
    after = scores(renamed(experiment).take(rows), renamed(history) if with_history else None, settings)
    assert len(before) == len(settings.methods)
    assert np.array_equal(before[:, rows], after)


def test_the_order_of_columns_ignores_their_units():
    frame = campaign()[0].covariates
    assert by_content(frame.assign(c=frame["c"] * 100 - 7)) == by_content(frame)


def test_the_seed_changes_the_folds_but_not_the_default_model():
    data = sc.simulate("wave", customers=5000, history_customers=2000)
    arguments = [(data.experiment, data.history, sc.Settings(seed=seed)) for seed in (0, 1)]
    assert np.array_equal(*(sc.fit(*each).predict(data.experiment.covariates).score for each in arguments))
    assert not np.array_equal(*(sc.analyze(*each, checks=False).fold for each in arguments))
