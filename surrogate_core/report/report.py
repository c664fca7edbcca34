"""The report: one HTML file that opens offline. It holds summaries, never a customer's row or id."""

import json
import platform
import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.track_record import track_record
from surrogate_core.domain.version import VERSION
from surrogate_core.policy.economics import NO_COSTS
from surrogate_core.project.project import Project
from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.report import charts, tables
from surrogate_core.report.assumptions import assumptions
from surrogate_core.report.charts import Chart
from surrogate_core.report.charts.guardrails import guardrail_charts
from surrogate_core.report.charts.offers import allocation_chart, for_offer
from surrogate_core.report.charts.sensitivity import sensitivity_chart
from surrogate_core.report.charts.track_record import record_charts, usual_period
from surrogate_core.report.command import command_note, reproducing_command
from surrogate_core.report.exclusions import audience_notes
from surrogate_core.report.headline import amount, average_effect, figures, span
from surrogate_core.report.knowledge import all_rival_charts, all_segment_charts
from surrogate_core.report.names import LEVEL_NAMES, TERMS, method_name
from surrogate_core.report.past import past_sentences
from surrogate_core.report.reading import subscription_notes
from surrogate_core.report.season import season_note
from surrogate_core.report.timing import describe_timing
from surrogate_core.report.units import analysis_in, shown_findings
from surrogate_core.report.verdict import describe_plan
from surrogate_core.report.waiting import shown_list_note

LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "lightgbm", "econml", "lifetimes", "duckdb")
GLOSSARY = (
    "imputation",
    "learner",
    "t0",
    "ate",
    "gates",
    "toc",
    "autoc",
    "profit_gain",
    "confidence",
    "measured",
    "interval",
    "held_out",
)


@dataclass(frozen=True)
class Section:
    title: str
    charts: tuple[Chart, ...]


def render_report(project: Project) -> str:
    """The report on the first method that succeeded, under the project's economics.

    Parameters
    ----------
    project : Project
        With a finished analysis.

    Returns
    -------
    str
        One HTML page that opens offline.
    """
    analysis = analysis_in(project.economics.period_unit, project.finished_analysis())
    plan, campaign = project.plan, project.campaign
    sensitivity = sensitivity_chart(project)
    return render(
        "report.html",
        analysis=analysis,
        verdict=describe_plan(analysis, plan),
        past=past_sentences(analysis, project.test_economics),
        sending=audience_notes(project),
        figures=figures(plan),
        season=None if analysis.withheld else season_note(plan.basis, plan.economics),
        which_list=shown_list_note(plan),
        horizon=span(plan),
        offer=project.economics.offer_name,
        risks=_risks(project, sensitivity),
        sections=_sections(project, analysis, sensitivity),
        checks=[(finding, charts.evidence_chart(finding)) for finding in shown_findings(project)],
        levels=LEVEL_NAMES,
        pins=tables.pins_table(project) if project.pins else None,
        assumptions=assumptions(analysis, plan),
        settings=tables.settings_table(analysis, project.priced_economics),
        notes=subscription_notes(campaign, project.description) + campaign.notes,
        reconciliation=campaign.reconciliation and campaign.reconciliation.table(),
        data=_data_table(analysis),
        versions=_versions(),
        command=reproducing_command(project),
        command_note=command_note(project),
        glossary=[
            TERMS[name].per(analysis.experiment.period_noun)
            for name in GLOSSARY
            if name != "confidence" or not plan.verdict.waits
        ],
    )


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "readable": tables.readable,
        "csv_link": _csv_link,
        "file_name": lambda title: re.sub(r"\W+", "-", title.lower()).strip("-") + ".csv",
        "figure_json": lambda chart: json.loads(chart.figure.to_json()),
        "method_name": method_name,
    }
    page = environment.get_template(template)
    return page.render(**values, plotly_script=get_plotlyjs(), plotly_config=charts.PLOTLY_CONFIG)


def _risks(project: Project, sensitivity: Chart | None) -> list[str]:
    plan, analysis = project.plan.today, project.finished_analysis()
    if (average := average_effect(analysis)) is None:
        return []
    if not plan.recipients.any():
        return [average]
    low, high = (amount(plan, end) for end in (plan.profit.low, plan.profit.high))
    loss = "so a loss cannot be ruled out" if plan.profit.low < 0 else "so a loss is unlikely"
    doubt = "What is not yet known" if plan.evidence.unfinished else "The test's own luck"
    result = "the result" + " of today's best list" * project.plan.on_hold
    risks = [f"{doubt} leaves {result} between {low} and {high}, {loss}.", average]
    return risks + ([sensitivity.sentence] if sensitivity else [])


def _sections(project: Project, analysis: Analysis, sensitivity: Chart | None) -> list[Section]:
    if analysis.withheld:
        return []
    economics, plan, timing = project.test_economics, project.plan, describe_timing(project)
    compared, priced = len(analysis.methods) > 1, plan.in_money
    money_charts = (
        charts.projection_chart,
        charts.policy_chart,
        charts.profit_curve_chart,
        charts.break_even_chart,
        charts.action_map_chart,
        charts.rule_chart,
    )
    earned = [chart(analysis, economics) for chart in money_charts if priced]
    offers = list(zip(analysis.experiment.offers or [""], analysis.by_offer, strict=True))
    courses = [for_offer(charts.course_chart(own, plan.timing.until), label) for label, own in offers]
    running = plan.evidence.unfinished
    earns = "What today's best list would earn" if plan.on_hold else "What it earns"
    sections: dict[str, Sequence[Chart | None]] = {
        "What is still to come": courses * running,
        earns: [allocation_chart(analysis, plan), *earned, sensitivity],
        TERMS["guardrails"].label: guardrail_charts(project),
        "Against what you use today": all_rival_charts(project),
        "Your own segments": [*all_segment_charts(project)],
    }
    if compared and priced:
        by_profit = charts.comparison_charts(analysis, economics)[1]
        sections["What each method earns"] = [charts.improvement_chart(analysis, economics), by_profit]
    for label, own in offers:
        for title, of_offer in _ranking_sections(own).items():
            sections[f"{label}: {title}" if label else title] = [for_offer(each, label) for each in of_offer]
    if (record := track_record(analysis, economics)) is not None:
        sections["The track record"] = record_charts(record, analysis, usual_period(record, analysis))
    swept = charts.sweep_charts(project.sweep, economics, reference=analysis) if project.sweep else ()
    waiting = "How long to wait" + (f": {timing.label.lower()}" if timing else "")
    sections[waiting] = [*courses * (not running), charts.blend_chart(analysis), *swept[: 1 + priced]]
    if analysis.experiment.periods > 1:
        sections["The groups over time"] = [*charts.arm_charts(analysis.experiment, analysis.history)]
    return [Section(title, shown) for title, each in sections.items() if (shown := tuple(filter(None, each)))]


def _ranking_sections(own: Analysis) -> dict[str, list[Chart | None]]:
    """Return the sections on one offer, which no money enters."""
    sections: dict[str, list[Chart | None]] = {
        "How well the list ranks customers": [
            charts.gates_chart(own),
            charts.toc_chart(own),
            *charts.short_and_long_charts(own),
        ],
        "Who responds": [charts.drivers_chart(own), charts.profile_chart(own)],
    }
    if len(own.methods) > 1:
        sections["Methods compared"] = [
            charts.gates_comparison_chart(own),
            charts.comparison_charts(own, NO_COSTS)[0],
            charts.toc_comparison_chart(own),
        ]
    return sections


def _data_table(analysis: Analysis) -> pd.DataFrame:
    cohorts = [cohort for cohort in (analysis.experiment, analysis.history) if cohort is not None]
    periods = f"{analysis.experiment.period_noun.capitalize()}s"
    return pd.DataFrame(
        [(cohort.source, len(cohort), cohort.periods, cohort.fingerprint) for cohort in cohorts],
        columns=["Source", "Customers", periods, "Fingerprint (SHA-256 of the values as read)"],
    )


def _versions() -> str:
    installed = [f"{name} {version(name)}" for name in LIBRARIES]
    return ", ".join([f"Surrogate Targeting {VERSION}", f"Python {platform.python_version()}", *installed])


def _csv_link(table: pd.DataFrame) -> str:
    return f"data:text/csv;charset=utf-8;base64,{b64encode(csv_bytes(table)).decode()}"
