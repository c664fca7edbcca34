"""A finished analysis. Everything here is arithmetic on held-out scores; no method fits a model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from surrogate_core.analysis import comparing, listing, single_offers
from surrogate_core.analysis.results import Failure, MethodResult, OfferResults, Outliers
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.finding import Finding
from surrogate_core.domain.settings import LONG_TERM, Method, Settings
from surrogate_core.estimation.results import Scored, Window
from surrogate_core.inference import explanation
from surrogate_core.inference.belief import Belief
from surrogate_core.inference.difference import difference_in_means
from surrogate_core.inference.dr_scores import DRScores
from surrogate_core.inference.intervals import EffectScores, Interval
from surrogate_core.inference.paired import autoc_lead
from surrogate_core.inference.period_scores import PeriodScores, period_scores
from surrogate_core.inference.ranking import QUINTILES, Ranking, group_means
from surrogate_core.policy.allocation import Candidates
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.policy.held_out_rule import held_out_rule
from surrogate_core.policy.mix import Mix, one_at_a_time
from surrogate_core.policy.offers import Offers
from surrogate_core.policy.plan import Plan
from surrogate_core.policy.pricing import Pricing
from surrogate_core.policy.redemption import Purchases
from surrogate_core.policy.rule import Rule
from surrogate_core.policy.verdict import Verdict

TOC_SHARES = np.arange(1, 51) / 50
EXPLAINED_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Analysis:
    """Where `method` is left out, it is the first that succeeded.

    With several offers, money and audiences are of their best mix. Effects and rankings are then of any
    offer against the control arm, and `offer` gives each one's own.
    """

    experiment: Experiment
    history: History | None
    settings: Settings
    t0: int
    """With `auto`, the median of the folds' choices."""
    windows: tuple[Window, ...]
    """The recommended proxy's blend, averaged over the folds."""
    dr_scores: DRScores
    fold: Ints
    tie_break: Ints
    """Each customer's place in a seeded shuffle."""
    covariates_used: tuple[str, ...]
    results: tuple[MethodResult, ...]
    failures: tuple[Failure, ...]
    findings: tuple[Finding, ...]
    outliers: Outliers | None = None
    """`experiment` and all figures are without them."""
    offer_periods: int | None = None
    """How long the offer acts, if that is known. It shapes a projection."""
    known_then: DRScores | None = None
    """For a point of the T0 sweep: all that its decision could go by."""
    offers: tuple[OfferResults, ...] = ()

    @property
    def horizon(self) -> int:
        return self.dr_scores.horizon

    @property
    def evaluated_on(self) -> str:
        return "projected" if self.dr_scores.effect.projected else "observed"

    @property
    def methods(self) -> tuple[Method, ...]:
        return tuple(result.method for result in self.results)

    def result(self, method: Method | None = None) -> MethodResult:
        if method is not None and method not in self.methods:
            raise InputError(f"This analysis has no result for {method.imputation} with {method.learner}.")
        return self.results[0 if method is None else self.methods.index(method)]

    def offer(self, label: str) -> "Analysis":
        """The two-arm analysis of one of several offers."""
        if label not in (labels := self.experiment.offers):
            raise InputError(
                f"There is no offer {label!r}. The offers are: {', '.join(labels) or 'one only'}."
            )
        return self._by_offer[labels.index(label)]

    def lasting(self, periods: int | None) -> "Analysis":
        """The same results, for an offer that acts in the first `periods` periods."""
        if periods == self.offer_periods or not self.dr_scores.effect.projected:
            return self
        return self._lasting.setdefault(periods, replace(self, offer_periods=periods))

    @cached_property
    def as_known_then(self) -> "Analysis":
        """The analysis that a point of the T0 sweep would have shown at its time."""
        if (then := self.known_then) is None:
            return self
        experiment = self.experiment.after(then.periods_used, self.history is None)
        return replace(self, experiment=experiment, dr_scores=then, known_then=None)

    @property
    def belief(self) -> Belief:
        return self.pricing[self.methods[0]].effects(Economics(offer_periods=self.offer_periods)).belief

    @cached_property
    def effect(self) -> EffectScores:
        """The DR scores of the total; before the horizon, carried over the course that the data suggests."""
        return self.belief.projected if self.dr_scores.effect.projected else self.dr_scores.effect

    def ate(self) -> Interval:
        return self.effect.mean()

    def course(self) -> pd.DataFrame:
        """The average effect in each period: `measured` so far, then `projected`."""
        later, seen = self.belief.posterior.later, range(self._periods.scores.shape[1])
        rows = [self._periods.total_of(slice(period, period + 1)).mean() for period in seen]
        sources = ["measured"] * len(rows) + ["projected"] * later.shape[1]
        rows += [Interval(draws.mean(), *np.quantile(draws, [0.025, 0.975])) for draws in later.T]
        table = pd.DataFrame([row.columns("effect") for row in rows])
        return table.assign(period=table.index + 1, source=sources)

    def difference_in_means(self) -> Interval:
        """Treated less control over the observed periods, with no adjustment and no forecast."""
        return difference_in_means(self.experiment, self.dr_scores.periods_used)

    @cached_property
    def benefit(self) -> EffectScores:
        """The effect's DR scores, turned so that more is better. Rankings are judged on these."""
        return self.effect.in_money(self.experiment.direction, 0.0)

    @property
    def withheld(self) -> str | None:
        """Why this test supports no verdict."""
        return next((finding.message for finding in self.findings if finding.withholds), None)

    def autoc(self, method: Method | None = None) -> Interval:
        result = self.result(method)
        ranking, inflation = result.ranking, self.pricing[result.method].inflation
        return self.benefit.band(ranking.autoc, inflation, estimates=ranking.autocs)[0]

    def qini(self, method: Method | None = None) -> Interval:
        result = self.result(method)
        return self.benefit.band(result.ranking.qini, self.pricing[result.method].inflation)[0]

    def gates(self, method: Method | None = None, periods: int | None = None) -> pd.DataFrame:
        """Predicted and actual effect by quintile, Q1 highest. NaN where a quintile lacks an arm.

        With `periods`, the actual effect is on the total of only the first so many.
        """
        result, treated = self.result(method), self.experiment.treated
        parts = result.ranking.quintiles()
        band = (self.effect if periods is None else self._effect_within(periods)).band(
            lambda scores, cluster: group_means(scores, parts, cluster),
            self.pricing[result.method].inflation,
        )
        table = pd.DataFrame({"quintile": [f"Q{number + 1}" for number in range(QUINTILES)]})
        table = table.assign(predicted=group_means(result.effect, parts)[0], **band.columns("actual"))
        table = table.assign(treated=parts @ treated, control=parts @ ~treated)
        table["estimable"] = table[["treated", "control"]].min(axis=1) >= 2
        table.loc[~table["estimable"], ["actual", "low", "high"]] = np.nan
        if (truth := self.experiment.true_effect) is not None and periods is None:
            table["true"] = group_means(truth, parts)[0]
        return table

    def toc(self, method: Method | None = None) -> pd.DataFrame:
        result = self.result(method)
        band = self.benefit.band(
            lambda scores, cluster: result.ranking.toc(scores, TOC_SHARES, cluster),
            self.pricing[result.method].inflation,
        )
        table = pd.DataFrame({"share": TOC_SHARES, **band.columns("toc")})
        if (truth := self._true_benefit) is not None:
            table["true"] = result.ranking.toc(truth, TOC_SHARES)[0]
            table["oracle"] = Ranking(truth).toc(truth, TOC_SHARES)[0]
        return table

    def share_of_oracle(self, method: Method | None = None) -> float | None:
        """In a simulation, the ranking's true AUTOC over the best possible."""
        if (truth := self._true_benefit) is None or not np.ptp(truth):
            return None
        return float(self.result(method).ranking.autoc(truth)[0][0] / Ranking(truth).autoc(truth)[0][0])

    def decide(self, economics: Economics = NO_COSTS, method: Method | None = None) -> Decision:
        result = self.result(method)
        priced = economics.for_experiment(self.experiment)
        if not self.offers:
            return Decision(self.pricing[result.method], priced, self.withheld)
        return Mix(self.pricing[result.method], priced, self.withheld, offers=self._offers[result.method])

    def verdict(self, economics: Economics = NO_COSTS, method: Method | None = None) -> Verdict:
        return self.decide(economics, method).verdict

    def profit(self, economics: Economics = NO_COSTS, method: Method | None = None) -> pd.DataFrame:
        return self.decide(economics, method).policies()

    def plan(
        self,
        economics: Economics = NO_COSTS,
        method: Method | None = None,
        scored: Scored | None = None,
        holdout: float = 0.0,
        draws: Floats | None = None,
    ) -> Plan:
        """For the experiment's customers, or those in `scored`. Draws below `holdout` are held out."""
        return listing.plan(self, economics, method, scored, holdout, draws)

    def targets(
        self, economics: Economics = NO_COSTS, method: Method | None = None, scored: Scored | None = None
    ) -> pd.DataFrame:
        """The audience among the experiment's customers, or among those in `scored`."""
        plan = self.plan(economics, method, scored)
        return listing.table(self, plan, method, scored, target=plan.target.astype(int))

    def autoc_difference(self, one: Method, other: Method, confidence: float = 0.95) -> Interval:
        """Paired: both methods are judged on the same customers."""
        return autoc_lead(self.benefit, self.result(one).ranking, self.result(other).ranking, confidence)

    def profit_difference(self, one: Method, other: Method, economics: Economics = NO_COSTS) -> Interval:
        return self.decide(economics, one).lead_over(self.decide(economics, other))

    def compare(self, economics: Economics = NO_COSTS) -> pd.DataFrame:
        """One row a method, in the order asked for. The `_lead` columns are paired, against the first."""
        return comparing.table(self, economics)

    def leading_group(self) -> tuple[Method, ...]:
        """The methods whose AUTOC does not clearly trail the highest, allowing for the number compared.

        All of them on projected results, where the outcome judged on is itself a proxy.
        """
        return comparing.leading_group(self)

    def clear_winner(self) -> Method | None:
        """The method whose AUTOC beats every other's."""
        leaders = self.leading_group()
        return leaders[0] if len(leaders) == 1 < len(self.methods) else None

    def drivers(self, method: Method | None = None) -> pd.DataFrame:
        rows = self._first_in_shuffle(EXPLAINED_ROWS)
        return explanation.drivers(
            self._covariates(rows),
            self.result(method).effect[rows],
            self.experiment.dates,
            self.experiment.direction,
        )

    def profile(self, method: Method | None = None) -> pd.DataFrame:
        rows = self._first_in_shuffle(EXPLAINED_ROWS)
        top, *_, bottom = self.result(method).ranking.quintiles()[:, rows]
        return explanation.profile(self._covariates(rows), top, bottom)

    def rule(self, economics: Economics = NO_COSTS, method: Method | None = None) -> Rule | None:
        """A short rule that imitates the list; None where the list is everyone or no one."""
        if self.offers:
            one_at_a_time()
        effects = self.result(method).probe_effects
        probe = self._first_in_shuffle(effects.shape[1])
        return held_out_rule(self.decide(economics, method), effects, probe, self._covariates)

    @cached_property
    def _by_offer(self) -> list["Analysis"]:
        return [single_offers.cut_out(self, place) for place in range(len(self.offers))]

    @cached_property
    def _offers(self) -> dict[Method, Offers]:
        return single_offers.side_by_side(self, self._by_offer)

    @cached_property
    def _periods(self) -> PeriodScores:
        return period_scores(self.experiment, self.history, self.dr_scores)

    def _effect_within(self, periods: int) -> EffectScores:
        if not 1 <= periods <= self.dr_scores.periods_used:
            raise InputError(f"periods is {periods}; it must be from 1 to {self.dr_scores.periods_used}.")
        return self._periods.total_of(slice(periods))

    def _inflation(self, result: MethodResult) -> float:
        """Folds train on each other's outcomes, which at worst doubles the variance of a held-out mean."""
        learned_from = self.horizon if result.method.imputation == LONG_TERM else self.t0
        return float(np.sqrt(1 + result.instability * self._periods.shared_noise(learned_from)))

    @cached_property
    def _lasting(self) -> dict[int | None, "Analysis"]:
        return {}

    @cached_property
    def pricing(self) -> dict[Method, Pricing]:
        purchases, shared = (
            Purchases(self.experiment, self.history, self.horizon),
            (self.dr_scores.spending, self.fold, self.tie_break, self.experiment.money),
        )
        return {
            result.method: Pricing(
                purchases,
                self.dr_scores,
                Candidates(result.effects, result.priorities, *shared),
                self._periods,
                result.instability,
                self._inflation(result),
            )
            for result in self.results
        }

    @property
    def _true_benefit(self) -> Floats | None:
        truth = self.experiment.true_effect
        return None if truth is None else truth * self.experiment.direction

    def _first_in_shuffle(self, count: int) -> Ints:
        rows = np.flatnonzero(self.tie_break < count)
        return rows[np.argsort(self.tie_break[rows])]

    def _covariates(self, rows: Ints) -> pd.DataFrame:
        return self.experiment.covariates[list(self.covariates_used)].iloc[rows].reset_index(drop=True)
