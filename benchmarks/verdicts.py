"""Verdicts, their confidence and interval coverage of the default analysis, against the known truth."""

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
from surrogate_core.domain.offer import Offer
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.verdict import LIKELY, PROVED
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
        judged(analysis.knowing(Offer(acting)), effect, float(effect.mean()))
        | {"duration stated": acting is not None}
        for acting in durations
    ]


def judged(analysis: Analysis, effect: Floats, cost: float) -> Row:
    decision = analysis.decide(sc.Economics(1, cost=cost, offer_periods=analysis.terms.periods))
    verdict, gates, net = decision.verdict, analysis.gates(), effect - cost
    lead, earned = gain(net, decision.listed.treated > 0), float(np.mean(net * decision.listed.treated))
    actions = {"target": earned, "treat_all": float(net.mean()), "treat_none": 0.0}
    right = bool(actions[verdict.best_guess] >= max(actions.values()) - verdict.tie)
    return {
        "truly wins": lead > 1e-9,
        "likely target": verdict.is_firm and verdict.best_guess == "target",
        "proved target": verdict.verdict == "target",
        "false win": verdict.verdict == "target" and lead <= 1e-9,
        "proved and wrong": verdict.proved and not right,
        "average effect": covers(analysis.average_effect(), effect.mean()),
        "GATEs": float(gates["true"].between(gates["low"], gates["high"]).mean()),
        "AUTOC": covers(analysis.autoc(), analysis.result().ranking.autoc(effect)[0][0]),
        "profit": covers(decision.gain_of(decision.listed), earned),
        "lead": covers(verdict.list_gain, lead),
        "asks the length": bool(decision.advice_by_length),
        "effect over truth": analysis.average_effect().estimate / effect.mean() if effect.any() else np.nan,
        "expected lead": verdict.list_gain.estimate,
        "measured lead": decision.measured_lead(decision.listed).estimate,
        "true lead": lead,
        "confidence": verdict.confidence,
        "right": right,
    }


def covers(interval: Interval, truth: float) -> bool:
    return bool(interval.low - 1e-9 <= truth <= interval.high + 1e-9)


def main() -> None:
    args = options(__doc__, 200, ["main", "others", "planted", "projected"])
    seeds = range(args.replications)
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
        means = rows.groupby(keys, sort=False).mean()
        show(part, means.loc[:, "truly wins":"effect over truth"].map("{:.1%}".format))
        show("The list's mean lead", means.loc[:, "expected lead":"true lead"].map("{:.3f}".format))
        bands = pd.cut(rows["confidence"], [0, 0.5, 0.65, LIKELY, 0.9, PROVED, 1.01], right=False)
        show("Advice that is right, by its confidence", rows.groupby(bands)["right"].agg(["mean", "size"]))


if __name__ == "__main__":
    main()
