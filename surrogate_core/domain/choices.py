"""What a user decides about the input files. An empty field is filled in from the data, or asked about."""

from dataclasses import dataclass, replace
from typing import Any

from surrogate_core.domain.errors import AmbiguityError, InputError

DECIMALS = ("point", "comma")
DATE_ORDERS = ("day-first", "month-first")
BLANK_PERIODS = ("zero", "zero-between", "unobserved")
PERIOD_LENGTHS = ("day", "week", "month")
MEASURES = ("orders", "revenue")
AMOUNTS_PER = ("line", "order")
AMOUNT_UNITS = ("whole", "cents")
TAX_AND_SHIPPING = ("included", "separate")
STATUS_MEANINGS = ("paid", "unpaid", "refunded")
ONE_ORDER_PER = ("id", "time", "row")
STARTS_FROM = ("list", "given")
UNLISTED = ("leave-out", "score")
AUDIENCES = ("new", "existing")
EXCLUDE_OR_COUNT = ("exclude", "count")
SPECIAL_ROLES = ("propensity", "coupons_used", "current_rule", "lifetime", "true_effect")


def _check_options(holder: object, **allowed: tuple[str, ...]) -> None:
    for name, options in allowed.items():
        value = getattr(holder, name)
        if value is not None and value not in options:
            raise InputError(f"{name} is {value!r}; it must be one of: {', '.join(options)}.")


@dataclass(frozen=True)
class Roles:
    """What each column of a customer table, long table or assignment list is for."""

    customer: str | None = None
    treatment: str | None = None
    outcomes: tuple[str, ...] = ()
    """In order of time. In a name such as `orders_wk*`, the star stands for the period's number."""
    period: str | None = None
    """Set for a long table, whose one outcome column holds the value in this period."""
    start: str | None = None
    """Each customer's start date, in an assignment list."""
    covariates: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    """Covariates that are categories even if they look like numbers."""
    ignore: tuple[str, ...] = ()
    """Columns for which no role is suggested."""
    propensity: str | None = None
    coupons_used: str | None = None
    current_rule: str | None = None
    lifetime: str | None = None
    true_effect: str | None = None
    in_money: bool | None = None


@dataclass(frozen=True)
class Arms:
    """The labels of the two arms to compare."""

    control: str | None = None
    treated: str | None = None


@dataclass(frozen=True)
class Formats:
    """Answers that apply only where a file does not settle the matter itself."""

    decimal: str | None = None
    date_order: str | None = None
    blank_periods: str | None = None
    sheets: tuple[str, ...] = ()
    """Each workbook is read at the first of these sheets that it has."""

    def __post_init__(self) -> None:
        _check_options(self, decimal=DECIMALS, date_order=DATE_ORDERS, blank_periods=BLANK_PERIODS)


@dataclass(frozen=True)
class OrderColumns:
    """What each column of an order log is for."""

    customer: str | None = None
    time: str | None = None
    clock: str | None = None
    """The time of day, where it is kept apart from the date."""
    id: str | None = None
    amount: str | None = None
    quantity: str | None = None
    """Multiplies the amount, where that is a unit price."""
    status: str | None = None
    cancelled: str | None = None
    """Holds a date or a yes for cancelled orders."""
    refunded: str | None = None
    """The amount paid back."""
    currency: str | None = None
    ignore: tuple[str, ...] = ()
    tax: str | None = None
    shipping: str | None = None
    subtotal: str | None = None
    """Revenue is the amount less tax and shipping, and at most this."""
    parent: str | None = None
    """On a refund's row, the sale that it belongs to."""


@dataclass(frozen=True)
class OrderRules:
    """How orders become periods. Dates are written 2025-03-31."""

    start: str | None = None
    """One start date for everyone, in place of a column of the assignment list."""
    period_length: str = "week"
    measure: str = "orders"
    horizon: int | None = None
    audience: str | None = None
    trigger_order: str | None = None
    refunded_orders: str = "exclude"
    cancelled_orders: str = "exclude"
    failed_orders: str = "exclude"
    exclude_statuses: tuple[str, ...] = ()
    amount_per: str | None = None
    log_end: str | None = None
    """The last day that the log covers in full."""
    history_cutoff: str | None = None
    lookback_days: int | None = None
    status_meanings: tuple[str, ...] = ()
    """Such as `on hold=unpaid`."""
    one_order_per: str | None = None
    tax_and_shipping: str | None = None
    amount_unit: str | None = None
    log_zone: str | None = None
    """An IANA name or an offset, for times that state no zone."""
    start_zone: str | None = None
    start_from: str | None = None
    """Which holds where `start` and the assignment list's dates differ."""
    unlisted_customers: str | None = None
    """When scoring a whole log: those whose covariates only the assignment list could give."""

    def __post_init__(self) -> None:
        _check_options(
            self,
            period_length=PERIOD_LENGTHS,
            measure=MEASURES,
            audience=AUDIENCES,
            trigger_order=EXCLUDE_OR_COUNT,
            refunded_orders=EXCLUDE_OR_COUNT,
            cancelled_orders=EXCLUDE_OR_COUNT,
            failed_orders=EXCLUDE_OR_COUNT,
            amount_per=AMOUNTS_PER,
            one_order_per=ONE_ORDER_PER,
            tax_and_shipping=TAX_AND_SHIPPING,
            amount_unit=AMOUNT_UNITS,
            start_from=STARTS_FROM,
            unlisted_customers=UNLISTED,
        )
        for entry in self.status_meanings:
            if "=" not in entry or entry.rpartition("=")[2] not in STATUS_MEANINGS:
                problem = f"{entry!r} must be a status followed by =paid, =unpaid or =refunded."
                raise InputError(problem, "status-means")
        for name, value in [("horizon", self.horizon), ("lookback_days", self.lookback_days)]:
            if value is not None and value < 1:
                raise InputError(f"{name} is {value}; it must be at least 1.")


@dataclass(frozen=True)
class Choices:
    """Everything decided about one campaign's files."""

    roles: Roles = Roles()
    arms: Arms = Arms()
    formats: Formats = Formats()
    order_columns: OrderColumns = OrderColumns()
    order_rules: OrderRules = OrderRules()

    def answer(self, ambiguity: AmbiguityError, choice: str) -> "Choices":
        """These choices, with the reply to one question added."""
        name = ambiguity.option.replace("-", "_")
        change: dict[str, Any] = {name: choice}
        if name == "sheet":
            return replace(self, formats=replace(self.formats, sheets=(*self.formats.sheets, choice)))
        if name == "outcome":
            return replace(self, roles=replace(self.roles, outcomes=(choice,)))
        if name == "status_means":
            meanings = (*self.order_rules.status_meanings, choice)
            return replace(self, order_rules=replace(self.order_rules, status_meanings=meanings))
        if name.startswith("order_"):
            change = {name.removeprefix("order_"): choice}
            return replace(self, order_columns=replace(self.order_columns, **change))
        if name == "start_column":
            return replace(self, roles=replace(self.roles, start=choice))
        if name in ("customer", "treatment"):
            return replace(self, roles=replace(self.roles, **change))
        if name in ("control", "treated"):
            return replace(self, arms=replace(self.arms, **change))
        if name in ("decimal", "date_order", "blank_periods"):
            return replace(self, formats=replace(self.formats, **change))
        return replace(self, order_rules=replace(self.order_rules, **change))


UNDECIDED = Choices()
