"""How the decision changes with margin and cost."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.settings import Method
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.economics import Economics
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.escaping import plotly_text
from surrogate_core.report.formatting import entered_percent, with_interval
from surrogate_core.report.headline import cash_style
from surrogate_core.report.names import POLICY_NAMES, TERMS, VERDICT_NAMES
from surrogate_core.report.style import ACCENT, GREY, HIGHLIGHT, NEUTRAL, Look, look_of, translucent

STEPS = 10
UNPROVED = "A question mark means that the test does not show it clearly."
ROUND_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
# Letters repeat what the colours say, for print and for colour-blind readers.
LETTERS = {"treat_all": "E", "target": "T", "treat_none": "N"}
OTHER_FILLS = {
    "treat_all": translucent(ACCENT, 0.3),
    "treat_none": translucent(GREY, 0.42),
}


def action_map_chart(analysis: Analysis, economics: Economics, method: Method | None = None) -> Chart | None:
    """Return the advice at each margin and cost; None with several offers, or without an order value."""
    if analysis.offers or replace(economics, cost=1.0).lacks_order_value(analysis.basis):
        return None
    decision = analysis.decide(economics, method)
    # Under a guardrail's limit, each cell needs a search of its own.
    every = 2 if decision.guard.harms else 1
    margins = _through(economics.margin, _round_steps(min(1, 2 * economics.margin) or 1)[every::every])
    rows = [f"{100 * margin:.4g}%" for margin in margins]
    at = f"At a margin of {entered_percent(economics.margin)}"
    if own_margins := analysis.experiment.money.margin is not None:
        margins, rows, at = np.array([economics.margin]), ["Own"], "At each customer's own margin"
    costs = _through(economics.cost, _round_steps(_high_cost(decision))[::every])
    cells, names = decision.action_map(margins, costs), dict(VERDICT_NAMES)
    if decision.verdict.waits:
        cells["verdict"], names["inconclusive"] = "inconclusive", "Still open"
    if economics.has_limits:
        names["treat_all"] = "Send up to the limit"
    fills = OTHER_FILLS | {"target": translucent(look_of(analysis.result(method).method).colour, 0.55)}
    cells["gain"] *= decision.limits.heads
    cells = cells.assign(column=costs.searchsorted(cells["cost"]), row=margins.searchsorted(cells["margin"]))

    figure = drawing.new_figure(TERMS["cost"].label, "Margin", 170 if own_margins else 420).update_layout(
        barmode="overlay"
    )
    figure.update_xaxes(drawing.category_axis([f"{cost:,.6g}" for cost in costs]))
    figure.update_yaxes(drawing.category_axis(rows))
    for verdict, letter in LETTERS.items():
        if len(own := cells[cells["best_guess"] == verdict]):
            _add_cells(figure, own, names[verdict], letter, fills[verdict], rows, cash_style(decision))
    figure.add_scatter(
        x=[int(costs.searchsorted(economics.cost))],
        y=[int(margins.searchsorted(economics.margin))],
        name="Your figures",
        mode="markers",
        marker={"symbol": "circle-open", "size": 25, "color": HIGHLIGHT, "line": {"width": 3}},
        hoverinfo="skip",
    )
    table = pd.DataFrame(
        {
            "Margin": np.nan if own_margins else cells["margin"],
            "Cost": cells["cost"],
            "Advice": cells["verdict"].map(names),
            "Best guess": cells["best_guess"].map(names),
            "Lead": cells["gain"],
            "Share on the list": cells["list_share"],
        }
    )
    title = drawing.labelled("Which action wins, by margin and cost", analysis)
    return Chart(title, _map_sentence(cells, decision, at, names), figure, table)


def _add_cells(
    figure: go.Figure,
    cells: pd.DataFrame,
    name: str,
    letter: str,
    fill: str,
    rows: list[str],
    cash: Callable[[float], str],
) -> None:
    """Bars make cells that, unlike a heat map's, get a legend."""
    columns, group = cells["column"].tolist(), {"legendgroup": letter}
    figure.add_bar(
        x=columns,
        base=(cells["row"] - 0.47).tolist(),
        y=[0.94] * len(cells),
        width=0.97,
        name=f"{letter}: {name}",
        marker={"color": fill, "line": {"width": 0}},
        hovertext=[
            f"{name}<br>Margin {rows[int(row)].lower()}, cost {plotly_text(cash(cost))}<br>"
            f"Estimated lead {plotly_text(cash(gain))} over the next best"
            for row, cost, gain in cells[["row", "cost", "gain"]].to_numpy()
        ],
        hovertemplate=drawing.HOVER,
        **group,
    )
    letters = {
        "text": [letter + "?" * (each == "inconclusive") for each in cells["verdict"]],
        "mode": "text",
        "showlegend": False,
        "hoverinfo": "skip",
    }
    figure.add_scatter(x=columns, y=cells["row"].tolist(), **letters, **group)


def _high_cost(decision: Decision) -> float:
    """A cost that few customers would repay."""
    flat = float(np.mean(decision.economics.cost))
    strong = float(np.quantile(decision.gains_by_offer.max(axis=1), 0.9)) + flat
    return 1.3 * max(strong, flat) or abs(decision.value) or 1


def _round_steps(top: float) -> Floats:
    """From 0 to at least `top`."""
    unit = 10 ** np.floor(np.log10(top / STEPS))
    step = next(size * unit for size in ROUND_STEPS if size * unit * STEPS >= top * (1 - 1e-9))
    return (step * np.arange(STEPS + 1)).round(12)


def _through(value: float, steps: Floats) -> Floats:
    """The user's own value replaces its neighbour, so that one cell shows exactly today's verdict."""
    return np.union1d(steps[(steps == 0) | (np.abs(steps - value) >= (steps[1] - steps[0]) / 2)], [value])


def _map_sentence(cells: pd.DataFrame, decision: Decision, at: str, names: dict[str, str]) -> str:
    row, cash = cells[cells["margin"] == decision.economics.margin], cash_style(decision)
    changes = row[row["best_guess"] != row["best_guess"].shift()]
    first, *others = (f'"{names[verdict].lower()}"' for verdict in changes["best_guess"])
    waits = decision.verdict.waits
    opening = f"{at}, today's best choice is {first}" if waits else f"{at}, the advice is {first}"
    mark = "The question marks mean that later results may change it." if waits else UNPROVED
    if not others:
        return f"{opening} at every cost shown. {mark}"
    steps = [f"{name} by {cash(cost)}" for name, cost in zip(others, changes["cost"].iloc[1:], strict=True)]
    return f"{opening} with no flat cost; as the cost rises it turns to {', then '.join(steps)}. {mark}"


def break_even_chart(analysis: Analysis, economics: Economics, method: Method | None = None) -> Chart:
    decision, own = analysis.decide(economics, method), look_of(analysis.result(method).method)
    cash, sentences = cash_style(decision), []
    rows: dict[str, tuple[Interval, Look]] = {}
    paid = []
    for place, label in enumerate(analysis.experiment.offers or [None]):
        (for_all, for_list), cost = decision.break_even_cost(label), economics.of_offer(place).cost
        named, whom = (f"{label}: ", f"everyone with {label!r}") if label else ("", "everyone")
        rows[named + POLICY_NAMES["all"]] = for_all, NEUTRAL
        each = with_interval(for_all, "a customer", cash)
        sentence = f"Sending to {whom} breaks even at a cost of {each}"
        if for_all.estimate <= 0:
            sentence = f"Even with no flat cost, sending to {whom} is expected to return {each}"
        if for_list is not None:
            rows[named + POLICY_NAMES["list"]] = for_list, own
            part = "its part of " * bool(label)
            sentence += f"; {part}today's list breaks even at {with_interval(for_list, '', cash)}"
        paid.append(f"{named}What you pay")
        rows[paid[-1]] = Interval(cost, cost, cost), Look(HIGHLIGHT, marker="diamond")
        sentences.append(f"{sentence}, and you pay {cash(cost)}.")
    if economics.has_discount(decision.basis) or decision.basis.own_costs:
        sentences.append("These are flat costs, on top of discounts and each customer's own cost.")
    if any(each.cost for each in economics.guardrails):
        sentences.append("The cost of the guardrails' extra events is already taken off.")
    costs, looks = zip(*rows.values(), strict=True)
    band = drawing.band_of(costs)
    table = pd.DataFrame({"Sent to": list(rows), **drawing.band_columns("Break-even cost", band)})
    figure = drawing.interval_rows(list(rows), band, looks, "Break-even cost per recipient", cash)
    title = drawing.labelled(TERMS["break_even"].label, analysis)
    return Chart(
        title, " ".join(sentences), figure, table[~table["Sent to"].isin(paid)].reset_index(drop=True)
    )
