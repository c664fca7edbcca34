"""What any policy earned, as measured: an audit leans on no prediction of the effect."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from surrogate_core.analysis.results import OfferResults
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.errors import InputError
from surrogate_core.inference.dr_scores import DRScores
from surrogate_core.inference.intervals import EffectScores
from surrogate_core.inference.period_scores import period_scores
from surrogate_core.inference.shared_control import JointScores
from surrogate_core.policy.allocation import Candidates, Prices
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.offers import Offers
from surrogate_core.policy.pricing import Pricing
from surrogate_core.policy.redemption import Purchases
from surrogate_core.project.origin import Origin
from surrogate_core.readers.table import listed

# With fewer recipients or held out, what an offer's customers redeem is read from all recipients.
LEAST_PRICED = 20

OfPolicy: TypeAlias = Callable[[Floats], EffectScores]
"""From each customer's chance of each offer to their DR score."""


def offers_sent(
    audience: pd.DataFrame, origin: Origin | None, experiment: Experiment, economics: Economics, rollout: bool
) -> tuple[str, ...]:
    """The labels in the order of the money; none for an audience of one offer."""
    recorded = origin.offers if origin else ()
    used = sorted({*audience["offer"][audience["target"] == 1]}) if "offer" in audience else []
    if "offer" not in audience or not (recorded or experiment.offers or used[1:]):
        if experiment.offers and not rollout:
            raise InputError(
                "The audience is for one offer, and the test has several. Name that one.", "treated"
            )
        economics.check_offers(())
        return ()
    labels = (recorded or experiment.offers or tuple(used)) if rollout else experiment.offers
    if not labels or not {*used} <= {*labels}:
        raise InputError(
            f"The audience has the offers {listed(used)}. Name the test's arm for each.", "treated"
        )
    known = {each for each in (recorded, () if rollout and recorded else experiment.offers) if each}
    if economics.by_offer and len(known) != 1:
        remedy = (
            f"Name the offers in the order {listed(recorded, 12)}" if known else "Keep audience.json with it"
        )
        raise InputError(
            f"It is not clear which of the audience's offers has which cost. {remedy}.", "treated"
        )
    economics.check_offers(labels)
    return labels


def measured_gains(
    experiment: Experiment,
    history: History | None,
    dr_scores: DRScores,
    by_offer: Sequence[OfferResults],
    economics: Economics,
    sent: Floats,
) -> tuple[OfPolicy, OfPolicy, Floats]:
    """In money and in the outcome's units, and each offer's mean cost. `sent` is the audience's policy."""
    economics, whole = economics.for_experiment(experiment), _pricing(experiment, history, dr_scores)
    economics.of_offer(0).check(replace(experiment, offers=(), offer=None))
    if by_offer:
        each = [
            _pricing(experiment.with_offer(place), history, own.dr_scores)
            for place, own in enumerate(by_offer)
        ]
        spending = np.hstack([own.spending for own in by_offer])
        offers = Offers(
            whole,
            tuple(each),
            replace(whole.candidates, effects=0 * sent, priorities=0 * sent, spending=spending),
        )
        prices = offers.prices(economics, offers.candidates)
        present, plain = (
            offers.belief(own).measured for own in (economics, replace(economics, yearly_rate=0))
        )
    else:
        # In a rollout, each customer's score is that of the offer chosen for them.
        prices = Prices.side_by_side(
            [
                (_among(whole, own > 0, history) if len(sent.T) > 1 else whole).prices(
                    economics.of_offer(place), whole.candidates
                )
                for place, own in enumerate(sent.T)
            ]
        )
        scores = whole.effects(economics).belief.measured, dr_scores.effect
        present, plain = (JointScores([own] * len(sent.T)) for own in scores)
    costs = prices.costs.mean(axis=0)
    return lambda policy: present.in_money(policy, prices.value, prices.net_costs), plain.of, costs


def affordable_shares(audience: pd.DataFrame, limits: Economics, costs: Floats) -> Floats:
    """The random share of the audience file that each offer could have reached. A holdout spends nothing."""
    shares = np.full(len(costs), limits.max_share)
    if limits.budget is None:
        return shares
    targets = audience["target"] == 1
    sent = audience["propensity"][targets].mean() if "propensity" in audience and targets.any() else 1.0
    everyone = costs * sent * len(audience)
    return np.minimum(shares, np.divide(limits.budget, everyone, out=shares.copy(), where=everyone > 0))


def _pricing(experiment: Experiment, history: History | None, dr_scores: DRScores) -> Pricing:
    count = len(experiment)
    none, order = np.zeros((count, 1)), np.random.default_rng(0).permutation(count)
    alike = Candidates(none, none, dr_scores.spending, np.zeros(count, int), order, experiment.money)
    periods = period_scores(experiment, history, dr_scores)
    return Pricing(Purchases(experiment, history, dr_scores.horizon), dr_scores, alike, periods)


def _among(whole: Pricing, chosen: np.ndarray, history: History | None) -> Pricing:
    experiment, rows = whole.experiment, np.flatnonzero(chosen)
    if np.bincount(experiment.treated[rows], minlength=2).min() < LEAST_PRICED:
        return whole
    return _pricing(experiment.take(rows), history, whole.dr_scores.take(rows))
