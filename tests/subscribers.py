"""Subscribers with a known effect, and their period table built bill by bill."""

from functools import cache

import numpy as np
import pandas as pd

EXPORTED = pd.Timestamp("2025-06-30")
LAUNCH = pd.Timestamp("2025-01-15")


@cache
def months(day, count):
    return day + pd.DateOffset(months=int(count))


def subscribers(count, first, last, seed=0, offer=True, launch=None, prefix="c"):
    """An offer, at sign-up or from `launch`, keeps those who came from social media."""
    rng = np.random.default_rng(seed)
    days = pd.date_range(first, last)
    frame = pd.DataFrame(
        {
            "customer_id": [f"{prefix}{number}" for number in range(count)],
            "treatment": rng.integers(0, 2, count),
            "start_date": days[rng.integers(0, len(days), count)],
            "monthly_price": rng.choice([9.0, 19.0, 29.5], count),
            "channel": rng.choice(["search", "social"], count),
            "age": rng.integers(18, 70, count),
        }
    )
    social = (frame["channel"] == "social").to_numpy()
    cancel = frame["start_date"] + pd.to_timedelta(rng.geometric(np.where(social, 1 / 150, 1 / 400)), "D")
    kept = offer & social & (frame["treatment"] == 1) & (cancel >= (launch or frame["start_date"]))
    cancel = cancel.where(~kept, cancel + pd.to_timedelta(rng.geometric(1 / 300, count), "D"))
    cancel[0] = EXPORTED
    frame["cancel_date"] = cancel.where(cancel <= EXPORTED)
    return frame if offer else frame.drop(columns="treatment")


def period_table(frame, launch=None, until=EXPORTED):
    rows = []
    for row in frame.itertuples():
        begin, bills = launch or row.start_date, []
        while (bill := months(row.start_date, len(bills))) <= until and not bill >= row.cancel_date:
            bills.append(bill)
        periods, edge = {}, begin
        while (following := months(begin, len(periods) + 1)) <= until + pd.Timedelta(days=1):
            periods[f"revenue_month_{len(periods) + 1}"] = row.monthly_price * sum(
                edge <= bill < following for bill in bills
            )
            edge = following
        lifetime = np.nan if pd.isna(row.cancel_date) else sum(bill >= begin for bill in bills)
        rows.append({"lifetime": lifetime, **periods})
    table = frame.drop(columns=["start_date", "cancel_date"]).reset_index(drop=True)
    return pd.concat([table, pd.DataFrame(rows)], axis=1)


def base_and_groups(count, seed=0):
    """Everyone who ever subscribed, and a list of those who still did a week before the launch."""
    base = subscribers(count, "2022-06-01", "2025-01-05", seed, launch=LAUNCH)
    listed = ~(base["cancel_date"] < LAUNCH - pd.Timedelta(days=7))
    groups = base.loc[listed, ["customer_id", "treatment"]].assign(start_date=LAUNCH)
    return base.drop(columns="treatment"), groups
