"""The track record: what deciding early would have earned in each past campaign."""

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.policy.waiting import Sample, earned

# An early list was right if it earned this share of the stake.
RIGHT = 0.8


def track_record(analysis: Analysis, economics: Economics = NO_COSTS) -> pd.DataFrame | None:
    """Return each past campaign's replay, for today's customers and money; None with under two of them.

    There is a row for each `campaign` and `period`. `projected` and `final` are its average effect, as then
    projected from the other campaigns and as measured at its end. `earned` is what that period's list earns
    per customer beyond the worse of treating everyone and no one, and `stake` is the same for its last list.

    Parameters
    ----------
    analysis : Analysis
        Made with `past` campaigns.
    economics : Economics, optional
        The margin and costs.

    Returns
    -------
    DataFrame or None
    """
    library, borrowed = analysis.library, analysis.result().borrowed
    if library is None or borrowed is None or not library.replays:
        return None
    advice, rows = analysis.decide(economics), []
    sample = Sample.of(
        advice.curves, advice.candidates.predictions, advice.prices, advice.limits, borrowed.terms
    )
    for replay in library.replays:
        coefficients = np.array([replay.coefficients * np.median(borrowed.level)] * len(advice.curves))
        gains = sample.gains(coefficients, np.zeros(coefficients.shape[:2]))
        money = earned(sample.best_list(gains), gains[-1:]) - sample.worst_blanket(gains[-1:])
        rows += [
            {"campaign": replay.name, "period": int(period)}
            | projected.columns("projected")
            | replay.final.columns("final")
            | {"earned": own, "stake": money[-1], "right": bool(own >= RIGHT * money[-1])}
            for period, projected, own in zip(
                library.lessons.grid.edges[1:], replay.averages, money, strict=False
            )
        ]
    return pd.DataFrame(rows)
