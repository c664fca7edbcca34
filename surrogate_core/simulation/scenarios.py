"""Simulated markets. Each says how covariates and treatment set churn and purchase rates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Floats

TREATED_PERIODS = 3
REGIONS = ("north", "south", "east", "west", "centre", "islands")


@dataclass(frozen=True)
class Lift:
    """What treatment adds in one period."""

    stay: Floats | float = 0.0
    """To the log odds of staying."""
    rate: Floats | float = 0.0
    """To the log purchase rate."""
    extra: Floats | float = 0.0
    """Purchases that do not depend on the customer's usual rate."""


@dataclass(frozen=True)
class Scenario:
    """In the formulas `x[1]` is the first covariate, standard normal, and periods count from 1."""

    description: str
    customers: int
    covariates: int
    taste_variance: float
    stay: Callable[[Floats], Floats]
    rate: Callable[[Floats], Floats]
    lift: Callable[[Floats, int], Lift]
    has_region: bool = False
    """The last covariate is shown as a category."""
    in_money: bool = False
    """Outcomes are revenue, and the first two covariates are shown on a skewed scale."""


def region_of(values: Floats) -> np.ndarray:
    return np.digitize(values, [-1.0, -0.45, 0.0, 0.45, 1.0])


def _early(lift: Callable[[Floats], Lift]) -> Callable[[Floats, int], Lift]:
    return lambda x, period: lift(x) if period <= TREATED_PERIODS else Lift()


def _shop(
    description: str, lift: Callable[[Floats, int], Lift], covariates: int = 5, **kind: bool
) -> Scenario:
    """The market of "light buyers", with another response to treatment."""
    return Scenario(
        description,
        2000,
        covariates,
        0.3,
        lambda x: 1.4 + 0.4 * x[1] + 0.3 * x[2],
        lambda x: 0.6 + 0.4 * x[1] + 0.2 * x[2],
        lift,
        **kind,
    )


def _one_segment(x: Floats) -> Lift:
    segment = (x[3] > 0) & (x[4] > -0.5)
    return Lift(stay=0.5 * segment, rate=0.35 * segment - 0.08)


def _pull_forward(x: Floats, period: int) -> Lift:
    """Stockpilers (high x3) buy early and pay back more than they gained; low x3 keeps its gain."""
    stockpiling = 1 / (1 + np.exp(-2 * x[3]))
    if period <= TREATED_PERIODS:
        return Lift(rate=0.12 + 0.15 * stockpiling)
    return Lift(rate=-1.6 * stockpiling) if period <= 7 else Lift()


def _by_region(x: Floats) -> Lift:
    response = np.array([0.0, 0.35, -0.1, 0.05, 0.25, -0.15])[region_of(x[-1])]
    return Lift(stay=response, rate=response)


def _middle_responds(x: Floats) -> Lift:
    response = 0.45 * np.exp(-(x[3] ** 2)) - 0.15
    return Lift(stay=response, rate=response)


def _wave(x: Floats) -> Lift:
    response = 0.05 + 0.25 * np.sin(x[3] + x[4]) + 0.1 * x[2] * x[5]
    return Lift(stay=response / 2, rate=response)


SCENARIOS: dict[str, Scenario] = {
    "paper": Scenario(
        "The paper's design: heavy buyers gain most.",
        1000,
        2,
        0.0,
        lambda x: 1.4 + 0.5 * x[1] + 0.4 * x[2],
        lambda x: 0.9 + 0.5 * x[1] + 0.4 * x[2],
        _early(lambda x: Lift(stay=0.1, rate=0.1 + 0.1 * x[2])),
    ),
    "light-buyers": _shop(
        "Light buyers gain; heavy buyers are put off.",
        _early(lambda x: Lift(stay=0.1 - 0.2 * x[1], rate=0.05 - 0.15 * x[1])),
    ),
    "one-segment": Scenario(
        "A third of customers respond; the rest buy a little less.",
        2000,
        6,
        0.3,
        lambda x: 1.4 + 0.4 * x[1] + 0.3 * x[2],
        lambda x: 0.3 + 0.4 * x[1] + 0.2 * x[2],
        _early(_one_segment),
    ),
    "sparse": Scenario(
        "Few purchases per customer, at the size of the paper's field study.",
        1853,
        9,
        1.0,
        lambda x: 1.3 + 0.3 * x[1] + 0.2 * x[5],
        lambda x: -1 + 0.3 * x[1] + 0.2 * x[2],
        _early(lambda x: Lift(stay=0.15 + 0.35 * x[3], rate=0.08 + 0.3 * x[3])),
    ),
    "no-effect": _shop("Treatment changes nothing.", lambda x, period: Lift()),
    "same-effect": _shop(
        "Everyone makes one extra purchase.", _early(lambda x: Lift(extra=1 / TREATED_PERIODS))
    ),
    "pull-forward": _shop("The early lift is paid back later, and the campaign loses.", _pull_forward),
    "late-effect": _shop(
        "Nothing happens until period 5.",
        lambda x, period: Lift(rate=0.15 + 0.3 * x[3]) if period >= 5 else Lift(),
    ),
    "additive": _shop(
        "The lift does not grow with a customer's usual purchases.",
        _early(lambda x: Lift(extra=0.8 / (1 + np.exp(-1.5 * x[3] + 0.7 * x[4])))),
    ),
    "retention-only": _shop(
        "Treatment keeps customers longer and leaves their pace alone.",
        _early(lambda x: Lift(stay=0.3 + 0.6 * x[3])),
    ),
    "category": _shop("The response depends on the region.", _early(_by_region), has_region=True),
    "non-monotone": _shop("Customers in the middle of one covariate respond.", _early(_middle_responds)),
    "many-covariates": _shop(
        "Two of 50 covariates drive the response.",
        _early(lambda x: Lift(stay=0.1 + 0.2 * x[7], rate=0.05 + 0.15 * x[7] - 0.1 * x[20])),
        covariates=50,
    ),
    "wave": _shop("The response is a smooth function of four covariates together.", _early(_wave)),
    "two-channels": _shop(
        "One covariate drives retention and another the purchase rate, both fading slowly.",
        lambda x, period: Lift(
            stay=0.75**period * (0.2 + 0.6 * x[4]), rate=0.75**period * (0.1 + 0.25 * x[5])
        ),
    ),
    "revenue": _shop(
        "Revenue with a long tail and skewed covariates; four covariates each matter a little.",
        _early(lambda x: Lift(stay=0.1, rate=0.08 + 0.1 * (x[3] + x[4] - x[5] - x[2]))),
        covariates=8,
        in_money=True,
    ),
}
