"""Four simulated launches whose first three weeks mislead: a coupon, onboarding, a free trial and a sale."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import expit

import surrogate_core as sc
from benchmarks.courses import PAST_CUSTOMERS, Campaign
from surrogate_core.domain.arrays import Floats

SIGNAL_WEEKS, PEAK_WEEK = 3, 8


@dataclass(frozen=True, eq=False)
class Cohort:
    """Customers, with the order rate and basket that no file shows. `arm` is a column of 0 and 1."""

    rng: np.random.Generator
    traits: pd.DataFrame
    rate: Floats
    basket: Floats
    arm: Floats
    season: Floats

    def trait(self, name: str) -> Floats:
        return self.traits[[name]].to_numpy(float)

    def spend(self, orders: Floats) -> Floats:
        counts = self.rng.poisson(orders)
        return np.asarray(counts * self.basket * self.rng.lognormal(-0.18, 0.6, counts.shape))


@dataclass(frozen=True, eq=False)
class Result:
    """What a cohort did, and each customer's true effect on revenue and true cost."""

    revenue: Floats
    visits: Floats
    effect: Floats
    cost: Floats | float
    other_signals: dict[str, Floats] = field(default_factory=dict)


def _promotion(own: Cohort, usual: Floats, extra: Floats, cost: Floats) -> Result:
    orders = usual + own.arm * extra
    visits = own.rng.poisson(0.3 + 6 * orders[:, :SIGNAL_WEEKS]) * 1.0
    return Result(own.spend(orders), visits, (extra * own.basket).sum(axis=1), cost)


def _coupon(own: Cohort) -> Result:
    week = np.arange(len(own.season))
    usual = own.rate * own.season * 0.99**week
    keen = 0.55 * expit(12 * (own.trait("sale_share") - 0.4)) * own.trait("open_rate") / 0.33
    extra = keen * np.where(week < 2, 0.5, 0.02 * 0.85 ** (week - 2))
    return _promotion(own, usual, extra, 0.1 - 8 * np.expm1(-(usual + extra)[:, :2].sum(axis=1)))


def _sale(own: Cohort) -> Result:
    week = np.arange(len(own.season))
    usual, open_now = own.rate * own.season * 0.99**week, week < 2
    ahead = usual * open_now * 1.6 * expit(10 * (own.trait("sale_share") - 0.25))
    owing = usual * ((week >= 3) & (week < 11))
    won_back = 0.1 * (own.trait("days_since") > 90) * own.trait("open_rate") / 0.33 * open_now
    extra = ahead + won_back - owing * (ahead.sum(axis=1) / owing.sum(axis=1))[:, None]
    return _promotion(own, usual, extra, 0.1 + 0.15 * ((usual + extra) * own.basket)[:, :2].sum(axis=1))


def _onboarding(own: Cohort) -> Result:
    week, app, rate = np.arange(len(own.season)), own.trait("has_app"), own.rate + 0.12
    referred = own.traits[["source"]].isin(["social", "affiliate"]).to_numpy()
    churn = expit(own.rng.normal(-2.6 + 0.7 * referred - 0.6 * app, 0.3))
    lower = churn * (0.97 - 0.37 * referred * (1 - app))
    stays = week < own.rng.geometric(np.where(own.arm, lower, churn))
    effect = (((1 - lower) ** week - (1 - churn) ** week) * own.season * rate * own.basket).sum(axis=1)
    visits = own.rng.poisson(stays[:, :SIGNAL_WEEKS] * (1 + 6 * rate)) * 1.0
    return Result(own.spend(stays * rate * own.season), visits, effect, 6.0)


def _trial(own: Cohort) -> Result:
    rng, app, shape, price = own.rng, own.trait("has_app"), own.arm.shape, 29
    odds = rng.normal(-0.8 + 0.9 * app + 0.04 * own.trait("past_orders").clip(max=20), 0.4)
    alone, nudged = expit(odds), expit(odds + 1.3 * (1 - app) * expit(20 * (own.trait("open_rate") - 0.3)))
    active = rng.random(shape) < np.where(own.arm, nudged, alone)
    bills = (rng.random(shape) < np.where(active, 0.5, 0.04)) * rng.geometric(0.1, shape)
    revenue = np.zeros((len(app), len(own.season)))
    revenue[:, [4, 8, 13, 17, 21, 25]] = price * (bills > np.arange(6))
    revenue[:, :3] = price * (rng.random((len(app), 3)) < 0.005 / 3)
    visits = rng.poisson(np.where(active, 4, 0.7) * rng.gamma(4, 0.25, shape) * [1, 0.8, 0.7]) * 1.0
    effect = (nudged - alone)[:, 0] * 0.46 * price * (0.9 ** np.arange(6)).sum()
    return Result(revenue, visits, effect, 3.0, {"activated": active * np.eye(SIGNAL_WEEKS)[-1]})


_PROMOTION = sc.Economics(margin=0.4, cost=0.1, offer_periods=2, amounts="before-discount")
# What customers do, the horizon, the money and the truthful kind of offer.
LAUNCHES: dict[str, tuple[Callable[[Cohort], Result], int, sc.Economics, str]] = {
    "coupon": (_coupon, 16, replace(_PROMOTION, coupon_amount=8), "short"),
    "onboarding": (_onboarding, 26, sc.Economics(margin=0.4, cost=6), "retention"),
    "free trial": (_trial, 26, sc.Economics(margin=0.8, cost=3), "retention"),
    "sale": (_sale, 16, replace(_PROMOTION, discount=0.15), "stock-up"),
}


def launch(name: str, customers: int, seed: int) -> Campaign:
    behave, horizon, economics, kind = LAUNCHES[name]
    rng, week = np.random.default_rng([seed, horizon, len(name)]), np.arange(horizon)

    def cohort(arm: Floats, peak: float) -> tuple[pd.DataFrame, Result, dict[str, Floats]]:
        count = len(arm)
        rate, basket = rng.gamma(1.2, 0.11, count), rng.lognormal(3.9, 0.45, count)
        orders = rng.poisson(52 * rate) * 1.0
        traits = pd.DataFrame(
            {
                "past_orders": orders,
                "past_spend": orders * basket * rng.lognormal(0, 0.15, count),
                "days_since": rng.exponential(7 / rate).clip(max=365).round(),
                "open_rate": rng.beta(2, 4, count),
                "sale_share": rng.beta(1.2, 2.5, count),
                "has_app": (rng.random(count) < 0.35) * 1.0,
                "source": rng.choice(
                    ["search", "social", "direct", "affiliate"], count, p=[0.35, 0.3, 0.25, 0.1]
                ),
            }
        )
        season = (1 + 0.1 * np.sin(week / 4)) * np.where(week + 1 == PEAK_WEEK, peak, 1)
        result = behave(Cohort(rng, traits, rate[:, None], basket[:, None], arm[:, None], season))
        return traits, result, {"visits": result.visits} | result.other_signals

    treated, ids = rng.random(customers) < 0.5, np.arange(customers).astype(str).astype(object)
    traits, now, signals = cohort(treated * 1.0, 2.5)
    past_traits, past, past_signals = cohort(np.zeros(PAST_CUSTOMERS), 1.0)
    return Campaign(
        sc.Experiment(ids, traits, treated, now.revenue, True, true_effect=now.effect, signals=signals),
        sc.History(past_traits, past.revenue, signals=past_signals),
        economics,
        economics.margin * now.effect - now.cost,
        replace(economics, offer_kind=kind),
    )
