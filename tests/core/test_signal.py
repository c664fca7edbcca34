"""Signal that lies in dates, wide categories, deep interactions, order counts and lifetimes."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import surrogate_core as sc
from benchmarks import planted, stages
from surrogate_core.estimation.learners import recommended
from surrogate_core.estimation.models.features import Encoder
from surrogate_core.estimation.models.pooling import level_means


def campaign(rng, traits, outcomes, chance=0.5):
    """`outcomes` maps the arms to one column a period."""
    treated = rng.random(len(traits)) < chance
    ids = np.arange(len(traits)).astype(str).astype(object)
    return sc.Experiment(ids, traits, treated, outcomes(treated[:, None]).astype(float))


def districts(rng, count, levels=200):
    district = rng.integers(0, levels, count)
    return district, pd.DataFrame({"age": rng.normal(size=count), "district": [f"D{d}" for d in district]})


def effects(experiment, history=None, **settings):
    return sc.analyze(experiment, history, sc.Settings(**settings), checks=False).effects()


def test_pooled_means_match_the_posterior_with_a_known_variance():
    rng = np.random.default_rng(0)
    codes, truth = np.arange(20_000) % 2000, rng.normal(0, 0.3, 2000)
    values = truth[codes] + rng.normal(size=20_000)
    exact = np.bincount(codes, values - values.mean()) / (10 + 1 / 0.3**2)
    pooled = level_means(codes, 2000, values, np.ones(20_000))
    assert np.mean((pooled.means - truth) ** 2) < 1.1 * np.mean((exact - truth) ** 2)
    assert level_means(codes, 2000, rng.normal(size=20_000), np.ones(20_000)).log_evidence < 0


@pytest.mark.parametrize(("learner", "spread"), [("recommended", 0), ("recommended", 0.4), ("r-lasso", 0)])
def test_half_of_200_districts_respond(learner, spread):
    rng = np.random.default_rng(0)
    district, traits = districts(rng, 6000)
    usual, responds = np.exp(rng.normal(0, spread, 200))[district, None], district % 2
    data = campaign(rng, traits, lambda arm: rng.poisson(usual + 0.5 * arm * responds[:, None], (6000, 4)))
    # Knowing the districts gains 0.5.
    assert np.mean((2 * responds - 1) * (effects(data, learner=learner) > 1)) > (0.3 if spread else 0.38)


def test_districts_that_differ_only_in_their_usual_purchases_get_the_same_effect():
    rng = np.random.default_rng(0)
    district, traits = districts(rng, 6000)
    usual = rng.uniform(5, 15, 200)[district, None]
    data = campaign(rng, traits, lambda arm: usual + arm + rng.normal(size=(6000, 1)))
    assert np.abs(effects(data) - 1).mean() < 0.15


def test_an_assignment_that_follows_a_wide_category_is_adjusted_for():
    rng = np.random.default_rng(0)
    district, traits = districts(rng, 8000, levels=100)
    rich = district % 2
    data = campaign(rng, traits, lambda arm: rng.poisson(2 + 2 * rich[:, None]), 0.3 + 0.4 * rich)
    analysis = sc.analyze(data, checks=False)
    assert analysis.difference_in_means().estimate > 0.6
    assert abs(analysis.ate().estimate) < 0.15


def test_wide_categories_share_their_columns():
    rng = np.random.default_rng(0)
    traits = pd.DataFrame(rng.integers(0, 40, (2000, 20))).astype("str").add_prefix("c")
    encoder = Encoder(traits)
    features = encoder.encode(traits.assign(c0="new"))
    assert features.values.shape[1] == 40
    assert sorted(len(np.unique(codes)) for codes in features.codes.T) == [1] + [40] * 19


def test_trees_add_what_no_shape_describes(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(12_000, 6))
    truth = np.sign(x[:, 0] - 0.5) * np.sign(x[:, 1] + 0.5) * (x[:, 2] > 0) * (np.abs(x[:, 3]) < 1)
    traits = pd.DataFrame(x).add_prefix("x")
    data = campaign(rng, traits, lambda arm: arm * truth[:, None] + rng.normal(0, 0.5, (12_000, 1)))

    def error():
        model = sc.fit(data.take(np.arange(8000)))
        return np.mean((model.predict(sc.Customers(data.ids, traits)).effect - truth)[8000:] ** 2)

    with_trees = error()
    monkeypatch.setattr(recommended, "MIN_BOOSTED_ROWS", 10**9)
    assert with_trees < 0.7 * error()


def test_more_orders_in_smaller_baskets_are_no_gain():
    rng = np.random.default_rng(0)
    traits = pd.DataFrame(rng.normal(size=(8000, 3))).add_prefix("x")
    lift = 1 + expit(3 * traits[["x0"]].to_numpy())

    def revenue(arm):
        more = np.where(arm, lift, 1)
        return (rng.random((8000, 6)) < 0.2 * more) * rng.gamma(3, 10, (8000, 6)) / more

    # Had baskets kept their size, the effect would be 18 on average.
    assert np.abs(effects(campaign(rng, traits, revenue))).mean() < 2


@pytest.mark.parametrize("scenario", ["pull-forward", "late-effect"])
def test_a_large_test_ends_at_the_right_ranking_where_surrogacy_fails(scenario, monkeypatch):
    monkeypatch.setitem(stages.FAILED_SURROGACY, scenario, 50_000)
    assert stages.shares(scenario, "recommended", 0)[0]["AUTOC"] > 0.8


@pytest.mark.parametrize("imputation", ["recommended", "separate", "myopic", "long-term"])
def test_effects_follow_the_scores_and_are_of_the_whole_horizon(imputation):
    data = sc.simulate("paper", customers=3000, strength=2)
    scored = sc.fit(data.experiment, data.history, sc.Settings(imputation, t0=3)).predict(
        data.experiment.covariates
    )
    assert np.corrcoef(scored.effect, scored.score)[0, 1] > 0.9
    assert scored.effect.mean() == pytest.approx(data.experiment.true_effect.mean(), rel=0.35)


@pytest.mark.parametrize("kind", planted.KINDS)
def test_a_planted_effect_is_what_its_rule_expects(kind):
    effects = planted.plant("cdnow", "new", "orders", kind, "lapsed", 0, customers=100).effects_on_others
    assert effects.realized.mean(axis=0) == pytest.approx(effects.expected.mean(axis=0), rel=0.15)


@pytest.mark.parametrize("name", ["district_id", "zip_code", "Postal Code", "store"])
def test_numbered_groups_are_categories(name):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"treatment": rng.integers(0, 2, 3000), "period_1": rng.poisson(1, 3000)})
    numbers = 10_001 + 37 * rng.integers(0, 200, 3000)
    levels = sc.read_experiment(
        table.assign(**{name: numbers}, visits_per_store=numbers, coupon_id=numbers)
    ).levels
    assert (len(levels[name]), levels["visits_per_store"], "coupon_id" in levels) == (200, None, False)


class TestDates:
    def table(self, **columns):
        rng = np.random.default_rng(0)
        day = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 1460, 2000), "D")
        treated = rng.integers(0, 2, 2000)
        bought = rng.poisson(1 + 0.5 * treated * (day.year >= 2023), (4, 2000))
        table = pd.DataFrame(bought.T, columns=[f"period_{t}" for t in range(1, 5)])
        return table.assign(treatment=treated, age=rng.integers(18, 80, 2000), signup_date=day, **columns)

    @pytest.mark.parametrize("history", ["none", "without dates", "with earlier dates"])
    def test_a_sign_up_date_finds_those_who_respond(self, history):
        table = self.table()
        data, past = sc.read_experiment(table), table.query("treatment == 0").drop(columns="treatment")
        past = {
            "none": None,
            "without dates": past.drop(columns="signup_date"),
            "with earlier dates": past.assign(signup_date=past["signup_date"] - pd.Timedelta(days=2000)),
        }[history]
        effect = effects(data, None if past is None else sc.read_history(past, data))
        assert np.mean((effect > 1) == (table["signup_date"].dt.year >= 2023)) > 0.9

    def test_other_dates_count_only_if_all_precede_the_start(self):
        table = self.table(last_order=lambda t: t["signup_date"] + pd.Timedelta(days=30), date="2026-01-01")

        def dates(**columns):
            return set(sc.read_experiment(table.assign(**columns)).dates)

        assert dates() == {"signup_date"}
        assert dates(start_date="2025-03-03") == {"signup_date", "last_order"}
        assert dates(start_date="2025-01-10") == {"signup_date"}
        assert dates(start_date="2024-01-01") == set()
        assert dates(signup_date=table["signup_date"].mask(table.index % 10 == 0)) == {"signup_date"}
        assert dates(first_order_date=table["signup_date"]) == {"signup_date", "first_order_date"}
        assert dates(signup_date=table["signup_date"].where(table["period_1"] > 0)) == set()
