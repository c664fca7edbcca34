"""Learning from past campaigns, against the known truth. At week 3 this offer has hardly begun to act."""

from dataclasses import replace

import numpy as np
import pytest

import surrogate_core as sc
from benchmarks.early import share_of_stake
from benchmarks.past import campaign
from surrogate_core.inference.kinds import kinds_of
from surrogate_core.simulation.offers import simulate_offers

WEEK = 3


def finished(kind, count, customers=4000):
    return [
        replace(campaign(kind, customers, place).experiment, source=f"{kind} {place}", signals={})
        for place in range(1, count + 1)
    ]


def running(test, weeks=WEEK):
    return replace(test.experiment, outcomes=test.experiment.outcomes[:, :weeks], signals={})


def analyzed(test, past, weeks=WEEK, **settings):
    settings = sc.Settings(outliers="count", **settings)
    return sc.analyze(running(test, weeks), test.history, settings, past=past, checks=False)


@pytest.fixture(scope="module")
def test():
    return campaign("habit", 6000, 0)


@pytest.fixture(scope="module")
def analysis(test):
    return analyzed(test, finished("habit", 6))


def test_the_past_turns_a_wait_into_a_good_list_with_a_true_range(test, analysis):
    alone, advice = analyzed(test, []).decide(test.economics), analysis.decide(test.economics)
    assert (alone.timing.advice, advice.timing.advice) == ("wait", "decide")
    assert share_of_stake(test, advice) > max(0.75, share_of_stake(test, alone))
    assert advice.profit.low < test.gains[advice.target].sum() < advice.profit.high
    reliance = analysis.reliance()
    assert reliance.share > 0.5 and sum(reliance.weights.values()) == pytest.approx(reliance.agreement)


def test_a_dud_is_allowed_for_at_first_and_gets_no_list_once_it_shows(analysis):
    duds = [campaign("habit", 6000, seed, strength=0) for seed in (0, 10, 20, 30)]
    assert analyzed(duds[0], analysis.library).average_effect().low < 0
    late = [analyzed(dud, analysis.library, 16).decide(dud.economics) for dud in duds]
    assert np.mean([*map(share_of_stake, duds, late)]) > 0.95


def test_campaigns_of_another_kind_do_no_harm(analysis):
    other = campaign("voucher", 6000, 0)
    alone, helped = (analyzed(other, past) for past in ([], analysis.library))
    earned = [share_of_stake(other, each.decide(other.economics)) for each in (alone, helped)]
    assert earned[1] > earned[0] - 0.05 and helped.reliance().agreement < 0.1


def test_a_model_scores_new_customers_as_well_as_the_tests_own(test, analysis):
    new = campaign("habit", 6000, 9)
    settings = sc.Settings(outliers="count")
    model = sc.fit(running(test), test.history, settings, past=analysis.library)
    scored = model.predict(new.experiment.covariates)
    assert np.corrcoef(scored.effect, new.experiment.true_effect)[0, 1] > 0.7
    assert scored.effect.mean() == pytest.approx(analysis.average_effect().estimate, rel=0.1)


def test_a_library_serves_a_shorter_horizon_but_no_longer_one(test, analysis):
    # The true lift grows in a line, so half the weeks hold about a quarter of the effect.
    share = analyzed(test, analysis.library, horizon=10).average_effect().estimate
    assert 0.15 < share / analysis.average_effect().estimate < 0.45
    short = analyzed(test, finished("habit", 1), horizon=10).library
    with pytest.raises(sc.InputError, match="horizon of 10"):
        analyzed(test, short)


def test_the_track_record_ends_at_each_campaigns_own_result(test, analysis):
    record = sc.track_record(analysis, test.economics)
    last = record[record["period"] == 20]
    assert len(last) == 6 and last["right"].all()
    assert last["earned"].to_numpy() == pytest.approx(last["stake"].to_numpy())
    truths = [each.true_effect.mean() for each in finished("habit", 6)]
    assert np.sum((last["final_low"] < truths) & (truths < last["final_high"])) >= 5


def test_several_offers_borrow_and_their_model_agrees_with_the_held_out_effects():
    offers = {"small": ("two-channels", 0.7), "large": ("two-channels", 1.5)}
    data, effect = simulate_offers(offers, 3000)
    past = [sc.simulate("two-channels", customers=3000, seed=seed).experiment for seed in (1, 2)]
    past = [replace(each, source=f"campaign {place}") for place, each in enumerate(past)]
    errors, cache = [], sc.Cache()
    for given in ([], past):
        held_out = sc.analyze(data.experiment, data.history, past=given, cache=cache).decide().effects
        model = sc.fit(data.experiment, data.history, past=given, cache=cache)
        effects = model.predict(data.experiment.covariates).effects
        assert np.all((effects - held_out).std(axis=0) < 0.3 * held_out.std(axis=0))
        assert effects.mean(axis=0) == pytest.approx(held_out.mean(axis=0), abs=0.05)
        errors.append(np.mean((effects - effect) ** 2))
    assert errors[1] < errors[0]


@pytest.mark.parametrize("seed", range(5))
def test_kinds_follow_the_pattern_and_not_the_size(seed):
    rng = np.random.default_rng(seed)
    kind, size = np.array([0, 0, 1, 0, 1]), np.array([8, 20, 10, 14, 25])
    patterns = np.eye(30)[kind] * size[:, None] + rng.normal(size=(5, 30))
    assert kinds_of(patterns, np.ones(5)).tolist() == kind.tolist()
