"""What the report and `summary.json` say of several offers."""

from typing import Any

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.policy.economics import NO_COSTS
from surrogate_core.policy.mix import Mix
from surrogate_core.project.project import Project
from surrogate_core.report import charts
from surrogate_core.report.charts import Chart
from surrogate_core.report.charts.drawing import band_in
from surrogate_core.report.charts.offers import allocation_chart, budget_chart, for_offer, mix_chart
from surrogate_core.report.knowledge import all_rival_charts, all_segment_charts


def offer_sections(
    project: Project, analysis: Analysis, sensitivity: Chart | None
) -> dict[str, list[Chart | None]]:
    economics = project.test_economics
    money_charts = (charts.projection_chart, mix_chart, budget_chart) if project.plan.in_money else ()
    earned = [
        allocation_chart(analysis, project.plan),
        *(chart(analysis, economics) for chart in money_charts),
    ]
    sections, compared = {"What it earns": [*earned, sensitivity]}, len(analysis.methods) > 1
    if compared and project.plan.in_money:
        sections["Methods compared"] = [
            charts.improvement_chart(analysis, economics),
            charts.comparison_charts(analysis, economics)[1],
        ]
    sections["Against what you use today"] = all_rival_charts(project)
    sections["Your own segments"] = [*all_segment_charts(project)]
    for label in analysis.experiment.offers:
        own = analysis.offer(label)
        shown = [
            charts.gates_chart(own),
            charts.toc_chart(own),
            *charts.short_and_long_charts(own),
            charts.drivers_chart(own),
            charts.course_chart(own),
        ]
        if compared:
            ranking = charts.comparison_charts(own, NO_COSTS)[0]
            shown += [charts.gates_comparison_chart(own), ranking, charts.toc_comparison_chart(own)]
        sections[f"{label}, against the control arm"] = [for_offer(chart, label) for chart in shown]
    return sections


def offer_summaries(project: Project) -> dict[str, Any]:
    """Nothing for a two-arm test."""
    analysis, plan = project.finished_analysis(), project.plan
    if not isinstance(mix := plan.decision, Mix):
        return {}
    policies, offers = mix.policies(), []
    for place, label in enumerate(analysis.experiment.offers):
        sent, gains = (
            plan.recipients & (plan.policy.offer == place),
            band_in(policies[policies["offer"] == label], "gain"),
        )
        offers.append(
            {"offer": label, "recipients": sent.sum(), "cost": plan.policy.cost[sent].sum()}
            | {"for_all": None if mix.withheld else gains[0], "own_list": None if mix.withheld else gains[1]}
            | _effects(analysis.offer(label))
        )
    single = None if mix.withheld else dict(zip(("offer", "lead"), mix.best_single, strict=True))
    return {
        "offers": offers,
        "best_blanket_offer": None if mix.withheld else mix.verdict.offer,
        "best_single_list": single,
    }


def _effects(own: Analysis) -> dict[str, Any]:
    gates = own.gates()
    return {
        "n_treated": own.experiment.n_treated,
        "ate": own.ate(),
        "autoc": own.autoc(),
        "qini": own.qini(),
        "gates": [band_in(gates, "actual")[place] for place in range(len(gates))],
        "predicted_gates": gates["predicted"].tolist(),
    }
