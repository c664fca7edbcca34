"""Verdicts, chances to win and interval coverage of the default analysis, against the known truth."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import surrogate_core as sc
from benchmarks.harness import Row, options, replicate, show
from benchmarks.planted import (
    COHORTS,
    KINDS,
    LEAVING_PERIODS,
    LOGS,
    OUTCOMES,
    PERIODS,
    RULES,
    SHORT_PERIODS,
    plant,
)
from benchmarks.truth import Truth, gain
from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.arrays import Floats
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.duration import advice_by_length
from surrogate_core.policy.verdict import SURE_ENOUGH
from surrogate_core.simulation.scenarios import SCENARIOS

NULLS = [(scenario, share) for scenario in ("no-effect", "same-effect") for share in (0.5, 0.15)]
MAIN = [*NULLS, *((scenario, 0.5) for scenario in ("paper", "sparse", "one-segment", "pull-forward"))]
OTHERS = [(scenario, 0.5) for scenario in SCENARIOS if (scenario, 0.5) not in MAIN]
PLANTED = list(product(LOGS, COHORTS, OUTCOMES, RULES))
ACTING = dict(zip(KINDS, (SHORT_PERIODS, LEAVING_PERIODS, PERIODS), strict=True))
EARLY = 3


def simulated(scenario: str, control_share: float, seed: int, customers: int | None = None) -> list[Row]:
    data = sc.simulate(scenario, customers=customers, treated_share=1 - control_share, seed=seed)
    assert data.experiment.true_effect is not None
    # A cost equal to the mean effect ties the blanket policies, which makes a false win most likely.
    cost = max(0.0, float(Truth.draw(scenario, 0).effect.mean()))
    return [
        judged(sc.analyze(data.experiment, data.history, checks=False), data.experiment.true_effect, cost)
    ]


def planted(kind: str, periods: int, seed: int) -> list[Row]:
    log, cohort, outcome, rule = PLANTED[np.random.default_rng(seed).integers(len(PLANTED))]
    data = plant(log, cohort, outcome, kind, rule, seed)
    early = replace(data.experiment, outcomes=data.experiment.outcomes[:, :periods])
    analysis = sc.analyze(early, data.history, checks=False)
    assert analysis.experiment.true_effect is not None
    effect = analysis.experiment.true_effect
    durations = [None] if periods == PERIODS else [None, ACTING[kind]]
    return [
        judged(analysis.lasting(acting), effect, float(effect.mean()))
        | {"duration stated": acting is not None}
        for acting in durations
    ]


def judged(analysis: Analysis, effect: Floats, cost: float) -> Row:
    decision = analysis.decide(sc.Economics(cost=cost, offer_periods=analysis.offer_periods))
    verdict, gates, lead = (
        decision.verdict,
        analysis.gates(),
        gain(effect - cost, decision.policy.worth_treating),
    )
    sure, wins = (verdict.chance_to_win or 0) >= SURE_ENOUGH, lead > 1e-9
    return {
        "target": verdict.verdict == "target",
        "90% chance": sure,
        "and loses": sure and not wins,
        "truly wins": wins,
        "ATE": covers(analysis.ate(), effect.mean()),
        "GATEs": float(gates["true"].between(gates["low"], gates["high"]).mean()),
        "AUTOC": covers(analysis.autoc(), analysis.result().ranking.autoc(effect)[0][0]),
        "profit gain": covers(verdict.list_gain, lead),
        "asks the length": bool(advice_by_length(decision)),
        "ATE over truth": analysis.ate().estimate / effect.mean() if effect.any() else np.nan,
        "chance": verdict.chance_to_win,
    }


def covers(interval: Interval, truth: float) -> bool:
    return bool(interval.low - 1e-9 <= truth <= interval.high + 1e-9)


def main() -> None:
    args = options(__doc__, 200, ["main", "others", "planted", "projected"])
    seeds, matured = range(args.replications), []
    designs: dict[str, list[Row]] = {
        "main": [
            {"scenario": name, "control_share": share, "seed": seed} for seed in seeds for name, share in MAIN
        ],
        "others": [
            {"scenario": name, "control_share": share, "seed": seed}
            for seed in seeds[::10]
            for name, share in OTHERS
        ],
        "planted": [
            {"kind": kind, "periods": PERIODS, "seed": seed} for seed in seeds[::4] for kind in KINDS
        ],
        "projected": [
            {"kind": kind, "periods": EARLY, "seed": seed} for seed in seeds[::2] for kind in KINDS
        ],
    }
    for part in args.parts:
        on_logs = part in ("planted", "projected")
        rows = replicate("verdicts", planted if on_logs else simulated, designs[part], args)
        keys = ["kind", "duration stated"] if on_logs else ["scenario", "control_share"]
        rates = rows.groupby(keys, sort=False).mean().loc[:, "target":"ATE over truth"]
        show(part, rates.map("{:.1%}".format))
        matured += [rows] * (part != "projected")
    if matured:
        rows = pd.concat(matured)
        bands = pd.cut(rows["chance"], [0, 0.1, 0.3, 0.5, 0.7, SURE_ENOUGH, 1.01], right=False)
        show("Lists that truly win, by their chance", rows.groupby(bands)["truly wins"].agg(["mean", "size"]))


if __name__ == "__main__":
    main()
