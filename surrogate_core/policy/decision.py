"""One method's scores under one set of economics: verdict, audience and profit tables. All arithmetic."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.inference.dr_scores import DRScores
from surrogate_core.inference.intervals import EffectScores, Interval
from surrogate_core.inference.paired import PAIRED_INFLATION
from surrogate_core.inference.ranking import Ranking
from surrogate_core.policy.allocation import Candidates, Policy
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.verdict import Verdict, judge, withhold

CURVE_POINTS = 51


def net_scores(dr_scores: DRScores, economics: Economics, experiment: Experiment) -> EffectScores:
    coupons = None if dr_scores.coupons is None else dr_scores.coupons.extra
    return dr_scores.effect.in_money(economics.value(experiment), economics.cost_of(coupons))


def advised_audience(policy: Policy, verdict: Verdict) -> Flags:
    """The model's list, unless the evidence favours a uniform policy. The paper's rule keeps its list."""
    if (policy.economics.rule == "profit" or verdict.withheld) and verdict.best_guess != "target":
        return policy.within_limits(np.full(len(policy.cost), verdict.best_guess == "treat_all"))
    return policy.worth_treating


@dataclass(frozen=True, eq=False)
class Decision:
    """Money is per customer in the experiment, treated or not."""

    experiment: Experiment
    dr_scores: DRScores
    candidates: Candidates
    inflation: float
    economics: Economics
    withheld: str | None = None

    @cached_property
    def policy(self) -> Policy:
        policy = Policy(
            self.candidates, self.economics, self.economics.value(self.experiment), self.experiment.direction
        )
        if self.dr_scores.coupons is None or self.economics.budget is None:
            return policy
        # A budget favours customers whose coupon use is underpredicted, and would be overspent on them.
        listed = policy.worth_treating
        predicted = policy.cost[listed].sum()
        measured = np.sum(self.economics.cost_of(policy.of_offer(self.dr_scores.coupons.extra)[listed]))
        return replace(policy, overrun=float(measured / predicted)) if measured > predicted > 0 else policy

    @cached_property
    def net(self) -> EffectScores:
        """The gain from giving each customer their offer."""
        return net_scores(self.dr_scores, self.economics, self.experiment).of(self.policy.offer)

    @cached_property
    def verdict(self) -> Verdict:
        policy = self.policy
        verdict = judge(
            self.net, policy.worth_treating, policy.affordable_share, self.inflation, abs(policy.value)
        )
        if self.withheld is not None:
            return withhold(verdict, self.withheld)
        if (
            verdict.verdict == "treat_none"
            and policy.affordable_share
            and self._pays_if_treatment_keeps_acting
        ):
            return replace(verdict, verdict="inconclusive")
        return verdict

    @cached_property
    def audience(self) -> Flags:
        return advised_audience(self.policy, self.verdict)

    @property
    def improvement(self) -> float | None:
        """The list's gain as a share of the better uniform policy's profit, if that is above zero."""
        baseline = self._untreated_profit + max(0.0, self.verdict.all_over_none.estimate)
        return self.verdict.list_gain.estimate / baseline if baseline > 0 else None

    def lead_over(self, other: "Decision") -> Interval:
        """Paired: this list's profit less that of another on the same customers."""
        return self.net.mean(self.policy.worth_treating * 1.0 - other.policy.worth_treating, PAIRED_INFLATION)

    def policies(self) -> pd.DataFrame:
        """One row each for `list`, `all`, `none`, `random` (as large as the list) and `current`.

        `gain` is over treating no one and `lead` is the list's over the row. `policy_value` and
        `paper_profit` are the paper's equations 6 and 7; `profit` is doubly robust.
        """
        listed = self.policy.worth_treating.astype(float)
        options: dict[str, Floats | float] = {
            "list": listed,
            "all": 1.0,
            "none": 0.0,
            "random": listed.mean(),
        }
        if self.experiment.current_rule is not None:
            options["current"] = self.experiment.current_rule.astype(float)
        rows = []
        for name, chance in options.items():
            gain = self.net.mean(chance, self.inflation if name == "list" else 1.0)
            lead = self.net.mean(listed - chance, self.inflation)
            rows.append(
                {"policy": name, "share": np.mean(chance), "profit": self._untreated_profit + gain.estimate}
                | gain.columns("gain")
                | lead.columns("lead")
                | self._by_the_paper(chance)
            )
        return pd.DataFrame(rows)

    def curve(self) -> pd.DataFrame:
        """The gain over treating no one, by the share treated from the top of the list."""
        shares, ranking = np.linspace(0, 1, CURVE_POINTS), Ranking(self.policy.priority)
        band = self.net.band(
            lambda scores, cluster: ranking.cumulative(scores, shares, cluster), self.inflation
        )
        return pd.DataFrame({"share": shares, **band.columns("gain"), "random": shares * band.estimate[-1]})

    def break_even_cost(self) -> tuple[Interval, Interval | None]:
        """The flat cost at which treating everyone, and treating today's list, would gain nothing."""
        before_cost = self.net.in_money(1.0, -self.economics.cost)
        listed = self.policy.worth_treating
        return before_cost.mean(), before_cost.mean(
            listed / listed.mean(), self.inflation
        ) if listed.any() else None

    def action_map(self, margins: Floats, costs: Floats) -> pd.DataFrame:
        """The verdict at each margin and flat cost."""
        rows = []
        for margin in margins:
            for cost in costs:
                economics = replace(self.economics, margin=float(margin), cost=float(cost))
                verdict = replace(self, economics=economics).verdict
                rows.append(
                    [
                        margin,
                        cost,
                        verdict.verdict,
                        verdict.best_guess,
                        verdict.gain.estimate,
                        verdict.list_share,
                    ]
                )
        return pd.DataFrame(rows, columns=["margin", "cost", "verdict", "best_guess", "gain", "list_share"])

    @property
    def _pays_if_treatment_keeps_acting(self) -> bool:
        """Both projected readings take its work to be done. A lasting one would keep adding at this pace."""
        dr_scores = self.dr_scores
        if (
            not dr_scores.effect.projected
            or (effect := dr_scores.effect.if_index_holds.mean() * self.policy.direction).low <= 0
        ):
            return False
        still_to_come = effect.estimate * (dr_scores.horizon / dr_scores.periods_used - 1)
        return self.net.if_index_holds.mean().estimate + abs(self.policy.value) * still_to_come > 0

    @property
    def _untreated_profit(self) -> float:
        coupons = 0.0 if self.dr_scores.coupons is None else self.dr_scores.coupons.untreated.mean()
        return float(
            self.policy.value * self.dr_scores.untreated.mean() - self.economics.coupon_cost * coupons
        )

    def _by_the_paper(self, chance: Floats | float) -> dict[str, float]:
        treated, propensity = self.experiment.treated, self.dr_scores.propensity
        agreement = np.where(treated, chance / propensity, (1 - chance) / (1 - propensity))
        value, share = float(np.mean(agreement * self.dr_scores.total)), float(np.mean(chance))
        coupons = share * self.economics.coupons_per_customer
        if (used := self.experiment.coupons_used) is not None:
            used = np.nan_to_num(used)
            coupons = share * used[treated].mean() + (1 - share) * used[~treated].mean()
        profit = (
            self.policy.value * value - self.economics.coupon_cost * coupons - self.economics.cost * share
        )
        return {"policy_value": value, "paper_profit": profit}
