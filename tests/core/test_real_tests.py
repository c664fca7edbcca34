"""Tests as they are really run, read from tables under default settings."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from statsmodels.formula.api import ols

import surrogate_core as sc
from benchmarks import markets
from benchmarks.designs import read
from surrogate_core.estimation.outliers import dominant_rows
from surrogate_core.report.summary import summary_json


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def analyzed(table, outcome=(), **design):
    campaign = sc.read_campaign(
        table, choices=sc.Choices(sc.Roles(outcomes=outcome), design=sc.DesignChoices(**design))
    )
    return sc.analyze(campaign.experiment)


def finding(analysis, code):
    return next(each for each in analysis.findings if each.code == code)


def plain(rng, count=3000, share=0.5, effect=0.5):
    table = markets.with_periods(rng, markets.people(rng, count, share), 1.0, effect).table
    return table, table.filter(like="period_").sum(axis=1)


@pytest.mark.parametrize(
    "spell", [lambda unit: unit, lambda unit: unit / 7, lambda unit: "Shop " + unit.astype(str)]
)
def test_randomized_groups_are_found_whatever_their_type_and_widen_the_interval(rng, spell):
    table = markets.clusters(rng, 40).table
    analysis = analyzed(table.assign(unit=spell(table["unit"])))
    assert analysis.experiment.design.cluster_column == "unit"
    assert "unit" not in analysis.covariates_used
    table["total"] = table.filter(like="period_").sum(axis=1)
    reference = ols("total ~ treatment", table).fit(
        cov_type="cluster", cov_kwds={"groups": table["unit"]}, use_t=True
    )
    raw = analysis.difference_in_means()
    assert raw.estimate == pytest.approx(reference.params["treatment"])
    assert raw.high - raw.low == pytest.approx(np.ptp(reference.conf_int().loc["treatment"]), rel=0.05)
    assert analysis.ate().high - analysis.ate().low > 0.8 * (raw.high - raw.low)


def test_a_few_customers_who_moved_do_not_hide_the_groups_and_the_widest_unit_wins(rng):
    table = markets.clusters(rng, 30).table
    table["household"] = table["unit"] * 100 + rng.integers(0, 40, len(table))
    table.loc[:9, "treatment"] = 1 - table.loc[:9, "treatment"]
    assert sc.read_experiment(table).design.cluster_column == "unit"


def test_too_few_groups_give_no_verdict(rng):
    table = markets.clusters(rng, 10).table
    analysis = analyzed(table)
    assert (analysis.verdict().verdict, analysis.targets()["target"].sum()) == ("inconclusive", 0)
    assert "5 were treated" in sc.describe_verdict(analysis, sc.Economics()).sentence
    # In this draw the arms differ in visits by three standard errors, which raises a question.
    singly = analyzed(table.drop(columns="floor_space"), cluster="none", timing=("visits_30d=before",))
    assert singly.withheld is None
    with pytest.raises(sc.InputError, match="only 1 treated and 1 control"):
        analyzed(plain(rng)[0].assign(store=lambda each: each["treatment"].map({0: "Leeds", 1: "York"})))


def test_a_code_for_the_treated_is_no_group_and_a_threshold_is_no_draw(rng):
    table, _ = plain(rng)
    coded = table.assign(batch=np.where(table["treatment"], rng.integers(1, 30, 3000), 0))
    assert sc.read_experiment(coded).design.cluster is None
    with pytest.raises(sc.AmbiguityError, match="no randomized test"):
        sc.read_experiment(table.assign(treatment=(table["age"] < 50) * 1))


@pytest.mark.parametrize("column", ["start_date", "campaign_id", "wave"])
def test_arms_are_compared_within_waves(rng, column):
    table = markets.waves(rng, False).table
    wave = table.pop("start_date")
    analysis = analyzed(table.assign(**{column: wave if column == "start_date" else wave.dt.day_of_year}))
    assert analysis.dr_scores.propensity == pytest.approx(table["treatment"].groupby(wave).transform("mean"))
    assert analysis.ate().low < 0.5 < analysis.ate().high < analysis.difference_in_means().estimate
    assert not [each for each in analysis.findings if each.flagged]


def test_a_wave_with_one_arm_is_left_out_and_an_order_logs_waves_are_found(rng):
    market = markets.clean_log(rng)
    wave = np.arange(2500) // 1000
    table = market.table.assign(
        start_date=markets.START + pd.to_timedelta(7 * wave, "D"),
        treatment=(rng.random(2500) < np.array([0.1, 0.5, 1.0])[wave]) * 1,
    )
    experiment = read(markets.Market(table, 0, market.orders)).experiment
    assert (len(experiment), len(np.unique(experiment.design.stratum))) == (2000, 2)


@pytest.mark.parametrize("labels", [[1, 2], ["spring", "autumn"]])
def test_a_history_needs_no_column_for_the_waves_of_the_test(rng, labels):
    def customers(count, rate):
        weeks = {f"week_{week}": rng.poisson(rate, count) for week in (1, 2, 3)}
        return pd.DataFrame({"customer_id": range(count), "age": rng.integers(18, 70, count), **weeks})

    late = rng.random(2000) < 0.5
    treated = rng.random(2000) < np.where(late, 0.8, 0.2)
    test = customers(2000, 1 + 0.5 * late + 0.2 * treated).assign(
        treatment=treated * 1, wave=np.take(labels, late)
    )
    campaign = sc.read_campaign(test, customers(500, 1))
    assert campaign.experiment.design.stratum_columns == ("wave",)
    ate = sc.analyze(campaign.experiment, campaign.history).ate()
    assert 0.2 < ate.low < 0.6 < ate.high < 1


@pytest.mark.parametrize("recorded", ["this offer", "any offer", "own arm"])
def test_a_recorded_chance_is_rescaled_to_the_two_arms(rng, recorded):
    table, _ = plain(rng, 9000)
    each_offer = np.where(table["newsletter"], 0.4, 0.15)
    draw = rng.random(9000)
    table["treatment"] = np.select([draw < each_offer, draw < 2 * each_offer], ["a", "b"], "none")
    own = np.where(table["treatment"] == "none", 1 - 2 * each_offer, each_offer)
    table["propensity"] = {"this offer": each_offer, "any offer": 2 * each_offer, "own arm": own}[recorded]
    expected = (each_offer / (1 - each_offer))[table["treatment"] != "b"]
    assert sc.read_experiment(table, control="none", treated="a").propensity == pytest.approx(
        expected, abs=0.03
    )


def scored_by_a_crm(rng, score):
    keen, treated = rng.normal(size=4000), rng.random(4000) < 0.5
    outcome = rng.poisson(np.exp(0.5 + 0.5 * keen) + 0.2 * treated)
    columns = {"treatment": treated * 1, "propensity": score(expit(0.7 * keen)), "outcome": outcome}
    return pd.DataFrame(columns).rename_axis("customer_id").reset_index()


@pytest.mark.parametrize(
    "score",
    [lambda p: p, lambda p: p / 3, lambda p: (100 * p).round(), lambda p: np.where(p < 0.3, np.nan, p)],
)
def test_a_propensity_to_buy_is_a_covariate_and_not_the_chance_of_treatment(rng, score):
    analysis = analyzed(scored_by_a_crm(rng, score))
    assert analysis.covariates_used == ("propensity",) and analysis.withheld is None
    assert 0 < analysis.ate().low < 0.2 < analysis.ate().high


def test_a_chance_that_the_arms_do_not_follow_is_refused(rng):
    in_tenths = scored_by_a_crm(rng, lambda p: p.round(1).clip(0.1, 0.9))
    named = sc.Choices(sc.Roles(propensity="propensity"))
    for table, choices in [(in_tenths, sc.Choices()), (scored_by_a_crm(rng, lambda p: p), named)]:
        with pytest.raises(sc.InputError, match="not the chance of treatment"):
            sc.read_campaign(table, choices=choices)


@pytest.mark.parametrize("of_own_arm", [False, True])
def test_a_chance_that_differs_for_each_customer_is_used(rng, of_own_arm):
    table, chance = plain(rng)[0], rng.uniform(0.2, 0.8, 3000)
    treated = rng.random(3000) < chance
    recorded = np.where(treated | (not of_own_arm), chance, 1 - chance)
    read = sc.read_experiment(table.assign(treatment=treated * 1, propensity=recorded))
    assert read.propensity == pytest.approx(chance)


def test_lost_rows_withhold_the_verdict_until_the_split_is_stated(rng):
    table, total = plain(rng, 6000, effect=0)
    table = table[~((table["treatment"] == 1) & (total < 2) & (rng.random(6000) < 0.6))]
    analysis = analyzed(table)
    assert (finding(analysis, "sample_ratio").level, analysis.verdict().verdict) == (
        "problem",
        "inconclusive",
    )
    assert not analysis.targets(sc.Economics(rule="positive-effect"))["target"].any()
    assert next(sc.sweep_t0(analysis, [1])).withheld
    page = sc.render_report(sc.Project(sc.Campaign(analysis.experiment), analysis=analysis))
    assert "No advice" in page
    summary = summary_json(sc.Project(sc.Campaign(analysis.experiment), analysis=analysis))
    assert '"ate": null' in summary and '"estimate"' not in summary
    assert analyzed(table, planned_share=0.5).withheld
    assert (
        analyzed(table, planned_share=round(table["treatment"].mean(), 2)).verdict().best_guess
        != "treat_none"
    )


def test_uneven_arms_of_a_larger_test_are_a_usual_split(rng):
    table, _ = plain(rng, 30_000)
    table["treatment"] = rng.choice(["none", "a", "b"], 30_000, p=[0.1, 0.45, 0.45])
    experiment = sc.read_experiment(table, control="none", treated="a")
    assert experiment.design.usual_share(experiment.treated) == pytest.approx(45 / 55)


def test_where_lower_is_better_the_audience_is_those_whom_the_offer_keeps(rng):
    table = markets.people(rng, 5000)
    effect = np.where(table["age"] < 50, -0.15, 0.10)
    table["churned"] = (rng.random(5000) < 0.3 + table["treatment"] * effect) * 1
    analysis, economics = analyzed(table.assign(true_effect=effect), ("churned",)), sc.Economics(100, cost=2)
    targets = analysis.targets(economics)
    assert np.mean(targets["target"] == (effect < 0)) > 0.9
    assert np.corrcoef(targets["effect"], effect)[0, 1] > 0.8 < -np.corrcoef(targets["score"], effect)[0, 1]
    gain = analysis.plan(economics).profit * (1 / 5000)
    assert gain.low < np.mean((-100 * effect - 2) * targets["target"]) < gain.high
    assert analysis.autoc().low > 0 > analysis.gates()["actual"][0] and analysis.share_of_oracle() > 0.8
    scored = sc.fit(analysis.experiment).predict(table)
    assert analysis.targets(economics, scored=scored)["target"][effect < 0].mean() > 0.9
    assert sc.audit(analysis.experiment, targets, economics).grade == "paid_off"
    page = sc.render_report(
        sc.Project(sc.Campaign(analysis.experiment), economics=economics, analysis=analysis)
    )
    assert "purchases" not in page[: page.index("</main>")]


@pytest.mark.parametrize(
    ("name", "lower"),
    [
        *[
            (name, True)
            for name in ("Cancellations", "is_unsubscribed", "loanDefault", "complaints_30d", "no_show")
        ],
        *[(name, False) for name in ("visit", "retained", "orders_total", "gave")],
        *[(name, None) for name in ("returned", "not_churned", "days_to_cancel", "revenue_net_of_refunds")],
    ],
)
def test_the_direction_comes_from_the_name_or_is_asked(name, lower):
    table = pd.DataFrame({"treatment": [0, 1], name: [1, 0]})
    if lower is not None:
        assert sc.read_experiment(table, outcomes=name).lower_is_better == lower
        return
    choices = sc.Choices(sc.Roles(outcomes=(name,)))
    with pytest.raises(sc.AmbiguityError, match="Is less of it better") as asked:
        sc.read_campaign(table, choices=choices)
    assert sc.read_campaign(table, choices=choices.answer(asked.value, "yes")).experiment.lower_is_better


LEAKS = {
    "second outcome": lambda rng, table, total: total * rng.lognormal(3, 1, len(total)).round(),
    "rating": lambda rng, table, total: pd.Series(rng.choice(["good", "bad"], len(total))).where(total > 0),
    "running total": lambda rng, table, total: total + rng.poisson(rng.gamma(1, 8, len(total))),
    "running total from 1": lambda rng, table, total: 1 + total + rng.poisson(rng.gamma(1, 8, len(total))),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_that_holds_the_outcome_is_left_out(rng, kind):
    table, total = plain(rng)
    campaign = sc.read_campaign(table.assign(z=LEAKS[kind](rng, table, total)))
    assert campaign.experiment.fingerprint == sc.read_experiment(table).fingerprint
    assert "'z'" in " ".join(campaign.notes)


def test_a_column_that_moves_the_effect_is_named_and_either_answer_is_followed(rng):
    table, _ = plain(rng, 6000, effect=0)
    table["z"] = (rng.random(6000) < np.where(table["treatment"], 0.7, 0.3)) * 1
    table["period_1"] += 2 * table["z"]
    with pytest.raises(sc.AmbiguityError, match=r"'z' may follow .* differs between the arms") as asked:
        sc.read_campaign(table)
    for answer, truth in [("z=after", 0.8), ("z=before", 0)]:
        ate = sc.analyze(
            sc.read_campaign(table, choices=sc.Choices().answer(asked.value, answer)).experiment
        ).ate()
        assert ate.low < truth < ate.high < truth + 0.5


def test_a_dominant_account_is_named_and_left_out_but_keeps_its_row(rng):
    table = markets.people(rng, 3000)
    table["spend_2024"] = rng.gamma(2, 50, 3000)
    table["revenue"] = rng.gamma(2, 10, 3000) + 4 * table["treatment"]
    table.loc[7, ["treatment", "revenue", "spend_2024"]] = [0, 600_000, 3e6]
    analysis = analyzed(table, ("revenue",))
    assert "spend_2024" in analysis.covariates_used
    assert analysis.ate().low < 4 < analysis.ate().high < 6
    by_hand = table.groupby("treatment")["revenue"].mean().diff()[1]
    assert (
        "c7 " in finding(analysis, "outliers").message
        and f"{by_hand:+,.4g}" in finding(analysis, "outliers").message
    )
    targets = analysis.targets(sc.Economics(1, cost=1))
    assert targets["customer_id"].tolist() == table["customer_id"].tolist()
    assert targets["target"].sum() > 2900 and not targets["target"][7]
    whole = sc.read_experiment(table, outcomes="revenue")
    assert sc.analyze(whole, settings=sc.Settings(outliers="count")).ate().estimate < 0
    assert sc.audit(whole, targets, sc.Economics(1, cost=1)).outliers == 1


def test_an_ordinary_heavy_tail_is_not_trimmed(rng):
    draws = [rng.lognormal(3, 2, (200, 3000)), rng.pareto(1.3, (200, 3000)), rng.poisson(0.01, (200, 3000))]
    for totals in draws:
        assert np.mean([len(dominant_rows(each[:, None] * 1.0)) > 0 for each in totals]) <= 0.03


@pytest.mark.parametrize("seed", range(8))
def test_without_covariates_the_verdict_is_a_blanket_one(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"treatment": rng.integers(0, 2, 500), "same": 1, "outcome": rng.poisson(1, 500)})
    analysis = analyzed(table)
    economics = sc.Economics(1, cost=max(0, analysis.ate().estimate - 0.001))
    assert analysis.targets(economics)["target"].nunique() == 1
    assert "Checks" in sc.render_report(sc.Project(sc.Campaign(analysis.experiment), analysis=analysis))


def test_row_order_changes_nothing_without_ids(rng):
    table = plain(rng, 1500)[0].drop(columns=["customer_id", "age", "basket", "visits_30d"])
    one, other = (analyzed(each) for each in (table, table.sample(frac=1, random_state=1)))
    assert np.sort(one.effects()) == pytest.approx(np.sort(other.effects()))
    assert vars(one.ate()) == pytest.approx(vars(other.ate()))


def test_the_plain_difference_holds_no_forecast():
    data = sc.simulate("paper", observed_periods=3)
    totals = pd.Series(data.experiment.outcomes.sum(axis=1)).groupby(data.experiment.treated).mean()
    analysis = sc.analyze(data.experiment, data.history)
    assert analysis.difference_in_means().estimate == pytest.approx(totals[True] - totals[False])
    assert finding(analysis, "surrogacy").level == "skipped"
