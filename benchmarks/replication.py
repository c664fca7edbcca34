"""Huang and Ascarza's simulation study with honest forests: Table 1, figure 2 and figure App-1."""

from dataclasses import replace

import pandas as pd

import surrogate_core as sc
from benchmarks.harness import Row, options, replicate, show
from benchmarks.truth import Truth

OUTCOMES = ["separate", "myopic", "single", "bgnbd", "long-term"]
LEARNERS = ["s", "t", "causal-forest", "r-lasso"]
PLAIN = sc.Settings(t0=3, forests="honest")
STUDIES = {
    "table": replace(PLAIN, imputation=OUTCOMES, learner=LEARNERS),
    "large": replace(PLAIN, imputation="long-term", learner=LEARNERS),
    "sizes": replace(PLAIN, imputation=OUTCOMES, learner="causal-forest"),
    "t0": replace(PLAIN, imputation="separate", learner="causal-forest"),
    "recommended": sc.Settings(),
}
SIZES = [500, 1000, 2000, 5000, 10_000]


def replication(study: str, customers: int, seed: int) -> list[Row]:
    data, truth = sc.simulate("paper", customers=customers, seed=seed), Truth.draw("paper", seed)
    rows, cache = [], sc.Cache()
    for settings in (
        [replace(STUDIES[study], t0=t0) for t0 in range(1, 7)] if study == "t0" else [STUDIES[study]]
    ):
        for method, scored in sc.score_customers(
            data.experiment, data.history, truth.customers, settings, cache=cache
        ).items():
            found = {
                "t0": settings.t0,
                "autoc": truth.autoc(scored.score),
                "oracle": truth.autoc(truth.effect),
            }
            rows.append(vars(method) | found)
    return rows


def mean_and_spread(rows: pd.DataFrame, index: list[str], columns: str) -> pd.DataFrame:
    cells = rows.groupby([*index, columns], sort=False)["autoc"].agg(
        lambda each: f"{each.mean():.2f} ({each.std():.2f})"
    )
    return cells.unstack(sort=False).fillna("")


def main() -> None:
    args = options(__doc__, 200, ["table", "t0", "sizes", "large", "recommended"])

    def run(study: str, sizes: list[int], share: float = 1.0) -> pd.DataFrame:
        seeds = range(max(2, round(args.replications * share)))
        cases = [{"study": study, "customers": size, "seed": seed} for seed in seeds for size in sizes]
        return replicate("replication", replication, cases, args)

    if "table" in args.parts:
        rows = run("table", [1000])
        title = f"Table 1: AUTOC (SD); the oracle's is {rows['oracle'].mean():.2f}"
        show(title, mean_and_spread(rows, ["imputation"], "learner"))
        constant = (rows.query("learner == 'r-lasso'")["autoc"] == 0).groupby(rows["imputation"]).mean()
        show("Share of runs in which R-lasso is constant", constant.to_frame())
    if "t0" in args.parts:
        show("Figure 2", mean_and_spread(run("t0", [1000]), ["imputation"], "t0"))
    if "sizes" in args.parts:
        show(
            "Figure App-1: causal forest",
            mean_and_spread(run("sizes", SIZES, 0.1), ["imputation"], "customers"),
        )
    if "large" in args.parts:
        show(
            "Table 1, 50,000 customers",
            mean_and_spread(run("large", [50_000], 0.1), ["imputation"], "learner"),
        )
    if "recommended" in args.parts:
        rows = pd.concat(
            [run("recommended", [1000]), run("recommended", [each for each in SIZES if each != 1000], 0.1)]
        )
        show(
            "The recommended method",
            mean_and_spread(rows.sort_values("customers"), ["imputation"], "customers"),
        )


if __name__ == "__main__":
    main()
