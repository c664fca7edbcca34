"""Draw campaigns whose true effect is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from surrogate_core.domain.arrays import Floats, Texts
from surrogate_core.domain.cohorts import Customers, Experiment, History
from surrogate_core.domain.design import USUAL_SHARES, Design
from surrogate_core.domain.errors import InputError
from surrogate_core.simulation.scenarios import REGIONS, SCENARIOS, Scenario, region_of

MEAN_BASKET = 30.0
BASKET_SPREAD = 0.7
MAX_CUSTOMERS = 5_000_000
MAX_CELLS = 60_000_000


@dataclass(frozen=True, eq=False)
class Simulation:
    experiment: Experiment
    history: History


def simulate(
    scenario: str | Scenario = "paper",
    *,
    customers: int | None = None,
    history_customers: int = 5000,
    horizon: int = 10,
    observed_periods: int | None = None,
    treated_share: float = 0.5,
    strength: float = 1.0,
    seed: int = 0,
) -> Simulation:
    """Draw an experiment and a history. `strength` multiplies every lift; 0 gives no effect.

    Parameters
    ----------
    scenario : str, default="paper"
        The market, such as "one-segment".
    customers, history_customers : int, optional
        The sizes of the test and of the history.
    horizon, observed_periods : int, optional
        The periods in all, and those that the test has run so far.
    treated_share, strength : float, optional
    seed : int, default=0

    Returns
    -------
    Simulation
        Its `experiment` holds each customer's `true_effect`, and `history` the earlier customers.
    """
    market, scenario = (
        (_market(scenario), scenario) if isinstance(scenario, str) else (scenario, scenario.description)
    )
    customers = market.customers if customers is None else customers
    observed_periods = horizon if observed_periods is None else observed_periods
    most = min(MAX_CUSTOMERS, MAX_CELLS // max(horizon, market.covariates))
    for name, value, low, high in [
        ("horizon", horizon, 1, 104),
        ("customers", customers, 100, most),
        ("history_customers", history_customers, 100, most),
        ("observed_periods", observed_periods, 1, horizon),
        ("treated_share", treated_share, 0.01, 0.99),
        ("strength", strength, 0, 5),
        ("seed", seed, 0, 2**32 - 1),
    ]:
        if not low <= value <= high:
            raise InputError(f"{name} is {value}; it must lie between {low:,} and {high:,}.")

    now, past = np.random.default_rng(seed).spawn(2)
    x, past_x = _draw(market, customers, now), _draw(market, history_customers, past)
    treated = now.permutation(customers) < round(customers * treated_share)
    experiment = Experiment(
        ids=_ids("C", customers),
        covariates=_shown(market, x),
        treated=treated,
        outcomes=_purchases(market, x, treated * strength, horizon, now)[:, :observed_periods],
        in_money=market.in_money,
        true_effect=_true_effect(market, x, strength, horizon),
        source=f"simulated experiment ({scenario})",
        design=Design(planned_share=None if treated_share in USUAL_SHARES else treated_share),
    )
    past_outcomes = _purchases(market, past_x, np.zeros(history_customers), horizon, past)
    history = History(_shown(market, past_x), past_outcomes, source=f"simulated history ({scenario})")
    return Simulation(experiment, history)


def simulate_customers(
    scenario: str, customers: int, *, horizon: int = 10, strength: float = 1.0, seed: int = 0
) -> tuple[Customers, Floats]:
    """Fresh customers of the same market, with each one's true effect.

    Parameters
    ----------
    scenario, customers, horizon, strength, seed
        As for `simulate`.

    Returns
    -------
    tuple[Customers, Floats]
    """
    market = _market(scenario)
    x = _draw(market, customers, np.random.default_rng(seed))
    return Customers(_ids("N", customers), _shown(market, x)), _true_effect(market, x, strength, horizon)


def _market(name: str) -> Scenario:
    if name not in SCENARIOS:
        raise InputError(f"There is no scenario {name!r}. Choose from: {', '.join(SCENARIOS)}.")
    return SCENARIOS[name]


def _ids(prefix: str, count: int) -> Texts:
    return np.array([f"{prefix}{number:07d}" for number in range(1, count + 1)], dtype=object)


def _draw(market: Scenario, count: int, rng: np.random.Generator) -> Floats:
    # Row 0 is padding, so that x[1] is the first covariate as in the formulas.
    return rng.standard_normal((market.covariates + 1, count)).round(4)


def _shown(market: Scenario, x: Floats) -> pd.DataFrame:
    frame = pd.DataFrame({f"x{number}": x[number] for number in range(1, len(x))})
    if market.has_region:
        frame["region"] = pd.array(np.array(REGIONS)[region_of(x[-1])], dtype="str")
        del frame[f"x{market.covariates}"]
    if market.in_money:
        frame["x1"], frame["x2"] = np.exp(3 + x[1]).round(2), np.exp(1 + x[2]).round()
    return frame


def _period(market: Scenario, x: Floats, dose: Floats | float, period: int) -> tuple[Floats, Floats, Floats]:
    """The chance of staying, the purchase rate and the extra purchases."""
    lift = market.lift(x, period)
    return (
        expit(market.stay(x) + dose * lift.stay),
        np.exp(market.rate(x) + dose * lift.rate),
        np.asarray(dose * lift.extra),
    )


def _purchases(market: Scenario, x: Floats, dose: Floats, horizon: int, rng: np.random.Generator) -> Floats:
    count, variance = x.shape[1], market.taste_variance
    taste = rng.gamma(1 / variance, variance, count) if variance else np.ones(count)
    alive = np.ones(count, dtype=bool)
    outcomes = np.empty((count, horizon))
    for period in range(1, horizon + 1):
        stay, rate, extra = _period(market, x, dose, period)
        outcomes[:, period - 1] = rng.poisson(alive * rate * taste + extra)
        alive &= rng.random(count) < stay
    if market.in_money:
        baskets = MEAN_BASKET * rng.lognormal(-(BASKET_SPREAD**2) / 2, BASKET_SPREAD, outcomes.shape)
        return (outcomes * baskets).round(2)
    return outcomes


def _expected_total(market: Scenario, x: Floats, dose: float, horizon: int) -> Floats:
    surviving, total = np.ones(x.shape[1]), np.zeros(x.shape[1])
    for period in range(1, horizon + 1):
        stay, rate, extra = _period(market, x, dose, period)
        total += surviving * rate + extra
        surviving *= stay
    return total * (MEAN_BASKET if market.in_money else 1)


def _true_effect(market: Scenario, x: Floats, strength: float, horizon: int) -> Floats:
    # Rounding keeps equal effects tied.
    return (_expected_total(market, x, strength, horizon) - _expected_total(market, x, 0, horizon)).round(9)
