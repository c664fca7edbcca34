"""The one path from evidence to an audience: for one offer or many, on the test's customers or on others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.display import Displayed
from surrogate_core.domain.money import MoneyBasis
from surrogate_core.domain.offer import SHORT
from surrogate_core.inference.intervals import Interval, credible_interval, credible_lead
from surrogate_core.inference.posterior import EffectCurve
from surrogate_core.policy.allocate import Limits, Policy, with_offer
from surrogate_core.policy.costs import Candidates, Prices
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.evidence import Evidence
from surrogate_core.policy.guarding import Guard
from surrogate_core.policy.harm import GuardrailReading, Harm
from surrogate_core.policy.verdict import Action, Projection, Verdict, judge, withhold
from surrogate_core.policy.waiting import Sample, Waiting, weigh_waiting

FIRST_PERIODS = 3
# Of a budget, a cap or a guardrail's limit, exploring takes no more than this from the list.
MOST_EXPLORED = 0.5


@dataclass(frozen=True, eq=False)
class Saved:
    """What a saved file fixes of an audience. Today's advice supplies whatever is None."""

    effects: Floats | None = None
    """By customer and offer, the effects that an earlier release listed and drew up its list on."""
    policy: Policy | None = None
    action: tuple[Action, int] | None = None
    """The advice, and the offer that "everyone" meant."""
    timing: Floats | float = 1.0
    """The present value of `effects`, as a share of their plain sum."""


@dataclass(frozen=True, eq=False)
class Exploring:
    """A random draw of customers who are sent the offer if the list leaves them out."""

    chance: float
    drawn: Flags
    cost: float
    heads: int
    loads: Sequence[float]
    """What is set aside for them: of the budget, of the cap, and of each guardrail's limit."""


def action_of(policy: Policy) -> tuple[Action, int]:
    """Return the action that an audience amounts to, and the offer of its first customer."""
    for_all = policy.treated.all() and not np.ptp(policy.offer)
    return "treat_all" if for_all else "target" if policy.treated.any() else "treat_none", int(
        policy.offer[0]
    )


@dataclass(frozen=True, eq=False)
class Advice(Displayed, shows="economics"):
    """What to do with some customers under some money. Totals are for recipients, over no campaign."""

    evidence: Evidence
    candidates: Candidates
    economics: Economics
    sent: Flags | None = None
    """Who gets the offer if targeted. The others are held out."""
    saved: Saved = field(default_factory=Saved)
    allowed: Flags | None = None
    """Who may be sent to. The advice, its limits and its figures per customer are for these alone."""
    explore: Exploring | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "economics", self.economics.with_order_value(self.basis))
        self.economics.check(self.basis)

    @property
    def basis(self) -> MoneyBasis:
        return self.evidence.costs.basis

    @property
    def in_money(self) -> bool:
        return self.economics.is_entered(self.basis)

    @cached_property
    def limits(self) -> Limits:
        # If no one may be sent to, the verdict still says what the test has shown.
        among = self.allowed if self.allowed is not None and self.allowed.any() else None
        budget, cap = self.economics.budget, self.economics.max_share
        limits = Limits(budget, cap, self.candidates.tie_break, self.sent, among)
        if self.explore is None:
            return limits
        left = None if budget is None else max(budget - self.explore.cost, 0.0)
        return replace(limits, budget=left, max_share=cap - (cap < 1) * self.explore.heads / limits.heads)

    @cached_property
    def harms(self) -> list[Harm]:
        """Each guardrail among these customers."""
        names, risks = self.basis.guardrails, self.candidates.risks
        if not names or risks is None:
            return []
        own = zip(names, self.evidence.harms, np.hsplit(risks, len(names)), strict=True)
        return [
            Harm(self.economics.guardrail(name), offers, block, self.candidates.predictions)
            for name, offers, block in own
        ]

    @cached_property
    def guard(self) -> Guard:
        """The `limits` with those of the guardrails."""
        limited = [(each, most) for each in self.harms if (most := each.guardrail.limit) is not None]
        aside = self.explore.loads if self.explore else [0.0] * len(limited)
        left = [max(most - max(used, 0.0), 0.0) for (_, most), used in zip(limited, aside, strict=True)]
        return Guard(self.limits, [each for each, _ in limited], left)

    @cached_property
    def guardrails(self) -> tuple[GuardrailReading, ...]:
        """What today's audience means for each guardrail. There is none where the verdict is withheld."""
        if self.evidence.withheld is not None or not self.harms:
            return ()
        sent = replace(self.policy, treated=self.today.recipients)
        return tuple(each.reading(sent, len(self.harms)) for each in self.harms)

    def exploring(self, share: float, draws: Floats) -> Self:
        """Return this advice, with those outside its list also sent to if their draw is below `share`."""
        cost, limits = self.costs.max(axis=1), self.limits
        # Until the list is known, each may get the offer that costs most and does most harm.
        guard = replace(self.guard, limits=Limits(limits.budget, limits.max_share, limits.tie_break))
        worst = sum((each.events for each in guard.harms), 0 * self.costs).argmax(axis=1)
        if self.evidence.withheld is not None or not self._open.any():
            return self
        room = min(guard.limits.affordable_share(cost, self._open), guard.room(Policy(self._open, worst)))
        most = MOST_EXPLORED * room
        chance = round(min(share, most if most < MOST_EXPLORED else 1), 12)
        drawn = self._open & (draws < chance)

        def aside(cost: Floats, rows: Flags, offer: Ints) -> Exploring:
            loads = guard.loads(Policy(rows, offer))
            return Exploring(chance, drawn, float(cost[rows].sum()), int(rows.sum()), loads)

        found = replace(self, explore=aside(cost, drawn, worst))
        # Some of the drawn are on the list, which can then have what was set aside for them.
        for _ in range(2 * self.economics.has_limits):
            policy = found.today.policy
            closer = replace(
                self, explore=aside(policy.of_offer(self.costs), found.today.explored, policy.offer)
            )
            sent = replace(closer.policy, treated=closer.today.recipients)
            if not closer.today._within(limits) or guard.room(sent) < 1:
                break
            found = closer
        return found

    @property
    def _open(self) -> Flags:
        return np.ones(len(self.candidates), bool) if self.allowed is None else self.allowed

    def _within(self, limits: Limits) -> bool:
        affordable = limits.budget is None or self.cost <= limits.budget * (1 + 1e-9)
        return affordable and bool((self.target | self.explored).sum() <= limits.most)

    @property
    def within_reach(self) -> Flags:
        """The customers who are neither held out nor left out."""
        return self._open if self.sent is None else self._open & self.sent

    @property
    def sendable(self) -> int:
        """How many customers are neither held out nor left out."""
        among = self.limits.allowed
        if self.sent is None:
            return self.limits.heads
        return int((self.sent if among is None else self.sent & among).sum())

    @cached_property
    def prices(self) -> Prices:
        prices = self.evidence.costs.prices(self.economics, self.candidates)
        return replace(prices, charges=sum((cost * each.events for each, cost in self._priced), 0.0))

    @property
    def _priced(self) -> list[tuple[Harm, float]]:
        return [(each, cost) for each in self.harms if (cost := each.guardrail.cost)]

    @property
    def costs(self) -> Floats:
        """What each offer costs on each customer."""
        return np.broadcast_to(self.prices.costs, self.candidates.predictions.shape)

    @property
    def value(self) -> float:
        """The mean profit on one more unit of the outcome."""
        return float(self.prices.value.mean())

    @cached_property
    def curves(self) -> Sequence[EffectCurve]:
        """Each offer's effect on the total, in present values."""
        return self.evidence.curves(self.economics)

    @cached_property
    def effects(self) -> Floats:
        """The posterior mean of each offer's effect on each customer, in present values."""
        return self._at(self.curves)

    @cached_property
    def gains_by_offer(self) -> Floats:
        """What each offer is expected to earn on each customer."""
        return self.prices.value * self.effects - self.prices.net_costs

    @cached_property
    def listed(self) -> Policy:
        """The model's list: the policy that is expected to earn most, unless the paper's rule draws it up."""
        effects = self.effects if self.saved.effects is None else self.saved.effects * self.saved.timing
        if self.economics.rule == "profit":
            return self.guard.allocate(self.prices.value * effects - self.prices.net_costs, self.costs)
        benefit = effects[:, 0] * self.basis.direction
        return self.guard.best_first(with_offer(0, benefit > 0), benefit, self.costs)

    @cached_property
    def blankets(self) -> list[Policy]:
        """Each offer for all, or for the random share that the limits allow."""
        among = 1.0 if self.limits.allowed is None else self.limits.allowed
        found = []
        for place, cost in enumerate(self.costs.T):
            room = self.guard.room(with_offer(place, np.broadcast_to(among, len(cost))))
            share = min(self.limits.affordable_share(cost), room)
            found.append(with_offer(place, np.broadcast_to(share * among, len(cost))))
        return found

    def draws(self, policy: Policy, curves: Sequence[EffectCurve] | None = None) -> Floats:
        """Return posterior draws of what any policy earns per customer, over no campaign."""
        worth = policy.of_offer(self.prices.value) * policy.treated
        total: Any = -np.sum(policy.of_offer(self.prices.net_costs) * policy.treated)
        for place, (curve, positions) in enumerate(zip(curves or self.curves, self._positions, strict=True)):
            own = worth if len(self.curves) == 1 else worth * (policy.offer == place)
            total = total + (curve.total(positions, own) if own.any() else 0 * curve.average)
        for each, cost in self._priced:
            # The net costs hold the expected events already.
            events = each.draws(policy)
            total = total - cost * (events - events.mean())
        return np.asarray(total / self.limits.heads)

    def gain_of(self, policy: Policy) -> Interval:
        """Return what any policy earns per customer, over no campaign."""
        return credible_interval(self.draws(policy))

    def lead_of(self, policy: Policy) -> Interval:
        """Return any policy's lead per customer over the best blanket policy."""
        own = self.draws(self._comparable(policy))
        return credible_lead(own, np.c_[self._blanket_draws, 0 * own])

    @cached_property
    def choice(self) -> Verdict:
        """The verdict, without the readings of a projection."""
        shares = np.array([each.treated.max() for each in self.blankets])
        listed = self.draws(self._comparable(self.listed))
        share, tested = self._share_of(self.listed), self.evidence.customers
        found = judge(listed, self._blanket_draws, share, shares, tested, self.saved.action)
        found = replace(found, offer=self.basis.offers[found.blanket_offer] if self.basis.offers else None)
        return found if self.evidence.withheld is None else withhold(found, self.evidence.withheld)

    @cached_property
    def verdict(self) -> Verdict:
        if not self.evidence.unfinished:
            return self.choice
        waits = self.timing.advice == "wait"
        # More customers cannot show what later periods will bring, so there is no test size.
        return replace(self.choice, projection=self._projection(), test_sizes=None, waits=waits)

    @cached_property
    def timing(self) -> Waiting:
        """Whether to decide today or to wait. It does not depend on `decide_now`."""
        if not self.evidence.unfinished:
            return Waiting()
        effects = self.evidence.effects
        if effects.too_early and effects.too_small:
            return Waiting(too_early=True)
        sample = Sample.of(self.curves, self.candidates.predictions, self.prices, self.limits)
        previews = self.evidence.previews(self.economics)
        observed = effects.moments[0].periods
        # An offer is meant to help, which the prior does not know. And the first periods cost little.
        patient = effects.outcome_unmoved or (
            observed <= FIRST_PERIODS and self.economics.offer_kind != SHORT
        )
        return replace(weigh_waiting(previews, sample, observed, patient), too_early=effects.too_early)

    @property
    def on_hold(self) -> bool:
        """Whether no one is sent the offer yet, because the advice is to wait."""
        return not self.economics.decide_now and self.saved.policy is None and self.timing.advice == "wait"

    @cached_property
    def today(self) -> Self:
        """This advice with today's best list as its audience, even while it is on hold."""
        return replace(self, economics=replace(self.economics, decide_now=True)) if self.on_hold else self

    @cached_property
    def policy(self) -> Policy:
        """Today's best audience. Under the paper's rule it is the list, whatever the verdict."""
        if self.saved.policy is not None:
            return self.saved.policy
        verdict = self.choice
        if verdict.best_guess == "target" or (self.economics.rule != "profit" and not verdict.withheld):
            return self.listed
        if verdict.best_guess == "treat_none":
            return replace(self.listed, treated=np.zeros(len(self.candidates), bool))
        everyone, place = np.ones(len(self.candidates), bool), verdict.blanket_offer
        order = None if self.saved.effects is None else self.saved.effects[:, place] * self.basis.direction
        return self.guard.best_first(with_offer(place, everyone), order, self.costs)

    @property
    def target(self) -> Flags:
        allowed = True if self.allowed is None else self.allowed
        return self.policy.treated.astype(bool, copy=False) & allowed & (not self.on_hold)

    @cached_property
    def recipients(self) -> Flags:
        return (self.target if self.sent is None else self.target & self.sent) | self.explored

    @cached_property
    def explored(self) -> Flags:
        """The recipients who are not on the list."""
        if self.explore is None or self.on_hold:
            return np.zeros(len(self.candidates), bool)
        return self.explore.drawn & ~self.target

    @property
    def effect(self) -> Floats:
        """Each customer's expected change in the outcome, with their own offer."""
        if self.saved.effects is not None:
            return self.policy.of_offer(self.saved.effects)
        if not (self.economics.yearly_rate or self.basis.season):
            return self.policy.of_offer(self.effects)
        plain = self.evidence.effects.posteriors(self.economics.offer)
        return self.policy.of_offer(self._at([each.total for each in plain]))

    @property
    def gains(self) -> Floats:
        """What sending their own offer to each customer is expected to earn."""
        return self.policy.of_offer(self.gains_by_offer)

    @property
    def cost(self) -> float:
        return self._over_recipients(self.costs)

    @property
    def extra_revenue(self) -> float:
        """At list prices, so that its margin less the cost and the guardrails' charges is the profit."""
        at_list = self.effects * self.prices.order_size + self.prices.taken_off
        return self.economics.revenue_per_unit(self.basis) * self._over_recipients(at_list) + 0.0

    @cached_property
    def profit(self) -> Interval:
        draws = self.draws(replace(self.policy, treated=self.recipients)) * self.limits.heads
        return credible_interval(draws + 0.0, self._over_recipients(self.gains_by_offer))

    @cached_property
    def lead(self) -> Interval:
        """The total by which `profit` exceeds that of the best blanket policy with the same holdout."""
        sent = 1.0 if self.sent is None else self.sent
        own, *rivals = (
            self.draws(replace(each, treated=each.treated * sent)) for each in (self.policy, *self.blankets)
        )
        return credible_lead(own, np.column_stack([*rivals, 0 * own])) * self.limits.heads

    @property
    def return_on_spend(self) -> float | None:
        return self.profit.estimate / self.cost if self.cost else None

    def columns(self, ids: Any, scores: Floats, holdout: float) -> dict[str, Any]:
        """Return the columns of `targets.csv`. An audience of an earlier release has no `gain`."""
        columns = {"customer_id": ids, "score": self.policy.of_offer(scores), "effect": self.effect}
        columns["target"] = self.target.astype(int)
        outside = self._open * self.explore.chance if self.explore and not self.on_hold else 0.0
        chance = np.where(self.target, round(1 - holdout, 12), outside)
        if holdout or self.explore:
            columns |= {"treatment": self.recipients.astype(int), "propensity": chance}
        if labels := self.basis.offers:
            columns["offer"] = np.array([*labels, ""], object)[np.where(chance > 0, self.policy.offer, -1)]
        return columns | ({"gain": self.gains} if self.saved.effects is None else {})

    @cached_property
    def _positions(self) -> list[Floats]:
        own = zip(self.curves, self.candidates.predictions.T, strict=True)
        return [curve.positions(predictions) for curve, predictions in own]

    @cached_property
    def _blanket_draws(self) -> Floats:
        return np.column_stack([self.draws(self._comparable(each)) for each in self.blankets])

    def _with(self, **changes: Any) -> Self:
        other = replace(self, economics=replace(self.economics, **changes))
        # No money moves a customer among the posterior's knots.
        vars(other)["_positions"] = self._positions
        return other

    def _comparable(self, policy: Policy) -> Policy:
        """The held out use no budget, so policies are compared on the rest, who stand for all."""
        if self.sent is None or self.economics.budget is None or not self.sendable:
            return policy
        return replace(policy, treated=policy.treated * (self.sent / (self.sendable / self.limits.heads)))

    def _share_of(self, policy: Policy) -> float:
        return float(policy.treated.sum() / self.limits.heads)

    def _at(self, curves: Sequence[EffectCurve]) -> Floats:
        return np.column_stack([curve.at(own) for curve, own in zip(curves, self._positions, strict=True)])

    def _over_recipients(self, by_offer: Floats) -> float:
        return float(self.policy.of_offer(by_offer)[self.recipients].sum())

    def _projection(self) -> Projection:
        posteriors, verdict = self.evidence.in_present_values(self.economics), self.choice
        blanket, sign = self.blankets[verdict.blanket_offer], 1 if verdict.all_over_none.estimate > 0 else -1

        def lead(curves: Sequence[EffectCurve]) -> Interval:
            for_all = self.draws(blanket, curves)
            if verdict.best_guess != "target":
                return credible_interval(sign * for_all)
            return credible_lead(self.draws(self.listed, curves), np.c_[for_all, 0 * for_all])

        so_far, treated = (
            [each.so_far for each in posteriors],
            self.listed if verdict.best_guess == "target" else blanket,
        )
        worth = abs(self.value) * self._share_of(treated)
        return Projection(
            lead(so_far),
            lead([each.as_indexed for each in posteriors]),
            -float(self.draws(treated, so_far).mean()) / worth if worth else None,
            lead([each.unfaded for each in posteriors]),
        )
