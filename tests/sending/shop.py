"""A shop's orders, under a test and a later rollout whose effects are known."""

import numpy as np
import pandas as pd

PASSWORD = "s3c@ret/pw"
START = pd.Timestamp("2025-03-03")
HORIZON, BEFORE = 6, 20
# A mailing adds this many orders a week over the horizon to a frequent buyer, and nothing to others.
LIFT = 0.5


class Shop:
    def __init__(self, customers=3000, tested=1500):
        rng = np.random.default_rng(0)
        self.ids = np.array([f"c{number}@example.com" for number in range(customers)])
        self.frequent = rng.random(customers) < 0.4
        arms = rng.choice(["control", "treatment"], tested)
        self.groups = pd.DataFrame({"customer_id": self.ids[:tested], "group": arms})
        self.mailings = [(0, self.ids[:tested][arms == "treatment"])]

    def effect(self, ids):
        return LIFT * HORIZON * self.frequent[self._among(ids)].mean()

    def _among(self, ids):
        return pd.Index(self.ids).isin(ids)

    def orders(self, weeks):
        """Up to this many weeks after the test's start. A later export repeats an earlier one."""
        parts, mailed = [], [(sent, self._among(ids)) for sent, ids in self.mailings]
        for week in range(-BEFORE, weeks):
            rng, rate = np.random.default_rng(week + 100), np.where(self.frequent, 0.6, 0.08)
            for sent, reached in mailed:
                rate = rate + LIFT * self.frequent * reached * (0 <= week - sent < HORIZON)
            buyers = np.repeat(self.ids, rng.poisson(rate))
            days = START + pd.to_timedelta(7 * week + rng.integers(0, 7, len(buyers)), "D")
            amounts = rng.uniform(30, 50, len(buyers)).round(2)
            parts.append(pd.DataFrame({"customer_id": buyers, "order_date": days, "amount": amounts}))
        return pd.concat(parts, ignore_index=True)

    def export(self, weeks, name="orders.csv"):
        self.groups.to_csv("groups.csv", index=False)
        self.orders(weeks).to_csv(name, index=False)
        return f"--orders {name} --assignments groups.csv --start {START.date()}"
