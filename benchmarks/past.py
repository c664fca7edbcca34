"""Lists drawn up with and without eight past campaigns, against the known truth."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import surrogate_core as sc
from benchmarks import planted
from benchmarks.courses import COURSES, TUNING, UNSEEN, Campaign, shop
from benchmarks.early import FIRST_WEEK, share_of_stake
from benchmarks.harness import Row, options, replicate, show
from benchmarks.launches import LAUNCHES, launch

CUSTOMERS, PAST_CUSTOMERS, CAMPAIGNS = 6000, 5000, 8
# The method was tuned on seeds below this.
FIRST_SEED = 100
# Campaigns of one kind differ in strength by this factor, in logs.
STRENGTH_SD = 0.2
OTHER_KINDS = ("voucher", "habit", "interest first", "stocking up")
TRAITS = ("share_on_sale", "tenure_months", "usual_basket", "orders_last_half_year")


def campaign(
    name: str, customers: int, seed: int, strength: float = 1, own_responders: bool = False
) -> Campaign:
    """With `own_responders`, those who respond lie on one side of a trait's quantile, all drawn at random."""
    if name in LAUNCHES:
        return launch(name, customers, seed)
    course, rng = COURSES[name], np.random.default_rng([seed, 7])
    strength *= rng.lognormal(0, STRENGTH_SD)
    course = replace(course, orders=strength * course.orders, visits=strength * course.visits)
    if own_responders:
        trait, cut, above = rng.choice(TRAITS), rng.uniform(0.35, 0.65), rng.random() < 0.5
        course = replace(
            course, responds=lambda traits: 1.0 * ((traits[trait].rank(pct=True) > cut) == above)
        )
    return shop(name, customers, seed, course)


def simulated(part: str, name: str, seed: int) -> list[Row]:
    """`name` is the test's kind and, after " after ", that of the past campaigns if it is another."""
    kind, _, earlier = name.partition(" after ")
    own = part == "own responders"
    test = campaign(kind, CUSTOMERS, 100 * seed, part != "duds", own or part == "shift")
    past = [
        replace(
            campaign(
                [kind, *(each for each in OTHER_KINDS if each != kind)][place % 3 if place > 3 else 0]
                if part == "mixed"
                else earlier or kind,
                PAST_CUSTOMERS,
                100 * seed + place,
                own_responders=own,
            ).experiment,
            source=f"campaign {place}",
        )
        for place in range(1, (1 if part == "one" else CAMPAIGNS) + 1)
    ]
    running = replace(test.experiment, outcomes=test.experiment.outcomes[:, :FIRST_WEEK])
    if "signals" not in part:
        running = replace(running, signals={})
    return [compared(replace(test, experiment=running), past)]


def on_purchases(
    log: str, cohort: str, outcome: str, kind: str, rule: str, periods: int, seed: int
) -> list[Row]:
    size = int(np.mean(planted.LOGS[log].sizes))
    data, past = planted.plant_past(log, cohort, outcome, kind, rule, seed, [size] * CAMPAIGNS)
    expected, realized = (each.sum(axis=1) for each in vars(data.effects).values())
    cost, test = (
        float(realized.mean()),
        replace(data.experiment, outcomes=data.experiment.outcomes[:, :periods]),
    )
    economics = sc.Economics(1, cost=cost)
    row = compared(Campaign(test, data.history, economics, realized - cost, economics), past)
    # No list can foresee single orders, so the best is the one that knows the rule.
    best = (realized - cost)[expected > cost].sum() / (realized - cost).clip(0).sum()
    return [row | {"best": best}]


def compared(test: Campaign, past: list[sc.Experiment]) -> Row:
    cache, row = sc.Cache(), {}
    for label, given in [("alone", []), ("with the past", past)]:
        analysis = sc.analyze(test.experiment, test.history, past=given, cache=cache, checks=False)
        kept = (
            test
            if analysis.outliers is None
            else replace(test, gains=np.delete(test.gains, analysis.outliers.rows))
        )
        advice = analysis.decide(test.economics)
        row[label] = share_of_stake(kept, advice)
        row[f"decides, {label}"] = float(advice.timing.advice == "decide")
    truth, reliance = analysis.experiment.true_effect, analysis.reliance()
    assert truth is not None and reliance is not None
    effect, today = analysis.knowing(test.economics.offer).average_effect(), advice.today
    return row | {
        "effect covered": float(effect.low <= truth.mean() <= effect.high),
        "profit covered": float(today.profit.low <= kept.gains[today.target].sum() <= today.profit.high),
        "agreement": reliance.agreement,
    }


def main() -> None:
    kinds = [*TUNING, *LAUNCHES, *UNSEEN]
    few = [*OTHER_KINDS, *UNSEEN]
    pairs = [f"{own} after {other}" for own, other in product(few, OTHER_KINDS) if own != other]
    names = {"alike": kinds, "alike, signals": kinds, "duds": few, "other kind": pairs}
    names |= dict.fromkeys(["shift", "own responders", "mixed", "one"], few)
    args = options(__doc__, 5, [*names, "planted"])
    seeds = range(FIRST_SEED, FIRST_SEED + args.replications)
    for part in args.parts:
        if part == "planted":
            designs = product(
                planted.LOGS, planted.COHORTS, planted.OUTCOMES, planted.KINDS, planted.UNSEEN_RULES
            )
            keys = "log", "cohort", "outcome", "kind", "rule", "periods", "seed"
            cases = [
                dict(zip(keys, (*design, periods, FIRST_SEED), strict=True))
                for design, periods in product(designs, (FIRST_WEEK, planted.PERIODS))
            ]
            rows = replicate("past planted", on_purchases, cases, args)
            for by in ("periods", ["periods", "log"]):
                means = rows.groupby(by).mean(numeric_only=True).drop(columns="seed")
                means[["alone", "with the past"]] /= means.pop("best").to_numpy()[:, None]
                show("Planted on real purchases", means)
            continue
        cases = [{"part": part, "name": name, "seed": seed} for name in names[part] for seed in seeds]
        table = (
            replicate("past", simulated, cases, args)
            .drop(columns=["part", "seed"])
            .groupby("name", sort=False)
            .mean()
        )
        show(part.capitalize(), pd.concat([table, table.mean().to_frame("mean").T]))


if __name__ == "__main__":
    main()
