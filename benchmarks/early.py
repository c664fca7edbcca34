"""Follow the advice to wait or decide, week by week, and compare it with deciding in a fixed week."""

import os
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import surrogate_core as sc
from benchmarks import planted
from benchmarks.courses import COURSES, DUDS, Campaign, shop
from benchmarks.harness import Row, options, replicate, show
from benchmarks.launches import LAUNCHES, launch
from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.cohorts import Signals
from surrogate_core.domain.offer import Offer
from surrogate_core.policy.advice import Advice

CUSTOMERS, FIRST_WEEK = 20_000, 3
# The advice was tuned on seeds below this.
FIRST_SEED = 100
FIXED_SHARES = (0.3, 0.45)
PLANTED = {
    "short": ("short", planted.SHORT_PERIODS),
    "retention": ("retention", None),
    "lasting": ("ongoing", None),
}
# Planted tests are small, so they are quick and their results vary more.
PLANTED_A_SEED = 3
TRIALS = {
    "Penn": ("penn_bonus", "short"),
    "Job Corps": ("jobcorps_quarterly", "retention"),
    "CTN-0027": ("ctn27_weekly", "ongoing"),
}


def campaign(name: str, seed: int) -> Campaign:
    if name not in PLANTED:
        return (launch if name in LAUNCHES else shop)(name, CUSTOMERS, seed)
    designs = list(product(planted.LOGS, planted.COHORTS, planted.OUTCOMES, planted.RULES))
    log, cohort, outcome, rule = designs[np.random.default_rng(seed).integers(len(designs))]
    data = planted.plant(log, cohort, outcome, name, rule, seed)
    effect, (kind, periods) = data.effects.expected.sum(axis=1), PLANTED[name]
    economics = sc.Economics(1, cost=float(effect.mean()))
    answer = replace(economics, offer_kind=kind, offer_periods=periods)
    return Campaign(data.experiment, data.history, economics, effect - effect.mean(), answer)


def share_of_stake(test: Campaign, advice: Advice) -> float:
    """Return 0 for the worse of treating everyone and no one, and 1 for the best list."""
    worst = min(0.0, test.gains.sum())
    return float((test.gains[advice.today.target].sum() - worst) / (test.gains.clip(0).sum() - worst))


def followed(name: str, signals: str, seed: int) -> list[Row]:
    """`signals` are left out, real, or real ones shuffled among the customers."""
    test, rng = campaign(name, seed), np.random.default_rng(seed)

    def chosen(own: Signals) -> Signals:
        shuffled = {name: rng.permutation(values) for name, values in own.items()}
        return {"none": {}, "real": own, "useless": shuffled}[signals]

    experiment = replace(test.experiment, signals=chosen(test.experiment.signals))
    history = replace(test.history, signals=chosen(test.history.signals))
    horizon = history.periods

    @cache
    def at(week: int) -> Analysis:
        return sc.analyze(replace(experiment, outcomes=experiment.outcomes[:, :week]), history, checks=False)

    def follow(economics: sc.Economics) -> tuple[int, Advice]:
        week = FIRST_WEEK
        while until := (advice := at(week).decide(economics)).timing.until:
            week = until
        return week, advice

    week, advice = follow(test.economics)
    first = at(FIRST_WEEK).decide(test.economics).today
    effect, truth = at(FIRST_WEEK).knowing(test.economics.offer).average_effect(), experiment.true_effect
    assert truth is not None
    row: Row = {
        "followed": share_of_stake(test, advice),
        "decided at": week / horizon,
        "week 3": share_of_stake(test, first),
        "week 3, of the best": test.gains[first.target].sum() / (test.gains.clip(0).sum() or np.nan),
        "effect covered": float(effect.low <= truth.mean() <= effect.high),
        "profit covered": float(first.profit.low <= test.gains[first.target].sum() <= first.profit.high),
        "width over the usual total": (effect.high - effect.low) / history.outcomes.sum(axis=1).mean(),
    }
    if signals == "none":
        for share in FIXED_SHARES:
            row[f"at {share:.0%}"] = share_of_stake(
                test, at(int(share * horizon + 0.5)).decide(test.economics)
            )
        week, advice = follow(test.answer)
        row |= {"answered": share_of_stake(test, advice), "answered week": week}
        row["answered, range above zero"] = float(advice.profit.low > 0)
    return [row]


def projected(trial: str) -> list[Row]:
    """Project a real trial from its first quarter. The controls' later periods stand in for a history."""
    file, kind = TRIALS[trial]
    whole = sc.read_experiment(Path(os.environ["SURROGATE_PUBLIC_DATA"]) / f"{file}.csv")
    finished = sc.analyze(whole, checks=False)
    early, final = next(sc.sweep_t0(finished, [whole.periods // 4])).as_known_then, finished.ate()
    readings = {"final, measured": final, "projected": early.average_effect()}
    readings["answered"] = early.knowing(Offer(None, kind)).average_effect()
    texts = {
        name: f"{each.estimate:.2f} ({each.low:.2f} to {each.high:.2f})" for name, each in readings.items()
    }
    return [texts | {"advice": early.decide().timing.advice}]


def main() -> None:
    args = options(__doc__, 5, ["none", "real", "useless", "trials"])
    if "trials" in args.parts:
        rows = replicate("trials", projected, [{"trial": name} for name in TRIALS], args)
        show("Real trials", rows.set_index("trial"))
    for signals in (part for part in args.parts if part != "trials"):
        names = {"none": [*LAUNCHES, *COURSES, *PLANTED], "real": [*LAUNCHES, *COURSES], "useless": LAUNCHES}
        cases = [
            {"name": name, "signals": signals, "seed": FIRST_SEED + seed}
            for name in names[signals]
            for seed in range(args.replications * (PLANTED_A_SEED if name in PLANTED else 1))
        ]
        rows = replicate("early", followed, cases, args).drop(columns=["signals", "seed"])
        table = rows.groupby("name", sort=False).mean()
        mean = table.drop(index=list(DUDS), errors="ignore").mean().to_frame("mean without duds").T
        show(f"Signals: {signals}", pd.concat([table, mean]))


if __name__ == "__main__":
    main()
