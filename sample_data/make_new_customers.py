"""The opening sample. `python -m sample_data.make_new_customers` finds its seed and writes its files again.

The market is made up to resemble the paper's field study, with a response strong enough to be seen.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from surrogate_core.analysis.run import analyze
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.settings import Settings
from surrogate_core.simulation.campaigns import Simulation, simulate
from surrogate_core.simulation.frames import experiment_frame, history_frame
from surrogate_core.simulation.scenarios import Lift, Scenario

COUPON_WEEKS, PAST_CUSTOMERS = 2, 4000
SEEDS = range(31)
SEED = 25
"""What `typical_seed` gave when the files were written."""


def _coupons(x: Floats, week: int) -> Lift:
    """Mid-sized first orders respond, and referred customers who live near a shop. Regulars respond less."""
    response = np.exp(-(x[3] ** 2)) + 0.9 * (x[4] > 0) * (x[5] < 0.5) - 0.5
    response -= 0.25 * (np.tanh(x[1]) + np.tanh(x[6]))
    return Lift(stay=0.3 * response, rate=0.7 * response) if week <= COUPON_WEEKS else Lift()


MARKET = Scenario(
    "new customers",
    customers=6000,
    covariates=12,
    taste_variance=0.8,
    stay=lambda x: 1.6 + 0.3 * x[1] + 0.2 * x[2],
    rate=lambda x: -0.8 + 0.2 * x[1] + 0.15 * x[2],
    lift=_coupons,
)


def as_marketing_columns(x: pd.DataFrame) -> pd.DataFrame:
    """Each on a familiar scale, keeping its order. The last six do nothing."""

    def whole(name: str, centre: float, spread: float) -> pd.Series:
        return np.exp(centre + spread * x[name]).round().astype(int)

    def level(name: str, *levels: str) -> np.ndarray:
        return np.array(levels)[(len(levels) * ndtr(x[name])).astype(int)]

    return pd.DataFrame(
        {
            "products_viewed": whole("x1", 2.5, 0.5),
            "minutes_in_app": whole("x2", 2.7, 0.5),
            "first_basket": np.exp(2.6 + 0.4 * x["x3"]).round(2),
            "came_by": np.where(x["x4"] > 0, "referral", "advert"),
            "km_to_shop": np.exp(0.6 * x["x5"]).round(1),
            "days_to_first_visit": whole("x6", 2.0, 0.6),
            "age": whole("x7", 3.55, 0.2),
            "shops_nearby": whole("x8", 1.2, 0.5),
            "fresh_food_share": ndtr(x["x9"]).round(2),
            "district": level("x10", "centre", "north", "south", "harbour"),
            "device": level("x11", "android", "iphone"),
            "pays_by": level("x12", "card", "wallet", "bank"),
        }
    )


def draw(seed: int) -> Simulation:
    drawn = simulate(MARKET, history_customers=PAST_CUSTOMERS, seed=seed)
    return Simulation(
        replace(drawn.experiment, covariates=as_marketing_columns(drawn.experiment.covariates)),
        replace(drawn.history, covariates=as_marketing_columns(drawn.history.covariates)),
    )


def figures(seed: int) -> dict[str, float]:
    """How well the proxy and the long-term outcome rank, in truth and as the test measures it."""
    drawn = draw(seed)
    analysis = analyze(drawn.experiment, drawn.history, Settings(["recommended", "long-term"]), checks=False)
    found = {}
    for method in analysis.methods:
        gates = analysis.gates(method)["actual"]
        found[f"{method.imputation}: share of best"] = analysis.share_of_oracle(method) or 0.0
        found[f"{method.imputation}: AUTOC"] = analysis.autoc(method).estimate
        found[f"{method.imputation}: Q1 less Q5"] = gates.iloc[0] - gates.iloc[-1]
    return found


def typical_seed(table: pd.DataFrame) -> int:
    """The row nearest to the medians of all columns, in standard deviations."""
    return int((((table - table.median()) / table.std()) ** 2).sum(axis=1).idxmin())


def sample_frames(seed: int = SEED) -> dict[str, pd.DataFrame]:
    drawn = draw(seed)
    frames = {
        "new_customers.csv": experiment_frame(drawn.experiment).round({"true_effect": 3}),
        "new_customers_history.csv": history_frame(drawn.history),
    }
    return {
        name: frame.rename(columns=lambda column: column.replace("period_", "orders_week_"))
        for name, frame in frames.items()
    }


if __name__ == "__main__":
    table = pd.DataFrame(map(figures, SEEDS), index=SEEDS)
    seed = typical_seed(table)
    print(table.round(2).to_string(), table.median().round(2), f"Set SEED = {seed}", sep="\n")
    for name, frame in sample_frames(seed).items():
        frame.to_csv(Path(__file__).parent / name, index=False, lineterminator="\n")
