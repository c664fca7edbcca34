"""The results as JSON for other programs. Money is per customer unless a name says otherwise."""

import json
from dataclasses import asdict, dataclass, is_dataclass, replace
from math import isfinite
from typing import Any

import numpy as np

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.settings import Method
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.economics import Economics
from surrogate_core.project.audience import held_list
from surrogate_core.project.auditing import Audit
from surrogate_core.project.project import Project
from surrogate_core.report.charts.audit import audit_sentence
from surrogate_core.report.charts.drawing import band_in
from surrogate_core.report.charts.explanation import rule_text
from surrogate_core.report.command import reproducing_command
from surrogate_core.report.exclusions import not_for_sending
from surrogate_core.report.formatting import THOUSAND
from surrogate_core.report.guardrails import guardrails_summary
from surrogate_core.report.knowledge import rival_summary, segments_summary
from surrogate_core.report.names import outcome_unit
from surrogate_core.report.offers import offer_summaries
from surrogate_core.report.past import past_summary
from surrogate_core.report.season import season_summary
from surrogate_core.report.verdict import describe_plan
from surrogate_core.report.waiting import timing_summary

EFFECTS = {
    *("average_effect", "ate", "difference_in_means", "projection", "autoc", "qini", "gates"),
    *("predicted_gates", "share_of_oracle", "clear_winner", "leading_group", "rival", "rule", "list_share"),
    *("gain", "gain_per_1000", "profit", "profit_gain", "profit_gain_per_1000", "improvement", "risk"),
    *("extra_revenue", "return_on_spend", "expected_loss", "chance_to_win", "confidence"),
    *("for_all", "own_list", "best_blanket_offer", "best_single_list"),
}


@dataclass(frozen=True)
class MethodSummary:
    imputation: str
    learner: str
    autoc: Interval
    qini: Interval
    gates: list[Interval]
    predicted_gates: list[float]
    profit_gain: Interval
    profit_gain_per_1000: Interval
    improvement: float | None
    list_share: float
    verdict: str
    confidence: float | None
    chance_to_win: float | None
    share_of_oracle: float | None


def summary_json(project: Project) -> str:
    analysis, economics = project.finished_analysis(), project.test_economics
    verdict, words = project.plan.verdict, describe_plan(analysis, project.plan)
    plan = project.plan
    experiment, history, rule = analysis.experiment, analysis.history, analysis.rule(economics)
    entries = dict(
        t0=analysis.t0,
        horizon=analysis.horizon,
        n_treated=experiment.n_treated,
        n_control=experiment.n_control,
        evaluated_on=analysis.evaluated_on,
        periods_observed=analysis.dr_scores.periods_used,
        verdict=verdict.verdict,
        best_guess=verdict.best_guess,
        confidence=verdict.confidence,
        withheld=verdict.withheld,
        timing=timing_summary(plan.timing, held_list(plan, plan.in_money)),
        past=past_summary(analysis, economics),
        season=season_summary(plan.basis, plan.economics),
        outcome=outcome_unit(experiment),
        lower_is_better=experiment.lower_is_better,
        sentence=words.sentence,
        verdict_notes=words.notes,
        gain=verdict.gain,
        gain_per_1000=verdict.gain * THOUSAND,
        affordable_share=verdict.affordable_share,
        chance_to_win=verdict.chance_to_win,
        expected_loss=verdict.expected_loss,
        customers_needed=verdict.customers_needed,
        customers_needed_range=verdict.test_sizes and verdict.test_sizes[::2],
        projection=verdict.projection,
        advice_by_length=plan.decision.advice_by_length,
        audience=project.size,
        left_out=project.left_out,
        not_for_sending=not_for_sending(project.origin),
        profit=plan.profit if plan.in_money else None,
        extra_revenue=plan.extra_revenue if plan.in_money else None,
        return_on_spend=plan.return_on_spend,
        guardrails=guardrails_summary(plan.guardrails),
        average_effect=analysis.average_effect(),
        ate=analysis.ate(),
        difference_in_means=analysis.difference_in_means(),
        results=[_method_summary(analysis, economics, method) for method in analysis.methods],
        rival=rival_summary(project),
        segments=segments_summary(project),
        clear_winner=analysis.clear_winner(),
        leading_group=analysis.leading_group(),
        failures=[asdict(failure.method) | {"reason": failure.reason} for failure in analysis.failures],
        findings=[
            {name: getattr(finding, name) for name in ("code", "level", "title", "message", "advice")}
            for finding in project.findings
        ],
        rule=rule
        and {"text": rule_text(rule), "conditions": rule.conditions, "share": rule.share} | asdict(rule),
        covariates=analysis.covariates_used,
        economics=replace(project.priced_economics, order_value=project.priced_economics.per_order),
        notes=project.campaign.notes,
        reconciliation=project.campaign.reconciliation,
        fingerprint={
            "experiment": project.campaign.experiment.fingerprint,
            "history": history and history.fingerprint,
        },
        command=reproducing_command(project),
        **offer_summaries(project),
    )
    return strict_json(**(_without_effects(_plain(entries)) if verdict.withheld else entries))


def _without_effects(value: Any) -> Any:
    """Blank every measured or expected effect, at any depth. A test without a verdict supports none."""
    if isinstance(value, dict):
        return {name: None if name in EFFECTS else _without_effects(part) for name, part in value.items()}
    return [_without_effects(part) for part in value] if isinstance(value, list) else value


def audit_json(audit: Audit, experiment: Experiment) -> str:
    return strict_json(
        grade=audit.grade,
        sentence=audit_sentence(audit, experiment),
        gain_per_1000=audit.gain * THOUSAND,
        interim=audit.interim,
        earned=audit.earned if audit.rollout else None,
        **asdict(audit),
    )


def _method_summary(analysis: Analysis, economics: Economics, method: Method) -> MethodSummary:
    gates, decision = analysis.gates(method), analysis.decide(economics, method)
    actual, verdict = band_in(gates, "actual"), decision.verdict
    return MethodSummary(
        method.imputation,
        method.learner,
        analysis.autoc(method),
        analysis.qini(method),
        [actual[place] for place in range(len(gates))],
        gates["predicted"].tolist(),
        verdict.list_gain,
        verdict.list_gain * THOUSAND,
        decision.improvement,
        verdict.list_share,
        verdict.verdict,
        verdict.confidence,
        verdict.chance_to_win,
        analysis.share_of_oracle(method),
    )


def strict_json(**entries: Any) -> str:
    return json.dumps(_plain(entries), indent=2, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    """What is not estimable becomes null."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict):
        return {name: _plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not isfinite(value) else value
