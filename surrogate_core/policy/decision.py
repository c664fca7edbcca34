"""One method's scores under one set of economics: verdict, audience and profit tables. All arithmetic."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.inference.belief import Belief
from surrogate_core.inference.dr_scores import DRScores
from surrogate_core.inference.intervals import EffectScores, Interval, smaller_of
from surrogate_core.inference.paired import PAIRED_INFLATION
from surrogate_core.inference.ranking import Ranking
from surrogate_core.policy.allocation import Candidates, Policy, Prices
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.pricing import Pricing
from surrogate_core.policy.rival import Rival, rival_to
from surrogate_core.policy.verdict import Action, Verdict, judge, withhold

CURVE_POINTS = 51


def advised_audience(policy: Policy, verdict: Verdict) -> Flags:
    return audience_for(policy, verdict.best_guess, verdict.withheld)


def audience_for(policy: Policy, guess: Action, withheld: str | None) -> Flags:
    """The model's list, unless the evidence favours a uniform policy. The paper's rule keeps its list."""
    if (policy.economics.rule == "profit" or withheld) and guess != "target":
        return policy.within_limits(np.full(len(policy.cost), guess == "treat_all"))
    return policy.worth_treating


@dataclass(frozen=True, eq=False)
class Decision:
    """Money is per customer in the experiment, treated or not."""

    pricing: Pricing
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

    @property
    def inflation(self) -> float:
        return self.pricing.inflation

    @property
    def belief(self) -> Belief:
        return self.pricing.effects(self.economics).belief

    @cached_property
    def policy(self) -> Policy:
        candidates = self.pricing.candidates
        return Policy(candidates, self.economics, self.prices(candidates))

    def prices(self, candidates: Candidates) -> Prices:
        return self.pricing.prices(self.economics, candidates)

    def advised(self, policy: Policy) -> Policy:
        """Under which the best guess is carried out."""
        return policy

    def expected(self, effects: Floats | None = None) -> Floats:
        """The true effects of the test's customers, or of others with these predictions."""
        if effects is not None:
            return self.pricing.effects(self.economics).expected(effects)
        assert self.belief.scores.smoothed is not None
        return self.belief.scores.smoothed

    @cached_property
    def net(self) -> EffectScores:
        """The gain from giving each customer their offer."""
        return self._priced(self.belief.scores)

    @property
    def value(self) -> float:
        """The mean profit on one more unit of the outcome."""
        return float(np.mean(self.policy.prices.value))

    @cached_property
    def verdict(self) -> Verdict:
        return self._judged(self.net, self.belief.readings if self.net.projected else ())

    def _judged(self, net: EffectScores, readings: Sequence[EffectScores] = ()) -> Verdict:
        policy = self.policy
        verdict = judge(
            net,
            policy.worth_treating,
            policy.affordable_share,
            self.inflation,
            abs(self.value),
            self.belief.chance_of_ranking,
            [self._priced(each) for each in readings],
        )
        return verdict if self.withheld is None else withhold(verdict, self.withheld)

    @cached_property
    def audience(self) -> Flags:
        return advised_audience(self.advised(self.policy), self.verdict)

    @property
    def improvement(self) -> float | None:
        return self.share_of_blanket(self.verdict.list_gain.estimate)

    def share_of_blanket(self, lead: float) -> float | None:
        """A lead as a share of all that the better blanket policy earns, if that is above zero."""
        baseline = self._untreated_profit + max(0.0, self.verdict.all_over_none.estimate)
        return lead / baseline if baseline > 0 else None

    @cached_property
    def measured_net(self) -> EffectScores:
        """`net`, without the model's view of who responds."""
        return self._priced(self.belief.projected) if self.net.projected else self.net.as_measured

    @cached_property
    def rival(self) -> Rival | None:
        """The team's own rule or score, against the advised audience."""
        return None if self.withheld else self._rival_to(self.audience)

    def lead_over(self, other: "Decision") -> Interval:
        """Paired, and as measured, since either method's model would favour its own list."""
        return self.measured_lead(self.policy.worth_treating, other.policy.worth_treating)

    def measured_lead(self, treated: Flags, rival: Flags | None = None) -> Interval:
        """Of any audience over another, by default over the better blanket policy."""
        net = self.measured_net
        if rival is not None:
            return net.mean(treated * 1.0 - rival, PAIRED_INFLATION)
        return smaller_of(
            *(net.mean(treated - base, self.inflation) for base in (0.0, self.policy.affordable_share))
        )

    def policies(self) -> pd.DataFrame:
        """One row each for `list`, `all`, `none`, `random` (as large as the list) and `current`.

        `gain` is over treating no one and `lead` is the list's over the row. `policy_value` and
        `paper_profit` are the paper's equations 6 and 7; `profit` is doubly robust. The row
        `current` is as measured.
        """
        listed = self.policy.worth_treating.astype(float)
        options: dict[str, Floats | float] = {
            "list": listed,
            "all": 1.0,
            "none": 0.0,
            "random": listed.mean(),
        }
        if rival := self._rival_to(self.policy.worth_treating):
            options["current"] = rival.treated
        rows = []
        for name, chance in options.items():
            gain = self.gain_of(self.policy.worth_treating) if name == "list" else self.net.mean(chance)
            lead = self.net.mean(listed - chance, self.inflation)
            if rival and name == "current":
                lead, gain = rival.lead, rival.gain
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

        def cell(margin: float, cost: float) -> list[object]:
            economics = replace(self.economics, margin=float(margin), cost=float(cost))
            there = replace(self, economics=economics)
            found = there._judged(there._priced(self.belief.scores.for_intervals))
            return [margin, cost, found.verdict, found.best_guess, found.gain.estimate, found.list_share]

        # Each cell holds several arrays of all customers, so few run at once.
        with ThreadPoolExecutor(2) as pool:
            rows = list(pool.map(cell, np.repeat(margins, len(costs)), np.tile(costs, len(margins))))
        return pd.DataFrame(rows, columns=["margin", "cost", "verdict", "best_guess", "gain", "list_share"])

    def _rival_to(self, treated: Flags) -> Rival | None:
        rule = self.experiment.current_rule
        return None if rule is None else rival_to(treated, rule, self.advised(self.policy), self.measured_net)

    def _priced(self, scores: EffectScores) -> EffectScores:
        return scores.in_money(self.policy.prices.value, self.policy.prices.net_costs).of(self.policy.offer)

    @property
    def _untreated_profit(self) -> float:
        earned = self.policy.of_offer(self.policy.prices.value) * self.dr_scores.untreated
        return float(earned.mean() * np.mean(self.policy.prices.timing))

    def _by_the_paper(self, chance: Floats | float) -> dict[str, float]:
        treated, propensity = self.experiment.treated, self.dr_scores.propensity
        agreement = np.where(treated, chance / propensity, (1 - chance) / (1 - propensity))
        value = float(np.mean(agreement * self.dr_scores.total))
        cost = float(np.mean(chance) * self.policy.prices.net_costs.mean())
        return {"policy_value": value, "paper_profit": self.value * value - cost}
