"""Every figure and every audience comes from one posterior, by one path."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.simulation.offers import simulate_offers

MONEY = sc.Economics(40, 0.3, 7)
FRESH = sc.simulate_customers("one-segment", 2000, seed=9)[0]
KINDS = ["observed", "projected", "two offers"]


@pytest.fixture(scope="module", params=KINDS)
def project(request):
    if request.param == "two offers":
        data, _ = simulate_offers({"mail": ("additive", 2), "voucher": ("one-segment", 2)}, 1800)
    else:
        periods = 3 if request.param == "projected" else 10
        data = sc.simulate("one-segment", customers=1500, strength=2, observed_periods=periods)
    experiment = replace(data.experiment, period_length="month")
    analysis = sc.analyze(experiment, data.history, checks=False)
    return sc.Project(sc.Campaign(experiment, data.history), economics=MONEY, analysis=analysis)


@pytest.fixture(scope="module")
def model(project, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.zip"
    sc.save_model(project, path)
    return sc.open_model(path)


def moneys(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield sc.Economics(
            40,
            rng.uniform(0.1, 0.9),
            10 ** rng.uniform(-1, 2),
            discount=rng.choice([0, 0.1]),
            budget=rng.choice([None, 4000]),
            max_share=rng.choice([1, 1, 0.3]),
            offer_periods=rng.choice([None, 2, 10]),
            yearly_rate=rng.choice([0, 0.3]),
            decide_now=True,
        )


def test_the_recipients_gains_add_up_to_the_headline_profit(project, model):
    profits = []
    for scored in (None, model.predict(FRESH)):
        for economics in moneys(12):
            priced = replace(project, economics=economics, scored=scored, holdout=0.2 * (economics.cost > 5))
            table = priced.audience()
            profits.append(table["gain"] @ table.get("treatment", table["target"]))
            assert profits[-1] == pytest.approx(priced.plan.profit.estimate, abs=1e-6)
    assert np.count_nonzero(profits) > 12


def test_a_gain_is_the_effect_times_the_margin_less_the_cost(project):
    table = project.analysis.targets(MONEY)
    assert table["gain"].to_numpy() == pytest.approx(12 * table["effect"] - 7)


def test_the_average_effect_is_the_same_everywhere(project):
    for analysis in project.analysis.by_offer:
        average = analysis.average_effect().estimate
        elsewhere = [
            analysis.targets()["effect"].mean(),
            analysis.gates()["predicted"].mean(),
            analysis.verdict().all_over_none.estimate,
            analysis.decide(MONEY).break_even_cost()[0].estimate / 12,
            analysis.decide().curve()["gain"].iloc[-1],
            analysis.profit().set_index("policy").at["all", "gain"],
        ]
        assert elsewhere == pytest.approx([average] * 6)


def test_a_saved_model_gives_the_audience_of_the_analysis_under_any_money(project, model):
    scored = sc.fit(project.analysis.experiment, project.analysis.history).predict(FRESH)
    customers, guesses = FRESH.covariates.assign(customer_id=FRESH.ids), set()
    for economics in moneys(30):
        live = replace(project, economics=economics, scored=scored)
        saved = model.score(customers, economics=economics)
        pd.testing.assert_frame_equal(saved.audience, live.audience(), check_dtype=False)
        assert saved.profit == pytest.approx(live.plan.profit.estimate)
        guesses.add(live.plan.verdict.best_guess)
    assert {"target", "treat_none"} <= guesses


@pytest.mark.slow
def test_two_seeds_share_most_of_their_recipients():
    shared = []
    for scenario in ("paper", "one-segment", "category", "additive", "wave", "revenue"):
        data = sc.simulate(scenario, customers=3000, seed=21)
        money = sc.Economics(1, cost=data.experiment.true_effect.mean())
        one, other = (
            sc.analyze(data.experiment, data.history, sc.Settings(seed=seed), checks=False)
            .decide(money)
            .target
            for seed in (0, 1)
        )
        shared.append((one & other).sum() / max(one.sum(), other.sum()))
    assert np.mean(shared) >= 0.85


@pytest.mark.parametrize("budget", [None, 3000])
def test_with_a_holdout_the_lead_is_of_the_same_recipients_as_the_profit(project, budget):
    plan = replace(project, economics=replace(MONEY, cost=2, budget=budget), holdout=0.4).plan.today
    for_all = [plan.gains_by_offer[plan.sent, at].sum() * each.share for at, each in enumerate(plan.blankets)]
    assert plan.lead.estimate == pytest.approx(plan.profit.estimate - max(0, *for_all), abs=1e-6)


def test_no_command_claims_to_repeat_an_analysis_with_its_own_prior(project):
    own = replace(project, analysis=replace(project.analysis, prior=sc.EffectPrior(distrust=0.1)))
    page = sc.render_report(own)
    assert "a prior that was given in Python" in page and "surrogate analyze" not in page
