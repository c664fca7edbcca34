"""Paired comparisons, on rankings whose quality is set by hand."""

from dataclasses import replace

import numpy as np
import pytest

import surrogate_core as sc
from surrogate_core.inference.intervals import Z95

ANALYSIS = sc.analyze(sc.simulate("one-segment", customers=4000, strength=3).experiment, checks=False)
TRUTH, METHODS = ANALYSIS.experiment.true_effect, sc.Settings(learner="all").methods


def ranked_by(*effects):
    results = [
        replace(ANALYSIS.result(), method=method, predictions=effect, priorities=effect)
        for method, effect in zip(METHODS, effects, strict=False)
    ]
    return replace(ANALYSIS, results=tuple(results))


def test_a_winner_must_beat_every_other_method():
    noise = np.random.default_rng(0).normal(size=(2, 4000))
    assert ranked_by(noise[0], TRUTH, noise[1]).clear_winner() == METHODS[1]
    assert ranked_by(noise[0], TRUTH, TRUTH + 1e-3 * noise[1]).clear_winner() is None


def test_paired_intervals_allow_for_twice_the_naive_variance():
    analysis, scores = ranked_by(TRUTH, -TRUTH), ANALYSIS.dr_scores.effect.values
    money = sc.Economics(1, cost=TRUTH.mean())
    listed = [analysis.decide(money, method).listed.treated * 1 for method in METHODS[:2]]
    one, other = (result.ranking.autoc_influence(scores) for result in analysis.results)
    for lead, terms in [
        (analysis.autoc_difference(*METHODS[:2]), one - other),
        (analysis.profit_difference(*METHODS[:2], money), np.subtract(*listed) * (scores - money.cost)),
    ]:
        assert lead.estimate == pytest.approx(terms.mean())
        assert lead.high - lead.estimate == pytest.approx(Z95 * np.sqrt(2 * terms.var(ddof=1) / 4000))
