"""How well the index predicts the long-term total of customers that it has not seen."""

import numpy as np

from surrogate_core.checks.context import Context
from surrogate_core.domain.finding import Evidence, Finding, Level, Point
from surrogate_core.estimation.imputation.forecast import Forecaster, SurrogateIndex, fit_index
from surrogate_core.estimation.study import Study

WEAK = 0.05


def accuracy(study: Study, index: SurrogateIndex, context: Context) -> Finding:
    horizon, t0 = study.panel.horizon, context.t0
    if t0 == horizon:
        return Finding(
            "index_accuracy",
            "skipped",
            "Nothing to forecast",
            "T0 is the whole horizon, so nothing is predicted.",
        )
    who, noun = "control", context.period_noun
    if study.history is not None and study.depth < horizon:
        who, held = "past", np.arange(len(study.history)) % 4 == 0
        forecaster = Forecaster(study.history.take(~held))
        index = fit_index(study.history.take(held), held[held], forecaster)
    else:
        index = index.take(~study.treated & study.panel.seen_through(horizon))
    actual, predicted = index.so_far(horizon), index.at(t0)
    error = np.mean((actual - predicted) ** 2)
    of_total, of_rest = (
        max(0.0, 1 - error / spread) if spread else 1.0
        for spread in (actual.var(), (actual - index.so_far(t0)).var())
    )
    groups = np.array_split(np.argsort(predicted, kind="stable"), min(10, len(actual)))
    points = tuple(
        Point(name, str(number), float(values[rows].mean()))
        for name, values in [("Predicted", predicted), ("Actual", actual)]
        for number, rows in enumerate(groups, 1)
    )
    # The recommended proxy gives a poor forecast little weight, and an observed total needs none.
    bears = study.depth < horizon and not context.recommended
    level: Level = "ok" if of_rest >= WEAK else "warning" if bears else "skipped"
    return Finding(
        "index_accuracy",
        level,
        f"Early {noun}s {'predict' if level == 'ok' else 'say little about'} the long term",
        f"For held-out {who} customers, the forecast at {noun} {t0} explains {of_total:.0%} of the "
        f"variation in the {horizon}-{noun} total, and {of_rest:.0%} of the part still to come."
        + " The ranking and the verdict do not lean on that forecast."
        * (level == "skipped"),
        "Try a later T0, a closer history or the recommended method." * (level == "warning"),
        Evidence("lines", "Tenth of customers, by prediction", "Long-term total per customer", points),
    )
