"""A free trial that is still running: no one has been billed yet, but their visits already differ."""

import numpy as np
import pandas as pd

HORIZON, OBSERVED = 26, 3
PRICE = 24.0
BILLING_WEEKS = np.array([5, 9, 13, 18, 22, 26])
STAYS_A_MONTH = 0.88
# The chance of paying after the trial, without and with a habit of using the product.
PAYS = (0.05, 0.55)


def trial_frames(
    customers: int = 12_000, history_customers: int = 8_000, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The test and its history. A guided set-up gives the habit to teams that nobody referred."""
    rng = np.random.default_rng(seed)
    test = _customers(rng, rng.random(customers) < 0.5, "T", OBSERVED)
    history = _customers(rng, np.zeros(history_customers, bool), "H", HORIZON)
    return test, history.drop(columns=["treatment", "true_effect"])


def _customers(rng: np.random.Generator, treated: np.ndarray, prefix: str, weeks: int) -> pd.DataFrame:
    count = len(treated)
    seats, pages = rng.geometric(0.45, count), 1 + rng.poisson(rng.gamma(2, 2, count))
    source = rng.choice(["search", "advert", "referral"], count, p=[0.4, 0.2, 0.4])
    mobile = rng.random(count) < 0.4
    habit = 0.18 + 0.2 * (source == "referral") + 0.012 * pages.clip(max=15) - 0.06 * mobile
    lift = np.where((seats > 1) & (source != "referral"), 0.25, 0.01)
    has_habit = rng.random(count) < habit + lift * treated

    pace = np.where(has_habit, 3.5, 0.8) * rng.gamma(5, 0.2, count)
    fading = np.where(has_habit, 0.95, 0.6)[:, None] ** np.arange(OBSERVED)
    visits = rng.poisson(pace[:, None] * fading)

    bills = (rng.random(count) < np.take(PAYS, has_habit)) * rng.geometric(1 - STAYS_A_MONTH, count)
    revenue = np.zeros((count, HORIZON))
    revenue[:, BILLING_WEEKS - 1] = PRICE * (np.arange(len(BILLING_WEEKS)) < bills[:, None])
    worth = PRICE * (STAYS_A_MONTH ** np.arange(len(BILLING_WEEKS))).sum()
    return pd.DataFrame(
        {
            "customer_id": [f"{prefix}{number:05d}" for number in range(1, count + 1)],
            "treatment": treated.astype(int),
            "seats": seats,
            "source": source,
            "pages_before_signup": pages,
            "on_mobile": mobile.astype(int),
            **{f"visits_week_{week + 1}": visits[:, week] for week in range(OBSERVED)},
            **{f"revenue_week_{week + 1}": revenue[:, week] for week in range(weeks)},
            "true_effect": (lift * (PAYS[1] - PAYS[0]) * worth).round(4),
        }
    )
