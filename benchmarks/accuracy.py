"""The recommended method, the paper's and EconML's, as shares of the oracle's AUTOC and profit gain."""

import pandas as pd

import surrogate_core as sc
from benchmarks.harness import Row, options, replicate, show
from benchmarks.methods import METHODS
from benchmarks.truth import Truth

GROUPS = {
    "original": ["paper", "light-buyers", "one-segment", "sparse"],
    "added": ["additive", "retention-only", "category", "non-monotone", "many-covariates"],
    "harder": ["wave", "two-channels", "revenue"],
}
RIVALS = ["separate + causal forest", "CausalForestDML"]
FORESTS = ["separate + causal forest", "long-term + causal forest"]
LARGE = 50_000


def replication(scenario: str, customers: int | None, method: str, seed: int) -> list[Row]:
    data, truth = sc.simulate(scenario, customers=customers, seed=seed), Truth.draw(scenario, seed)
    score, effect = METHODS[method](data.experiment, data.history, truth.customers, seed)
    return [{"AUTOC": truth.share_of_autoc(score), "profit": truth.share_of_gain(effect)}]


def summarize(rows: pd.DataFrame) -> pd.DataFrame:
    table = rows.pivot_table(["AUTOC", "profit"], "scenario", "method", sort=False)
    return table.set_axis(table.columns.map(": ".join), axis=1)


def main() -> None:
    args = options(__doc__, 100, ["rivals", "recommended", "large"])
    methods = ["recommended"] * ("recommended" in args.parts)
    methods += RIVALS * ("rivals" in args.parts)
    for group, scenarios in GROUPS.items() if methods else []:
        cases = [
            {"scenario": scenario, "customers": None, "method": method, "seed": seed}
            for seed in range(args.replications)
            for scenario in scenarios
            for method in methods
        ]
        rows = replicate("accuracy", replication, cases, args)
        table = summarize(rows)
        table.loc["mean"] = table.mean()
        errors = rows.groupby(["scenario", "method"])[["AUTOC", "profit"]].sem().max().round(3).to_dict()
        show(f"Scenarios: {group}. Largest standard errors: {errors}", table.map("{:.3f}".format))
    if "large" in args.parts:
        cases = [
            {"scenario": scenario, "customers": LARGE, "method": method, "seed": seed}
            for seed in range(args.replications)
            for scenario in ("pull-forward", "late-effect")
            for method in ["recommended", *FORESTS * ("rivals" in args.parts)]
        ]
        show(
            f"{LARGE:,} customers",
            summarize(replicate("accuracy", replication, cases, args)).map("{:.3f}".format),
        )


if __name__ == "__main__":
    main()
