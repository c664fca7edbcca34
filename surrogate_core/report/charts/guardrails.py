"""The trade between profit and a guardrail's extra events, and whom the guardrails spare."""

import numpy as np
import pandas as pd

from surrogate_core.estimation.coverage import MIN_ARM
from surrogate_core.inference.explanation import profile
from surrogate_core.policy.harm import GuardrailReading
from surrogate_core.policy.trade_off import spared, trade_off
from surrogate_core.project.project import Project
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.charts.explanation import contrast
from surrogate_core.report.formatting import counted
from surrogate_core.report.guardrails import events, notable
from surrogate_core.report.headline import amount, gain_name, period_noun
from surrogate_core.report.names import TODAYS_LIST
from surrogate_core.report.style import ACCENT, HIGHLIGHT, Look


def guardrail_charts(project: Project) -> list[Chart | None]:
    """Return the trade of each notable guardrail, and last who is spared."""
    trades = [trade_chart(project, each) for each in notable(project.plan.guardrails)]
    return [*trades, spared_chart(project)]


def trade_chart(project: Project, reading: GuardrailReading) -> Chart:
    """Return profit against extra events. Each point's `customdata` holds the limit that gives it."""
    plan, name = project.plan.today, reading.guardrail.name
    curve, unit = trade_off(plan, name, project.plan_for), 1 if plan.in_money else abs(plan.value) or 1
    limits = [None if np.isinf(each) else each for each in curve["limit"].tolist()]
    labels = ["no limit" if each is None else f"limit {events(each)}" for each in limits]
    earned = gain_name(plan) + ", before their cost" * bool(reading.guardrail.cost)
    caused = f"Extra {name!r}" + f" in the {period_noun(plan)}s observed" * plan.evidence.unfinished
    band, figure = drawing.band_in(curve, "profit", 1 / unit), drawing.new_figure(caused, earned)
    drawing.add_line(figure, curve["events"], band, "The best list", Look(ACCENT), labels, markers=True)
    figure.update_traces(customdata=[[each] for each in limits], marker_size=11, selector=-1)
    here, profit = reading.extra.estimate, plan.profit.estimate + reading.charge
    listed = TODAYS_LIST if project.plan.on_hold else "Your list"
    drawing.add_dots(figure, [here], [profit / unit], listed, Look(HIGHLIGHT, marker="diamond-open"), [""])
    figure.update_traces(
        marker={"size": 18, "line_width": 3}, hoverinfo="skip", hovertemplate=None, selector=-1
    )
    figure.update_xaxes(rangemode="tozero").update_yaxes(rangemode="tozero")

    def outcome(count: float, gain: float) -> str:
        side = "fewer" if round(count) < 0 else "more"
        return f"causes about {events(abs(count))} {side} and gains {amount(plan, gain)}"

    free, tight = curve.iloc[-1], curve.iloc[len(curve) // 2]
    sentence = f"Ignoring {name!r}, the best list {outcome(free['events'], free['profit'])}."
    if reading.guardrail.is_heeded:
        before = f", before their cost of {amount(plan, reading.charge)}" * bool(reading.charge)
        sentence += f" {listed} {outcome(here, profit)}{before}."
    elif np.isfinite(tight["limit"]):
        sentence += (
            f" With a limit of {events(tight['limit'])}, it {outcome(tight['events'], tight['profit'])}."
        )
    table = pd.DataFrame(
        {
            "Limit": curve["limit"].replace(np.inf, np.nan),
            "Recipients": curve["recipients"],
            **drawing.band_columns(caused, drawing.band_in(curve, "events")),
            **drawing.band_columns(earned, band),
        }
    )
    return Chart(f"{gain_name(plan)} against extra {name!r}", sentence, figure, table)


def spared_chart(project: Project) -> Chart | None:
    """Return how the spared differ from the recipients; None unless there are enough of both to compare."""
    plan, analysis = project.plan.today, project.finished_analysis()
    if not any(each.guardrail.is_heeded for each in plan.guardrails):
        return None
    left, covariates = spared(plan, project.plan_for), analysis.covariates
    if project.scored is not None:
        theirs = project.customers.covariates if project.customers else pd.DataFrame()
        covariates = theirs.filter(covariates.columns)
    if min(left.sum(), plan.recipients.sum()) < MIN_ARM:
        return None
    if (gaps := profile(covariates, left * 1.0, plan.recipients * 1.0)).empty:
        return None
    figure, table, leading = contrast(gaps, analysis.experiment.dates, ("spared", "recipients"), ACCENT)
    differ = f"differ from the recipients most in {leading}" if leading else "look much like the recipients"
    sentence = (
        f"The guardrails spare {counted(int(left.sum()), 'customer')} who would otherwise get an offer."
    )
    return Chart("Who is spared", f"{sentence} They {differ}.", figure, table)
