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
from surrogate_core.policy.allocation import Policy
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.pricing import Pricing
from surrogate_core.policy.verdict import Verdict, judge, withhold

CURVE_POINTS = 51


def advised_audience(policy: Policy, verdict: Verdict) -> Flags:
    """The model's list, unless the evidence favours a uniform policy. The paper's rule keeps its list."""
    if (policy.economics.rule == "profit" or verdict.withheld) and verdict.best_guess != "target":
        return policy.within_limits(np.full(len(policy.cost), verdict.best_guess == "treat_all"))
    return policy.worth_treating


@dataclass(frozen=True, eq=False)
class Decision:
    """Money is per customer in the experiment, treated or not."""

    pricing: Pricing
    inflation: float
    economics: Economics
    withheld: str | None = None

    def __post_init__(self) -> None:
        self.economics.check(self.experiment)

    @property
    def experiment(self) -> Experiment:
        return self.pricing.experiment

    @property
    def dr_scores(self) -> DRScores:
        return self.pricing.dr_scores

    @cached_property
    def policy(self) -> Policy:
        candidates = self.pricing.candidates
        return Policy(candidates, self.economics, self.pricing.prices(self.economics, candidates))

    @cached_property
    def net(self) -> EffectScores:
        """The gain from giving each customer their offer."""
        prices = self.policy.prices
        scores = self.pricing.effects(self.economics).scores
        return scores.in_money(prices.value, prices.net_costs).of(self.policy.offer)

    @property
    def value(self) -> float:
        """The mean profit on one more unit of the outcome."""
        return float(np.mean(self.policy.prices.value))

    @cached_property
    def verdict(self) -> Verdict:
        policy = self.policy
        verdict = judge(
            self.net,
            policy.worth_treating,
            policy.affordable_share,
            self.inflation,
            abs(self.value),
            self.pricing.effects(self.economics).slope_z,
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
        """Paired, and as measured, since either method's model would favour its own list."""
        return replace(self.net, smoothed=None).mean(
            self.policy.worth_treating * 1.0 - other.policy.worth_treating, PAIRED_INFLATION
        )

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
            gain = self.gain_of(self.policy.worth_treating) if name == "list" else self.net.mean(chance)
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

    def gain_of(self, treated: Flags) -> Interval:
        """Over no campaign. A choice among the customers was learned from their outcomes."""
        return self.net.mean(treated * 1.0, 1.0 if treated.all() else self.inflation)

    def break_even_cost(self) -> tuple[Interval, Interval | None]:
        """The flat cost at which treating everyone, and treating today's list, would gain nothing."""
        before_cost = self.net.less(-self.economics.cost)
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
            or (effect := dr_scores.effect.if_index_holds.mean() * self.experiment.direction).low <= 0
        ):
            return False
        still_to_come = effect.estimate * (dr_scores.horizon / dr_scores.periods_used - 1)
        return self.net.if_index_holds.mean().estimate + abs(self.value) * still_to_come > 0

    @property
    def _untreated_profit(self) -> float:
        earned = self.policy.of_offer(self.policy.prices.value) * self.dr_scores.untreated
        return float(earned.mean()) * self.policy.prices.timing

    def _by_the_paper(self, chance: Floats | float) -> dict[str, float]:
        treated, propensity = self.experiment.treated, self.dr_scores.propensity
        agreement = np.where(treated, chance / propensity, (1 - chance) / (1 - propensity))
        value = float(np.mean(agreement * self.dr_scores.total))
        cost = float(np.mean(chance) * self.policy.prices.net_costs.mean())
        return {"policy_value": value, "paper_profit": self.value * value - cost}
