"""Wide tables in the style of a credit bureau's, with one yes/no outcome and a known effect of both signs."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, ndtr

import surrogate_core as sc
from benchmarks.truth import FRESH_CUSTOMERS, Truth
from surrogate_core.domain.arrays import Floats

COVARIATES, FACTORS, BASE_RATE = 70, 8, 0.2
# How strongly covariates move the log odds of the outcome, and those of the effect.
KINDS = {
    "segments": (1, 1),
    "products": (1, 1),
    "refusals": (2, 2),
    "mixed": (2, 2.5),
    "tangled": (2, 1),
    "faint": (2, 0.5),
}


def wide_campaign(kind: str, seed: int) -> tuple[sc.Experiment, Truth]:
    """A test of 10,000 to 20,000 customers, and fresh ones' true effects. The seed draws the market too."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    size = int(rng.integers(10_000, 20_001))
    covariates = _bureau(rng, size + FRESH_CUSTOMERS)
    x = covariates.rank(pct=True).to_numpy().T[rng.permutation(COVARIATES)]
    usual = 1.2 * (x[0] > 0.6) - 1.5 * (x[1] > 0.7) * (x[2] > 0.4) + 5 * (x[3] - 0.5) ** 2 + 2 * x[4] * x[5]
    usual += 0.9 * (x[6] > 0.8) - 0.8 * np.sin(5 * x[7]) + 0.3 * rng.normal(size=10) @ x[8:18]
    usual, lift = KINDS[kind][0] * usual, KINDS[kind][1] * _lift(kind, x)
    untreated, if_treated = _chances(usual), _chances(usual + lift)
    effect = if_treated - untreated
    treated, ids = rng.random(size) < 0.5, np.arange(len(effect)).astype(str).astype(object)
    bought = rng.random(size) < untreated[:size] + treated * effect[:size]
    fresh = sc.Customers(ids[size:], covariates[size:].reset_index(drop=True))
    return sc.Experiment(ids[:size], covariates[:size], treated, bought[:, None] * 1.0), Truth(
        fresh, effect[size:]
    )


def _chances(log_odds: Floats) -> Floats:
    """Shifted to the base rate, so that the average effect is zero."""
    return expit(log_odds + brentq(lambda shift: expit(log_odds + shift).mean() - BASE_RATE, -30, 30))


def _bureau(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """Correlated balances, counts, ratios and flags, many of them mostly zero."""
    factors, columns = rng.normal(size=(FACTORS, count)), {}
    for place in range(COVARIATES):
        own, other = rng.uniform(0.55, 0.9), rng.uniform(-0.35, 0.35)
        shared = (
            own * factors[place % FACTORS] + other * factors[(place + 1 + place // FACTORS % 7) % FACTORS]
        )
        latent = shared + np.sqrt(1 - own**2 - other**2) * rng.normal(size=count)
        present = ndtr(latent) > rng.uniform(0, 0.6)
        forms = [
            np.exp(7 + 1.3 * latent),
            np.exp(1 + 0.7 * latent),
            100 * ndtr(latent),
            np.exp(5 + latent),
            1.0,
        ]
        columns[f"x{place}"] = np.round(present * forms[place % len(forms)])
    return pd.DataFrame(columns)


def _lift(kind: str, x: Floats) -> Floats:
    """On the log odds. `x` holds percentiles, of which the first eight also drive the outcome."""
    if kind == "segments":
        lift = 1.0 * (x[0] > 0.6) * (x[20] > 0.5) - 1.1 * (x[21] > 0.6) * (x[3] < 0.6) * (x[22] > 0.3)
    elif kind == "products":
        lift = 4 * (x[4] - 0.5) * (x[20] - 0.5) + 3 * (x[21] - 0.5) * (x[0] - 0.4)
    elif kind == "refusals":
        lift = 0.7 * (x[20] > 0.5) * (x[6] < 0.8) - 2.5 * (x[0] > 0.6) * (x[21] > 0.7) * (x[5] > 0.4)
    elif kind == "mixed":
        lift = np.where(x[20] > 0.55, 1.6 * (x[1] - 0.5), 0.8 * (x[21] > 0.6) - 0.8 * (x[4] > 0.7))
        lift = lift + 0.8 * (x[22] > 0.7) * (x[23] > 0.5)
    else:
        lift = 3 * (x[0] > 0.6) * (x[4] - 0.6) + 2 * (x[6] > 0.5) * (x[20] > 0.4) * (x[5] < 0.7)
        lift += 2 * (x[3] > 0.7) * np.sign(x[7] - 0.5) - 2.5 * (x[1] < 0.6) * (x[2] > 0.6) * x[21]
    return np.asarray(lift)
