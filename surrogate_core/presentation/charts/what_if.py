"""How the decision changes with margin and cost."""

import numpy as np
import pandas as pd

from surrogate_core.analysis import Analysis
from surrogate_core.arrays import Floats
from surrogate_core.evaluation.economics import Economics
from surrogate_core.evaluation.profit import Decision
from surrogate_core.presentation.charts import drawing
from surrogate_core.presentation.charts.drawing import Chart
from surrogate_core.presentation.formatting import THOUSAND, money, percent, with_interval
from surrogate_core.presentation.names import POLICY_NAMES, TERMS, VERDICT_NAMES
from surrogate_core.presentation.style import ACCENT, GREY, NEUTRAL, look_of, translucent
from surrogate_core.settings import Method

STEPS = 10
# Letters repeat what the colours say, for print and for colour-blind readers.
LETTERS = {"treat_all": "A", "target": "T", "inconclusive": "?", "treat_none": "N"}
OTHER_FILLS = {
    "treat_all": translucent(ACCENT, 0.3),
    "inconclusive": translucent(GREY, 0.1),
    "treat_none": translucent(GREY, 0.42),
}


def action_map_chart(analysis: Analysis, economics: Economics, method: Method | None = None) -> Chart:
    decision = analysis.decide(economics, method)
    margins, costs = _margins(economics), _costs(decision)
    cells, names = decision.action_map(margins, costs), dict(VERDICT_NAMES)
    if economics.budget is not None or economics.max_share < 1:
        names["treat_all"] = "Treat up to the limit"
    fills = OTHER_FILLS | {"target": translucent(look_of(analysis.result(method).method).colour, 0.6)}
    figure = drawing.new_figure(TERMS["cost"].label, "Margin", 420)
    height, width = margins[1] - margins[0], costs[1] - costs[0]
    for verdict, letter in LETTERS.items():
        if (own := cells[cells["verdict"] == verdict]).empty:
            continue
        # Bars make cells that, unlike a heat map's, get a legend.
        figure.add_bar(
            x=own["cost"].tolist(),
            base=(own["margin"] - 0.47 * height).tolist(),
            y=[0.94 * height] * len(own),
            width=0.97 * width,
            name=f"{letter}: {names[verdict]}",
            marker={"color": fills[verdict], "line": {"width": 0}},
            hovertext=[
                f"{names[verdict]}<br>Margin {percent(margin)}, cost {money(cost)}<br>"
                f"Estimated gain {money(gain * THOUSAND)} per 1,000 customers"
                for margin, cost, gain in own[["margin", "cost", "gain"]].to_numpy()
            ],
            hovertemplate=drawing.HOVER,
        )
    figure.add_scatter(
        x=cells["cost"].tolist(),
        y=cells["margin"].tolist(),
        text=cells["verdict"].map(LETTERS).tolist(),
        mode="text",
        showlegend=False,
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=[economics.cost],
        y=[economics.margin],
        name="Your figures",
        mode="markers",
        marker={"symbol": "circle-open", "size": 25, "color": "#E69F00", "line": {"width": 3}},
        hoverinfo="name",
    )
    figure.update_layout(barmode="overlay")
    figure.update_xaxes(showgrid=False, tickvals=costs.tolist(), tickformat=",.4~r")
    figure.update_yaxes(showgrid=False, zeroline=False, tickvals=margins.tolist(), tickformat=".1~%")
    figure.update_yaxes(range=[min(margins[0], economics.margin) - height / 2, margins[-1] + height / 2])
    table = pd.DataFrame(
        {
            "Margin": cells["margin"],
            "Cost": cells["cost"],
            "Verdict": cells["verdict"].map(names),
            "Best guess": cells["best_guess"].map(names),
            "Gain per 1,000": cells["gain"] * THOUSAND,
            "Share on the list": cells["list_share"],
        }
    )
    title = drawing.labelled("Which action wins, by margin and cost", analysis)
    return Chart(title, _map_sentence(cells, economics.margin, names), figure, table)


def _margins(economics: Economics) -> Floats:
    """Even steps that pass through the user's margin."""
    margin = economics.margin or 0.5
    step = margin / max(STEPS // 2, np.ceil(STEPS * margin - 1e-9))
    margins = (step * np.arange(1, STEPS + 1)).round(9)
    return margins[margins <= 1]


def _costs(decision: Decision) -> Floats:
    """Round steps from nothing to a cost that few customers would repay."""
    strong = float(np.quantile(decision.candidates.effect, 0.9)) * decision.policy.value
    step = (max(1.5 * strong, 1.5 * decision.economics.cost, 0) or decision.policy.value or 1) / STEPS
    unit = 10 ** np.floor(np.log10(step))
    step = next(size * unit for size in (1, 1.5, 2, 2.5, 4, 5, 10) if size * unit >= step * (1 - 1e-9))
    return (step * np.arange(STEPS + 1)).round(12)


def _map_sentence(cells: pd.DataFrame, margin: float, names: dict[str, str]) -> str:
    nearest = float(cells["margin"].to_numpy()[np.argmin(np.abs(cells["margin"] - margin))])
    row = cells[cells["margin"] == nearest]
    changes = row[row["verdict"] != row["verdict"].shift()]
    first, *others = (f'"{names[verdict].lower()}"' for verdict in changes["verdict"])
    opening = f"At a margin of {percent(nearest)}, the verdict is {first}"
    if not others:
        return f"{opening} at every cost shown."
    steps = [f"{name} at {money(cost)}" for name, cost in zip(others, changes["cost"].iloc[1:], strict=True)]
    return f"{opening} with no flat cost; as the cost rises it turns to {', then '.join(steps)}."


def break_even_chart(analysis: Analysis, economics: Economics, method: Method | None = None) -> Chart:
    for_all, for_list = analysis.decide(economics, method).break_even_cost()
    costs, looks = {POLICY_NAMES["all"]: for_all}, [NEUTRAL]
    sentence = f"Treating everyone breaks even at a cost of {with_interval(for_all, 'a customer', money)}"
    if for_all.estimate <= 0:
        sentence = (
            "Even with no flat cost, treating everyone is estimated to return "
            f"{with_interval(for_all, 'a customer', money)}"
        )
    if for_list is not None:
        costs[POLICY_NAMES["list"]] = for_list
        looks.append(look_of(analysis.result(method).method))
        sentence += f"; today's list breaks even at {with_interval(for_list, '', money)}"
    band = drawing.band_of(costs.values())
    figure = drawing.interval_rows(list(costs), band, looks, "Break-even cost per treated customer")
    figure.add_vline(economics.cost, line={"color": GREY, "dash": "dash", "width": 1.5}, opacity=1)
    figure.add_annotation(
        x=economics.cost, y=1, yref="paper", yanchor="bottom", text="Your cost", showarrow=False
    )
    figure.update_layout(margin_t=28)
    table = pd.DataFrame({"Whom to treat": list(costs), **drawing.band_columns("Break-even cost", band)})
    title = drawing.labelled(TERMS["break_even"].label, analysis)
    return Chart(title, f"{sentence}, and you pay {money(economics.cost)}.", figure, table)
