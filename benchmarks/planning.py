"""Do tests of the planned size reach 80% power, and learn a list worth having?

Effects are planted here order by order, and not by the planner's own formula.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from benchmarks import planted
from benchmarks.harness import Row, options, replicate, show
from benchmarks.truth import gain
from surrogate_core.analysis.run import fit, measure_experiment
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.choices import Choices, OrderRules
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.settings import Settings
from surrogate_core.planning.base import read_customer_base
from surrogate_core.planning.experiment_plan import ExperimentPlan, plan_experiment
from surrogate_core.readers.orders.reading import read_order_campaign
from surrogate_core.simulation.samples import cdnow_orders

Draw: TypeAlias = Callable[[int, np.random.Generator], tuple[pd.DataFrame, Floats, Floats]]
"""Customers' traits, and their outcomes without and with treatment."""
HISTORY, TESTS_A_PLAN, PERIODS = 6000, 25, 6
# Each market, its lift and the share treated.
CASES = [
    ("poisson alike", 0.05, 0.5),
    ("poisson", 0.1, 0.5),
    ("poisson", 0.4, 0.5),
    ("poisson", 0.2, 0.9),
    ("poisson yes-or-no", 0.2, 0.5),
    ("cdnow existing orders", 0.15, 0.5),
    ("cdnow existing revenue", 0.2, 0.5),
    ("cdnow new orders", 0.15, 0.5),
]
LOG_ENDS, LOG_LIFT = ("1997-07-23", "1997-10-15", "1998-01-07", "1998-04-01"), 0.2
LIST_LIFT = 0.08


def poisson_rates(count: int, rng: np.random.Generator, alike: bool = False) -> tuple[pd.DataFrame, Floats]:
    traits = pd.DataFrame(rng.normal(size=(count, 4)), columns=["size", "age", "visits_before", "distance"])
    rate = np.exp(0.7 * traits["size"].to_numpy() - 0.245) * rng.gamma(4, 1 / 4, count)
    return traits, np.outer(np.ones(count) if alike else rate, np.full(PERIODS, 0.3))


def market(name: str, lift: float, everyone: bool = False) -> Draw:
    """With `everyone`, a real log gives each of its customers once."""

    def poisson(count: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Floats, Floats]:
        traits, rate = poisson_rates(count, rng, "alike" in name)
        if "yes-or-no" in name:
            chance = rate[:, :1] / (1 + rate[:, :1]) * 0.8
            draws = rng.random((count, 1))
            return traits, 1.0 * (draws < chance), 1.0 * (draws < chance * (1 + lift))
        return traits, 1.0 * rng.poisson(rate), 1.0 * rng.poisson(rate * (1 + lift))

    def real(count: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Floats, Floats]:
        log, cohort, outcome = name.split()
        traits, orders = planted.behaviour(log, cohort)
        kept, rows = rng.random(len(orders)) < 1 / (1 + lift), rng.integers(len(traits), size=count)
        rows = np.arange(len(traits)) if everyone else rows
        without, treated = (planted.by_period(each, outcome, len(traits)) for each in (orders[kept], orders))
        return traits.iloc[rows].reset_index(drop=True), without[rows], treated[rows]

    return poisson if name.startswith("poisson") else real


def plan_on(traits: pd.DataFrame, outcomes: Floats, name: str, lift: float, rehearse: bool) -> ExperimentPlan:
    prefix = "revenue_week" if "revenue" in name else "period"
    periods = {f"{prefix}_{number + 1}": column for number, column in enumerate(outcomes.T)}
    table = traits.assign(**periods).rename(columns={"orders": "prior_orders", "spend": "prior_spend"})
    return plan_experiment(read_customer_base(table), lift, rehearse=rehearse)


def as_test(traits: pd.DataFrame, without: Floats, with_it: Floats, share: float) -> Experiment:
    """Of customers who are in random order."""
    count = len(traits)
    treated, ids = np.arange(count) < round(count * share), np.arange(count).astype(str).astype(object)
    outcomes = np.where(treated[:, None], with_it, without)
    return Experiment(ids, traits, treated, outcomes, propensity=np.full(count, share))


def finds_lift(test: Experiment, history: History | None) -> bool:
    """By the interval that `analyze(...).ate()` gives."""
    return measure_experiment(test, history, Settings())[0].effect.mean().low > 0


def power(name: str, lift: float, share: float, seed: int, tests: int = TESTS_A_PLAN) -> list[Row]:
    draw, rng = market(name, lift), np.random.default_rng(seed)
    traits, past, _ = draw(HISTORY, rng)
    size, history = plan_on(traits, past, name, lift, False).needed(share), History(traits, past)
    found = [finds_lift(as_test(*draw(size, rng), share), history) for _ in range(tests)]
    return [{"customers": size, "power": float(np.mean(found))}]


def later_power(end: str, seed: int, tests: int = TESTS_A_PLAN) -> list[Row]:
    """Plan from the log up to `end`, and run the drawn groups on the twelve weeks that really followed."""
    orders, rng = cdnow_orders(), np.random.default_rng(seed)
    kept = rng.random(len(orders)) < 1 / (1 + LOG_LIFT)
    start, before = str((pd.Timestamp(end) + pd.Timedelta(days=1)).date()), orders["order_date"] <= end
    plan = plan_experiment(read_customer_base(orders=orders[kept & before]), LOG_LIFT, rehearse=False)
    assert plan.base.today is not None
    everyone = replace(plan, size=len(plan.base.today), start=start).groups()
    choices = Choices(order_rules=OrderRules(horizon=plan.base.horizon))
    without, with_it = (
        read_order_campaign(orders[rows], everyone, choices) for rows in (kept, kept | ~before)
    )
    found = []
    for number in range(tests):
        groups = replace(plan, settings=Settings(seed=seed * tests + number)).groups()
        rows = pd.Index(without.experiment.ids).get_indexer(pd.Index(groups["customer_id"]))
        treated, test = groups["treatment"].to_numpy() == 1, without.experiment.take(rows)
        outcomes = np.where(treated[:, None], with_it.experiment.outcomes[rows], test.outcomes)
        found.append(finds_lift(replace(test, treated=treated, outcomes=outcomes), without.history))
    return [{"customers": plan.customers, "power": float(np.mean(found))}]


def list_share(trait: str, seed: int) -> list[Row]:
    """At the full size and the true lift, which those above the middle of one trait bring alone."""
    rng = np.random.default_rng(seed)
    traits, rate = poisson_rates(HISTORY, rng)
    history = History(traits, 1.0 * rng.poisson(rate))
    size = plan_on(traits, history.outcomes, "poisson", LIST_LIFT, True).customers_for_list or 0
    traits, rate = poisson_rates(2 * size, rng)
    responds = (traits[trait] > (0.7 if trait == "size" else 0)).to_numpy()
    lifted = rate * (1 + 2 * LIST_LIFT * responds)[:, None]
    test = as_test(traits[:size], 1.0 * rng.poisson(rate[:size]), 1.0 * rng.poisson(lifted[:size]), 0.5)
    effect = (responds * np.exp(0.7 * traits["size"].to_numpy() - 0.245))[size:] * 0.6 * PERIODS * LIST_LIFT
    chosen = fit(test, history).predict(traits[size:]).effect > effect.mean()
    net = effect - effect.mean()
    return [{"customers": size, "share": gain(net, chosen) / gain(net, net > 0)}]


def main() -> None:
    args = options(__doc__, 16, ["power", "later", "list"])
    seeds = range(args.replications)

    def summary(rows: pd.DataFrame, by: list[str], figure: str) -> pd.DataFrame:
        return rows.groupby(by, sort=False).agg(
            customers=("customers", lambda sizes: f"{sizes.median():,.0f}"),
            mean=(figure, "mean"),
            standard_error=(figure, "sem"),
        )

    if "power" in args.parts:
        names = ["name", "lift", "share"]
        cases = [dict(zip(names, case, strict=True)) | {"seed": seed} for case in CASES for seed in seeds]
        show("Power", summary(replicate("planned-power", power, cases, args), names, "power"))
    if "later" in args.parts:
        cases = [{"end": end, "seed": seed} for end in LOG_ENDS for seed in seeds[: len(seeds) // 4 or 1]]
        show("Power later", summary(replicate("later-power", later_power, cases, args), ["end"], "power"))
    if "list" in args.parts:
        traits = ["size", "age", "visits_before", "distance"]
        cases = [{"trait": traits[seed % 4], "seed": seed} for seed in seeds]
        rows = replicate("planned-list", list_share, cases, args).assign(market="poisson")
        show("Share of the best list's gain", summary(rows, ["market"], "share"))


if __name__ == "__main__":
    main()
