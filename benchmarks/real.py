"""The recommended method and its peers on real behaviour: planted campaigns and real experiments."""

import os
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import surrogate_core as sc
from benchmarks import planted
from benchmarks.harness import Row, options, replicate, show
from benchmarks.methods import METHODS
from benchmarks.truth import gain
from surrogate_core.inference.ranking import Ranking

PEERS = ["LightGBM T-learner", "heaviest buyers first"]
FORESTS = ["separate + causal forest", "CausalForestDML"]
# The method was tuned on seeds below this.
FIRST_SEED = 100
SPLITS_A_REPLICATION = 4
# The file, the arm's column with its control and treated labels, and the outcome.
EXPERIMENTS = {
    "Hillstrom, women's e-mail": ("hillstrom", "segment", "No E-Mail", "Womens E-Mail", "visit"),
    "Hillstrom, men's e-mail": ("hillstrom", "segment", "No E-Mail", "Mens E-Mail", "visit"),
    "Starbucks": ("starbucks", "Promotion", "No", "Yes", "purchase"),
}
NOT_COVARIATES = ["ID", "conversion", "spend"]


def planted_run(
    log: str, cohort: str, outcome: str, kind: str, rule: str, seed: int, method: str
) -> list[Row]:
    """Gains on customers outside the test, at a cost equal to their mean effect and in units of it."""
    data = planted.plant(log, cohort, outcome, kind, rule, seed)
    _, effect = METHODS[method](data.experiment, data.history, data.others, seed)
    expected, realized = (each.sum(axis=1) for each in vars(data.effects_on_others).values())
    cost = realized.mean()
    net = realized / cost - 1
    return [
        {"gain": gain(net, effect > cost), "best": gain(net, expected > cost), "size": effect.mean() / cost}
    ]


def half_split(experiment: str, seed: int, method: str) -> list[Row]:
    """Fit on a random half, and measure the AUTOC on the other."""
    whole = _experiment(experiment)
    training, test = map(whole.take, np.array_split(np.random.default_rng(seed).permutation(len(whole)), 2))
    score, _ = METHODS[method](training, None, sc.Customers(test.ids, test.covariates), seed)
    outcome, share = test.outcomes[:, 0], test.treated.mean()
    weighted = (outcome - outcome.mean()) * (test.treated - share) / (share * (1 - share))
    return [{"AUTOC": float(Ranking(score).autoc(weighted)[0][0])}]


def _experiment(name: str) -> sc.Experiment:
    file, arm, control, treated, outcome = EXPERIMENTS[name]
    table = pd.read_csv(Path(os.environ["SURROGATE_PUBLIC_DATA"]) / f"{file}.csv")
    table = table[table[arm].isin([control, treated])].reset_index(drop=True)
    covariates = table.drop(columns=[arm, outcome, *NOT_COVARIATES], errors="ignore")
    return sc.Experiment(
        table.index.astype(str).to_numpy(),
        covariates.astype(dict.fromkeys(covariates.select_dtypes("number"), float)),
        (table[arm] == treated).to_numpy(),
        table[[outcome]].to_numpy(dtype=float),
    )


def share_of_best(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    sums = rows.groupby([by, "method"], sort=False)[["gain", "best"]].sum()
    return (sums["gain"] / sums["best"]).unstack(sort=False).rename_axis("campaigns")


def _grid(**factors: Iterable[object]) -> list[Row]:
    return [dict(zip(factors, case, strict=True)) for case in product(*factors.values())]


def main() -> None:
    args = options(__doc__, 3, ["planted", "experiments", "peers", "forests"])
    methods = ["recommended"] + PEERS * ("peers" in args.parts) + FORESTS * ("forests" in args.parts)
    if "planted" in args.parts:
        cases = _grid(
            seed=range(FIRST_SEED, FIRST_SEED + args.replications),
            log=planted.LOGS,
            cohort=planted.COHORTS,
            outcome=planted.OUTCOMES,
            kind=planted.KINDS,
            rule=planted.RULES,
            method=methods,
        )
        # The forests are slow, so they run on the rules kept out of tuning only.
        cases = [
            case for case in cases if case["method"] not in FORESTS or case["rule"] in planted.UNSEEN_RULES
        ]
        rows = replicate("planted", planted_run, cases, args)
        unseen = rows["rule"].isin(planted.UNSEEN_RULES)
        rows["rules"] = np.where(unseen, "rules kept out of tuning", "tuning rules")
        show("Share of the best list's gain", share_of_best(rows, "rules"))
        quick = rows[~rows["method"].isin(FORESTS)].assign(all="all")
        groups = ["all", "log", "cohort", "outcome", "kind"]
        show("The same over all rules", pd.concat(share_of_best(quick, by) for by in groups))
        own = rows[rows["method"] == "recommended"]
        show("Mean effect over the truth", own.groupby(["kind", "log"])["size"].agg(["mean", "sem"]))
    if "experiments" in args.parts:
        seeds = range(FIRST_SEED, FIRST_SEED + SPLITS_A_REPLICATION * args.replications)
        cases = _grid(experiment=EXPERIMENTS, seed=seeds, method=methods)
        table = replicate("experiments", half_split, cases, args).pivot_table(
            "AUTOC", "experiment", "method", sort=False
        )
        show("AUTOC on the other half", table.map("{:.4f}".format))


if __name__ == "__main__":
    main()
