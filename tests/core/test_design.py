"""Clusters, strata and several offers."""

from dataclasses import replace

import numpy as np
import pytest
from statsmodels.api import OLS

import surrogate_core as sc
from surrogate_core.inference.intervals import mean_and_error
from surrogate_core.inference.ranking import Ranking, group_means
from surrogate_core.inference.scores import EffectScores, summed_over_offers
from surrogate_core.policy.allocate import Limits, allocate


def test_the_clustered_error_is_the_sandwich_one():
    rng = np.random.default_rng(0)
    cluster = rng.permutation(np.r_[:30, rng.integers(0, 30, 500)])
    values = rng.normal(size=30)[cluster] + rng.normal(size=530)
    reference = OLS(values, np.ones(530)).fit(cov_type="cluster", cov_kwds={"groups": cluster})
    assert mean_and_error(values, cluster)[1] == pytest.approx(reference.bse)


def test_clusters_of_one_change_no_curve():
    rng = np.random.default_rng(0)
    ranking, scores, shares = Ranking(rng.random(2000)), rng.normal(size=2000), np.array([0.1, 0.5, 0.9])
    for statistic, where in [
        (ranking.toc, shares),
        (group_means, ranking.quintiles()),
    ]:
        assert np.array(statistic(scores, where, np.arange(2000))) == pytest.approx(
            np.array(statistic(scores, where)), rel=1e-3
        )


@pytest.mark.parametrize("splits", [None, 4])
def test_folds_keep_clusters_whole(splits):
    experiment, cluster = sc.simulate("no-effect").experiment, np.arange(2000) // 25
    experiment = replace(experiment, treated=cluster % 2 == 0, design=sc.Design(cluster))
    fold = sc.analyze(experiment, settings=sc.Settings(splits=splits), checks=False).fold
    assert not np.ptp(fold.reshape(80, 25), axis=1).any()


def test_the_chance_of_treatment_is_its_stratums_share():
    experiment, late = sc.simulate("no-effect").experiment, np.arange(2000) >= 1000
    treated = np.arange(2000) % np.where(late, 2, 10) == 0
    experiment = replace(experiment, treated=treated, design=sc.Design(stratum=late * 7))
    assert sc.analyze(experiment, checks=False).dr_scores.propensity == pytest.approx(
        np.where(late, 0.5, 0.1)
    )


def test_each_customer_is_judged_on_the_offer_that_earns_most():
    effects, costs = np.array([[3.0, 4], [1, 5], [0, 1]]), np.array([[1.0, 3], [1, 2], [1, 2]])
    policy = allocate(effects - costs, costs, Limits(None, 1.0, np.arange(3)))
    assert (policy.offer.tolist(), policy.treated.tolist()) == ([0, 1, 0], [True, True, False])
    net = summed_over_offers([EffectScores(each) for each in (effects - costs).T], policy.chances(2))
    assert net.mean().estimate == pytest.approx((2 + 3) / 3)
