"""The advice on a test's own customers, with its what-ifs and what was measured on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.offer import ONGOING, RETENTION
from surrogate_core.domain.settings import Method
from surrogate_core.inference.intervals import Interval, credible_band, credible_interval, credible_lead
from surrogate_core.inference.paired import PAIRED_INFLATION
from surrogate_core.inference.ranking import Ranking
from surrogate_core.inference.scores import DRScores, EffectScores, lead_over_best
from surrogate_core.policy.advice import Advice
from surrogate_core.policy.allocate import Policy, with_offer
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.rival import Rival, rival_to, strongest
from surrogate_core.policy.verdict import Action
from surrogate_core.policy.waiting import spread_over

CURVE_POINTS, BUDGET_POINTS = 51, 11
# Advice hangs on the offer's length if this share of the customers would get another offer, or none.
DIFFERENT = 0.1
# So many lengths within the observed periods are tried, and the whole horizon.
LENGTHS_TRIED = 5
WHAT_IF_CUSTOMERS = 20_000


@dataclass(frozen=True)
class AdviceIf:
    """The advice for an offer that acts for so many periods."""

    offer_periods: int
    best_guess: Action
    share: float
    """The share of the test's customers who would be treated."""
    offers: dict[str, float]
    """With several offers, the share that would get each."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Decision(Advice):
    """The advice on the test's customers. Unless named a total, money is per customer, treated or not."""

    experiment: Experiment
    dr_scores: DRScores
    fold: Ints
    source: tuple[Any, Method | None]
    """The analysis and the method that gave it, for its words and charts."""
    measuring: Callable[[Economics], Sequence[EffectScores]] = field(repr=False)
    """Gives each offer's DR scores for all these customers, in present values."""
    inflation: float
    """Widens the measured interval of an audience that the predictions chose."""

    def measured(self, policy: Policy, less: Policy | None = None) -> EffectScores:
        """Return the DR scores of a policy's gain, or of its lead over another. No prediction enters them."""
        count = len(self.curves)
        chances = policy.chances(count) - (0.0 if less is None else less.chances(count))
        return self.prices.earned(self._scores, chances)

    def measured_lead(self, policy: Policy, rival: Policy | None = None) -> Interval:
        """Return a policy's measured lead over another, by default over the best blanket policy."""
        if rival is not None:
            return self.measured(policy, rival).mean(1.0, PAIRED_INFLATION)
        leads = [self.measured(policy, each) for each in (None, *self.blankets)]
        return lead_over_best(leads, self.inflation, picked=len(self.blankets) > 1)

    @cached_property
    def rival(self) -> Rival | None:
        """The team's own rule or score, against the advised audience."""
        return None if self.evidence.withheld else self._rival_to(self.policy)

    @property
    def improvement(self) -> float | None:
        """The list's lead as a share of all that customers earn under the best blanket policy."""
        return self.share_of_blanket(self.choice.list_gain.estimate)

    def share_of_blanket(self, lead: float) -> float | None:
        """Return a lead as a share of all that the best blanket policy earns, if that is above zero."""
        baseline = self._untreated_profit + max(0.0, self.choice.all_over_none.estimate)
        return lead / baseline if baseline > 0 else None

    @cached_property
    def own_lists(self) -> list[Policy]:
        """The best list with each offer as the only one."""
        return [
            with_offer(place, self.guard.only(place).allocate(gains[:, None], costs[:, None]).treated)
            for place, (gains, costs) in enumerate(zip(self.gains_by_offer.T, self.costs.T, strict=True))
        ]

    @cached_property
    def best_single(self) -> tuple[str | None, Interval]:
        """The offer whose own list earns most, and the list's lead over the best of those."""
        singles = np.column_stack([self.draws(each) for each in self.own_lists])
        return self._labels[singles.mean(axis=0).argmax()], credible_lead(self.draws(self.listed), singles)

    def policies(self) -> pd.DataFrame:
        """Return each policy's `gain` over no campaign, that gain as `measured`, and the list's `lead`.

        One offer has the rows `list`, `all`, `none`, `random` (as large as the list) and any `current` rule,
        whose figures are measured. Several have `list`, `none`, and `all` and `own_list` for each `offer`.
        """
        listed, heads = self.listed, np.ones(len(self.candidates))
        nobody, rival = with_offer(0, 0 * heads), None if self.basis.offers else self._rival_to(listed)
        options: list[tuple[str, str | None, Policy]]
        if self.basis.offers:
            options = [("list", "", listed), ("none", "", nobody)]
            for name, policies in [("all", self.blankets), ("own_list", self.own_lists)]:
                options += [(name, label, each) for label, each in zip(self._labels, policies, strict=True)]
        else:
            options = [("list", "", listed), ("all", "", with_offer(0, heads)), ("none", "", nobody)]
            options += [("random", "", with_offer(0, listed.share * heads))]
            options += [("current", "", with_offer(0, rival.treated))] if rival else []
        rows, of_list = [], self.draws(listed)
        for name, label, policy in options:
            draws = self.draws(policy)
            gain, lead = credible_interval(draws), credible_interval(of_list - draws)
            measured = self.measured(policy).mean(1.0, self.inflation if "list" in name else 1.0)
            if rival and name == "current":
                gain, lead = rival.gain, rival.lead
            cost = float(np.mean(policy.of_offer(self.costs) * policy.treated))
            rows.append(
                {"policy": name, "offer": label, "share": policy.share, "cost": cost}
                | {"profit": self._untreated_profit + gain.estimate}
                | gain.columns("gain")
                | lead.columns("lead")
                | measured.columns("measured")
                | ({} if self.basis.offers else self._by_the_paper(policy))
            )
        return pd.DataFrame(rows)

    @cached_property
    def ranking(self) -> Ranking:
        """The order in which a growing budget, or without one a growing cap, takes in the customers."""
        gain, cost = self.listed.of_offer(self.gains_by_offer), self.listed.of_offer(self.costs)
        if self.economics.rule != "profit":
            return Ranking(self.effects[:, 0] * self.basis.direction)
        return Ranking(gain if self.economics.budget is None or not cost.all() else gain / cost)

    def curve(self) -> pd.DataFrame:
        """Return the gain over no campaign: by the share treated or, with several offers, by the budget."""
        if self.basis.offers:
            return self._budget_curve()
        shares = np.linspace(0, 1, CURVE_POINTS)
        draws = np.column_stack([self.draws(with_offer(0, self.ranking.top(share))) for share in shares])
        band = credible_band(draws.mean(axis=0), draws)
        return pd.DataFrame({"share": shares, **band.columns("gain"), "random": shares * band.estimate[-1]})

    def break_even_cost(self, offer: str | None = None) -> tuple[Interval, Interval | None]:
        """Return the flat cost at which an offer gains nothing on everyone, and on its part of today's list.

        Of several offers, it is by default the one that earns most when all get it.
        """
        if offer is not None and offer not in self.basis.offers:
            raise InputError(f"There is no offer {offer!r}.")
        place = self.choice.blanket_offer if offer is None else self.basis.offers.index(offer)
        flat, own = self.economics.of_offer(place).cost, self.listed.treated * (self.listed.offer == place)

        def per_head(treated: Floats) -> Interval:
            return credible_interval(self.draws(with_offer(place, treated / treated.mean())) + flat)

        return per_head(np.ones(len(own))), per_head(own) if own.any() else None

    def action_map(self, margins: Floats, costs: Floats) -> pd.DataFrame:
        """Return the verdict at each margin and flat cost. Several offers' costs keep their proportions."""
        today = np.asarray(self.economics.cost, float)
        relative, rows, few = today / today.mean() if today.any() else 1.0, [], self._on_a_sample()
        for margin, cost in zip(np.repeat(margins, len(costs)), np.tile(costs, len(margins)), strict=True):
            there = few._with(margin=float(margin), cost=np.multiply(cost, relative).tolist())
            found = self.choice if there.economics == few.economics else there.choice
            rows.append(
                [margin, cost, found.verdict, found.best_guess, found.gain.estimate, found.list_share]
            )
        return pd.DataFrame(rows, columns=["margin", "cost", "verdict", "best_guess", "gain", "list_share"])

    @cached_property
    def advice_by_length(self) -> tuple[AdviceIf, ...]:
        """The advice for the two lengths of the offer that differ most; empty unless many customers differ.

        With a percentage off one order, a length would describe another offer at another cost.
        """
        economics, scores = self.economics, self.dr_scores
        stated = economics.offer_periods or economics.offer_kind in (ONGOING, RETENTION)
        if not self.evidence.unfinished or stated or economics.discount:
            return ()
        lengths = [*np.unique(np.linspace(1, scores.periods_used, LENGTHS_TRIED).round())]
        lengths += [scores.horizon] * (economics.offer_kind is None or len(lengths) == 1)
        given = {int(length): self._with(offer_periods=int(length)) for length in lengths}
        sent = {
            length: np.where(each.policy.treated, each.policy.offer, -1) for length, each in given.items()
        }
        changed, pair = max((np.mean(sent[a] != sent[b]), (a, b)) for a, b in combinations(given, 2))
        return tuple(
            AdviceIf(
                length,
                given[length].choice.best_guess,
                given[length].policy.share,
                {label: float(np.mean(sent[length] == at)) for at, label in enumerate(self.basis.offers)},
            )
            for length in (pair if changed >= DIFFERENT else ())
        )

    @property
    def _labels(self) -> Sequence[str | None]:
        return self.basis.offers or (None,)

    @cached_property
    def _scores(self) -> Sequence[EffectScores]:
        return self.measuring(self.economics)

    def _on_a_sample(self) -> Advice:
        """Return the same advice per customer, from few enough of them to price many what-ifs quickly."""
        if len(self.candidates) <= WHAT_IF_CUSTOMERS:
            return self
        rows = spread_over(self.candidates.predictions.sum(axis=1), WHAT_IF_CUSTOMERS)
        economics = self.economics.scaled(len(rows) / len(self.candidates))
        return Advice(self.evidence, self.candidates.take(rows), economics)

    def _budget_curve(self) -> pd.DataFrame:
        unlimited, rows = self._with(budget=None).listed, []
        most = float(np.mean(unlimited.of_offer(self.costs) * unlimited.treated))
        for budget in np.unique(np.linspace(0, most, BUDGET_POINTS)):
            there = self._with(budget=budget * len(self.candidates))
            for label, policy in zip(["", *self._labels], [there.listed, *there.own_lists], strict=True):
                rows.append({"budget": budget, "offer": label} | self.gain_of(policy).columns("gain"))
        return pd.DataFrame(rows)

    def _rival_to(self, ours: Policy) -> Rival | None:
        """A rule or score names no offer, so it gets the one that serves it best."""
        if (rule := self.experiment.current_rule) is None:
            return None
        audience, spent = ours.treated.astype(bool), ours.of_offer(self.costs)

        def sending(place: int) -> Rival:
            def lead_over(theirs: Floats) -> Interval:
                return self.measured_lead(ours, with_offer(place, theirs))

            def harms_allow(theirs: Floats) -> bool:
                return self.guard.room(with_offer(place, theirs)) == 1

            cost, net = self.costs[:, place], self.measured(with_offer(place, np.ones(len(spent))))
            found = rival_to(rule, audience, spent, cost, net, lead_over, self.limits, harms_allow, self.fold)
            return replace(found, offer=self._labels[place])

        return strongest([sending(place) for place in range(len(self.curves))])

    @cached_property
    def _untreated_profit(self) -> float:
        worth = self.economics.period_worth(self.basis, self.evidence.horizon)
        timing = np.average(worth, weights=self.evidence.effects.moments[0].usual)
        return float(np.mean(self.prices.value[:, 0] * self.dr_scores.untreated) * timing)

    def _by_the_paper(self, policy: Policy) -> dict[str, float]:
        """Return a policy's value and profit by the paper's equations 6 and 7."""
        treated, propensity, chance = self.experiment.treated, self.dr_scores.propensity, policy.treated * 1.0
        agreement = np.where(treated, chance / propensity, (1 - chance) / (1 - propensity))
        value = float(np.mean(agreement * self.dr_scores.total))
        cost = policy.share * float(self.prices.net_costs.mean())
        return {"policy_value": value, "paper_profit": self.value * value - cost}


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan(Advice):
    """The advice for the customers who will be sent it. Every headline figure is read from here."""

    decision: Decision
    """The advice on the test's customers, with the same budget per head."""

    @property
    def for_others(self) -> bool:
        return self.candidates is not self.decision.candidates
