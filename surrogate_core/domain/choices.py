"""What a user decides about the input files. An empty field is filled in from the data, or asked about."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from surrogate_core.domain.errors import AmbiguityError, InputError, Question

DECIMALS = ("point", "comma")
DATE_ORDERS = ("day-first", "month-first")
BLANK_PERIODS = ("zero", "zero-between", "unobserved")
RISING_PERIODS = ("running-totals", "own-values")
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
NONE = "none"
PRICES_PER = ("bill", "month")
OVERLAPS = ("add", "replace")
HISTORY_UNITS = ("same", "other")
ENCODINGS = {
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1257": "Baltic",
}
FORMAT_OPTIONS = ("decimal", "date-order", "blank-periods", "rising-periods", "sheet", "encoding")
SPECIAL_ROLES = ("propensity", "coupons_used", "current_rule", "lifetime", "true_effect")
MONEY_ROLES = ("discount", "margin", "cost")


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
    """In order of time. In a name such as `orders_wk*`, the star stands for the period's number.
    `Jan..Jun` is those two and all between."""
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
    discount: str | None = None
    """Money that each customer got off during the campaign."""
    margin: str | None = None
    cost: str | None = None
    """Of treating each customer, in either arm."""
    signals: tuple[str, ...] = ()
    """Columns or patterns, or beside an order log the names of events. `activated=2` gives an undated column
    its period. With `none` among them no signal is used, and the columns named are only set aside."""
    signal_columns: tuple[str, ...] = ()
    """The columns that hold the signals. The reader fills these in."""
    guardrails: tuple[str, ...] = ()
    """Columns or patterns, or beside an order log also the names of events. `none` looks for none."""
    guardrail_columns: tuple[str, ...] = ()
    """The columns that hold the guardrails, named or found. The reader fills these in."""
    sought_guardrails: tuple[str, ...] = ()
    """An audience's guardrails, which its audit reads where the data has them."""


@dataclass(frozen=True)
class Arms:
    """The labels of the arms to compare."""

    control: str | None = None
    treated: str | Sequence[str] | None = None
    """One label, or one for each of several offers."""

    def __post_init__(self) -> None:
        if isinstance(labels := self.treated, list | tuple):
            object.__setattr__(self, "treated", tuple(labels) if labels[1:] else next(iter(labels), None))

    @property
    def offers(self) -> tuple[str, ...]:
        labels: Any = self.treated
        return labels if isinstance(labels, tuple) else () if labels is None else (labels,)


@dataclass(frozen=True)
class Formats:
    """Answers that apply only where a file does not settle the matter itself."""

    decimal: str | None = None
    date_order: str | None = None
    blank_periods: str | None = None
    sheets: tuple[str, ...] = ()
    """Each workbook is read at the first of these sheets that it has."""
    encoding: str | None = None
    """Of a text file that is not Unicode."""
    rising_periods: str | None = None
    """What periods hold whose values never fall."""

    def __post_init__(self) -> None:
        _check_options(self, decimal=DECIMALS, date_order=DATE_ORDERS, blank_periods=BLANK_PERIODS)
        _check_options(self, encoding=tuple(ENCODINGS), rising_periods=RISING_PERIODS)

    def answer(self, option: str, choice: str) -> "Formats":
        value: Any = (*self.sheets, choice) if option == "sheet" else choice
        return replace(self, **{"sheets" if option == "sheet" else option.replace("-", "_"): value})


@dataclass(frozen=True)
class FileFormats:
    """Answers for one file each. They come before those for all files."""

    experiment: Formats = Formats()
    history: Formats = Formats()
    orders: Formats = Formats()
    assignments: Formats = Formats()
    score: Formats = Formats()
    events: Formats = Formats()
    payments: Formats = Formats()
    past: Formats = Formats()


@dataclass(frozen=True)
class RowChoices:
    """Which rows of a test's files count. Each entry reads `COLUMN=VALUE`."""

    only: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for entry in (*self.only, *self.drop):
            if "=" not in entry:
                raise InputError(f"{entry!r} must be written as COLUMN=VALUE.", "only-rows", "drop-rows")


@dataclass(frozen=True)
class HistoryChoices:
    """What a history's columns are for, where they are not named as the experiment's are."""

    customer: str | None = None
    outcomes: tuple[str, ...] = ()
    period: str | None = None
    units: str | None = None
    """Whether it counts the same as the experiment. A history in other units is left out."""

    def __post_init__(self) -> None:
        _check_options(self, units=HISTORY_UNITS)


@dataclass(frozen=True)
class ScoringChoices:
    """What the columns of the customers to score are for, where they are not named as the test's are."""

    customer: str | None = None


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
    discount: str | None = None
    """Money taken off the order."""
    code: str | None = None
    """Filled on orders that used a coupon."""
    charges: tuple[str, ...] = ()
    """Further parts of the amount that are no revenue, such as tips and duties."""


@dataclass(frozen=True)
class EventChoices:
    """What the columns of an event log are for."""

    customer: str | None = None
    time: str | None = None
    name: str | None = None
    """`none` makes all events one kind."""
    zone: str | None = None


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
    accept: tuple[str, ...] = ()
    """What looks like a fault of the export and is none, such as `gap:2025-08-04`."""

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
class SubscriptionChoices:
    """What the columns of a subscription export are for. `none` says that there is no such column."""

    customer: str | None = None
    start: str | None = None
    end: str | None = None
    price: str | None = None
    interval: str | None = None
    trial_end: str | None = None
    price_per: str | None = None
    price_unit: str | None = None
    overlaps: str | None = None
    """Whether a customer's subscriptions that run at once add up."""
    ignore: tuple[str, ...] = ()
    """Columns that do not change what was paid."""

    def __post_init__(self) -> None:
        _check_options(self, price_per=PRICES_PER, price_unit=AMOUNT_UNITS, overlaps=OVERLAPS)


@dataclass(frozen=True)
class DesignChoices:
    """How the test was run, and what it was for."""

    cluster: str | None = None
    """The column of the groups that were randomized; `none` if customers were."""
    waves: str | None = None
    """The column within whose values the split was the same; `none` if it never changed."""
    planned_share: float | None = None
    lower_is_better: bool | None = None
    timing: tuple[str, ...] = ()
    """`NAME=before` or `NAME=after`: whether a column was known before the start."""
    rule_order: str | None = None
    """Whom the current rule's score treats first: `highest-first`, `lowest-first`, or labels as `A > B`."""

    def __post_init__(self) -> None:
        if self.planned_share is not None and not 0 < self.planned_share < 1:
            raise InputError(f"The planned share is {self.planned_share:g}; write a fraction (50% is 0.5).")
        for entry in self.timing:
            if entry.rpartition("=")[2] not in ("before", "after") or "=" not in entry:
                raise InputError(f"timing is {entry!r}; write NAME=before or NAME=after.")


@dataclass(frozen=True)
class Choices:
    """Everything decided about one campaign's files."""

    roles: Roles = Roles()
    arms: Arms = Arms()
    formats: Formats = Formats()
    order_columns: OrderColumns = OrderColumns()
    order_rules: OrderRules = OrderRules()
    design: DesignChoices = DesignChoices()
    file_formats: FileFormats = FileFormats()
    history: HistoryChoices = HistoryChoices()
    subscriptions: SubscriptionChoices = SubscriptionChoices()
    events: EventChoices = EventChoices()
    rows: RowChoices = RowChoices()
    scoring: ScoringChoices = ScoringChoices()

    def formats_of(self, file: str) -> Formats:
        own = {name: value for name, value in vars(getattr(self.file_formats, file)).items() if value}
        return replace(self.formats, **own)

    def with_formats(self, file: str, formats: Formats) -> "Choices":
        return replace(self, file_formats=replace(self.file_formats, **{file: formats}))

    @contextmanager
    def reading(self, file: str) -> Iterator["Choices"]:
        """The choices for one file. A question raised meanwhile is marked as being about that file."""
        try:
            yield replace(self, formats=self.formats_of(file))
        except AmbiguityError as asked:
            own = asked.option in FORMAT_OPTIONS or (file, asked.option) == ("history", "outcome")
            if asked.file is not None or not own:
                raise
            raise asked.restated(asked.message, file) from None

    def answer(self, ambiguity: AmbiguityError, choice: str | Sequence[str]) -> "Choices":
        """These choices, with the reply to one question added. Only `treated` takes several."""
        if isinstance(choice, list | tuple):
            return replace(self, arms=replace(self.arms, treated=choice))
        option, value = ambiguity.option, str(choice)
        if option == Question.OPTION:
            option, _, value = value.partition("=")
        if option in FORMAT_OPTIONS and (file := ambiguity.file):
            return self.with_formats(file, getattr(self.file_formats, file).answer(option, value))
        if option in FORMAT_OPTIONS:
            return replace(self, formats=self.formats.answer(option, value))
        part, name = self._place_of(f"{ambiguity.file}-{option}" if ambiguity.file else option)
        holder = getattr(self, part)
        said: Any = value == "yes" if name == "lower_is_better" else value
        if isinstance(getattr(getattr(UNDECIDED, part), name), tuple):
            said = (value,) if name == "outcomes" else (*getattr(holder, name), value)
        change: dict[str, Any] = {part: replace(holder, **{name: said})}
        return replace(self, **change)

    def _place_of(self, key: str) -> tuple[str, str]:
        """The part of the choices that a key of the description sets, and the field in it."""
        prefix, _, rest = key.partition("-")
        parts, name = ([_PARTS[prefix]], rest) if prefix in _PARTS else (_UNPREFIXED, key)
        name = _FIELDS.get(name, name.removesuffix("-column").removesuffix("-rows").replace("-", "_"))
        parts = ["roles"] if key == "start-column" else parts
        return next(part for part in parts if hasattr(getattr(self, part), name)), name


_PARTS = {"order": "order_columns", "event": "events", "subscription": "subscriptions", "history": "history"}
_PARTS |= {"score": "scoring"}
_UNPREFIXED = ["order_rules", "roles", "arms", "design", "rows", "subscriptions"]
_FIELDS = {
    "outcome": "outcomes",
    "status-means": "status_meanings",
    "wave-column": "waves",
    "current-rule-order": "rule_order",
}
UNDECIDED = Choices()
