"""A shop that repeats one kind of campaign: eight have finished, and the ninth is in its third week."""

import numpy as np
import pandas as pd
from scipy.special import expit

from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.design import Design

HORIZON, OBSERVED = 20, 3
STAYS_A_WEEK, LIFT, LIFT_KEPT_A_WEEK = 0.985, 0.55, 0.97
# Name, customers, share treated and strength.
FINISHED = (
    ("Winter 2023", 4000, 0.5, 1.1),
    ("Spring 2023", 5500, 0.5, 0.9),
    ("Summer 2023", 4500, 0.7, 0.8),
    ("Autumn 2023", 6000, 0.5, 1.2),
    ("Winter 2024", 5000, 0.6, 1.0),
    ("Spring 2024", 4500, 0.5, 1.15),
    ("Summer 2024", 5500, 0.4, 0.85),
    ("Autumn 2024", 5000, 0.5, 1.0),
)


def running_test(seed: int = 0) -> tuple[Experiment, History]:
    """Return the running test, and earlier customers who were left alone."""
    test = _campaign("Winter 2025", 6000, 0.5, 1.0, OBSERVED, np.random.default_rng([seed, 0]))
    earlier = _campaign("earlier", 12_000, 0.5, 0.0, HORIZON, np.random.default_rng([seed, 1]))
    history = History(earlier.covariates, earlier.outcomes, source="simulated earlier customers")
    return test, history.take(np.arange(6000))


def finished_campaigns(seed: int = 0) -> tuple[Experiment, ...]:
    return tuple(
        _campaign(*design, HORIZON, np.random.default_rng([seed, place]))
        for place, design in enumerate(FINISHED, 2)
    )


def _campaign(
    name: str, count: int, share: float, strength: float, weeks: int, rng: np.random.Generator
) -> Experiment:
    """A month of free delivery leaves a habit with those who live far from a store and use the app."""
    pace, far = rng.lognormal(-1.0, 0.45, count), rng.gamma(2.5, 4, count)
    has_app = rng.random(count) < 0.6
    treated = rng.permutation(count) < share * count
    week = np.arange(HORIZON)
    lift = np.outer(strength * LIFT * has_app * expit((far - 8) / 1.5), LIFT_KEPT_A_WEEK**week)
    stays = rng.geometric(1 - STAYS_A_WEEK, count)[:, None] > week
    orders = rng.poisson(pace[:, None] * stays * (1 + lift * treated[:, None]))
    traits = {
        "orders_last_year": rng.poisson(52 * pace),
        "km_to_store": far.round(1),
        "has_app": has_app,
        "tenure_months": 12 + rng.geometric(1 / 20, count),
        "email_open_rate": rng.beta(2, 4, count).round(2),
    }
    return Experiment(
        np.array([f"{name[:2].upper()}{name[-2:]}-{number:05d}" for number in range(1, count + 1)], object),
        pd.DataFrame(traits, dtype=float),
        treated,
        orders[:, :weeks].astype(float),
        true_effect=pace * (lift @ STAYS_A_WEEK**week),
        source=name,
        design=Design(planned_share=share),
        period_length="week",
    )
