"""Campaigns as files, run the ways that real ones are. Each comes with its true average effect."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats

START = pd.Timestamp("2025-03-03")


@dataclass(frozen=True, eq=False)
class Market:
    table: pd.DataFrame
    effect: float
    """The same for everyone, so that no list beats both blanket policies."""
    orders: pd.DataFrame | None = None
    outcome: tuple[str, ...] = ()


def people(rng: np.random.Generator, count: int, share: Floats | float = 0.5) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "customer_id": [f"c{number}" for number in range(count)],
            "treatment": (rng.random(count) < share) * 1,
            "age": rng.integers(18, 80, count),
            "basket": rng.lognormal(3, 0.7, count).round(2),
            "visits_30d": rng.poisson(rng.gamma(1, 3, count)),
            "channel": rng.choice(["search", "social", "mail", "shop"], count, p=[0.4, 0.3, 0.2, 0.1]),
            "newsletter": rng.integers(0, 2, count),
        }
    )


def with_periods(
    rng: np.random.Generator, table: pd.DataFrame, level: Floats | float, effect: float
) -> Market:
    usual = level * rng.gamma(3, 1 / 3, len(table)) * (0.5 + 0.1 * table["visits_30d"].to_numpy())
    rate = usual + table["treatment"].to_numpy() * effect / 6
    return Market(table.assign(**{f"period_{t + 1}": rng.poisson(rate) for t in range(6)}), effect)


def clusters(rng: np.random.Generator, groups: int, count: int = 3000) -> Market:
    """Groups of uneven size and level, with a trait of their own."""
    group = rng.choice(groups, count, p=rng.dirichlet(np.full(groups, 4)))
    table = people(rng, count).assign(
        treatment=rng.permutation(np.arange(groups) % 2)[group],
        unit=1000 + group,
        floor_space=rng.integers(5, 40, groups)[group],
    )
    return with_periods(rng, table, rng.gamma(8, 1 / 8, groups)[group], 0.5)


def waves(rng: np.random.Generator, gradual: bool) -> Market:
    """Later customers are treated more often, and buy more anyway."""
    day = rng.integers(0, 42, 4000)
    day = day if gradual else day // 14 * 14
    table = people(rng, 4000, np.interp(day, [0, 14, 28], [0.1, 0.25, 0.5]))
    return with_periods(rng, table.assign(start_date=START + pd.to_timedelta(day, "D")), 0.6 + day / 60, 0.5)


def churn(rng: np.random.Generator) -> Market:
    table = people(rng, 4000)
    chance = 0.2 + 0.15 * table["newsletter"] - 0.05 * table["treatment"]
    return Market(table.assign(churned=(rng.random(4000) < chance) * 1), -0.05, outcome=("churned",))


def clean_table(rng: np.random.Generator) -> Market:
    """One of the usual splits; half have revenue with a heavy tail."""
    table = people(rng, int(rng.integers(1500, 6000)), rng.choice([0.5, 0.5, 0.8, 0.9]))
    market = with_periods(rng, table, 1.0, 0.5)
    if rng.random() < 0.5:
        return market
    size = rng.lognormal(3 - 1.2**2 / 2, 1.2, len(table))
    revenue = market.table.filter(like="period_").mul(size, axis=0).round(2).add_prefix("revenue_")
    return Market(table.join(revenue), 0.5 * np.exp(3))


def clean_log(rng: np.random.Generator) -> Market:
    """Customers who join and leave. Half of the campaigns have run for 4 of their 8 weeks."""
    table, weeks = people(rng, 2500).assign(start_date=START), np.arange(-36, rng.choice([4, 8]))
    joined = rng.integers(-80, -1, (2500, 1))
    active = (weeks >= joined) & (weeks < joined + rng.geometric(0.01, (2500, 1)))
    lift = 0.1 * np.outer(table["treatment"], (weeks >= 0) & (weeks < 3))
    counts = rng.poisson(active * rng.gamma(1.5, 0.15, (2500, 1)) + lift)
    buyer, week = (np.repeat(each, counts[counts > 0]) for each in np.nonzero(counts))
    days = pd.to_timedelta(7 * weeks[week] + rng.integers(0, 7, len(week)), "D")
    orders = {"customer_id": table["customer_id"].to_numpy()[buyer], "order_date": START + days}
    return Market(table, 0.3, pd.DataFrame(orders).assign(amount=rng.lognormal(3, 0.6, len(week)).round(2)))


MARKETS: dict[str, Callable[[np.random.Generator], Market]] = {
    "20 stores": lambda rng: clusters(rng, 20),
    "60 stores": lambda rng: clusters(rng, 60),
    "households": lambda rng: clusters(rng, 1200),
    "three waves": lambda rng: waves(rng, False),
    "daily ramp": lambda rng: waves(rng, True),
    "churn": churn,
    "clean table": clean_table,
    "clean log": clean_log,
}
