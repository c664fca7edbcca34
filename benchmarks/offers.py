"""The mix of two and four offers against the known truth: its profit, budgets, coverage and false wins."""

import numpy as np

import surrogate_core as sc
from benchmarks.harness import Row, options, replicate, show
from benchmarks.verdicts import covers
from surrogate_core.domain.arrays import Floats
from surrogate_core.policy.allocate import Policy
from surrogate_core.policy.knapsack import best_mix
from surrogate_core.simulation.offers import simulate_offers

# A test of two offers takes the first two. In the last two markets no list beats the best blanket policy.
RESPONSES = ("additive", "two-channels", "wave", "light-buyers")
MARKETS = {
    "different people": [(name, 1.0) for name in RESPONSES],
    "the same, twice as strong": [(name, 2.0) for name in RESPONSES],
    "larger discounts": [("two-channels", strength) for strength in (0.5, 1.25, 0.75, 1.0)],
    "same effect": [("same-effect", 1.0)] * 4,
    "no effect": [("no-effect", 1.0)] * 4,
}
REAL, NULLS = list(MARKETS)[:3], list(MARKETS)[3:]
LARGE, SMALL = 15_000, 3000


def run(market: str, offers: int, customers: int, seed: int) -> list[Row]:
    data, effect = simulate_offers(
        dict(zip("ABCD", MARKETS[market][:offers], strict=False)), customers, seed=seed
    )
    analysis = sc.analyze(data.experiment, data.history, checks=False)
    if analysis.outliers is not None:
        effect = np.delete(effect, analysis.outliers.rows, axis=0)
    # An offer for all breaks even at best, so all profit comes from choosing.
    costs = effect.mean(axis=0).clip(0) if market in NULLS else effect.clip(0).mean(axis=0)
    gains = effect - costs
    needed = float(np.r_[costs, 0][_best(gains, costs, None)].sum()) or float(costs.mean()) * customers
    return [
        {"budget": budget is not None} | judged(analysis, gains, costs, budget)
        for budget in (None, needed / 2)
    ]


def _best(gains: Floats, costs: Floats, budget: float | None) -> np.ndarray:
    return best_mix(gains, np.broadcast_to(costs, gains.shape), budget, len(gains), np.arange(len(gains)))


def judged(analysis: sc.Analysis, gains: Floats, costs: Floats, budget: float | None) -> Row:
    plan = analysis.plan(sc.Economics(1, cost=costs, budget=budget))
    mix, verdict, count = plan.decision, plan.verdict, len(gains)

    def earned(policy: Policy) -> float:
        return float(np.mean(policy.of_offer(gains) * policy.treated))

    best = _best(gains, costs, budget)
    most = float(gains[np.arange(count), best][best >= 0].sum())
    profit = float(plan.policy.of_offer(gains)[plan.recipients].sum())
    own, singles = earned(mix.listed), max(map(earned, mix.own_lists))
    lead = own - max(0.0, *map(earned, mix.blankets))
    return {
        "share of best": profit / most if most > 1e-6 else np.nan,
        "best single list": singles * count / most if most > 1e-6 else np.nan,
        "budget kept": budget is None
        or float(costs[plan.policy.offer][plan.recipients].sum()) <= budget + 1e-6,
        "profit covered": covers(plan.profit, profit),
        "lead over blankets covered": covers(verdict.list_gain, lead),
        "lead over single lists covered": covers(mix.best_single[1], own - singles),
        "false win": bool(verdict.verdict == "target" and lead <= 1e-9),
        "false win over single lists": bool(mix.best_single[1].low > 0 and own - singles <= 1e-9),
        "likely and loses": bool(verdict.is_firm and verdict.best_guess == "target" and lead <= 1e-9),
    }


def main() -> None:
    args = options(__doc__, 20, ["large", "small"])
    for part in args.parts:
        markets, customers, step = (REAL, LARGE, 4) if part == "large" else ([REAL[0], *NULLS], SMALL, 1)
        cases = [
            {"market": market, "offers": offers, "customers": customers, "seed": seed}
            for seed in range(0, args.replications, step)
            for market in markets
            for offers in (2, 4)
        ]
        rows = replicate("offers", run, cases, args).drop(columns=["customers", "seed"])
        show(
            f"{customers:,} customers",
            rows.groupby(["market", "offers", "budget"], sort=False).mean().round(2),
        )
        show("Over all of these", rows.loc[:, "share of best":].mean().map("{:.1%}".format).to_frame("mean"))


if __name__ == "__main__":
    main()
