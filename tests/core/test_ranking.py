from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surrogate_core.inference.ranking import Ranking, group_means

REFERENCE = Path(__file__).parent / "reference"


@pytest.mark.parametrize("name", ["smooth", "tied", "constant", "reversed"])
def test_matches_grf(name):
    data = pd.read_csv(REFERENCE / "ranking_input.csv")
    expected = pd.read_csv(REFERENCE / "ranking_expected.csv", index_col="priority").loc[name]
    ranking, scores = Ranking(data[name].to_numpy(dtype=float)), data["score"].to_numpy()
    [autoc], [error] = ranking.autoc(scores)
    assert autoc == pytest.approx(expected["autoc"], abs=1e-7)
    assert error == pytest.approx(expected["autoc_se"], rel=0.1)
    assert ranking.qini(scores)[0][0] == pytest.approx(expected["qini"], abs=1e-7)
    toc, _ = ranking.toc(scores, np.array([0.1, 0.25, 0.5]))
    assert toc == pytest.approx(expected[["toc_10", "toc_25", "toc_50"]].to_numpy(), abs=1e-7)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.floats(-50, 50)), min_size=5, max_size=40))
def test_equals_the_definition_with_ties(pairs):
    priority, scores = np.array(pairs).T
    count = len(scores)
    in_order = np.array([scores[priority == each].mean() for each in sorted(priority, reverse=True)])
    toc = np.array([in_order[:top].mean() - scores.mean() for top in range(1, count + 1)])
    shares, ranking = np.arange(1, count + 1) / count, Ranking(priority)
    assert ranking.toc(scores, shares)[0] == pytest.approx(toc, abs=1e-8)
    assert ranking.autoc(scores)[0][0] == pytest.approx(toc.mean(), abs=1e-8)
    assert ranking.qini(scores)[0][0] == pytest.approx(np.mean(toc * shares), abs=1e-8)
    for top, share in enumerate(shares, 1):
        assert ranking.top(share) @ scores == pytest.approx(in_order[:top].sum(), abs=1e-8)
    assert ranking.quintiles().sum(axis=1) == pytest.approx(np.full(5, count / 5))


def test_a_constant_score_has_autoc_zero():
    estimate, error = Ranking(np.ones(103)).autoc(np.random.default_rng(0).normal(size=103))
    assert (estimate[0], error[0]) == (0, 0)


def test_standard_errors_match_the_spread_over_samples():
    rng, runs = np.random.default_rng(1), []
    for _ in range(500):
        priority = rng.normal(size=600)
        scores, ranking = priority + 3 * rng.normal(size=600), Ranking(priority)
        statistics = [
            ranking.autoc(scores),
            ranking.qini(scores),
            ranking.toc(scores, np.array([0.1, 0.5])),
            group_means(scores, ranking.quintiles()),
        ]
        runs.append(np.hstack(statistics))
    estimates, errors = np.moveaxis(runs, 1, 0)
    assert errors.mean(axis=0) == pytest.approx(estimates.std(axis=0), rel=0.12)
