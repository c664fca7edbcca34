"""A finished analysis, with the decisions that follow under any money. No method here fits a learner."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from surrogate_core.analysis.measured import MeasuredAnalysis
from surrogate_core.domain.arguments import checked
from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import MoneyBasis
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.results import Scored
from surrogate_core.inference.harm import HarmPosterior, harm_posterior
from surrogate_core.inference.intervals import Interval
from surrogate_core.inference.period_scores import PeriodScores
from surrogate_core.inference.scores import EffectScores, among_all_arms
from surrogate_core.policy.allocate import Policy
from surrogate_core.policy.costs import Candidates, CostModel, Redemption, usual_size
from surrogate_core.policy.decision import Decision, Plan
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.policy.evidence import Evidence
from surrogate_core.policy.rule import Rule, crm_rule
from surrogate_core.policy.verdict import Verdict


class Analysis(MeasuredAnalysis):
    """What `analyze` returns. With several offers, money and audiences are those of their best mix."""

    @property
    def basis(self) -> MoneyBasis:
        """What the data settles about money, with any peak that the test met."""
        return replace(self.experiment.basis, season=self.dr_scores.season)

    def candidates(self, method: Method | None = None) -> Candidates:
        """Return the test's customers as one method sees them while they are held out."""
        place = self.results.index(result := self.result(method))

        def side_by_side() -> Candidates:
            spending = (
                np.hstack([each.spending for each in self.offers]) if self.offers else self.dr_scores.spending
            )
            predictions = [each.results[place].predictions for each in self.offers] or [result.predictions]
            risks = np.hstack([each.risks for each in self.guardrails]) if self.guardrails else None
            return Candidates(
                np.column_stack(predictions), spending, self.tie_break, self.experiment.money, risks
            )

        return self._memory(result.method).once("candidates", side_by_side)

    def evidence(self, method: Method | None = None, with_discounts: bool = True) -> Evidence:
        """Return all that a decision takes from this test. Discounts take time, and can be left out."""
        method, offers = self.result(method).method, self.by_offer
        sizes = self._memory(None).once(
            "sizes", lambda: tuple(usual_size(each.experiment, each.dr_scores.spending) for each in offers)
        )
        discounts = tuple(each._redemption(method) for each in offers) if with_discounts else ()
        costs = CostModel(self.basis, sizes, discounts)
        harms = tuple(zip(*(each._harms(method, at) for at, each in enumerate(offers)), strict=True))
        return Evidence(self.effect_evidence(method), costs, len(self.experiment), self.withheld, harms)

    @checked
    def decide(self, economics: Economics = NO_COSTS, method: Method | None = None) -> Decision:
        """Return the advice on the test's own customers, with its what-ifs."""
        basis = self.experiment.basis
        return Decision(
            self.evidence(method, economics.has_discount(basis) or basis.records_discounts),
            self.candidates(method),
            economics,
            experiment=self.experiment,
            dr_scores=self.dr_scores,
            fold=self.fold,
            source=(self, method),
            measuring=self._in_present_values,
            inflation=max(each.inflation(method) for each in self.by_offer),
        )

    @checked
    def verdict(self, economics: Economics = NO_COSTS, method: Method | None = None) -> Verdict:
        """Return the advised action and its confidence, with money per customer."""
        return self.decide(economics, method).verdict

    @checked
    def profit(self, economics: Economics = NO_COSTS, method: Method | None = None) -> pd.DataFrame:
        """Return what the list and each blanket policy earn per customer."""
        return self.decide(economics, method).policies()

    @checked
    def plan(
        self,
        economics: Economics = NO_COSTS,
        method: Method | Scored | None = None,
        scored: Scored | None = None,
        holdout: float = 0.0,
        draws: Floats | None = None,
        allowed: Flags | None = None,
    ) -> Plan:
        """Return the advice for the test's customers or the `scored`. Draws below `holdout` are held out."""
        method, scored = _in_either_order(method, scored)
        on_test = economics
        if scored is not None or holdout or allowed is not None:
            heads = len(self.fold if scored is None else scored.ids)
            heads = heads if allowed is None else int(allowed.sum()) or heads
            on_test = economics.scaled(len(self.fold) / (1 - holdout) / heads)
        decision = self.decide(on_test, scored.method if scored else method)
        return Plan(
            decision.evidence,
            Candidates(scored.predictions, scored.spending, scored.tie_break, scored.money, scored.risks)
            if scored
            else decision.candidates,
            replace(decision.economics, budget=economics.budget, guardrails=economics.guardrails),
            None if draws is None else draws >= holdout,
            allowed=allowed,
            decision=decision,
        )

    @checked
    def targets(
        self,
        economics: Economics = NO_COSTS,
        method: Method | Scored | None = None,
        scored: Scored | None = None,
    ) -> pd.DataFrame:
        """Return the audience among the test's customers, or among those in `scored`."""
        method, scored = _in_either_order(method, scored)
        return self.audience(self.plan(economics, method, scored), method, scored)

    def audience(
        self,
        plan: Plan,
        method: Method | None,
        scored: Scored | None,
        holdout: float = 0.0,
    ) -> pd.DataFrame:
        """Return a plan's table, with one row a customer."""
        if scored is not None and scored.numbered:
            raise InputError(
                "The customers that were scored have no ids. Add a column 'customer_id'.", "customer"
            )
        if scored is not None:
            return pd.DataFrame(plan.columns(scored.ids, scored.scores, holdout))
        place = self.results.index(result := self.result(method))
        scores = np.column_stack([each.results[place].scores for each in self.offers] or [result.scores])
        columns = plan.columns(self.experiment.ids, scores, holdout)
        if self.outliers is not None:
            # The verdict says nothing of them, so they are listed but not targeted.
            order = np.argsort(self.outliers.rows)
            places = self.outliers.rows[order] - np.arange(len(order))
            blank: dict[str, Any] = {"customer_id": self.outliers.ids[order], "offer": ""}
            columns = {
                name: np.insert(values, places, blank.get(name, 0)) for name, values in columns.items()
            }
        return pd.DataFrame(columns)

    @checked
    def rule(self, economics: Economics = NO_COSTS, method: Method | None = None) -> Rule | None:
        """Return a short rule that imitates the list; None where the list is everyone or no one."""
        return crm_rule(self.decide(economics, method), self.covariates, self.experiment.dates)

    def profit_difference(self, one: Method, other: Method, economics: Economics = NO_COSTS) -> Interval:
        """Return one list's lead over another. It is measured, as each posterior favours its own."""
        decision = self.decide(economics, one)
        return decision.measured_lead(decision.listed, self.decide(economics, other).listed)

    @checked
    def compare(self, economics: Economics = NO_COSTS) -> pd.DataFrame:
        """Return one row a method, as ordered. The `_lead` columns are measured against the first."""
        first, rows = self.decide(economics).listed, []
        for method in self.methods:
            decision = self.decide(economics, method)
            rows.append(self.comparison_row(decision, method, decision.listed, first))
        return pd.DataFrame(rows).astype({"improvement": float, "share_of_oracle": float})

    def comparison_row(
        self, decision: Decision, method: Method, own: Policy, first: Policy
    ) -> dict[str, Any]:
        """Return a method's row of `compare`, for its `own` audience and that of the `first` method."""
        gain = decision.lead_of(own) * (np.nan if self.withheld else 1)
        return (
            {"imputation": method.imputation, "learner": method.learner}
            | self.autoc(method).columns("autoc")
            | self.qini(method).columns("qini")
            | gain.columns("profit_gain")
            | self.autoc_difference(method, self.methods[0]).columns("autoc_lead")
            | decision.measured_lead(own, first).columns("profit_lead")
            | {"list_share": own.share, "improvement": decision.share_of_blanket(gain.estimate)}
            | {"share_of_oracle": self.share_of_oracle(method)}
        )

    def _redemption(self, method: Method) -> Redemption:
        return self._memory(method).once(
            "redemption",
            lambda: Redemption.fit(self.experiment, self.history, self.dr_scores, self.candidates(method)),
        )

    def _harms(self, method: Method, place: int) -> list[HarmPosterior]:
        """Return each guardrail's posterior in this two-arm test, which is of the offer at `place`."""
        experiment, scores = self.experiment, self.dr_scores
        chance, controls = scores.propensity, ~experiment.treated

        def posterior(at: int, name: str) -> HarmPosterior:
            result, flat = self.guardrails[at], np.ones(len(chance))
            one_event = float(np.sqrt(np.mean(1 / (chance * (1 - chance)))))
            data = PeriodScores(
                scores.metrics[name][:, None],
                flat[:1],
                0 * flat,
                flat,
                scores.effect.cluster,
                scores.effect.freedom,
                unit=one_event,
            )
            rate = float(np.average(experiment.metrics[name][controls], weights=1 / (1 - chance[controls])))
            predictions = result.risks[:, 0], self.result(method).predictions
            seed = place * len(self.guardrails) + at
            return harm_posterior(data, predictions, result.instability[0], rate, self.prior, seed)

        return self._memory(method).once(
            ("harms", place), lambda: [posterior(*each) for each in enumerate(experiment.guardrails)]
        )

    def _in_present_values(self, economics: Economics) -> Sequence[EffectScores]:
        """Return each offer's DR scores for all customers. Every method is judged on the same ones."""
        worth, found = economics.period_worth(self.basis, self.horizon), []
        for each in self.by_offer:
            scores = each.periods.weighted(each.dr_scores.effect, worth)
            if self.dr_scores.projected:
                scores = each.effect_evidence().posteriors(economics.offer, worth)[0].projected(scores)
            found.append(scores)
        return among_all_arms(
            self.experiment, self.dr_scores, [each.dr_scores for each in self.by_offer], found
        )


def _in_either_order(
    second: Method | Scored | None, scored: Scored | None
) -> tuple[Method | None, Scored | None]:
    """Scored customers bring their method, so they may stand in its place: `plan(economics, scored)`."""
    return (None, second) if isinstance(second, Scored) else (second, scored)
