"""A planned test. Once the customers are measured, all else is arithmetic."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, exp

import numpy as np
import pandas as pd

from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.choices import DesignChoices
from surrogate_core.domain.display import Displayed
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.estimation.threads import one_thread
from surrogate_core.inference.intervals import Z95
from surrogate_core.planning.base import CustomerBase
from surrogate_core.planning.groups import draw_arrivals, draw_groups
from surrogate_core.planning.learning import LearningCurve, learning_curve
from surrogate_core.planning.noise import Noise, Population, measure_noise
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.policy.redemption import Purchases
from surrogate_core.project.description import Description, Files
from surrogate_core.readers.cells.dates import date_text
from surrogate_core.readers.orders.log import read_date

GROUPS_FILE, RECIPIENTS_FILE = "groups.csv", "test_recipients.csv"
SHARES = (0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9)
LEAST_LIFT = 0.0001
# Below this, the normal approximation and the analysis' own models both suffer.
LEAST_ARM = 50
LENGTHS = 4
MOST_ARRIVALS = 1_000_000
DEFAULTS = Settings()


@dataclass(frozen=True)
class Cost:
    """In total, against running no campaign."""

    outlay: float
    """On contacts and discounts: what is lost if the offer does nothing."""
    profit: float
    """If it brings the lift."""
    forgone: float
    """What the control group would then have added."""


@dataclass(frozen=True, eq=False)
class ExperimentPlan(Displayed, shows="lift share base.horizon economics"):
    """`dataclasses.replace` changes the split, size, start or money without measuring again."""

    base: CustomerBase
    lift: float
    settings: Settings
    population: Population
    noise_after: "dict[int, Noise]"
    """By the periods waited."""
    learning: LearningCurve | None
    economics: Economics = NO_COSTS
    share: float = 0.5
    size: int | None = None
    """Of the group list. By default what finds the lift at this split, or all there are."""
    start: str | None = None

    def __post_init__(self) -> None:
        _check_request(self.base, self.economics, self.share, self.size, self.start)

    @property
    def noise(self) -> Noise:
        return self.noise_after[self.base.horizon]

    @property
    def change(self) -> float:
        return self.lift * self.base.past.direction

    @property
    def available(self) -> int | None:
        return None if self.base.today is None else len(self.base.today)

    @property
    def customers(self) -> int:
        """The size of a 50/50 test that finds the lift with 80% power."""
        return self.needed(0.5)

    @property
    def customers_range(self) -> tuple[int, int]:
        reach = exp(Z95 * self.noise.error)
        return max(ceil(self.customers / reach), 2 * LEAST_ARM), ceil(self.customers * reach)

    @property
    def customers_for_list(self) -> int | None:
        if self.learning is None or (multiple := self.learning.multiple) is None:
            return None
        return max(self.customers, int(float(f"{self.customers * multiple:.2g}")))

    @property
    def drawn(self) -> int:
        return self.size or min(self.needed(self.share), self.available or MOST_ARRIVALS)

    @property
    def treated(self) -> int:
        return round(self.drawn * self.share)

    def needed(self, share: float, periods: int | None = None) -> int:
        noise = self.noise_after[periods or self.base.horizon]
        return max(noise.customers(self.change, share), ceil(round(LEAST_ARM / min(share, 1 - share), 6)))

    def power(self, customers: float, share: float | None = None) -> float:
        return self.noise.power(self.change, customers, share or self.share)

    @property
    def smallest_lift(self) -> float | None:
        """That the group list finds with 80% power. None if even 100% is too little."""
        lifts = np.geomspace(LEAST_LIFT, 0.999, 2000)
        sign, size = self.base.past.direction, self.drawn
        lifts = lifts[sign * lifts <= self.noise.largest_lift]
        return next((float(x) for x in lifts if self.noise.power(sign * x, size, self.share) >= 0.8), None)

    def enrolment(self, customers: int) -> int | None:
        """Periods until this many have started. None if no new customers arrive."""
        arrivals = self.base.arrivals
        return 0 if arrivals is None else ceil(customers / arrivals) if arrivals else None

    @property
    def periods(self) -> int | None:
        """From the first start until the last customer's horizon has passed."""
        enrolment = self.enrolment(self.drawn)
        return None if enrolment is None else enrolment + self.base.horizon

    @property
    def priced(self) -> bool:
        return self.economics.is_entered(self.base.past.basis)

    def cost(self, customers: int, share: float) -> Cost:
        earned, contact, discount = self._per_customer
        net = self.lift * earned - contact - discount * (1 + max(self.change, 0))
        treated = round(customers * share)
        return Cost(treated * (contact + discount), treated * net, (customers - treated) * max(net, 0))

    @property
    def break_even_lift(self) -> float | None:
        earned, contact, discount = self._per_customer
        kept = earned - discount * (self.change > 0)
        return (contact + discount) / kept if kept > 0 else None

    @cached_property
    def _per_customer(self) -> tuple[float, float, float]:
        """Without a lift: the margin on all that is bought, and the costs of contact and of the discount."""
        past, mean = self.population.past, self.population.mean
        economics = self.economics.with_order_value(past.basis)
        bought = mean(past.outcomes @ economics.present_weights(past.basis, past.periods))
        earned, given_away = bought * economics.margin * abs(economics.revenue_per_unit(past.basis)), 0.0
        if economics.has_discount(past.basis):
            # Past customers had no offer, so they paid list prices.
            purchases = Purchases(past, None, past.periods)
            terms = purchases.facts.terms(replace(economics, amounts="before-discount"), past.basis)
            given_away = mean(purchases.redeemable[terms.redeemable] @ terms.weights)
        return earned, economics.cost, given_away

    def groups(self) -> pd.DataFrame:
        """The group list. Its `propensity` column tells the analysis the planned split."""
        base, strata = self.base, self.population.strata
        # Another test must not treat the same people, or it would be credited with this one's effect.
        key = f"plan {self.settings.seed} {base.log_end} {len(base.past)} {base.past.outcomes.sum():.6g}"
        if base.today is None or strata is None:
            return draw_arrivals(self.drawn, self.share, key).assign(start_date="", propensity=self.share)
        rows, treated = draw_groups(base.today.ids, strata, self.drawn, self.share, key)
        table = pd.DataFrame({"customer_id": base.today.ids[rows], "treatment": treated.astype(int)})
        table = table.assign(**{"start_date": self.start} if self.start else {}, propensity=self.share)
        if base.cells is None:
            return table
        return table.join(
            base.cells.iloc[rows].reset_index(drop=True).drop(columns=[*table], errors="ignore")
        )

    def recipients(self) -> pd.DataFrame:
        """Only those to be treated, so that no control is sent the offer by a slip."""
        return self.groups().query("treatment == 1 and customer_id != ''")[["customer_id"]]

    def description(self, source: str, groups: str, database: str | None = None) -> Description:
        """Of the later analysis, given the names of the history or order log, and of the group list."""
        choices, files = self.base.choices, Files(groups, source, database=database)
        if self.base.log_end is not None:
            files = Files(orders=source, assignments=groups, database=database)
        design = replace(choices.design, planned_share=self.share)
        settings = replace(self.settings, horizon=self.base.horizon)
        return Description(files, replace(choices, design=design), settings, self.economics)


def plan_experiment(
    base: CustomerBase,
    lift: float,
    economics: Economics = NO_COSTS,
    settings: Settings = DEFAULTS,
    *,
    share: float = 0.5,
    size: int | None = None,
    start: str | None = None,
    rehearse: bool = True,
    progress: Progress | None = None,
) -> ExperimentPlan:
    """A `lift` of 0.05 is 5% more over the horizon, or 5% less where lower is better.

    Without `rehearse`, the size that learns a list is not estimated.

    Parameters
    ----------
    base : CustomerBase
        From `read_customer_base`.
    lift : float
        The smallest effect worth finding.
    economics, settings : Economics and Settings, optional
        The money and methods that the test will be analyzed with.
    share : float, default=0.5
        The share to be treated.
    size, start : int and str, optional
        The customers to draw, by default as many as are needed, and the first day.
    rehearse : bool, default=True
    progress : callable, optional
        As for `analyze`.

    Returns
    -------
    ExperimentPlan
        Its `customers` is the size needed, and `groups()` draws the group list.
    """
    check_lift(lift)
    _check_request(base, economics, share, size, start)
    report, change = progress or (lambda done, step: None), lift * base.past.direction
    report(0.05, "Measuring the noise")
    with one_thread():
        population = Population.of(base, settings)
    lengths = {ceil(base.horizon * part / LENGTHS) for part in range(1, LENGTHS + 1)}
    noises = {periods: measure_noise(population, periods, settings.seed) for periods in sorted(lengths)}
    noise = noises[base.horizon]
    if noise.mean <= 0:
        raise InputError("Past customers like those listed bought nothing, so there is nothing to lift.")
    if change > noise.largest_lift:
        why = "If no subscriber left" if noise.shortfall else f"The rate is {noise.mean:.0%} already. At 100%"
        raise InputError(
            f"{why}, the lift would be {noise.largest_lift:.1%}, so it cannot be {lift:.1%}.", "lift"
        )
    learning = None
    if rehearse:
        learning = learning_curve(
            population, noise, change, settings.seed, lambda done, step: report(0.2 + 0.8 * done, step)
        )
    noises = {periods: each for periods, each in noises.items() if each.mean > 0}
    if noise.shortfall:
        # A lift from staying builds up, so a shorter test would not see the same one.
        noises = {base.horizon: noise}
    return ExperimentPlan(base, lift, settings, population, noises, learning, economics, share, size, start)


def check_lift(lift: float) -> None:
    if 1 <= lift <= 100:
        raise InputError(
            f"The lift is {lift:g}; write a fraction below 1 ({lift:g}% is {lift / 100:g}).", "lift"
        )
    if not LEAST_LIFT <= lift < 1:
        raise InputError(
            f"The lift is {lift:g}; it must be a fraction from {LEAST_LIFT:g} to below 1 (5% is 0.05). Where "
            "lower is better, it is the fall.",
            "lift",
        )


def _check_request(
    base: CustomerBase, economics: Economics, share: float, size: int | None, start: str | None
) -> None:
    DesignChoices(planned_share=share)
    economics.check(base.past.basis)
    if size is not None and base.today is not None and size > len(base.today):
        raise InputError(f"The size is {size:,}, but there are only {len(base.today):,} customers.", "size")
    if size is not None and size > MOST_ARRIVALS and base.today is None:
        raise InputError(f"A list for new customers has at most {MOST_ARRIVALS:,} rows.", "size")
    most = size if size is not None else MOST_ARRIVALS if base.today is None else len(base.today)
    if most * min(share, 1 - share) < LEAST_ARM - 1e-6:
        raise InputError(
            f"Treating {100 * share:g}% of {most:,} customers leaves a group of fewer than {LEAST_ARM}.",
            "size",
            "planned-share",
        )
    if start is None:
        return
    day = date_text(int(read_date(start, "start", base.choices.formats).local[0]))
    if base.today is None or base.log_end is None:
        raise InputError("One start applies only to the existing customers of an order log.", "start")
    if day < base.log_end:
        raise InputError(f"The start is {day}, before the log ends on {base.log_end}.", "start", "log-end")
