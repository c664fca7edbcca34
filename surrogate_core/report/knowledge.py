"""The rival and the segments, as the report, the terminal and `summary.json` take them."""

from typing import Any

from surrogate_core.analysis.rival import autoc_over_rival, rival_autoc
from surrogate_core.analysis.segments import segment_effects
from surrogate_core.project.project import Project
from surrogate_core.report.charts.drawing import Chart, band_in
from surrogate_core.report.charts.rival import rival_charts, rival_methods_chart
from surrogate_core.report.charts.segments import segment_charts
from surrogate_core.report.formatting import THOUSAND
from surrogate_core.report.rival import rival_sentence
from surrogate_core.report.tables import readable


def all_rival_charts(project: Project) -> list[Chart | None]:
    both = project.finished_analysis(), project.test_economics
    return [*rival_charts(*both), rival_methods_chart(*both)]


def all_segment_charts(project: Project) -> list[Chart | None]:
    analysis, economics = project.finished_analysis(), project.test_economics
    return [
        chart for each in project.campaign.segments for chart in segment_charts(analysis, each, economics)
    ]


def segment_lines(project: Project) -> dict[str, list[str]]:
    """For the terminal: each chart's title, with its rows and its sentence."""
    return {
        chart.title: [
            *(
                f"{label} ({customers} customers): {measured}"
                for label, customers, _, measured, _ in readable(chart.table).to_numpy()
            ),
            chart.sentence,
        ]
        for chart in filter(None, all_segment_charts(project))
    }


def rival_summary(project: Project) -> dict[str, Any] | None:
    analysis, plan = project.finished_analysis(), project.plan
    if (rival := plan.decision.rival) is None:
        return None
    return {
        "column": project.campaign.choices.roles.current_rule,
        "standing": rival.standing,
        "sentence": rival_sentence(plan, rival),
        "lead": rival.lead,
        "lead_per_1000": rival.lead * THOUSAND,
        "cut": rival.cut,
        "offer": rival.offer,
        "share": rival.treated.mean(),
        "gain": rival.gain,
        "autoc": rival_autoc(analysis),
        "autoc_lead": autoc_over_rival(analysis),
    }


def segments_summary(project: Project) -> dict[str, list[dict[str, Any]]]:
    analysis, summary = project.finished_analysis(), {}
    plain = "offer", "segment", "customers", "treated", "targeted"
    for segments in () if analysis.withheld else project.campaign.segments:
        table = segment_effects(analysis, segments, project.test_economics)
        summary[segments.column] = [
            {name: table.at[row, name] for name in plain if name in table}
            | {name: band_in(table, name)[row] for name in ("effect", "versus_rest")}
            | {"profit": band_in(table, "profit")[row] if project.plan.in_money else None}
            for row in range(len(table))
        ]
    return summary
