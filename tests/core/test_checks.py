from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import surrogate_core as sc

DATA = sc.simulate("light-buyers", customers=4000, seed=5)


def flagged(analysis):
    return {finding.code for finding in analysis.findings if finding.flagged}


def with_column(name, values):
    return replace(DATA.experiment, covariates=DATA.experiment.covariates.assign(**{name: values}))


def test_a_sound_experiment_raises_no_flag():
    assert not flagged(sc.analyze(DATA.experiment, DATA.history))


@pytest.mark.parametrize("settings", [sc.Settings(), sc.Settings("separate", "causal-forest", t0=3)])
@pytest.mark.slow
def test_pull_forward_is_flagged_and_not_advised(settings):
    data = sc.simulate("pull-forward", customers=8000)
    analysis = sc.analyze(data.experiment, data.history, settings)
    assert "surrogacy" in flagged(analysis)
    assert analysis.verdict().best_guess != "treat_all"
    assert analysis.effects().mean() < 0
    assert np.mean(data.experiment.true_effect * analysis.targets()["target"]) > -0.05


@pytest.mark.parametrize("form", ["logistic", "hump", "recorded"])
@pytest.mark.slow
def test_a_chance_of_treatment_that_varies_is_adjusted_for(form):
    data = sc.simulate("no-effect", customers=20_000)
    x1 = data.experiment.covariates["x1"].to_numpy()
    chance = np.where(np.abs(x1) > 1, 0.8, 0.3) if form == "hump" else expit(x1)
    treated = np.random.default_rng(0).random(20_000) < chance
    experiment = replace(data.experiment, treated=treated, propensity=chance if form == "recorded" else None)
    analysis = sc.analyze(experiment, data.history)
    assert analysis.difference_in_means().low > 1
    assert not analysis.ate().excludes_zero
    assert analysis.verdict().verdict != "target"
    assert np.abs(analysis.dr_scores.propensity - chance).mean() < 0.05
    assert ("balance" in flagged(analysis)) == (form != "recorded")


def test_poor_overlap_is_flagged():
    chance = expit(4 * DATA.experiment.covariates["x3"].to_numpy())
    treated = np.random.default_rng(0).random(4000) < chance
    assert "overlap" in flagged(sc.analyze(replace(DATA.experiment, treated=treated), DATA.history))


def test_an_unlike_history_is_flagged_only_where_a_projection_rests_on_it():
    unlike = replace(DATA.history, outcomes=DATA.history.outcomes * 2)
    analysis = sc.analyze(DATA.experiment, unlike)
    assert not flagged(analysis)
    assert analysis.ate().estimate == pytest.approx(sc.analyze(DATA.experiment, DATA.history).ate().estimate)
    early = replace(DATA.experiment, outcomes=DATA.experiment.outcomes[:, :3])
    assert flagged(sc.analyze(early, unlike)) == {"comparability"}


def test_an_index_that_predicts_nothing_is_flagged_where_the_ranking_rests_on_it():
    noise = np.random.default_rng(0).poisson(1, (9000, 10)) * 1.0
    cohorts = (
        replace(DATA.experiment, outcomes=noise[:4000, :3]),
        replace(DATA.history, outcomes=noise[4000:]),
    )
    assert flagged(sc.analyze(*cohorts, sc.Settings("single"))) == {"index_accuracy"}
    assert not flagged(sc.analyze(*cohorts))


def test_a_column_of_one_arm_only_is_set_aside():
    opened = DATA.experiment.treated & (DATA.experiment.outcomes[:, 0] > 1)
    analysis = sc.analyze(with_column("opened", opened * 1.0), DATA.history)
    assert "one arm only: opened" in " ".join(finding.message for finding in analysis.findings)
    assert analysis.ate() == sc.analyze(DATA.experiment, DATA.history).ate()


def test_a_covariate_that_follows_treatment_is_named():
    visits = DATA.experiment.outcomes[:, 0] + 2 * DATA.experiment.treated
    findings = {each.code: each for each in sc.analyze(with_column("visits", visits)).findings}
    assert "visits" in findings["post_treatment"].message


def test_a_column_that_gives_away_the_arm_is_refused():
    with pytest.raises(sc.InputError, match="'sent' gives away"):
        sc.analyze(with_column("sent", DATA.experiment.treated * 1.0))


@pytest.mark.slow
def test_surrogacy_on_public_experiments(public_data):
    job_corps = sc.analyze(
        sc.read_experiment(public_data / "jobcorps_yearly.csv"), settings=sc.Settings(t0=1)
    )
    penn = sc.analyze(sc.read_experiment(public_data / "penn_bonus.csv"), settings=sc.Settings(t0=8))
    assert {"surrogacy", "balance"} <= flagged(job_corps)
    assert "surrogacy" not in flagged(penn)
