"""Whether every kind of customer appears in both arms."""

import numpy as np

from surrogate_core.domain.finding import Evidence, Finding, Level, Point
from surrogate_core.estimation.study import Study

EXTREME = 0.05


def overlap(study: Study) -> Finding:
    chance = study.propensity
    # A wave or a holdout of 1% is lopsided by design, so extremes are judged against the overall split too.
    share = study.treated.mean()
    low, high = min(EXTREME, share / 4), 1 - min(EXTREME, (1 - share) / 4)
    extreme = 0.0 if study.stratum is not None else float(np.mean((chance < low) | (chance > high)))
    edges = np.linspace(0, 1, 11)
    points = tuple(
        Point(name, f"{edge:.0%} to {edge + 0.1:.0%}", int(count))
        for name, arm in [("Treated", study.treated), ("Control", ~study.treated)]
        for edge, count in zip(edges, np.histogram(chance[arm], edges)[0], strict=False)
    )
    level: Level = "ok"
    advice = ""
    if not np.ptp(chance):
        message = f"Every customer had the same chance of treatment, {chance[0]:.0%}."
    else:
        message = f"The chance of treatment runs from {chance.min():.0%} to {chance.max():.0%}."
        if extreme > 0.02:
            level = "problem" if extreme > 0.2 else "warning"
            message += f" {extreme:.0%} of customers were almost always, or almost never, treated."
            advice = "Their effects rest on very few comparisons. Leave out groups that were not randomized."
    evidence = Evidence("bars", "Chance of treatment", "Customers", points)
    title = (
        "Every kind of customer is in both arms" if level == "ok" else "Some customers were hardly randomized"
    )
    return Finding("overlap", level, title, message, advice, evidence)
