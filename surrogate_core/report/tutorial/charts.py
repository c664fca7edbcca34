"""The tutorial's charts. Every number in them and in their sentences is computed."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats
from surrogate_core.report.charts import Chart, drawing
from surrogate_core.report.charts.ranking import FIFTHS
from surrogate_core.report.formatting import counted, number, percent
from surrogate_core.report.style import NEUTRAL, SERIES, TRUTH, look_of
from surrogate_core.report.tutorial.trials import (
    HORIZON,
    LONG_TERM,
    PROXY,
    SCENARIO,
    SEEDS,
    T0,
    USUAL_SIZE,
    Ranked,
    Replication,
)
from surrogate_core.simulation.campaigns import simulate

NAMES = {LONG_TERM: f"Learned from all {HORIZON} weeks", PROXY: "Learned from the proxy"}
BEST = "Best possible"


@cache
def noise_chart() -> Chart:
    periods = np.arange(1, HORIZON + 1)
    totals, effects = np.array([_spreads(int(horizon)) for horizon in periods]).T
    lines = {"Differences in purchases": totals, "Differences in true response": effects}
    figure = drawing.new_figure("Weeks added up", "Spread between customers (purchases)")
    figure.update_xaxes(drawing.period_axis(HORIZON)).update_yaxes(rangemode="tozero")
    for (name, values), look in zip(lines.items(), [NEUTRAL, SERIES[0]], strict=True):
        labels = [counted(int(period), "week") for period in periods]
        drawing.add_line(figure, periods, values, name, look, labels, markers=True)
    noise, signal = (percent(values[-1] / values[T0 - 1] - 1) for values in (totals, effects))
    sentence = (
        f"From week {T0} to {HORIZON} the differences in purchases grow by {noise}, while the differences "
        f"in response that a model must find among them grow by {signal}."
    )
    return Chart("Signal and noise by horizon", sentence, figure, pd.DataFrame({"Weeks": periods, **lines}))


def long_term_chart(trials: Sequence[Replication]) -> Chart:
    sentence = f"Learning from the long-term total, the model {_standing([t.long_term for t in trials])}."
    return fifths_chart("True effect by fifth, waiting for the long term", sentence, trials, False)


def proxy_chart(trials: Sequence[Replication]) -> Chart:
    wins = sum(trial.proxy.share_of_best > trial.long_term.share_of_best for trial in trials)
    sentence = (
        f"Learning from the proxy, the same model {_standing([trial.proxy for trial in trials])}; it ranks "
        f"better than waiting in {wins} of {counted(len(trials), 'campaign')}."
    )
    return fifths_chart("True effect by fifth, with the proxy", sentence, trials, True)


def sample_size_chart(trials: Sequence[Replication]) -> Chart:
    rows = [(t.design.customers, t.long_term.share_of_best, t.proxy.share_of_best) for t in trials]
    table = pd.DataFrame(rows, columns=["Customers", *NAMES.values()]).groupby("Customers").mean()
    sizes = [f"{size:,}" for size in table.index]
    figure = drawing.new_figure("Customers in the test", "Share of the best possible ranking (AUTOC)")
    figure.update_xaxes(drawing.category_axis(sizes)).update_yaxes(tickformat=".0%", rangemode="tozero")
    for method, name in NAMES.items():
        labels = [f"{size} customers" for size in sizes]
        drawing.add_line(figure, range(len(sizes)), table[name], name, look_of(method), labels, markers=True)
    waiting, proxy = (table[name] for name in NAMES.values())
    sentence = (
        f"From {sizes[0]} to {sizes[-1]} customers, waiting goes from {percent(waiting.iloc[0])} to "
        f"{percent(waiting.iloc[-1])} of the best possible ranking, and the proxy from "
        f"{percent(proxy.iloc[0])} to {percent(proxy.iloc[-1])}."
    )
    return Chart("Ranking quality by size of test", sentence, figure, table.reset_index())


def _spreads(horizon: int) -> Floats:
    """Standard deviations of the customers' totals and of their true effects."""
    experiments = [
        simulate(SCENARIO, customers=USUAL_SIZE, history_customers=100, horizon=horizon, seed=seed).experiment
        for seed in SEEDS
    ]
    spreads = [(each.outcomes.sum(axis=1).std(), np.asarray(each.true_effect).std()) for each in experiments]
    return np.mean(spreads, axis=0)


def _standing(rankings: Sequence[Ranked]) -> str:
    found = float(np.mean([each.top_fifth_found for each in rankings]))
    top, bottom = np.mean([each.true_by_fifth for each in rankings], axis=0)[[0, -1]]
    return (
        f"finds {percent(found)} of the customers who belong in the top fifth, and that fifth truly gains "
        f"{number(top, 2)} purchases against {number(bottom, 2)} in the bottom fifth"
    )


def fifths_chart(title: str, sentence: str, trials: Sequence[Replication], with_proxy: bool) -> Chart:
    figure = drawing.new_figure("Fifth of customers, as the model ranks them", "True extra purchases")
    figure.update_xaxes(drawing.category_axis(FIFTHS, 4), tickangle=0)
    table = pd.DataFrame({"Fifth": FIFTHS, BEST: np.mean([t.best_by_fifth for t in trials], axis=0)})
    rankings = {LONG_TERM: [trial.long_term for trial in trials]}
    if with_proxy:
        rankings[PROXY] = [trial.proxy for trial in trials]
    for method, ranked in rankings.items():
        name = NAMES[method]
        table[name] = np.mean([each.true_by_fifth for each in ranked], axis=0)
        figure.add_bar(
            x=list(range(len(FIFTHS))),
            y=table[name].tolist(),
            name=name,
            marker_color=look_of(method).colour,
            **drawing.hover((f"{name}, {fifth}" for fifth in FIFTHS), table[name]),
        )
    drawing.add_line(figure, range(len(FIFTHS)), table[BEST], BEST, TRUTH, FIFTHS, markers=True)
    return Chart(title, sentence, figure.update_layout(bargap=0.4), table)
