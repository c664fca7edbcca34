"""Why the model chose as it did."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import RECOMMENDED, Method
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.rule import Rule
from surrogate_core.readers.cells.dates import day_text
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.escaping import plotly_text
from surrogate_core.report.formatting import counted, joined, number, percent
from surrogate_core.report.headline import cash_style
from surrogate_core.report.names import POLICY_NAMES, TERMS, TODAYS_LIST
from surrogate_core.report.past import leans_on_past
from surrogate_core.report.style import IMPUTATION_COLOURS, NEUTRAL, look_of, translucent

MOST_ROWS = 10
NOTABLE_SHARE = 0.05
UNPROVEN = "; the ranking is not shown to beat chance, so this may be noise"
FORECAST_PARTS = {0.0: "Observed so far", 1.0: "With the full forecast"}


def blend_chart(analysis: Analysis) -> Chart | None:
    """None where there is no blend to explain."""
    blended = any(method.imputation == RECOMMENDED for method in analysis.methods)
    if analysis.horizon == 1 or not analysis.windows or not (blended or analysis.settings.t0 == "auto"):
        return None
    table = pd.DataFrame(
        [(window.t0, window.forecast_share, window.weight) for window in analysis.windows],
        columns=["T0", "Share of forecast", "Share of blend"],
    )
    weights = table.pivot_table("Share of blend", "T0", "Share of forecast", "sum", fill_value=0)
    noun = analysis.experiment.period_noun
    figure = drawing.new_figure(TERMS["t0"].per(noun).glossed, "Weight in the blend")
    figure.update_xaxes(drawing.category_axis([str(t0) for t0 in weights.index]))
    figure.update_yaxes(tickformat=".0%").update_layout(barmode="stack")
    for share in map(float, weights.columns):
        name = FORECAST_PARTS.get(share, f"With {percent(share)} of the forecast")
        figure.add_bar(
            x=list(range(len(weights))),
            y=weights[share].tolist(),
            width=0.6,
            name=name,
            marker_color=translucent(IMPUTATION_COLOURS[RECOMMENDED], 0.3 + 0.7 * share),
            hovertemplate=f"{name}: %{{y:.0%}}<extra></extra>",
        )
    forecast = percent(float(table["Share of forecast"] @ table["Share of blend"]))
    if analysis.settings.t0 == "auto":
        whole = table["Share of blend"][table["T0"] == analysis.horizon].sum() > 0.5
        centre = "the whole horizon" if whole else f"T0 = {analysis.t0}"
        reason = (
            f"The blend centres on {centre}: windows that show the effect clearly get most "
            "weight, and early ones win where the evidence is weak"
        )
    else:
        reason = f"You chose to use the first {counted(analysis.t0, noun)}"
    sentence = f"{reason}; {forecast} of the forecast for later {noun}s is added to what was observed."
    sentence += " This is the test's own model, to which past campaigns add." * leans_on_past(analysis)
    return Chart("Why this T0 and blend", sentence, figure, table)


def drivers_chart(analysis: Analysis, method: Method | None = None) -> Chart | None:
    """None without covariates."""
    if (drivers := analysis.drivers(method)).empty:
        return None
    shown = drivers.head(MOST_ROWS)
    figure = drawing.rows_figure(list(shown["covariate"]), "Share of the predicted differences explained")
    figure.update_xaxes(tickformat=".0%")
    figure.add_bar(
        x=shown["share"].tolist(),
        y=list(range(len(shown))),
        orientation="h",
        width=0.6,
        marker_color=look_of(analysis.result(method).method).colour,
        hovertext=[
            f"{plotly_text(name, 80)}: {percent(share)}<br>Best response at {plotly_text(where, 80)}"
            for name, share, where in shown[["covariate", "share", "highest_where"]].to_numpy()
        ],
        hovertemplate=drawing.HOVER,
    )
    leading = drivers[drivers["share"] >= NOTABLE_SHARE].head(2)
    sentence = "No single trait explains much of the predicted effect"
    if len(leading):
        traits = [
            f"{name} (best at {where})" for name, where in leading[["covariate", "highest_where"]].to_numpy()
        ]
        sentence = f"The predicted effect varies most with {joined(traits)}{_caveat(analysis, method)}"
        together = percent(drivers["share"].sum())
        sentence += f". The shares add up to {together}; the rest lies in combinations of traits and in noise"
    table = drivers.set_axis(["Trait", "Share explained", "Best at", "Predicted effect there"], axis=1)
    return Chart("What drives the predicted effect", f"{sentence}.", figure, table)


def profile_chart(analysis: Analysis, method: Method | None = None) -> Chart | None:
    """None without covariates."""
    if (profile := analysis.profile(method)).empty:
        return None
    colour, groups = look_of(analysis.result(method).method).colour, ("top fifth", "bottom fifth")
    figure, table, leading = contrast(profile, analysis.experiment.dates, groups, colour)
    sentence = "The top and bottom fifths look much alike"
    if leading:
        sentence = f"The top fifth differs from the bottom fifth most in {leading}{_caveat(analysis, method)}"
    return Chart("Who is at the top and bottom of the ranking", f"{sentence}.", figure, table)


def contrast(
    profile: pd.DataFrame, dates: tuple[str, ...], groups: tuple[str, str], colour: str
) -> tuple[go.Figure, pd.DataFrame, str]:
    """Return the figure and table of two groups' `profile`, and any clear differences in words."""
    names, values = [], []
    for name, level, top, bottom in profile[["covariate", "level", "top", "bottom"]].to_numpy():
        style = day_text if name in dates else number if pd.isna(level) else percent
        names.append(name if pd.isna(level) else f"{name} = {level}")
        values.append(f"{style(top)} against {style(bottom)}")
    gaps = profile["gap_in_sd"].head(MOST_ROWS)
    figure = drawing.rows_figure(
        names[:MOST_ROWS], f"{' minus '.join(groups).capitalize()} (standard deviations)"
    )
    figure.add_bar(
        x=gaps.tolist(),
        y=list(range(len(gaps))),
        orientation="h",
        width=0.6,
        marker_color=np.where(gaps > 0, colour, NEUTRAL.colour).tolist(),
        hovertext=[
            f"{plotly_text(name, 80)}: {value}"
            for name, value in zip(names, values[:MOST_ROWS], strict=False)
        ],
        hovertemplate=drawing.HOVER,
    )
    leading = [
        f"{name} ({value})"
        for name, value, gap in zip(names, values, gaps[:2], strict=False)
        if abs(gap) > 0.2
    ]
    table = pd.DataFrame(
        {
            "Trait": names,
            f"Mean, {groups[0]}": profile["top"],
            f"Mean, {groups[1]}": profile["bottom"],
            "Gap in standard deviations": profile["gap_in_sd"],
        }
    )
    return figure, table, joined(leading)


def rule_text(rule: Rule) -> str:
    """Return the conditions. With several offers, a customer gets that of the first clause that they meet."""
    clauses = [(each.offer, " and ".join(map(str, each.conditions))) for each in rule.clauses]
    return "; otherwise ".join(
        text if offer is None else f"{offer!r}{f' where {text}' * bool(text)}" for offer, text in clauses
    )


def rule_chart(analysis: Analysis, economics: Economics, method: Method | None = None) -> Chart | None:
    """None where the list is everyone or no one, or no short rule imitates it."""
    if (rule := analysis.rule(economics, method)) is None:
        return None
    decision = analysis.decide(economics, method)
    verdict, lead = decision.verdict, drawing.in_total(decision, rule.gain)
    whom = "sending" if analysis.offers else "sending to customers whose"
    listed = TODAYS_LIST if decision.on_hold else "The list"
    sentence = f"{listed} is closest to {whom} {rule_text(rule)} ({percent(rule.share)} of all). "
    if rule.affordable < 1:
        sentence += f"Your limit leaves room for {percent(rule.affordable)} of those. Within it, that"
    else:
        sentence += "That"
    sentence += f" rule should lead the best choice without a list by {lead}"
    if rule.share_of_gain is not None and rule.share_of_gain > 0:
        sentence += f", which is {percent(min(rule.share_of_gain, 1))} of the list's lead"
    sentence += "."
    gains = {POLICY_NAMES["list"]: verdict.list_gain, "The simple rule": rule.gain}
    looks = [look_of(analysis.result(method).method), NEUTRAL]
    title = drawing.labelled("A simple rule for your CRM", analysis)
    return drawing.gains_chart(
        title, sentence, gains, looks, TERMS["profit_gain"].label, len(decision.target), cash_style(decision)
    )


def _caveat(analysis: Analysis, method: Method | None) -> str:
    return "" if analysis.so_far.autoc(method).low > 0 else UNPROVEN
