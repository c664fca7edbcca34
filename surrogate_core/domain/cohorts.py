"""The groups of customers that the analysis takes.

Covariate frames have a default index and text column names. A column is either float64 (a number) or
pandas' `str` dtype (a category); NaN marks a gap in both. Outcome matrices hold one row a customer and
one column a period; NaN marks a period not yet observed, so it can only follow the observed ones.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints, Texts
from surrogate_core.domain.design import ONE_BY_ONE, Design
from surrogate_core.domain.display import Brief
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.limits import GUARDRAILS
from surrogate_core.domain.money import NOTHING_RECORDED, MoneyBasis, Recorded
from surrogate_core.domain.subscribers import Subscribers

Signals: TypeAlias = Mapping[str, Floats]
"""Early signs of the outcome, such as visits, by name. Each has one row a customer and one column for each of
its first periods, with NaN where not yet observed. One that is measured once is 0 until its period."""
Levels: TypeAlias = Mapping[str, tuple[str, ...] | None]
"""For each covariate, a category's spellings or None for a number."""


class Template(Protocol):
    """An experiment, or a model fitted to one: it names the columns that those to be scored need."""

    @property
    def levels(self) -> Levels: ...

    @property
    def money(self) -> Recorded: ...

    @property
    def subscribers(self) -> Subscribers | None: ...


@dataclass(frozen=True, eq=False)
class Customers(Brief, shows="numbered notes"):
    """Customers to be scored."""

    ids: Texts
    covariates: pd.DataFrame
    notes: tuple[str, ...] = ()
    money: Recorded = NOTHING_RECORDED
    numbered: bool = False
    """The ids are row numbers, so these customers can have predictions but make no audience."""

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, eq=False)
class History(Brief, shows="source periods"):
    """Earlier, untreated customers. Those observed for less than the horizon are left out of the fits."""

    covariates: pd.DataFrame
    outcomes: Floats
    lifetime: Floats | None = None
    """Periods until cancellation, where a subscription records it."""
    source: str = "history"
    derived: bool = False
    """Built from the experiment's own order log, whose earlier stretch it shows."""
    usual_horizon: int | None = None
    """Unless another is given. The oldest subscribers reach much further, but are few."""
    signals: Signals = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_cohort(self, len(self.covariates))

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def periods(self) -> int:
        return int(periods_observed(self.outcomes).max(initial=0))

    @cached_property
    def fingerprint(self) -> str:
        signals = {f"signal {name}": values for name, values in self.signals.items()}
        return _digest(covariates=self.covariates, outcomes=self.outcomes, lifetime=self.lifetime, **signals)

    def take(self, rows: Ints) -> "History":
        return replace(
            self,
            covariates=self.covariates.iloc[rows].reset_index(drop=True),
            outcomes=self.outcomes[rows],
            lifetime=None if self.lifetime is None else self.lifetime[rows],
            signals={name: values[rows] for name, values in self.signals.items()},
        )


@dataclass(frozen=True, eq=False)
class Experiment(Brief, shows="source n_treated n_control periods"):
    """A randomized campaign. With one outcome column it is a plain uplift experiment."""

    ids: Texts
    covariates: pd.DataFrame
    treated: Flags
    outcomes: Floats
    in_money: bool = False
    """True when outcomes are revenue, so that no order value multiplies them."""
    propensity: Floats | None = None
    """Each customer's chance of treatment, where the design recorded it."""
    coupons_used: Floats | None = None
    current_rule: Flags | Floats | None = None
    """Whom the team would treat today; or its score, by which the highest come first and NaN last."""
    lifetime: Floats | None = None
    true_effect: Floats | None = None
    """Known only in simulations."""
    source: str = "experiment"
    dates: tuple[str, ...] = ()
    """Covariates that are dates, held as days since 1970."""
    order_value: float | None = None
    """The mean amount of an order, where the data shows it."""
    design: Design = ONE_BY_ONE
    lower_is_better: bool = False
    outcome_name: str | None = None
    """In plain words, if the outcome is neither purchases nor revenue."""
    numbered: bool = False
    """The ids are row numbers, and say nothing of who a customer is."""
    money: Recorded = NOTHING_RECORDED
    period_length: str | None = None
    """Day, week, month, quarter or year, where the data shows it."""
    launch: str | None = None
    """The day of the first start, as 2025-03-31, if the outcomes were counted from dates."""
    subscribers: Subscribers | None = None
    """If it was read from subscriptions."""
    offers: tuple[str, ...] = ()
    """Their labels, if there are several. `treated` and `propensity` are then of any offer."""
    offer: Ints | None = None
    """Each customer's place in `offers`; -1 for a control."""
    metrics: Mapping[str, Floats] = field(default_factory=dict)
    """Further results by name, such as unsubscribes, with one number a customer. None is a covariate."""
    signals: Signals = field(default_factory=dict)
    guardrails: tuple[str, ...] = ()
    """The metrics that count events which the offer should not raise."""

    def __post_init__(self) -> None:
        _check_cohort(self, len(self.ids))
        if self.treated.dtype != np.bool_:
            raise InputError(f"{self.source}: `treated` must hold True or False, not {self.treated.dtype}.")
        if self.treated.all() or not self.treated.any():
            raise InputError(
                f"{self.source}: only one arm is present. Include treated and control customers."
            )
        if np.isnan(self.outcomes[:, 0]).any():
            raise InputError(f"{self.source}: some customers have no observed period. Leave them out.")
        for name, values in self.money.arrays.items():
            if name != "first_order" and not (np.isfinite(values) & (values >= 0)).all():
                raise InputError(f"{self.source}: `{name}` must hold a number of 0 or more for everyone.")
        if self.money.margin is not None and (self.money.margin > 1).any():
            raise InputError(f"{self.source}: every margin must be a fraction from 0 to 1.")
        if self.propensity is not None and not ((self.propensity > 0) & (self.propensity < 1)).all():
            raise InputError(f"{self.source}: every chance of treatment must lie strictly between 0 and 1.")
        for name, values in self.metrics.items():
            if np.shape(values) != (len(self),) or not np.isfinite(values).all():
                raise InputError(f"{self.source}: the metric {name!r} needs one number for each customer.")
        GUARDRAILS.check(len(self.guardrails), self.source)
        for name in self.guardrails:
            if name not in self.metrics or np.min(self.metrics[name]) < 0 or self.guardrails.count(name) > 1:
                raise InputError(
                    f"{self.source}: the guardrail {name!r} must be named once, and be a metric that counts "
                    "each customer's events, from 0.",
                    "guardrail",
                )
        if self.offers or self.offer is not None:
            self._check_offers()

    def _check_offers(self) -> None:
        count, offer = len(self.offers), self.offer
        if offer is None or len({*self.offers}) < max(count, 2) or offer.max() >= count:
            raise InputError(f"{self.source}: `offer` must give places in `offers`, of two labels or more.")
        if not np.array_equal(offer >= 0, self.treated):
            raise InputError(f"{self.source}: `offer` must be -1 for the controls, and for them alone.")
        if not (sizes := np.bincount(offer[self.treated], minlength=count)).all():
            raise InputError(f"{self.source}: no customer is left in {self.offers[sizes.argmin()]!r}.")

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def periods(self) -> int:
        """The most periods observed for any customer."""
        return int(periods_observed(self.outcomes).max())

    @property
    def period_noun(self) -> str:
        """What users read for a period, such as `week`."""
        return self.period_length or "period"

    @property
    def planned_share(self) -> float:
        """As stated or recorded; else the nearest usual split, or with waves the one observed."""
        design, units = self.design, self.design.units(len(self))
        if design.planned_share is not None:
            return design.planned_share
        if self.propensity is not None:
            return float(self.propensity[units].mean())
        treated = self.treated[units]
        if design.stratum is not None:
            return float(treated.mean())
        return design.usual_share(treated, len(self.offers) or 1)

    @property
    def direction(self) -> int:
        """Times an effect, this gives the benefit."""
        return -1 if self.lower_is_better else 1

    @property
    def basis(self) -> MoneyBasis:
        money = self.money
        return MoneyBasis(
            self.in_money,
            self.lower_is_better,
            self.order_value,
            self.period_length,
            self.outcome_name,
            money.currency,
            self.offers,
            own_margins=money.margin is not None,
            own_costs=money.cost is not None,
            records_discounts=money.discounts is not None,
            records_coupons=self.coupons_used is not None,
            guardrails=self.guardrails,
        )

    @property
    def levels(self) -> Levels:
        return levels_of(self.covariates)

    def take(self, rows: Ints) -> "Experiment":
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        arrays["metrics"] = {name: values[rows] for name, values in self.metrics.items()}
        arrays["signals"] = {name: values[rows] for name, values in self.signals.items()}
        covariates = self.covariates.iloc[rows].reset_index(drop=True)
        return replace(
            self, covariates=covariates, design=self.design.take(rows), money=self.money.take(rows), **arrays
        )

    def given(self, place: int) -> Flags:
        """Those who got this one of several offers."""
        return np.asarray(self.offer == place)

    def compared(self, place: int) -> Flags:
        """They and the controls."""
        return ~self.treated | self.given(place)

    def with_offer(self, place: int) -> "Experiment":
        """The two-arm test of one of several offers."""
        chance, share = self.propensity, self.given(place).mean() / self.treated.mean()
        return replace(
            self,
            offers=(),
            offer=None,
            propensity=None if chance is None else share * chance / (share * chance + 1 - chance),
            true_effect=None,
            source=f"{self.source} ({self.offers[place]})",
            design=replace(self.design, planned_share=None, other_arms=len(self.offers) - 1),
        ).take(np.flatnonzero(self.compared(place)))

    def after(self, periods: int, controls_teach: bool) -> "Experiment":
        """As it stood then. Where controls stand in for a history, theirs is not taken from them."""
        outcomes = self.outcomes.astype(float)
        outcomes[self.treated if controls_teach else slice(None), periods:] = np.nan
        return replace(self, outcomes=outcomes)

    @property
    def n_treated(self) -> int:
        return int(self.treated.sum())

    @property
    def n_control(self) -> int:
        return len(self) - self.n_treated

    @cached_property
    def fingerprint(self) -> str:
        names = "ids covariates treated outcomes in_money propensity coupons_used current_rule lifetime"
        values = {name: getattr(self, name) for name in [*names.split(), "true_effect", "dates"]}
        return _digest(
            **values,
            **{name: part for name, part in vars(self.design).items() if isinstance(part, np.ndarray)},
            **self.money.arrays,
            **{f"metric {name}": values for name, values in self.metrics.items()},
            **{f"signal {name}": values for name, values in self.signals.items()},
            **({"offer": self.offer} if self.offers else {}),
        )


def levels_of(covariates: pd.DataFrame) -> Levels:
    return {
        str(name): None if pd.api.types.is_numeric_dtype(column) else tuple(column.dropna().unique())
        for name, column in covariates.items()
    }


def periods_observed(outcomes: Floats) -> Ints:
    return np.count_nonzero(~np.isnan(outcomes), axis=1)


def observed_total(outcomes: Floats) -> Floats:
    """As `np.nansum` by customer, without its copy of the table."""
    return np.asarray(outcomes.sum(axis=1, where=~np.isnan(outcomes)))


def observed_mean(outcomes: Floats) -> Floats:
    return observed_total(outcomes) / periods_observed(outcomes)


def _check_cohort(cohort: History | Experiment, rows: int) -> None:
    design = cohort.design if isinstance(cohort, Experiment) else ONE_BY_ONE
    money = cohort.money if isinstance(cohort, Experiment) else NOTHING_RECORDED
    for name, value in (vars(cohort) | vars(design) | money.arrays).items():
        if isinstance(value, np.ndarray | pd.DataFrame) and len(value) != rows:
            raise InputError(f"{cohort.source}: `{name}` has {len(value)} rows, not {rows}.")
    if cohort.outcomes.ndim != 2 or cohort.outcomes.shape[1] == 0:
        raise InputError(f"{cohort.source}: `outcomes` needs one row a customer and one column a period.")
    for name, values in cohort.signals.items():
        if np.ndim(values) != 2 or len(values) != rows or not values.size or np.isinf(values).any():
            raise InputError(
                f"{cohort.source}: the signal {name!r} needs one row a customer and one column a period, "
                "of finite numbers."
            )
    if np.isinf(cohort.outcomes).any():
        raise InputError(f"{cohort.source}: an outcome is infinite.")
    unseen = np.isnan(cohort.outcomes)
    if (unseen[:, :-1] & ~unseen[:, 1:]).any():
        raise InputError(f"{cohort.source}: a missing period comes before an observed one.")


def _digest(**values: object) -> str:
    digest = sha256()
    for name, value in values.items():
        if isinstance(value, np.ndarray | pd.DataFrame):
            # As objects and each hashed on its own, a million ids take a quarter of the time.
            frame = (
                value
                if isinstance(value, pd.DataFrame)
                else pd.DataFrame(value, dtype=value.dtype, copy=False)
            )
            digest.update(repr((name, list(frame.columns))).encode())
            if frame.size:
                rows = pd.util.hash_pandas_object(frame, index=False, categorize=frame is value)
                digest.update(rows.to_numpy().tobytes())
        else:
            digest.update(repr(value).encode())
    return digest.hexdigest()
