"""Which of a report's charts goes where: on the first page, on a page of evidence, or in the appendix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.track_record import track_record
from surrogate_core.policy.economics import NO_COSTS
from surrogate_core.project.project import Project
from surrogate_core.report import charts
from surrogate_core.report.charts import Chart
from surrogate_core.report.charts.guardrails import guardrail_charts
from surrogate_core.report.charts.offers import allocation_chart, for_offer
from surrogate_core.report.charts.sensitivity import sensitivity_chart
from surrogate_core.report.charts.track_record import record_charts, usual_period
from surrogate_core.report.knowledge import all_rival_charts, all_segment_charts
from surrogate_core.report.names import TERMS
from surrogate_core.report.timing import describe_timing

CHARTS_A_PAGE = 2
RANKING = "How well the list ranks customers"
# How to read each chart that may be among the evidence.
MEANINGS = {
    "mix": "Each recipient gets the offer that should earn most from them.",
    "choices": "",
    "curve": "The line shows what is earned as the offer goes to more customers, the most promising first.",
    "sensitivity": "The bars show how far the result moves if one of the figures that it assumes is wrong.",
    "gates": "Customers are cut into fifths (quintiles), from most to least promising. A GATE is the offer's "
    "average effect in one fifth. If the ranking works, it falls from left to right.",
    "toc": "The TOC curve shows how much more the top of the ranking responds than the average customer. "
    "AUTOC is the area under it: a random order scores 0, and higher is better.",
    "course": "The solid line is what the test has measured. The dashed line and its band are a forecast.",
    "projection": "The rest of the test is not known, so each row prices one way in which it may go on.",
    "guardrail": "A guardrail is an event that the offer should not raise, such as an unsubscribe. The line "
    "shows what it takes to cause fewer.",
    "rival": "The higher line is the better way to choose customers. Where the bands overlap much, the test "
    "may not tell them apart.",
    "record": "Each past campaign is replayed as if it had been decided early, and judged by how it ended.",
}


@dataclass(frozen=True)
class Section:
    title: str
    charts: tuple[Chart, ...]
    meanings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outline:
    """Each chart is in one place only."""

    picture: Chart | None = None
    meaning: str = ""
    pages: Sequence[Section] = ()
    appendix: Sequence[Section] = ()


def outline(project: Project, analysis: Analysis) -> Outline:
    if analysis.withheld:
        return Outline()
    plan = project.plan
    sections, main = _all_charts(project, analysis)
    firsts = ["course"] * plan.on_hold + ["mix", "choices", "gates"]
    picture, meaning = next(((main[name], MEANINGS[name]) for name in firsts if main[name]), (None, ""))
    placed, pages = {picture}, []
    for title, names in {
        _earnings_title(project): ("curve", "sensitivity"),
        RANKING: ("gates", "toc"),
        "What is still to come" if plan.evidence.unfinished else "What else bears on it": (
            ("course", "projection", "guardrail", "rival", "record")
        ),
    }.items():
        shown = {chart: MEANINGS[name] for name in names if (chart := main[name]) and chart not in placed}
        if chosen := list(shown)[:CHARTS_A_PAGE]:
            pages.append(Section(title, tuple(chosen), tuple(shown[chart] for chart in chosen)))
            placed.update(chosen)
    rest = {title: [each for each in all_ if each and each not in placed] for title, all_ in sections.items()}
    return Outline(
        picture, meaning, pages, [Section(title, tuple(each)) for title, each in rest.items() if each]
    )


def _first(found: Iterable[Chart | None]) -> Chart | None:
    return next(filter(None, found), None)


def _earnings_title(project: Project) -> str:
    return "What today's best list would earn" if project.plan.on_hold else "What it earns"


def _all_charts(
    project: Project, analysis: Analysis
) -> tuple[dict[str, Sequence[Chart | None]], dict[str, Chart | None]]:
    """Return every chart by section, and the main ones by name."""
    economics, plan, timing = project.test_economics, project.plan, describe_timing(project)
    compared, priced, running = len(analysis.methods) > 1, plan.in_money, plan.evidence.unfinished
    money_charts = {
        "projection": charts.projection_chart,
        "policy": charts.policy_chart,
        "curve": charts.profit_curve_chart,
        "break-even": charts.break_even_chart,
        "actions": charts.action_map_chart,
        "rule": charts.rule_chart,
    }
    earned = {name: chart(analysis, economics) if priced else None for name, chart in money_charts.items()}
    earned = {"mix": allocation_chart(analysis, plan), **earned, "sensitivity": sensitivity_chart(project)}
    offers = list(zip(analysis.experiment.offers or [""], analysis.by_offer, strict=True))
    courses = [for_offer(charts.course_chart(own, plan.timing.until), label) for label, own in offers]
    guardrails, rivals = guardrail_charts(project), all_rival_charts(project)
    sections: dict[str, Sequence[Chart | None]] = {
        "What is still to come": courses * running,
        _earnings_title(project): list(earned.values()),
        TERMS["guardrails"].label: guardrails,
        "Against what you use today": rivals,
        "Your own segments": all_segment_charts(project),
    }
    if compared and priced:
        by_profit = charts.comparison_charts(analysis, economics)[1]
        sections["What each method earns"] = [charts.improvement_chart(analysis, economics), by_profit]
    rankings = []
    for label, own in offers:
        labelled = {title: [for_offer(one, label) for one in each] for title, each in _ranking(own).items()}
        sections |= {f"{label}: {title}" if label else title: each for title, each in labelled.items()}
        rankings.append(labelled[RANKING])
    record = track_record(analysis, economics)
    replays = () if record is None else record_charts(record, analysis, usual_period(record, analysis))
    sections["The track record"] = replays
    swept = charts.sweep_charts(project.sweep, economics, reference=analysis) if project.sweep else ()
    waiting = "How long to wait" + (f": {timing.label.lower()}" if timing else "")
    sections[waiting] = [*courses * (not running), charts.blend_chart(analysis), *swept[: 1 + priced]]
    if analysis.experiment.periods > 1:
        sections["The groups over time"] = charts.arm_charts(analysis.experiment, analysis.history)
    # Of several offers, the evidence is that of the one which most recipients get.
    most = int(np.bincount(plan.today.policy.offer[plan.today.recipients], minlength=1).argmax())
    return sections, earned | {
        "choices": charts.choices_chart(plan) if priced else None,
        "gates": rankings[most][0],
        "toc": rankings[most][1],
        "course": courses[most] if running else None,
        "guardrail": _first(guardrails[:-1]),
        "rival": _first(rivals),
        "record": _first(replays),
    }


def _ranking(own: Analysis) -> dict[str, list[Chart | None]]:
    """Return the sections on one offer, which no money enters."""
    sections: dict[str, list[Chart | None]] = {
        RANKING: [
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
