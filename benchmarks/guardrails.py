"""Lists under a priced or limited guardrail, against the known truth."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.optimize import linprog

import surrogate_core as sc
from benchmarks.courses import Campaign, shop
from benchmarks.harness import Row, options, replicate, show
from benchmarks.verdicts import covers
from surrogate_core.domain.arrays import Floats
from surrogate_core.policy.decision import Decision

CUSTOMERS, NAME = 30_000, "unsubscribed"
# The method was tuned on seeds below this, and on the first four ways to be put off.
FIRST_SEED = 100
# From the traits' ranks and each customer's gain, the chance of the event without the offer, and its rise.
Risks = Callable[[pd.DataFrame, Floats], tuple[Floats | float, Floats | float]]
RISKS: dict[str, Risks] = {
    "new customers": lambda rank, gain: (0.007, 0.04 * (rank["tenure_months"].to_numpy() < 0.3)),
    "a risk multiplied": lambda rank, gain: (
        own := 0.0015 * np.exp(3 * rank["usual_basket"].to_numpy()),
        1.5 * own,
    ),
    "everyone alike": lambda rank, gain: (0.01, 0.012),
    "the responders": lambda rank, gain: (0.01, 0.002 + 0.025 * (gain > 0)),
    "two traits at once": lambda rank, gain: (
        0.008,
        0.05 * ((rank["newsletter"] < 0.5) & (rank["usual_basket"] > 0.55)).to_numpy(),
    ),
    "a slope": lambda rank, gain: (0.01, 0.035 * (1 - rank["orders_last_half_year"].to_numpy()) ** 2),
    "not moved": lambda rank, gain: (0.01, 0.0),
}


def guarded_shop(risk: str, customers: int, seed: int) -> tuple[Campaign, Floats]:
    """Return a finished test of a habit-forming offer, and its true effect on each customer's chance."""
    test, rng = shop("habit", customers, seed), np.random.default_rng([seed, 11])
    experiment = test.experiment
    usual, rise = RISKS[risk](experiment.covariates.rank(pct=True), test.gains)
    events = rng.random(customers) < usual + rise * experiment.treated
    experiment = replace(experiment, metrics={NAME: events * 1.0}, guardrails=(NAME,), signals={})
    return replace(test, experiment=experiment), np.broadcast_to(rise, customers)


def run(risk: str, seed: int) -> list[Row]:
    test, rise = guarded_shop(risk, CUSTOMERS, seed)
    settings, plain = sc.Settings(outliers="count"), replace(test.experiment, metrics={}, guardrails=())
    seconds = []
    for experiment in (plain, test.experiment):
        start = perf_counter()
        analysis = sc.analyze(experiment, test.history, settings)
        free = analysis.decide(test.economics)
        reading = free.guardrails
        seconds.append(perf_counter() - start if free.verdict else 0)
    gains, worthwhile = test.gains, test.gains > 0
    # At this cost, the events of the best list take half its profit.
    cost = gains[worthwhile].sum() / 2 / max(rise[worthwhile].sum(), 0.01 * worthwhile.sum())

    def under(**said: float) -> Decision:
        return analysis.decide(replace(test.economics, guardrails=(sc.Guardrail(NAME, **said),)))

    priced, net = under(cost=cost), gains - cost * rise
    row = {
        "warned": reading[0].is_overlooked,
        "time": seconds[1] / seconds[0],
        "without a guardrail": gains[free.target].sum() / gains[worthwhile].sum(),
        "priced": net[priced.target].sum() / net.clip(0).sum(),
        "if ignored": net[free.target].sum() / net.clip(0).sum(),
        "profit covered": covers(priced.profit, net[priced.target].sum()),
        "events covered": covers(reading[0].extra, rise[free.target].sum()),
    }
    limited = under(limit=100).target
    best = -linprog(-gains[worthwhile], rise[None, worthwhile], [100], bounds=(0, 1)).fun
    events = rise[limited].sum()
    return [
        row | {"limited": gains[limited].sum() / best, "events": events, "over by 25%": bool(events > 125)}
    ]


def main() -> None:
    args = options(__doc__, 10, list(RISKS))
    seeds = range(FIRST_SEED, FIRST_SEED + args.replications)
    cases = [{"risk": risk, "seed": seed} for risk in args.parts for seed in seeds]
    table = replicate("guardrails", run, cases, args).drop(columns="seed").groupby("risk", sort=False).mean()
    show(f"{CUSTOMERS:,} customers", table)


if __name__ == "__main__":
    main()
