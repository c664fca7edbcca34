"""Simulated order logs with many harmless columns. `python -m benchmarks.shops` counts needless questions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import surrogate_core as sc
from surrogate_core.domain.arrays import Flags, Floats, Ints

START, WEEKS_BEFORE, WEEKS = pd.Timestamp("2026-04-06"), 20, 10


@dataclass(frozen=True)
class Shop:
    orders: pd.DataFrame
    groups: pd.DataFrame
    treated: Flags
    buyer: Ints
    """Each order's customer, as a row of `groups`."""
    in_test: Flags

    def effect(self, values: Floats | float = 1.0) -> float:
        """The gap between the arms in these values of the test's orders, per customer."""
        totals = np.bincount(self.buyer, self.in_test * np.asarray(values), len(self.treated))
        return float(totals[self.treated].mean() - totals[~self.treated].mean())


def draw_shop(rng: np.random.Generator, customers: int = 1200, lift: float = 0.5) -> Shop:
    treated, weekly = rng.random(customers) < 0.5, rng.gamma(1.5, 0.1, customers)
    buyer = np.repeat(np.arange(customers), rng.poisson(weekly * (WEEKS_BEFORE + WEEKS)))
    caused = np.repeat(np.arange(customers), rng.poisson(weekly * WEEKS * lift * treated))
    weeks = np.r_[rng.uniform(-WEEKS_BEFORE, WEEKS, len(buyer)), rng.uniform(0, WEEKS, len(caused))]
    buyer, weeks = np.r_[buyer, caused][weeks.argsort()], np.sort(weeks)
    ids = np.char.add("K", np.arange(customers).astype(str))
    orders = pd.DataFrame(
        {
            "order_id": 7001 + np.arange(len(buyer)),
            "customer_id": ids[buyer],
            "order_date": START + pd.to_timedelta((weeks * 7 * 86_400).astype(int), unit="s"),
            "amount": rng.lognormal(3.8, 0.5, len(buyer)).round(2),
        }
    )
    groups = pd.DataFrame({"customer_id": ids, "treatment": treated * 1, "start_date": START})
    return Shop(orders, groups, treated, buyer, weeks >= 0)


def harmless_columns(shop: Shop, rng: np.random.Generator) -> pd.DataFrame:
    """Columns that change neither the orders nor their revenue. Some follow the offer."""
    count, customers, buyer = len(shop.buyer), len(shop.treated), shop.buyer
    placed, amount = shop.orders["order_date"], shop.orders["amount"].to_numpy()
    offered, items = shop.treated[buyer] & shop.in_test, 1 + rng.poisson(1.0, count)

    def later(days: float) -> pd.Series:
        return placed + pd.to_timedelta(rng.exponential(days, count), unit="D").floor("s")

    def label(*words: str) -> np.ndarray:
        return rng.choice(words, count)

    joined = START - pd.to_timedelta(rng.integers(150, 900, customers), unit="D")
    return pd.DataFrame(
        {
            "contact": [f"k{each}@example.org" for each in buyer],
            "postcode": rng.integers(10_000, 99_999, customers)[buyer],
            "account_opened": joined[buyer],
            "last_seen": placed.groupby(buyer).transform("max"),
            "orders_so_far": pd.Series(buyer).groupby(buyer).cumcount() + 1,
            "lifetime_spend": pd.Series(amount).groupby(buyer).transform("sum").round(2),
            "shopper_type": np.where(pd.Series(buyer).duplicated(), "Returning", "New"),
            "shipped_on": later(2),
            "changed_at": later(12),
            "reviewed_on": later(20).where(rng.random(count) < 0.15),
            "return_by": placed + pd.Timedelta(days=30),
            "synced": START + pd.Timedelta(weeks=WEEKS),
            "items": items + offered * rng.poisson(1.5, count),
            "mean_item_price": (amount / items).round(2),
            "weight_kg": rng.gamma(2, 0.7, count).round(3),
            "points_earned": np.floor(amount),
            "unit_cost": (amount * rng.uniform(0.4, 0.7, count)).round(2),
            "card_fee": (0.25 + 0.025 * amount).round(2),
            "payout": (amount - (0.25 + 0.025 * amount).round(2)).round(2),
            "stars": np.where(rng.random(count) < 0.3, rng.integers(1, 6, count), np.nan),
            "risk": rng.random(count).round(3),
            "gift": rng.random(count) < 0.1,
            "from_mailing": offered & (rng.random(count) < 0.4),
            "medium": np.where(offered & (rng.random(count) < 0.4), "email", label("cpc", "abandoned cart")),
            "tender": label("card", "wallet", "invoice"),
            "device": label("phone", "desktop"),
            "carrier_state": label("delivered", "in transit", "packing"),
            "store": rng.integers(1, 15, count),
            "session": rng.integers(10**9, 10**10, count),
            "money": "EUR",
        }
    )


def question_about(seed: int) -> str | None:
    """Return what is asked about one clean log. Some have fixed or whole prices, or no time of day."""
    rng = np.random.default_rng(seed)
    shop = draw_shop(rng, int(rng.choice([60, 300, 1000, 3000])), rng.choice([0, 0.3, 1.5]))
    orders = shop.orders
    if seed % 4 == 1:
        orders["amount"] = rng.choice([9.99, 19.99, 49.0], len(orders))
    elif seed % 4 == 2:
        orders["order_date"] = orders["order_date"].dt.floor("D")
    elif seed % 4 == 3:
        orders["amount"] = orders["amount"].round()
    others = harmless_columns(shop, rng)
    try:
        sc.read_order_campaign(orders.join(others.loc[:, rng.random(others.shape[1]) < 0.7]), shop.groups)
    except sc.InputError as asked:
        return str(asked)
    return None


if __name__ == "__main__":
    seeds = range(1000, 1300)
    questions = [*filter(None, map(question_about, seeds))]
    print(*questions, f"{len(questions)} of {len(seeds)} clean logs raised a question.", sep="\n")
