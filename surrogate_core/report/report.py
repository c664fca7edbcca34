"""The report: one HTML file that opens offline. It holds summaries, never a customer's row or id."""

import json
import platform
import re
from base64 import b64encode
from importlib.metadata import version

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.version import VERSION
from surrogate_core.policy.decision import Plan
from surrogate_core.project.project import Project
from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.report import charts, tables
from surrogate_core.report.answer import answer
from surrogate_core.report.assumptions import assumptions
from surrogate_core.report.command import command_note, reproducing_command
from surrogate_core.report.exclusions import audience_notes
from surrogate_core.report.flags import flagged
from surrogate_core.report.headline import amount, average_effect, figures, span
from surrogate_core.report.names import LEVEL_NAMES, TERMS, method_name
from surrogate_core.report.outline import outline
from surrogate_core.report.reading import statements
from surrogate_core.report.season import season_note
from surrogate_core.report.units import analysis_in, shown_findings
from surrogate_core.report.verdict import describe_plan
from surrogate_core.report.waiting import shown_list_note

LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "lightgbm", "econml", "lifetimes", "duckdb")
# The first page tells so many flagged checks in full, and names the others.
FLAGS_TOLD = 3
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
    findings = shown_findings(project)
    checks = [(finding, charts.evidence_chart(finding)) for finding in findings]
    parts = outline(project, analysis)
    return render(
        "report.html",
        analysis=analysis,
        label=describe_plan(analysis, plan).label,
        answer=answer(analysis, plan),
        sending=audience_notes(project),
        figures=figures(plan),
        season=None if analysis.withheld else season_note(plan.basis, plan.economics),
        which_list=shown_list_note(plan),
        horizon=span(plan),
        offer=project.economics.offer_name,
        spread=_spread(plan),
        average=average_effect(analysis),
        picture=parts.picture or next((chart for finding, chart in checks if finding.withholds), None),
        meaning=parts.meaning,
        pages=parts.pages,
        sections=parts.appendix,
        flags=flagged(findings),
        told=FLAGS_TOLD,
        checks=checks,
        levels=LEVEL_NAMES,
        pins=tables.pins_table(project) if project.pins else None,
        assumptions=assumptions(analysis, plan),
        settings=tables.settings_table(analysis, project.priced_economics),
        # The totals compare the arms, which a test without advice does not allow.
        reading=[
            each
            for each in statements(campaign, project.description)
            if not (analysis.withheld and each.topic == "Totals")
        ],
        notes=campaign.notes,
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


def _spread(advice: Plan) -> str | None:
    """Return the range of the result, and whether it holds a loss."""
    plan = advice.today
    if advice.verdict.withheld or not plan.recipients.any():
        return None
    low, high = (amount(plan, end) for end in (plan.profit.low, plan.profit.high))
    loss = "so a loss cannot be ruled out" if plan.profit.low < 0 else "so a loss is unlikely"
    doubt = "What is not yet known" if plan.evidence.unfinished else "The test's own luck"
    result = "the result" + " of today's best list" * advice.on_hold
    return (
        f"{doubt} leaves {result} between {low} and {high}, {loss}. "
        "A 95% range such as this holds the true figure 19 times in 20."
    )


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
