"""A run of sale e-mails that sells more to deal seekers, and drives those who seldom read mail away."""

import numpy as np
import pandas as pd

from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.cohorts import Experiment, History

WEEKS, GUARDRAIL = 8, "unsubscribes"


def flash_sale(customers: int = 30_000, seed: int = 0) -> Campaign:
    """Return the finished test, with as many earlier customers as its history."""
    rng, count = np.random.default_rng(seed), 2 * customers
    rate, on_sale, opened = rng.gamma(3, 0.05, count), rng.beta(2, 3, count), rng.beta(1.5, 2, count)
    traits = pd.DataFrame(
        {
            "orders_last_year": rng.poisson(52 * rate) * 1.0,
            "share_bought_on_sale": on_sale.round(2),
            "share_of_emails_opened": opened.round(2),
            "tenure_months": rng.exponential(24, count).round(),
        }
    )
    test, past = slice(customers), slice(customers, None)
    treated, lift = (rng.random(count) < 0.5) & (np.arange(count) < customers), 0.08 * (on_sale > 0.49)
    orders = rng.poisson(rate + lift * treated, (WEEKS, count)).T * 1.0
    left = rng.random(count) < 0.007 + treated * np.where(opened < 0.25, 0.038, 0.002)
    experiment = Experiment(
        np.arange(customers).astype(str).astype(object),
        traits[test],
        treated[test],
        orders[test],
        source="simulated sale e-mails",
        true_effect=WEEKS * lift[test],
        metrics={GUARDRAIL: left[test] * 1.0},
        guardrails=(GUARDRAIL,),
    )
    return Campaign(
        experiment, History(traits[past].reset_index(drop=True), orders[past], source="simulated history")
    )
