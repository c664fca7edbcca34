"""The report: one HTML file that opens offline. It holds summaries, never a customer's row or id."""

import json
import platform
import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.version import VERSION
from surrogate_core.project.audience import audience_size
from surrogate_core.project.project import Project
from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.report import charts, tables
from surrogate_core.report.assumptions import assumptions
from surrogate_core.report.charts import Chart
from surrogate_core.report.command import command_note, reproducing_command
from surrogate_core.report.formatting import THOUSAND, bounds, counted, money, number
from surrogate_core.report.names import LEVEL_NAMES, TERMS, method_name, outcome_unit
from surrogate_core.report.verdict import describe_verdict

LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "econml", "lifetimes", "duckdb")
GLOSSARY = ("t0", "ate", "gates", "toc", "autoc", "profit_gain", "interval", "held_out")


@dataclass(frozen=True)
class Figure:
    """A headline number."""

    label: str
    value: str
    detail: str


@dataclass(frozen=True)
class Section:
    title: str
    charts: tuple[Chart, ...]


def render_report(project: Project) -> str:
    """The report on the first method that succeeded, under the project's economics."""
    analysis, economics, campaign = project.finished_analysis(), project.test_economics, project.campaign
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
    return environment.get_template("report.html").render(
        analysis=analysis,
        verdict=describe_verdict(analysis, economics),
        figures=_figures(project),
        sections=_sections(project),
        checks=[(finding, charts.evidence_chart(finding)) for finding in analysis.findings],
        levels=LEVEL_NAMES,
        pins=tables.pins_table(analysis, project.pins) if project.pins else None,
        assumptions=assumptions(analysis, economics),
        settings=tables.settings_table(analysis, project.priced_economics),
        notes=campaign.notes,
        reconciliation=campaign.reconciliation and campaign.reconciliation.table(),
        data=_data_table(analysis),
        versions=_versions(),
        command=reproducing_command(project),
        command_note=command_note(project),
        glossary=[TERMS[name] for name in GLOSSARY],
        plotly_script=get_plotlyjs(),
        plotly_config=charts.PLOTLY_CONFIG,
    )


def _figures(project: Project) -> list[Figure]:
    analysis, size = project.finished_analysis(), audience_size(project.audience())
    gain, ate = analysis.verdict(project.test_economics).gain * THOUSAND, analysis.ate()
    whom = f"of {counted(size.customers, 'customer')} {'scored' if project.scored else 'in the test'}"
    return [
        Figure("Gain per 1,000 customers", money(gain.estimate), bounds(gain, money)),
        Figure(
            "Audience", f"{size.targeted:,}", whom + f"; {size.held_out:,} held out" * bool(size.held_out)
        ),
        Figure(
            f"Average effect, in {outcome_unit(analysis.experiment)}",
            number(ate.estimate),
            bounds(ate),
        ),
    ]


def _sections(project: Project) -> list[Section]:
    analysis, economics = project.finished_analysis(), project.test_economics
    cohorts = analysis.experiment, analysis.history
    money_charts = (
        charts.projection_chart,
        charts.policy_chart,
        charts.profit_curve_chart,
        charts.break_even_chart,
        charts.action_map_chart,
    )
    sections = [
        _section("What it earns", (chart(analysis, economics) for chart in money_charts)),
        _section(
            "How well the list ranks customers", [charts.gates_chart(analysis), charts.toc_chart(analysis)]
        ),
        _section(
            "Who responds",
            [
                charts.rule_chart(analysis, economics),
                charts.drivers_chart(analysis),
                charts.profile_chart(analysis),
            ],
        ),
    ]
    if len(analysis.methods) > 1:
        compared = [*charts.comparison_charts(analysis, economics), charts.toc_comparison_chart(analysis)]
        sections.append(_section("Methods compared", compared))
    swept = charts.sweep_charts(project.sweep, economics, reference=analysis) if project.sweep else ()
    sections.append(_section("How long to wait", [charts.blend_chart(analysis), *swept]))
    if analysis.experiment.periods > 1:
        over_time = [charts.purchase_rate_chart(*cohorts), charts.retention_chart(*cohorts)]
        sections.append(_section("The groups over time", over_time))
    return [section for section in sections if section.charts]


def _section(title: str, candidates: Iterable[Chart | None]) -> Section:
    return Section(title, tuple(filter(None, candidates)))


def _data_table(analysis: Analysis) -> pd.DataFrame:
    cohorts = [cohort for cohort in (analysis.experiment, analysis.history) if cohort is not None]
    return pd.DataFrame(
        [(cohort.source, len(cohort), cohort.periods, cohort.fingerprint) for cohort in cohorts],
        columns=["Source", "Customers", "Periods", "Fingerprint (SHA-256 of the values as read)"],
    )


def _versions() -> str:
    installed = [f"{name} {version(name)}" for name in LIBRARIES]
    return ", ".join([f"Surrogate Targeting {VERSION}", f"Python {platform.python_version()}", *installed])


def _csv_link(table: pd.DataFrame) -> str:
    return f"data:text/csv;charset=utf-8;base64,{b64encode(csv_bytes(table)).decode()}"
