"""Campaigns with a known effect, planted on real purchases.

A real log gives each customer's traits before the start and their *treated* orders after it. Their untreated
orders are those left once a rule on their traits has removed some.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from zlib import crc32

import lightgbm
import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Customers, Experiment, History

PERIODS, SHORT_PERIODS, LEAVING_PERIODS = 10, 3, 4
COHORTS, OUTCOMES, KINDS = ("new", "existing"), ("orders", "revenue"), ("short", "retention", "lasting")
# A lasting lift removes this share of what a short one does, in each period.
LASTING_SHARE = 0.7
RECENT_DAYS, EXPECTATION_FOLDS = 60, 5


@dataclass(frozen=True)
class Log:
    read: Callable[[], pd.DataFrame]
    start: str
    """Of a campaign for existing customers. One for new customers starts the day after their first order."""
    period_days: int
    sizes: tuple[int, int]
    """The range of an experiment's size."""
    history: int


@dataclass(frozen=True, eq=False)
class Effects:
    """One row a customer and one column a period."""

    expected: Floats
    """What knowing the rule tells, without seeing later orders. The best list ranks by its total."""
    realized: Floats
    """Treated less untreated outcomes."""


@dataclass(frozen=True, eq=False)
class Planted:
    experiment: Experiment
    """Its `true_effect` is the realized total."""
    history: History
    effects: Effects
    others: Customers
    """The log's remaining customers, whom neither the experiment nor the history holds."""
    effects_on_others: Effects


def _cdnow() -> pd.DataFrame:
    file = str(distribution("lifetimes").locate_file("lifetimes/datasets/CDNOW_master.txt"))
    lines = pd.read_csv(file, sep=r"\s+", header=0, names=["customer", "day", "items", "amount"])
    return lines.assign(day=pd.to_datetime(lines["day"].astype(str), format="%Y%m%d"))


def _retailer() -> pd.DataFrame:
    file = Path(os.environ["SURROGATE_PUBLIC_DATA"]) / "online_retail.csv.gz"
    lines = pd.read_csv(file, usecols=["CustomerID", "InvoiceDate", "Quantity", "UnitPrice"]).dropna()
    return pd.DataFrame(
        {
            "customer": lines["CustomerID"],
            "day": pd.to_datetime(lines["InvoiceDate"]).dt.normalize(),
            "items": lines["Quantity"],
            "amount": lines["Quantity"] * lines["UnitPrice"],
        }
    ).query("amount > 0")


LOGS = {
    "cdnow": Log(_cdnow, "1997-10-01", 27, (4000, 8000), 6000),
    "retailer": Log(_retailer, "2011-07-15", 14, (1200, 1600), 700),
}

# The share of a customer's orders that the offer brings about. Numbers arrive as percentiles, from 0 to 1.
TUNING_RULES: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "lapsed": lambda x: 0.1 + 0.5 * (x["days_since"] > 0.4),
    "small baskets": lambda x: 0.7 * (1 - x["order_value"]),
    "one channel": lambda x: 0.08 + 0.5 * (x["channel"] == "social"),
    "everyone": lambda x: 0.3 + 0 * x["age"],
}
UNSEEN_RULES: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "middling": lambda x: 0.05 + 0.55 * np.exp(-(((x["items"] - 0.6) / 0.25) ** 2)),
    "young and recent": lambda x: 0.1 + 0.55 * ((x["age"] < 0.5) & (x["days_since"] < 0.6)),
    "two traits": lambda x: 0.05 + 0.35 * x["age"] + 0.25 * (x["item_price"] > 0.6),
}
RULES = TUNING_RULES | UNSEEN_RULES


def plant(
    log: str,
    cohort: str,
    outcome: str,
    kind: str,
    rule: str,
    seed: int,
    customers: int | None = None,
    drawn: tuple[Ints, Flags] | None = None,
) -> Planted:
    """Each combination of arguments draws its own customers, size and arms, unless those are `drawn`."""
    rng = np.random.default_rng([seed, crc32(f"{log} {cohort} {outcome} {kind} {rule}".encode())])
    traits, orders = behaviour(log, cohort)
    count = len(traits)
    channel = rng.choice(["search", "social", "mail", "shop"], count, p=[0.35, 0.3, 0.2, 0.15])
    percentiles = traits.assign(age=rng.random(count)).rank(pct=True).assign(channel=channel)
    traits = traits.assign(age=(18 + 60 * percentiles["age"]).round(), channel=channel)
    share = RULES[rule](percentiles).to_numpy(dtype=float)[:, None]

    period = np.arange(PERIODS)
    if kind == "retention":
        chance = share * np.minimum((period + 1) / LEAVING_PERIODS, 1)
        draw = rng.random(count)[orders["row"]]
    else:
        chance = share * (period < SHORT_PERIODS if kind == "short" else np.full(PERIODS, LASTING_SHARE))
        draw = rng.random(len(orders))
    bought = by_period(orders, outcome, count)
    realized = by_period(orders[draw < chance[orders["row"], orders["period"]]], outcome, count)
    expected = chance * _expectation(log, cohort, outcome)

    size = customers or int(rng.integers(*LOGS[log].sizes))
    tested, past, others = np.split(rng.permutation(count), [size, size + LOGS[log].history])
    treated, untreated = rng.random(size) < 0.5, bought - realized
    if drawn is not None:
        tested, treated = drawn[0].astype(int), drawn[1]

    def described(rows: Ints) -> Customers:
        return Customers(rows.astype(str).astype(object), traits.iloc[rows].reset_index(drop=True))

    own = described(tested)
    experiment = Experiment(
        own.ids,
        own.covariates,
        treated,
        np.where(treated[:, None], bought[tested], untreated[tested]),
        in_money=outcome == "revenue",
        true_effect=realized[tested].sum(axis=1),
    )
    return Planted(
        experiment,
        History(described(past).covariates, untreated[past]),
        Effects(expected[tested], realized[tested]),
        described(others),
        Effects(expected[others], realized[others]),
    )


def plant_past(
    log: str, cohort: str, outcome: str, kind: str, rule: str, seed: int, sizes: list[int]
) -> tuple[Planted, list[Experiment]]:
    """Return a test and past campaigns of these sizes, drawn from customers who are not in the test."""
    world = log, cohort, outcome, kind, rule, seed
    test, count = plant(*world), len(behaviour(log, cohort)[0])
    pool = np.setdiff1d(np.arange(count), test.experiment.ids.astype(int))
    rng, past = np.random.default_rng([seed, 1]), []
    for place, size in enumerate(sizes):
        rows = rng.permutation(pool)[:size]
        own = plant(*world, drawn=(rows, rng.random(len(rows)) < 0.5)).experiment
        past.append(replace(own, source=f"campaign {place + 1}"))
    return test, past


@cache
def _orders(log: str) -> pd.DataFrame:
    """One a customer and day."""
    return LOGS[log].read().groupby(["customer", "day"], as_index=False).sum()


@cache
def behaviour(log: str, cohort: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Traits before the start, and the orders of the horizon with their customer's `row`."""
    orders, days = _orders(log), LOGS[log].period_days
    start, last = pd.Timestamp(LOGS[log].start), orders["day"].max()
    first = orders.groupby("customer")["day"].transform("min")
    day = (orders["day"] - first).dt.days - 1 if cohort == "new" else (orders["day"] - start).dt.days
    orders = orders.assign(
        period=day // days, days_since=(start - orders["day"]).dt.days, recent=day >= -RECENT_DAYS
    )[first < min(start, last - pd.Timedelta(days=PERIODS * days))]
    before = orders[orders["period"] < 0].groupby("customer")
    traits = pd.DataFrame(
        {
            "days_since": before["days_since"].min(),
            "order_value": before["amount"].mean(),
            "items": before["items"].sum(),
            "item_price": before["amount"].sum() / before["items"].sum(),
        }
    )
    if cohort == "existing":
        traits = traits.assign(
            orders=before.size(),
            recent_orders=before["recent"].sum(),
            spend=before["amount"].sum(),
            tenure=before["days_since"].max(),
        )
    later = orders[orders["period"].between(0, PERIODS - 1)]
    later = later.assign(row=traits.index.get_indexer(pd.Index(later["customer"])))
    return traits.reset_index(drop=True).astype(float), later


def by_period(orders: pd.DataFrame, outcome: str, count: int) -> Floats:
    table = np.zeros((count, PERIODS))
    np.add.at(table, (orders["row"], orders["period"]), orders["amount"] if outcome == "revenue" else 1)
    return table


@cache
def _expectation(log: str, cohort: str, outcome: str) -> Floats:
    """Treated outcomes as the traits predict them, cross-fitted on the whole log."""
    traits, orders = behaviour(log, cohort)
    bought = by_period(orders, outcome, len(traits))
    total, fold = bought.sum(axis=1), np.arange(len(traits)) % EXPECTATION_FOLDS
    settings = {"objective": "tweedie", "num_leaves": 6, "learning_rate": 0.05, "min_data_in_leaf": 30}
    expected = np.empty(len(total))
    for label in range(EXPECTATION_FOLDS):
        rows = lightgbm.Dataset(traits[fold != label], total[fold != label])
        trees = lightgbm.train(settings | {"verbose": -1, "num_threads": 1}, rows, 120)
        expected[fold == label] = trees.predict(traits[fold == label])
    return np.outer(expected / expected.mean(), bought.mean(axis=0))
