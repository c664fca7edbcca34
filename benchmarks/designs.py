"""Coverage, false verdicts, warnings and questions by default, for tests as they are really run."""

from collections import Counter

import numpy as np

import surrogate_core as sc
from benchmarks.harness import Row, options, replicate, show
from benchmarks.markets import MARKETS, Market
from benchmarks.verdicts import covers


def read(market: Market) -> sc.Campaign:
    if market.orders is None:
        return sc.read_campaign(market.table, choices=sc.Choices(sc.Roles(outcomes=market.outcome)))
    return sc.read_order_campaign(
        market.orders, market.table, sc.Choices(order_rules=sc.OrderRules(horizon=8))
    )


def replication(market: str, seed: int) -> list[Row]:
    drawn = MARKETS[market](np.random.default_rng([seed, list(MARKETS).index(market)]))
    try:
        campaign = read(drawn)
    except sc.AmbiguityError as question:
        return [{"question": True, "codes": f"asks {question.column}"}]
    analysis = sc.analyze(campaign.experiment, campaign.history)
    # At this cost the blanket policies tie, which makes a false "target" most likely.
    verdict = analysis.verdict(sc.Economics(order_value=1, cost=abs(drawn.effect)))
    flagged = [finding.code for finding in analysis.findings if finding.flagged]
    return [
        {
            "ATE covered": covers(analysis.ate(), drawn.effect),
            "expected effect covered": covers(analysis.average_effect(), drawn.effect),
            "target": verdict.verdict == "target",
            "any verdict": verdict.verdict != "inconclusive",
            "warning": bool(flagged),
            "withheld": verdict.withheld is not None,
            "question": False,
            "codes": ", ".join(flagged),
        }
    ]


def main() -> None:
    args = options(__doc__, 200, list(MARKETS))
    cases = [{"market": market, "seed": seed} for seed in range(args.replications) for market in args.parts]
    rows = replicate("designs", replication, cases, args)
    rates = (
        rows.drop(columns=["seed", "codes"])
        .set_index("market")
        .astype(float)
        .groupby("market", sort=False)
        .mean()
    )
    codes = rows.groupby("market")["codes"].agg(lambda each: str(dict(Counter(filter(None, each)))))
    show(f"{args.replications} replications", rates.map("{:.1%}".format).assign(raised=codes))


if __name__ == "__main__":
    main()
