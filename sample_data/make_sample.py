"""Write the sample's CSV files again: `python -m sample_data.make_sample`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from surrogate_core.simulation.campaigns import simulate, simulate_customers
from surrogate_core.simulation.frames import customers_frame, experiment_frame, history_frame

CUSTOMERS = 6000


def as_marketing_columns(x: pd.DataFrame) -> pd.DataFrame:
    """Put the simulator's six covariates on familiar scales, each keeping its order.

    Prior spend and visits drive purchases. Customers respond if they open more than 40% of e-mails and
    placed over 30% of their orders on discount. Tenure and region do nothing.
    """
    regions = np.array(["north", "south", "east", "west"])
    return pd.DataFrame(
        {
            "prior_spend": np.exp(4.5 + 0.5 * x["x1"]).round(2),
            "site_visits": np.exp(2.5 + 0.5 * x["x2"]).round().astype(int),
            "email_open_rate": (0.8 * ndtr(x["x3"])).round(2),
            "discount_share": (0.3 * ndtr(x["x4"]) / ndtr(-0.5)).round(2),
            "tenure_months": np.exp(2.8 + 0.6 * x["x5"]).round().astype(int),
            "region": regions[(4 * ndtr(x["x6"])).astype(int)],
        }
    )


def sample_frames() -> dict[str, pd.DataFrame]:
    drawn = simulate("one-segment", customers=CUSTOMERS, history_customers=CUSTOMERS, seed=0)
    fresh, _ = simulate_customers("one-segment", 1000, seed=1)
    experiment, history = drawn.experiment, drawn.history
    experiment = replace(experiment, covariates=as_marketing_columns(experiment.covariates))
    return {
        "experiment.csv": experiment_frame(experiment).round({"true_effect": 4}),
        "history.csv": history_frame(replace(history, covariates=as_marketing_columns(history.covariates))),
        "customers.csv": customers_frame(replace(fresh, covariates=as_marketing_columns(fresh.covariates))),
    }


if __name__ == "__main__":
    for name, frame in sample_frames().items():
        frame.to_csv(Path(__file__).parent / name, index=False, lineterminator="\n")
