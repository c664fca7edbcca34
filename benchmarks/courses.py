"""Simulated shops in which an offer's effect takes a known course, with weekly visits as an early signal."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

import surrogate_core as sc
from surrogate_core.domain.arrays import Floats

WEEKS, PAST_CUSTOMERS = 20, 10_000
WEEK = np.arange(1, WEEKS + 1)


@dataclass(frozen=True)
class Course:
    """The lift in each week of a customer who responds fully, as a share of what they would do anyway."""

    orders: Floats
    visits: Floats
    responds: Callable[[pd.DataFrame], pd.Series]
    cost: float
    """Per treated customer, as a share of the mean margin over the horizon."""
    kind: str
    """The truthful answer to the question about the offer."""
    periods: int | None = None


def _bargain_hunters(traits: pd.DataFrame) -> pd.Series:
    return pd.Series(expit(8 * (traits["share_on_sale"] - 0.35)))


def _newcomers(traits: pd.DataFrame) -> pd.Series:
    return 0.05 + 0.95 * (traits["tenure_months"] < 14)


def _readers(traits: pd.DataFrame) -> pd.Series:
    return traits["newsletter"] * (0.3 + traits["share_on_sale"])


def _during(first: int, last: int) -> Floats:
    return ((first <= WEEK) & (last >= WEEK)) * 1.0


TUNING = {
    "voucher": Course(1.2 * _during(1, 2), 0.8 * _during(1, 2), _bargain_hunters, 0.04, "short", 2),
    "habit": Course(0.03 * WEEK, 0.02 * WEEK, _newcomers, 0.1, "retention"),
    "interest first": Course(0.4 * _during(5, WEEKS), 0.6 * _during(1, WEEKS), _readers, 0.07, "retention"),
    "stocking up": Course(
        _during(1, 3) - 0.45 * _during(5, 10), 0.6 * _during(1, 3), _bargain_hunters, 0.03, "stock-up", 3
    ),
    "dip, then growth": Course(
        0.5 * _during(4, WEEKS) - 0.3 * _during(1, 2), 0.2 * _during(1, WEEKS), _readers, 0.08, "retention"
    ),
    "slow payback": Course(
        1.5 * _during(1, 1) - 0.12 * _during(2, 12), _during(1, 1), _newcomers, 0.015, "stock-up", 1
    ),
    "half paid back": Course(
        1.4 * _during(1, 2) - 0.2 * _during(4, 10), _during(1, 2), _readers, 0.025, "stock-up", 2
    ),
}
UNSEEN = {
    "fading": Course(0.9 * 0.8**WEEK, 0.7 * 0.8**WEEK, _newcomers, 0.06, "short"),
    "late and brief": Course(0.9 * _during(6, 11), 0.3 * _during(1, 11), _newcomers, 0.06, "retention"),
    "steady": Course(0.3 * _during(1, WEEKS), 0.3 * _during(1, WEEKS), _bargain_hunters, 0.12, "ongoing"),
}
DUDS = {
    "nothing": Course(0.0 * WEEK, 0.0 * WEEK, _readers, 0.04, "short", 2),
    "visits only": Course(0.0 * WEEK, 0.8 * _during(1, WEEKS), _readers, 0.04, "ongoing"),
}
COURSES = TUNING | UNSEEN | DUDS


@dataclass(frozen=True, eq=False)
class Campaign:
    """A finished test with its history, its money, and what the offer truly earns on each customer."""

    experiment: sc.Experiment
    history: sc.History
    economics: sc.Economics
    gains: Floats
    answer: sc.Economics
    """`economics`, with the truth about the offer."""


def shop(name: str, customers: int, seed: int, course: Course | None = None) -> Campaign:
    """`course` takes the place of the named one."""
    course, margin = course or COURSES[name], 0.35
    rng = np.random.default_rng([seed, list(COURSES).index(name)])

    def cohort(count: int, treated: Floats) -> tuple[pd.DataFrame, Floats, Floats, Floats]:
        rate, basket = rng.gamma(1.5, 0.1, count), rng.lognormal(3.6, 0.4, count)
        traits = pd.DataFrame(
            {
                "orders_last_half_year": rng.poisson(26 * rate) * 1.0,
                "usual_basket": basket * rng.lognormal(0, 0.2, count),
                "share_on_sale": rng.beta(1.5, 2.5, count),
                "tenure_months": rng.exponential(24, count).round(),
                "newsletter": rng.binomial(1, 0.45, count) * 1.0,
            }
        )
        response = course.responds(traits).to_numpy()[:, None]
        usual = rate[:, None] * np.where(rng.geometric(0.02, (count, 1)) >= WEEK, 1.0, 0.0)
        orders = rng.poisson(usual * (1 + treated[:, None] * response * course.orders))
        revenue = orders * basket[:, None] * rng.lognormal(-0.125, 0.5, orders.shape)
        visits = rng.poisson((0.1 + 8 * usual) * (1 + treated[:, None] * response * course.visits))
        effect = rate * basket * (response * course.orders * 0.98 ** (WEEK - 1)).sum(axis=1)
        return traits, revenue, visits * 1.0, effect

    treated = rng.random(customers) < 0.5
    traits, revenue, visits, effect = cohort(customers, treated * 1.0)
    past_traits, past_revenue, past_visits, _ = cohort(PAST_CUSTOMERS, np.zeros(PAST_CUSTOMERS))
    ids, cost = (
        np.arange(customers).astype(str).astype(object),
        course.cost * margin * past_revenue.sum(axis=1).mean(),
    )
    economics = sc.Economics(margin=margin, cost=float(cost))
    return Campaign(
        sc.Experiment(ids, traits, treated, revenue, True, true_effect=effect, signals={"visits": visits}),
        sc.History(past_traits, past_revenue, signals={"visits": past_visits}),
        economics,
        margin * effect - cost,
        replace(economics, offer_kind=course.kind, offer_periods=course.periods),
    )
