"""False verdicts, interval coverage and power of the default analysis, against the known truth."""

import numpy as np
import pandas as pd

import surrogate_core as sc
from benchmarks.harness import Row, options, replicate, show
from benchmarks.truth import Truth, gain
from surrogate_core.inference.intervals import Interval

SETTINGS = {
    "recommended": sc.Settings(),
    "separate + causal forest": sc.Settings("separate", "causal-forest", t0=3),
}
NULLS = [(scenario, share) for scenario in ("no-effect", "same-effect") for share in (0.5, 0.15)]
REAL = [("paper", 0.5), ("one-segment", 0.5), ("sparse", 0.15)]


def replication(
    scenario: str, customers: int | None, control_share: float, periods: int, method: str, seed: int
) -> list[Row]:
    data = sc.simulate(
        scenario, customers=customers, treated_share=1 - control_share, observed_periods=periods, seed=seed
    )
    effect = data.experiment.true_effect
    assert effect is not None
    # A cost equal to the mean effect ties the uniform policies, which makes a false "target" most likely.
    # In "one segment" it leaves that segment, a third of customers, worth treating.
    cost = max(0.0, float(Truth.draw(scenario, 0).effect.mean()))
    analysis = sc.analyze(data.experiment, data.history, SETTINGS[method], checks=False)
    decision, gates = analysis.decide(sc.Economics(cost=cost)), analysis.gates()
    true_autoc = analysis.result().ranking.autoc(effect)[0][0]
    return [
        {
            "target": decision.verdict.verdict == "target",
            "ATE": covers(analysis.ate(), effect.mean()),
            "GATEs": float(gates["true"].between(gates["low"], gates["high"]).mean()),
            "AUTOC": covers(analysis.autoc(), true_autoc),
            "profit gain": covers(
                decision.verdict.list_gain, gain(effect - cost, decision.policy.worth_treating)
            ),
            "worth treating": float(np.mean(effect > cost + 1e-6)),
        }
    ]


def covers(interval: Interval, truth: float) -> bool:
    return bool(interval.low - 1e-9 <= truth <= interval.high + 1e-9)


def main() -> None:
    args = options(__doc__, 200, ["default", "projected", "power", "paper-method"])
    designs: dict[str, list[tuple[object, ...]]] = {
        "default": [(scenario, None, share, 10, "recommended") for scenario, share in NULLS + REAL],
        "projected": [(scenario, None, 0.5, 3, "recommended") for scenario in ("same-effect", "paper")],
        "power": [("one-segment", 20_000, 0.5, 10, "recommended")],
        "paper-method": [("no-effect", None, 0.5, 10, "separate + causal forest")],
    }
    names = ["scenario", "customers", "control_share", "periods", "method"]
    for part in args.parts:
        seeds = range(args.replications // 4 if part == "power" else args.replications)
        cases = [
            dict(zip(names, design, strict=True), seed=seed) for seed in seeds for design in designs[part]
        ]
        rows = replicate("verdicts", replication, cases, args).drop(
            columns=["customers", "periods", "method", "seed"]
        )
        rates: pd.DataFrame = rows.groupby(["scenario", "control_share"], sort=False).mean()
        show(f"{part}: {len(seeds)} replications", rates.map("{:.1%}".format))


if __name__ == "__main__":
    main()
