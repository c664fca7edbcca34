"""Coverage of the intervals by segment, and of the lead over a rival score, against known effects."""

from dataclasses import replace

import numpy as np
import pandas as pd

import surrogate_core as sc
from benchmarks.harness import Row, options, replicate, show
from benchmarks.verdicts import covers
from surrogate_core.inference.segments import segments_of

MARKETS: dict[str, Row] = {
    "observed": {},
    "projected": {"observed_periods": 3},
    "uneven arms": {"treated_share": 0.9},
}
SHARES = np.array([30, 25, 20, 10, 6, 4, 3, 2]) / 100


def replication(market: str, seed: int) -> list[Row]:
    drawn = sc.simulate("one-segment", customers=3000, history_customers=1500, seed=seed, **MARKETS[market])
    rng, truth = np.random.default_rng([seed, 1]), drawn.experiment.true_effect
    assert truth is not None
    # A rival about as good as the model is the one most easily misjudged.
    experiment = replace(drawn.experiment, current_rule=truth + rng.normal(0, truth.std() / 2, len(truth)))
    analysis = sc.analyze(experiment, drawn.history, sc.Settings(outliers="count"), checks=False)
    economics = sc.Economics(order_value=1, cost=float(truth.mean()))
    decision = analysis.decide(economics)
    if (rival := decision.rival) is None:
        return []
    lead = float(np.mean((1.0 * decision.target - rival.treated) * (truth - economics.cost)))
    row = {
        "lead covered": covers(rival.lead, lead),
        "false win": rival.standing == "beats" and lead <= 0,
        "lead overstated": rival.lead.estimate > lead,
    }
    columns = {
        "fifths": experiment.covariates["x3"],
        "uneven": pd.Series(rng.choice(8, len(truth), p=SHARES)),
    }
    for name, values in columns.items():
        segments = segments_of(name, values, False, experiment.treated)
        table = sc.segment_effects(analysis, segments).assign(
            true=pd.Series(truth).groupby(segments.codes).mean()
        )
        table = table[table["estimable"]]
        row[f"all {name} covered"] = bool(
            table["true"].between(table["effect_low"], table["effect_high"]).all()
        )
    return [row]


def main() -> None:
    args = options(__doc__, 200, list(MARKETS))
    cases = [{"market": market, "seed": seed} for seed in range(args.replications) for market in args.parts]
    rows = replicate("segments", replication, cases, args).drop(columns="seed")
    show(f"{args.replications} replications", rows.groupby("market", sort=False).mean().map("{:.0%}".format))


if __name__ == "__main__":
    main()
