"""The best mix of several offers, judged on held-out customers against every simpler policy.

A policy is a matrix of chances, with one row a customer and one column an offer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import NormalDist
from typing import NoReturn

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.errors import InputError
from surrogate_core.inference.belief import Belief
from surrogate_core.inference.intervals import Z95, EffectScores, Interval
from surrogate_core.inference.paired import PAIRED_INFLATION
from surrogate_core.inference.shared_control import JointScores
from surrogate_core.policy.allocation import Candidates, Policy, Prices
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.offers import JointBelief, Offers
from surrogate_core.policy.rival import Rival, rival_to, strongest
from surrogate_core.policy.verdict import Odds, Projection, Verdict, best_guess, sizes_to_settle, withhold

BUDGET_POINTS = 11


def chances(policy: Policy, treated: Flags | Floats | float) -> Floats:
    return np.asarray(np.eye(policy.gains.shape[1]).take(policy.offer, axis=0) * np.reshape(treated, (-1, 1)))


def listed(policy: Policy) -> Floats:
    return chances(policy, policy.worth_treating)


def z_for_best_of(count: int) -> float:
    """Bonferroni's: all of that many intervals hold at once."""
    return -NormalDist().inv_cdf(NormalDist().cdf(-Z95) / count)


def lead_over_best(leads: Sequence[EffectScores], inflation: float, picked: bool = True) -> Interval:
    """To beat the best, a policy must beat each. That the best may have been lucky widens the upper end."""
    plain = [each.mean(1.0, inflation) for each in leads]
    high = min(each.mean(1.0, inflation, z_for_best_of(len(leads) if picked else 1)).high for each in leads)
    return Interval(min(each.estimate for each in plain), min(each.low for each in plain), high)


@dataclass(frozen=True, eq=False)
class Mix(Decision):
    """`pricing` is of any offer against the control arm."""

    offers: Offers = field(kw_only=True)

    @property
    def inflation(self) -> float:
        return self.offers.inflation

    @property
    def belief(self) -> Belief:
        one_at_a_time()

    @cached_property
    def joint(self) -> JointBelief:
        return self.offers.belief(self.economics)

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.offers.candidates, self.economics, self.prices(self.offers.candidates))

    @cached_property
    def alone(self) -> list[Policy]:
        """With each offer as the only one."""
        return [replace(self.policy, given=place) for place in range(len(self.offers.each))]

    @cached_property
    def blankets(self) -> list[Floats]:
        """Each offer for all, or for a random share that the limits allow."""
        return [chances(each, each.affordable_share) for each in self.alone]

    @cached_property
    def net(self) -> EffectScores:
        """The gain from the offer that each customer would get under the advice."""
        return self.gain(chances(self.advised(self.policy), 1.0))

    @cached_property
    def measured_net(self) -> EffectScores:
        return self.gain(chances(self.advised(self.policy), 1.0), self.joint.measured)

    def prices(self, candidates: Candidates) -> Prices:
        return self.offers.prices(self.economics, candidates)

    def advised(self, policy: Policy) -> Policy:
        return replace(policy, given=self.best_blanket) if self.verdict.best_guess == "treat_all" else policy

    def expected(self, effects: Floats | None = None) -> Floats:
        if effects is not None:
            return self.offers.expected(self.economics, effects)
        return np.hstack([each.smoothed for each in self.joint.scores.offers if each.smoothed is not None])

    def gain(self, policy: Floats, scores: JointScores | None = None) -> EffectScores:
        """Each customer's, over no campaign. A difference of two policies gives the lead of the first.

        For posterior draws, give `joint.scores`.
        """
        prices = self.policy.prices
        return (scores or self.joint.scores.for_intervals).in_money(policy, prices.value, prices.net_costs)

    def gain_of(self, treated: Flags) -> Interval:
        policy = self.advised(self.policy)
        z = Z95 if policy.given is None else z_for_best_of(len(self.alone))
        alike = policy.given is not None and treated.all()
        return self.gain(chances(policy, treated)).mean(1.0, 1.0 if alike else self.inflation, z)

    @cached_property
    def verdict(self) -> Verdict:
        mix, place, inflation = listed(self.policy), self.best_blanket, self.inflation
        blanket, uniform, share = (
            self.blankets[place],
            self._for_all[place],
            self.alone[place].affordable_share,
        )
        rivals = [0 * mix, *self.blankets]
        leads = [self.gain(mix - rival) for rival in rivals]
        list_gain, commonest = lead_over_best(leads, inflation), float(mix.mean(axis=0).max())
        guess = best_guess(list_gain, uniform, commonest, self.joint.chance_of_ranking, leads[0].projected)

        over_none, over_all = (leads[each].mean(1.0, inflation) for each in (0, place + 1))
        draws = np.hstack(
            [
                self.gain(each, self.joint.scores).draws(lambda gains: gains.mean()[None])
                for each in (mix, *rivals)
            ]
        )
        contrast: Floats
        if guess == "target":
            advised, contrast, widening = list_gain, mix - blanket * (uniform.estimate > 0), inflation
            proved, own, lead = list_gain.low > 0, draws[:, 0], draws[:, 0] - draws[:, 1:].max(axis=1)
        elif guess == "treat_all":
            advised, contrast, widening = uniform, blanket, 1.0
            proved, own, lead = uniform.low > 0, draws[:, place + 2], draws[:, place + 2]
        else:
            advised, contrast, widening = uniform * -1, -blanket, 1.0
            proved = all(each.high < 0 for each in self._for_all) or not any(map(np.any, self.blankets))
            own, lead = draws[:, 1], -draws[:, 2:].max(axis=1)
        projection = sizes = None
        if readings := self.joint.readings:
            stops, holds, goes_on = (self.gain(contrast, each).mean(1.0, widening) for each in readings)
            treated = mix if guess == "target" else chances(self.alone[place], 1.0)
            so_far = self.gain(treated / treated.sum(axis=1).mean(), readings[0]).mean().estimate
            projection = Projection(stops, holds, -so_far / abs(self.value) if self.value else None, goes_on)
        elif not proved:
            sizes = sizes_to_settle(lead, self.gain(contrast).as_measured.mean(1.0, widening), len(mix))
        verdict = Verdict(
            guess if proved else "inconclusive",
            guess,
            advised,
            list_gain,
            over_none,
            over_all,
            uniform,
            float(mix.sum(axis=1).mean()),
            share,
            Odds.of(draws, own, 0 < commonest < 1),
            sizes,
            projection,
            offer=self.experiment.offers[place],
        )
        return verdict if self.withheld is None else withhold(verdict, self.withheld)

    @cached_property
    def best_single(self) -> tuple[str, Interval]:
        """The offer whose own list earns most, and the mix's lead over the best of those lists."""
        leads = [self.gain(listed(self.policy) - listed(each)) for each in self.alone]
        place = int(np.argmin([each.mean().estimate for each in leads]))
        return self.experiment.offers[place], lead_over_best(leads, PAIRED_INFLATION)

    def lead_over(self, other: Decision) -> Interval:
        lead = self.gain(listed(self.policy) - listed(other.policy), self.joint.measured)
        return lead.mean(1.0, PAIRED_INFLATION)

    def policies(self) -> pd.DataFrame:
        """Rows for `list` (the mix) and `none`, and with each offer for `all` and for its `own_list`."""
        mix, labels = listed(self.policy), self.experiment.offers
        options = [("list", "", mix), ("none", "", 0 * mix)]
        options += [("all", *pair) for pair in zip(labels, self.blankets, strict=True)]
        options += [("own_list", label, listed(each)) for label, each in zip(labels, self.alone, strict=True)]
        rows = []
        for name, label, policy in options:
            gain = self.gain(policy).mean(1.0, 1.0 if name == "all" else self.inflation)
            lead = self.gain(mix - policy).mean(
                1.0, PAIRED_INFLATION if name == "own_list" else self.inflation
            )
            rows.append(
                {"policy": name, "offer": label, "share": policy.sum() / len(mix), "cost": self._cost(policy)}
                | {"profit": self._untreated_profit + gain.estimate}
                | gain.columns("gain")
                | lead.columns("lead")
            )
        return pd.DataFrame(rows)

    def curve(self) -> pd.DataFrame:
        """The gain at each budget per customer, up to what pays: of the mix, and of each offer's own list."""
        unlimited, rows = replace(self.policy, economics=replace(self.economics, budget=None)), []
        count = len(unlimited.gains)
        for budget in np.unique(np.linspace(0, self._cost(listed(unlimited)), BUDGET_POINTS)):
            policy = replace(unlimited, economics=replace(self.economics, budget=budget * count))
            for place, label in [(None, ""), *enumerate(self.experiment.offers)]:
                gain = self.gain(listed(replace(policy, given=place))).mean(1.0, self.inflation)
                rows.append({"budget": budget, "offer": label} | gain.columns("gain"))
        return pd.DataFrame(rows)

    def break_even_cost(self) -> NoReturn:
        one_at_a_time()

    def action_map(self, margins: Floats, costs: Floats) -> NoReturn:
        one_at_a_time()

    @cached_property
    def _for_all(self) -> list[Interval]:
        z = z_for_best_of(len(self.blankets))
        return [self.gain(each).mean(z=z) for each in self.blankets]

    @property
    def best_blanket(self) -> int:
        """Of those that the limits leave any room for."""
        merits = [
            (each.any(), gain.estimate) for each, gain in zip(self.blankets, self._for_all, strict=True)
        ]
        return merits.index(max(merits))

    def _rival_to(self, treated: Flags) -> Rival | None:
        """A rule or score names no offer, so it gets the one that serves it best."""
        if (rule := self.experiment.current_rule) is None:
            return None
        advised, measured = self.advised(self.policy), self.joint.measured

        def with_offer(alone: Policy, label: str) -> Rival:
            def lead_over(theirs: Floats) -> Interval:
                lead = self.gain(chances(advised, treated) - chances(alone, theirs), measured)
                return lead.mean(1.0, PAIRED_INFLATION)

            net = self.gain(chances(alone, 1.0), measured)
            return replace(rival_to(treated, rule, alone, net, lead_over, advised.cost), offer=label)

        return strongest([*map(with_offer, self.alone, self.experiment.offers)])

    def _cost(self, policy: Floats) -> float:
        return float((policy * self.policy.prices.costs).sum() / len(policy))


def one_at_a_time() -> NoReturn:
    raise InputError(
        "This is worked out for one offer at a time. Name one, or take `Analysis.offer`.", "treated"
    )
