"""What any policy earned, as measured: an audit leans on no prediction of the effect."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from surrogate_core.analysis.results import OfferResults
from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.errors import InputError
from surrogate_core.inference.period_scores import period_scores
from surrogate_core.inference.scores import DRScores, EffectScores, among_all_arms, summed_over_offers
from surrogate_core.policy.costs import Candidates, CostModel, Redemption, usual_size
from surrogate_core.policy.economics import Economics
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
    """Return a policy's scores in money and in the outcome's units, and each offer's mean cost.

    `sent` is the audience's own policy.
    """
    basis, count = experiment.basis, sent.shape[1]
    economics = economics.with_order_value(basis)
    if by_offer:
        tests = [(experiment.with_offer(place), own.dr_scores) for place, own in enumerate(by_offer)]
        priced_on, spending = tests, [own.spending for own in by_offer]
    else:
        # In a rollout, each customer's score is that of the offer chosen for them.
        tests, spending = [(experiment, dr_scores)] * count, [dr_scores.spending] * count  # type: ignore[list-item]
        priced_on = [_among(experiment, dr_scores, own > 0) for own in sent.T] if count > 1 else tests
    discounts = tuple(
        Redemption.fit(test, history, own, _unranked(test, own.spending, 1))
        for test, own in (priced_on if economics.has_discount(basis) else ())
    )
    costs = CostModel(basis, tuple(usual_size(test, own.spending) for test, own in priced_on), discounts)
    prices = costs.prices(economics, _unranked(experiment, np.hstack(spending), count))
    worth, each = economics.present_weights(basis, dr_scores.horizon), [own for _, own in tests]
    discounted = [period_scores(test, history, own).weighted(own.effect, worth) for test, own in tests]
    present, plain = (
        among_all_arms(experiment, dr_scores, each, scores)
        for scores in (discounted, [own.effect for own in each])
    )
    mean_costs = np.broadcast_to(prices.costs, sent.shape).mean(axis=0)
    return partial(prices.earned, present), partial(summed_over_offers, plain), mean_costs


def affordable_shares(audience: pd.DataFrame, limits: Economics, costs: Floats) -> Floats:
    """The random share of the audience file that each offer could have reached. A holdout spends nothing."""
    shares = np.full(len(costs), limits.max_share)
    if limits.budget is None:
        return shares
    targets = audience["target"] == 1
    sent = audience["propensity"][targets].mean() if "propensity" in audience and targets.any() else 1.0
    everyone = costs * sent * len(audience)
    return np.minimum(shares, np.divide(limits.budget, everyone, out=shares.copy(), where=everyone > 0))


def _unranked(experiment: Experiment, spending: Floats | None, offers: int) -> Candidates:
    order = np.random.default_rng(0).permutation(len(experiment))
    return Candidates(np.zeros((len(experiment), offers)), spending, order, experiment.money)


def _among(experiment: Experiment, dr_scores: DRScores, chosen: Flags) -> tuple[Experiment, DRScores]:
    rows = np.flatnonzero(chosen)
    if np.bincount(experiment.treated[rows], minlength=2).min() < LEAST_PRICED:
        return experiment, dr_scores
    return experiment.take(rows), dr_scores.take(rows)
