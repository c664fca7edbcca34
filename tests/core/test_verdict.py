"""The verdict from draws with a known distribution, and the critical values for the best of several."""

import numpy as np
import pytest
from scipy.stats import norm

from surrogate_core.inference.intervals import z_for_best_of
from surrogate_core.inference.scores import EffectScores, lead_over_best
from surrogate_core.policy.verdict import TIE, judge

ERROR = 0.05


def judged(inside, outside, error=ERROR):
    """The list is half of the customers, and each half's mean gain has an independent normal posterior."""
    own, rest = np.random.default_rng(0).normal([[inside], [outside]], error, (2, 40_000)) / 2
    return judge(own, np.c_[own + rest], 0.5, np.ones(1), 4000)


@pytest.mark.parametrize(
    ("inside", "outside", "guess", "proved"),
    [
        (1, -1, "target", True),
        (1, 1, "treat_all", True),
        (-1, -1, "treat_none", True),
        (-0.01, -1, "treat_none", False),
        (0.06, -0.06, "target", False),
        (-0.08, 0.1, "treat_all", False),
    ],
)
def test_the_verdict_from_known_gains(inside, outside, guess, proved):
    verdict = judged(inside, outside)
    assert (verdict.best_guess, verdict.verdict) == (guess, guess if proved else "inconclusive")
    assert verdict.list_gain.estimate == pytest.approx(min(inside, -outside) / 2, abs=1e-3)


def test_the_chances_and_the_loss_by_hand():
    verdict, tie = judged(0.06, -0.06), TIE * 3.92 * ERROR / np.sqrt(2)
    assert verdict.chance_to_win == pytest.approx(norm.cdf(0.06 / ERROR) ** 2, abs=0.01)
    assert verdict.confidence == pytest.approx(norm.cdf((0.06 + 2 * tie) / ERROR) ** 2, abs=0.01)
    # The list gives up whatever either half turns out to lose.
    loss = ERROR * norm.pdf(0.06 / ERROR) - 0.06 * norm.cdf(-0.06 / ERROR)
    assert verdict.expected_loss == pytest.approx(loss, rel=0.15)
    low, median, high = verdict.test_sizes
    assert 4000 < low < median < (high or np.inf)


@pytest.mark.parametrize("outside", [-1e-12, 0.0, 1e-12, -0.01])
def test_a_near_tie_goes_to_the_simpler_policy_and_a_sure_win_is_sure(outside):
    verdict = judged(5, outside, error=1e-3)
    assert (verdict.verdict, verdict.confidence) == ("treat_all", 1.0)


def test_the_interval_agrees_with_the_confidence():
    for inside, outside in np.random.default_rng(1).normal(0, 0.15, (60, 2)):
        verdict = judged(inside, outside)
        assert verdict.proved == (verdict.gain.low >= -verdict.tie)


@pytest.mark.parametrize("count", [1, 2, 12])
def test_so_many_intervals_hold_together_95_times_in_100(count):
    errors = np.random.default_rng(2).normal(size=(100_000, count))
    assert np.mean(np.abs(errors).max(axis=1) < z_for_best_of(count)) == pytest.approx(0.95, abs=0.004)


def test_a_lead_over_the_luckiest_of_twelve_equal_rivals_is_still_covered():
    rng = np.random.default_rng(3)
    leads = [lead_over_best(list(map(EffectScores, rng.normal(size=(12, 200)))), 1.0) for _ in range(400)]
    assert np.mean([lead.high < 0 for lead in leads]) < 0.05
