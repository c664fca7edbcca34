"""The dashboard's charts as Plotly figures, each with its title and its finding.

Every function but `sweep` takes the same arguments.

Parameters
----------
result : Analysis, Project, or what `Analysis.decide` or `Analysis.plan` returns
    The figures are of the test's customers.
economics : Economics, optional
    The margin and costs. By default those of the result; an analysis has none, and counts the offer as free.
method : Method, optional
    By default the result's own, or the first that succeeded.

Returns
-------
plotly.graph_objects.Figure
    Where there is nothing to draw, an `InputError` says why.
"""

from collections.abc import Callable, Iterable
from textwrap import wrap
from typing import Protocol, TypeAlias

import plotly.graph_objects as go

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.arguments import checked
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Method
from surrogate_core.policy.decision import Decision, Plan
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.project.project import Project
from surrogate_core.report import charts
from surrogate_core.report.escaping import plotly_text
from surrogate_core.report.units import analysis_in

__all__ = [
    "action_map",
    "break_even",
    "course",
    "drivers",
    "gates",
    "methods",
    "profile",
    "profit",
    "profit_curve",
    "sweep",
    "toc",
]

_Result: TypeAlias = Analysis | Decision | Plan | Project
_Draw: TypeAlias = Callable[[Analysis, Economics, Method | None], charts.Chart | None]
# Characters on a line of the finding, and pixels for the title and for each such line.
_LINE, _TITLE_ROOM, _LINE_ROOM = 95, 44, 17


class _Public(Protocol):
    def __call__(
        self, result: _Result, economics: Economics | None = None, method: Method | None = None
    ) -> go.Figure: ...


def _public(name: str, shows: str, draw: _Draw, needs: str = "") -> _Public:
    def figure(
        result: _Result, economics: Economics | None = None, method: Method | None = None
    ) -> go.Figure:
        if isinstance(result, Project | Plan):
            result = (result.plan if isinstance(result, Project) else result).decision
        analysis, own = result.source if isinstance(result, Decision) else (result, None)
        economics = economics or (result.economics if isinstance(result, Decision) else NO_COSTS)
        analysis = analysis_in(economics.period_unit, _usable(analysis)).knowing(economics.offer)
        if (chart := draw(analysis, economics, method or own)) is None:
            raise InputError(f"There is nothing to draw: this chart needs {needs}.")
        return _titled(chart)

    figure.__name__ = figure.__qualname__ = name
    figure.__doc__ = f"Draw {shows}.\n\n{__doc__[__doc__.index('Parameters') :] if __doc__ else ''}"
    return checked(figure)


gates = _public("gates", "the effect in each fifth of the ranking", lambda a, _, m: charts.gates_chart(a, m))
toc = _public("toc", "how much more the top customers respond", lambda a, _, m: charts.toc_chart(a, m))
course = _public(
    "course",
    "the first method's average effect by period, so far and to come",
    lambda a, e, _: charts.course_chart(a, a.decide(e).timing.until),
    "outcomes for several periods",
)
drivers = _public(
    "drivers", "what sets responders apart", lambda a, _, m: charts.drivers_chart(a, m), "covariates"
)
profile = _public(
    "profile", "who responds most and least", lambda a, _, m: charts.profile_chart(a, m), "covariates"
)
profit = _public("profit", "what the list and each blanket policy earn", charts.policy_chart)
profit_curve = _public(
    "profit_curve", "profit by the share treated", charts.profit_curve_chart, "an offer worth sending"
)
break_even = _public("break_even", "the cost up to which the offer pays", charts.break_even_chart)
action_map = _public(
    "action_map",
    "the advice at each margin and cost",
    charts.action_map_chart,
    "one offer and an order value",
)
methods = _public("methods", "how well each method ranks", lambda a, e, _: charts.comparison_charts(a, e)[0])


@checked
def sweep(points: Iterable[Analysis], economics: Economics | None = None) -> go.Figure:
    """Draw how the results grow with the number of periods observed.

    Parameters
    ----------
    points : iterable of Analysis
        What `sweep_t0` returns.
    economics : Economics, optional
        With them the figure shows profit, and without them how well customers are ranked.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    points = [*points] if isinstance(points, Iterable) else []
    if not points or not all(isinstance(each, Analysis) for each in points):
        raise InputError("Give the points of a sweep, such as list(sc.sweep_t0(analysis, [1, 2, 3])).")
    _usable(points[0])
    return _titled(charts.sweep_charts(points, economics or NO_COSTS)[economics is not None])


def _usable(analysis: Analysis) -> Analysis:
    if analysis.withheld:
        raise InputError(f"There is nothing to draw. {analysis.withheld}")
    return analysis


def _titled(chart: charts.Chart) -> go.Figure:
    """A page writes the title and the finding beside a figure, and gives it a background."""
    lines, layout = wrap(chart.sentence, _LINE), chart.figure.layout
    room = _TITLE_ROOM + _LINE_ROOM * len(lines)
    finding = {"text": "<br>".join(map(plotly_text, lines)), "font": {"size": 13}}
    place = {"x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 14}}
    return chart.figure.update_layout(
        title={"text": plotly_text(chart.title), "subtitle": finding, **place},
        margin_t=layout.margin.t + room,
        height=layout.height + room,
        paper_bgcolor="white",
    )
