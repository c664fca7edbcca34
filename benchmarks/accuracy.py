"""The recommended method, the paper's and EconML's, as shares of the oracle's AUTOC and profit gain."""

import numpy as np
import pandas as pd

import surrogate_core as sc
from benchmarks.harness import Row, options, replicate, show
from benchmarks.truth import Truth
from surrogate_core.domain.arrays import Floats
from surrogate_core.simulation.campaigns import Simulation

GROUPS = {
    "original": ["paper", "light-buyers", "one-segment", "sparse"],
    "added": ["additive", "retention-only", "category", "non-monotone", "many-covariates"],
    "kept out of tuning": ["wave", "two-channels", "revenue"],
}
SETTINGS = {
    "recommended": sc.Settings(),
    "separate + causal forest": sc.Settings("separate", "causal-forest", t0=3),
    "long-term + causal forest": sc.Settings("long-term", "causal-forest", t0=3),
}
PEER = "CausalForestDML"
LARGE = 50_000


def replication(scenario: str, customers: int | None, method: str, seed: int) -> list[Row]:
    data, truth = sc.simulate(scenario, customers=customers, seed=seed), Truth.draw(scenario, seed)
    if method == PEER:
        score = effect = causal_forest_dml(data, truth, seed)
    else:
        [scored] = sc.score_customers(
            data.experiment, data.history, truth.customers, SETTINGS[method]
        ).values()
        score, effect = scored.score, scored.effect
    return [{"AUTOC": truth.share_of_autoc(score), "profit": truth.share_of_gain(effect)}]


def causal_forest_dml(data: Simulation, truth: Truth, seed: int) -> Floats:
    """The default forest on the long-term total, told the true chance of treatment."""
    from econml.dml import CausalForestDML
    from sklearn.dummy import DummyClassifier
    from sklearn.ensemble import HistGradientBoostingRegressor

    own, fresh = (
        pd.get_dummies(each.covariates).to_numpy(dtype=float) for each in (data.experiment, truth.customers)
    )
    outcome_model = HistGradientBoostingRegressor(max_iter=40, max_depth=3, random_state=seed)
    forest = CausalForestDML(
        model_y=outcome_model, model_t=DummyClassifier(), discrete_treatment=True, n_jobs=1, random_state=seed
    )
    forest.fit(data.experiment.outcomes.sum(axis=1), data.experiment.treated.astype(int), X=own)
    return np.asarray(forest.effect(fresh))


def summarize(rows: pd.DataFrame) -> pd.DataFrame:
    table = rows.pivot_table(["AUTOC", "profit"], "scenario", "method", sort=False)
    return table.set_axis(table.columns.map(": ".join), axis=1)


def main() -> None:
    args = options(__doc__, 100, ["rivals", "recommended", "large"])
    methods = ["recommended"] * ("recommended" in args.parts)
    methods += ["separate + causal forest", PEER] * ("rivals" in args.parts)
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
            for method in SETTINGS
        ]
        show(
            f"{LARGE:,} customers",
            summarize(replicate("accuracy", replication, cases, args)).map("{:.3f}".format),
        )


if __name__ == "__main__":
    main()
