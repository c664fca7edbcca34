"""What each stage of the recommended method earns in ranking, on the benchmark that needs it most."""

from collections.abc import Iterator
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd

import surrogate_core as sc
from benchmarks import planted, wide
from benchmarks.harness import Row, options, replicate, show
from benchmarks.methods import METHODS
from benchmarks.truth import Truth
from surrogate_core.estimation.learners.recommended import recommended
from surrogate_core.estimation.models.pooling import LevelTables

# The method was tuned on seeds below this.
FIRST_SEED = 1000
NEVER = 1e-12
# The benchmark, and the name in surrogate_core.estimation whose replacement switches the stage off.
STAGES: dict[str, tuple[str, str, object]] = {
    "Weighing windows by evidence": ("additive", "imputation.blend.evidence_of_effect", lambda *_: 0.0),
    "The forecast": ("two-channels", "imputation.forecast.Forecaster.future", lambda *_: 0.0),
    "Active periods and the lifetime": ("planted", "imputation.blend.ACTIVITY_ODDS", 0.0),
    "The baseline's adaptive penalty": ("planted", "imputation.baseline.ADAPTIVE_STEPS", ()),
    "Clipping": ("planted", "models.centring.WINSOR_SD", np.inf),
    "Three scales": ("additive", "learners.recommended.SCALES", np.ones(3)),
    "Small lines on all covariates": ("revenue", "learners.recommended.DIFFUSE_SIZES", np.array([NEVER])),
    "Steps": ("wide segments", "learners.shapes.STEP", NEVER),
    "Humps": ("non-monotone", "learners.shapes.HUMP", NEVER),
    "Products": ("wide products", "learners.shapes.PRODUCT", NEVER),
    "Segments": ("one-segment", "learners.shapes.SEGMENT", NEVER),
    "Pooled categories": ("districts", "fitting.with_level_effects", lambda data: (data, LevelTables({}))),
    "Trees": ("wide tangled", "learners.recommended.MIN_BOOSTED_ROWS", np.inf),
    "The correction": ("pull-forward", "fitting.corrected", lambda data, _: recommended(data)),
}
FAILED_SURROGACY = {"pull-forward": 10_000}


def campaigns(benchmark: str, seed: int) -> Iterator[tuple[sc.Experiment, sc.History | None, Truth]]:
    if benchmark == "planted":
        for outcome, kind in product(planted.OUTCOMES, planted.KINDS):
            rule = list(planted.RULES)[seed % len(planted.RULES)]
            own = planted.plant("retailer", "new", outcome, kind, rule, seed)
            yield own.experiment, own.history, Truth(own.others, own.effects_on_others.expected.sum(axis=1))
    elif benchmark.startswith("wide "):
        experiment, truth = wide.wide_campaign(benchmark.removeprefix("wide "), seed)
        yield experiment, None, truth
    elif benchmark == "districts":
        rng, ids = np.random.default_rng(seed), np.arange(6000).astype(str).astype(object)
        district, treated = rng.integers(0, 200, len(ids)), rng.random(len(ids)) < 0.5
        traits, effect = pd.DataFrame({"district": [f"D{each}" for each in district]}), district % 2 * 0.5
        outcomes = rng.poisson(1 + (treated * effect)[:, None], (len(ids), 4)) * 1.0
        yield sc.Experiment(ids, traits, treated, outcomes), None, Truth(sc.Customers(ids, traits), effect)
    else:
        data = sc.simulate(benchmark, customers=FAILED_SURROGACY.get(benchmark), seed=seed)
        yield data.experiment, data.history, Truth.draw(benchmark, seed)


def shares(benchmark: str, method: str, seed: int) -> list[Row]:
    """The shares of the oracle's AUTOC, and of its gain with a list of the same size."""
    rows = []
    for experiment, history, truth in campaigns(benchmark, seed):
        score, _ = METHODS[method](experiment, history, truth.customers, seed)
        net = truth.effect - truth.effect.mean()
        listed = np.argsort(-score, kind="stable")[: np.count_nonzero(net > 0)]
        rows.append({"AUTOC": truth.share_of_autoc(score), "gain": net[listed].sum() / net.clip(0).sum()})
    return rows


def earned(stage: str, seed: int) -> list[Row]:
    benchmark, name, replacement = STAGES[stage]
    whole = pd.DataFrame(shares(benchmark, "recommended", seed))
    with patch(f"surrogate_core.estimation.{name}", replacement):
        without = pd.DataFrame(shares(benchmark, "recommended", seed))
    return [{"benchmark": benchmark, **{str(key): value for key, value in (whole - without).mean().items()}}]


def main() -> None:
    args = options(__doc__, 14, ["stages", "wide"])
    seeds = range(FIRST_SEED, FIRST_SEED + args.replications)
    if "stages" in args.parts:
        cases = [{"stage": stage, "seed": seed} for seed in seeds for stage in STAGES]
        by_stage = replicate("stages", earned, cases, args).groupby(["stage", "benchmark"], sort=False)
        table = by_stage[["AUTOC", "gain"]].mean().assign(error=by_stage["AUTOC"].sem())
        show("The share of the oracle's that is lost without each stage", table.map("{:.3f}".format))
    if "wide" in args.parts:
        cases = [
            {"benchmark": f"wide {kind}", "method": method, "seed": seed}
            for seed, kind, method in product(seeds, wide.KINDS, ["recommended", "LightGBM T-learner"])
        ]
        rows = replicate("wide", shares, cases, args)
        show("The share of the oracle's AUTOC", rows.pivot_table("AUTOC", "benchmark", "method", sort=False))


if __name__ == "__main__":
    main()
