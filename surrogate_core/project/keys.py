"""The description as flat keys. Each is an option of the command line and a line of `campaign.toml`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from difflib import get_close_matches
from functools import reduce
from pathlib import Path
from typing import Any

from surrogate_core.domain import choices as allowed
from surrogate_core.domain.delivery import CRMS, INCLUDABLE
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.offer import OFFER_KINDS
from surrogate_core.domain.settings import IMPUTATIONS, LEARNERS
from surrogate_core.policy.economics import AMOUNTS, LEVELS, PERIODS_A_YEAR
from surrogate_core.project.description import Description
from surrogate_core.project.guardrail_terms import with_terms, written

DEFAULTS = Description()
_KINDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}


@dataclass(frozen=True)
class Key:
    name: str
    help: str
    field: str = ""
    """The path to the attribute that it sets, if that has another name."""
    metavar: str | None = "COLUMN"
    kind: type = str
    choices: tuple[str, ...] | None = None
    per_offer: bool = False
    """It takes one value, or one for each offer."""

    @property
    def attribute(self) -> str:
        return self.field or self.name.replace("-", "_")


@dataclass(frozen=True)
class Section:
    title: str
    part: str
    """The path from a description to the object whose attributes the keys set."""
    keys: tuple[Key, ...]

    def value(self, description: Description, key: Key) -> Any:
        return reduce(getattr, f"{self.part} {key.attribute}".split(), description)

    def takes_several(self, key: Key) -> bool:
        return isinstance(self.value(DEFAULTS, key), tuple)

    def only(self, *beginnings: str) -> "Section":
        return replace(self, keys=tuple(key for key in self.keys if key.name.startswith(beginnings)))

    def entries(self, description: Description) -> dict[str, Any]:
        """What differs from the defaults."""
        values = {key: self.value(description, key) for key in self.keys}
        return {key.name: value for key, value in values.items() if value != self.value(DEFAULTS, key)}


class GuardrailTerms(Section):
    """Each key holds one term of all the guardrails."""

    def value(self, description: Description, key: Key) -> Any:
        return written(description.economics, key.attribute)


def _file(name: str, text: str) -> Key:
    return Key(name, text, metavar="FILE")


def _pick(name: str, text: str, choices: tuple[str, ...]) -> Key:
    return Key(name, text, metavar=None, choices=choices)


def _number(name: str, text: str, kind: type = float) -> Key:
    return Key(name, text, metavar="N" if kind is int else "X", kind=kind)


def _per_offer(name: str, text: str) -> Key:
    return replace(_number(name, text), per_offer=True)


FILES = Section(
    "input files (CSV, TSV, gzipped CSV, xlsx, Parquet or a folder of Parquet parts)",
    "files",
    (
        _file("experiment", "customers with arm, covariates and periods, or subscriptions with an arm"),
        _file("history", "earlier, untreated customers or their subscriptions"),
        _file("orders", "an order log or subscriptions, in place of experiment and history"),
        _file("assignments", "who was in which arm; goes with the order log"),
        _file("events", "visits and other events by customer and time; goes with the order log"),
        _file("payments", "invoices or payments, which give the revenue of subscriptions"),
        _file("data-from", "take the data from a saved project"),
        Key("database", "such as sqlite:///shop.db; inputs then name tables or .sql files", metavar="URL"),
    ),
)
PAST = Section(
    "earlier campaigns to learn from",
    "files",
    (_file("past", "customer tables, saved projects, folders of sends or, with an order log, group lists"),),
)
SCORING = Section(
    "whom to score (default: the experiment's customers)",
    "files",
    (
        _file("score", "other customers to score"),
        Key("score-all", "score every customer in the order log", kind=bool),
    ),
)
SKIPPING = Section(
    "whom to leave out",
    "files",
    (
        _file("skip", "everyone in these lists, and the targets of an earlier targets.csv"),
        Key("sends", "the sends in this folder that are still running", metavar="DIR"),
    ),
)
SCORED = Section(
    "columns of the customers to score",
    "choices scoring",
    (Key("score-customer", "the id, if it is not named as in the test", "customer"),),
)
ROLES = Section(
    "columns (found by name unless given)",
    "choices roles",
    (
        Key("customer", "the customer's id"),
        Key("treatment", "the arm"),
        Key("outcome", "one outcome, the periods in order, or 'week_*' or 'Jan..Jun'", "outcomes"),
        Key("period-column", "the period, in a long table", "period"),
        Key("start-column", "each customer's start, in an assignment list", "start"),
        Key("covariates", "use exactly these covariates"),
        Key("categorical", "covariates whose numbers are codes"),
        Key("ignore", "columns to leave out"),
        Key(
            "signals",
            "early signs of the outcome, such as 'visits_week_*' activated=2 (known after period 2), "
            "'visits_kw*=1' (a run that begins in period 1), names "
            "of events, or 'none' (default: further period columns that the history has too)",
            metavar="NAME",
        ),
        Key(
            "guardrail",
            "columns, patterns or events that the offer should not raise, such as unsubscribes, or 'none' "
            "(default: found by name and reported, but not priced)",
            "guardrails",
            "NAME",
        ),
        Key("propensity-column", "each customer's chance of treatment", "propensity"),
        Key("coupons-used-column", "how many coupons each customer used", "coupons_used"),
        Key("discount-column", "money that each customer got off during the campaign", "discount"),
        Key("margin-column", "each customer's own margin, as a fraction (only if given)", "margin"),
        Key("cost-column", "the cost of treating each customer, in both arms (only if given)", "cost"),
        Key(
            "current-rule-column", "whom you would treat today: yes or no, a score or grades", "current_rule"
        ),
        Key("lifetime-column", "periods until cancellation", "lifetime"),
        Key("true-effect-column", "the true effect, in simulated data", "true_effect"),
        Key("in-money", "whether outcomes are revenue (default: by their name)", kind=bool),
    ),
)
ARMS = Section(
    "arms (0/1, false/true, no/yes and control/treatment need no options)",
    "choices arms",
    (
        Key("control", "the control arm", metavar="LABEL"),
        Key("treated", "the treated arm, or several offers to choose among", metavar="LABEL", per_offer=True),
    ),
)
DESIGN = Section(
    "the test's design (found from the data unless given)",
    "choices design",
    (
        Key(
            "cluster-column", "what was randomized, such as 'region + store'; 'none' for customers", "cluster"
        ),
        Key("wave-column", "the waves or dates between which the split changed, or 'none'", "waves"),
        _number("planned-share", "the share that was meant to be treated (default: the nearest usual split)"),
        Key("lower-is-better", "the outcome's direction (default: from its name)", kind=bool),
        Key("timing", "whether a column was known before the start", metavar="COLUMN=before|after"),
        Key(
            "current-rule-order",
            "whom your score treats first: highest-first, lowest-first, or labels as 'A > B > C'",
            "rule_order",
            "ORDER",
        ),
    ),
)
FORMATS = Section(
    "formats (needed only where a file is ambiguous)",
    "choices formats",
    (
        _pick("decimal", "the decimal mark, for 1.250 or 1,250", allowed.DECIMALS),
        _pick("date-order", "for 01/05/2024", allowed.DATE_ORDERS),
        _pick(
            "blank-periods",
            "what blanks mean if one precedes a filled period: zero fills them all, zero-between leaves "
            "the last ones unobserved, and unobserved ends the row at its first",
            allowed.BLANK_PERIODS,
        ),
        _pick("rising-periods", "what periods hold whose values never fall", allowed.RISING_PERIODS),
        Key("sheet", "the sheet to read in each workbook", "sheets", "NAME"),
        _pick("encoding", "the alphabet of a text file that is not Unicode", tuple(allowed.ENCODINGS)),
    ),
)
FILE_FORMATS = Section(
    "formats of one file (these come before the formats for all files)",
    "choices file_formats",
    tuple(
        replace(
            key, name=f"{file}-{key.name}", help=f"{key.name}, for that file", field=f"{file} {key.attribute}"
        )
        for file in vars(allowed.FileFormats())
        for key in FORMATS.keys
        if not key.name.endswith("-periods") or file in ("experiment", "history", "past")
    ),
)
ROWS = Section(
    "rows of the experiment, group list or order log (default: all)",
    "choices rows",
    (
        Key("only-rows", "keep only the rows with one of these values", "only", "COLUMN=VALUE"),
        Key("drop-rows", "leave out the rows with these values", "drop", "COLUMN=VALUE"),
    ),
)
HISTORY = Section(
    "columns of the history (found as the experiment's are unless given)",
    "choices history",
    (
        Key("history-customer", "the customer's id", "customer"),
        Key("history-outcome", "the periods in order, or 'week_*' or 'Jan..Dec'", "outcomes"),
        Key("history-period-column", "the period, in a long table", "period"),
        Key(
            "history-units",
            "whether it counts the same as the experiment; other leaves it out (default: asked if in doubt)",
            "units",
            None,
            choices=allowed.HISTORY_UNITS,
        ),
    ),
)
ORDER_COLUMNS = Section(
    "columns of the order log (found by name unless given)",
    "choices order_columns",
    (
        Key("order-customer", "the customer's id or e-mail address", "customer"),
        Key("order-time", "the date, with or without a time", "time"),
        Key("order-clock", "the time of day, if kept apart", "clock"),
        Key("order-id", "joins the line items of one order", "id"),
        Key("order-amount", "the amount or unit price", "amount"),
        Key("order-quantity", "multiplies a unit price", "quantity"),
        Key("order-status", "paid, refunded, failed and so on", "status"),
        Key("order-cancelled", "the date of cancellation, or yes and no", "cancelled"),
        Key("order-refunded", "the amount paid back, or yes and no", "refunded"),
        Key("order-currency", "checked to be the same throughout", "currency"),
        Key("order-tax", "taken off the amount", "tax"),
        Key("order-shipping", "taken off the amount", "shipping"),
        Key("order-charges", "tips, duties and the like; taken off the amount", "charges"),
        Key("order-subtotal", "the most that an order's revenue can be", "subtotal"),
        Key("order-parent", "on a refund's row, the sale that it belongs to", "parent"),
        Key("order-discount", "money taken off the order", "discount"),
        Key("order-code", "filled on orders that used a coupon", "code"),
        Key("order-ignore", "columns to leave out", "ignore"),
    ),
)
EVENTS = Section(
    "columns of the event log (found by name unless given)",
    "choices events",
    (
        Key("event-customer", "the id that the group list uses too", "customer"),
        Key("event-time", "the date, with or without a time", "time"),
        Key("event-name", "what happened, or 'none' if all rows are of one kind", "name"),
        Key("event-zone", "of event times that state none (default: the order log's)", "zone", "ZONE"),
    ),
)
ORDER_RULES = Section(
    "rules for the order log",
    "choices order_rules",
    (
        Key("start", "one start for every customer", metavar="DATE"),
        _pick("period-length", "default: week", allowed.PERIOD_LENGTHS),
        _pick("measure", "default: orders", allowed.MEASURES),
        _pick("audience", "whom the campaign was for (default: seen in the log)", allowed.AUDIENCES),
        _pick(
            "trigger-order",
            "the order at the start (default: exclude if nearly everyone has one)",
            allowed.EXCLUDE_OR_COUNT,
        ),
        _pick("refunded-orders", "default: exclude", allowed.EXCLUDE_OR_COUNT),
        _pick("cancelled-orders", "default: exclude", allowed.EXCLUDE_OR_COUNT),
        _pick("failed-orders", "default: exclude", allowed.EXCLUDE_OR_COUNT),
        Key("exclude-status", "other statuses that do not count", "exclude_statuses", "STATUS"),
        _pick("amount-per", "whether amounts are a line's own or the order's total", allowed.AMOUNTS_PER),
        Key("status-means", "such as 'on hold=unpaid'; or =paid, =refunded", "status_meanings", "STATUS=X"),
        _pick("one-order-per", "which rows make one order (default: id)", allowed.ONE_ORDER_PER),
        _pick("tax-and-shipping", "whether the amounts include them", allowed.TAX_AND_SHIPPING),
        _pick("amount-unit", "whether the amounts are in cents", allowed.AMOUNT_UNITS),
        Key("accept", "a seeming fault of the log that is real, as its question names it", metavar="FAULT"),
        Key("log-zone", "of order times that state none: America/New_York, UTC+02:00", metavar="ZONE"),
        Key("start-zone", "of starts that state none", metavar="ZONE"),
        _pick("start-from", "which holds if the list's dates differ from the one start", allowed.STARTS_FROM),
        _pick("unlisted-customers", "when scoring all: those without the list's traits", allowed.UNLISTED),
        Key("log-end", "the last day covered in full (default: the last order's)", metavar="DATE"),
        Key("history-cutoff", "the history's latest start", metavar="DATE"),
        _number("lookback-days", "the span of prior orders and spend", int),
    ),
)
SUBSCRIPTIONS = Section(
    "subscriptions (found by name unless given; start, audience and log-end apply too)",
    "choices subscriptions",
    (
        Key("subscription-customer", "the id that the group list uses too", "customer"),
        Key("subscription-start", "the day of signing up", "start"),
        Key("subscription-end", "the day of cancelling; 'none' if the file holds no subscriptions", "end"),
        Key("subscription-price", "the price, or 'none' to count paid months", "price"),
        Key("subscription-interval", "its name or a period's end; 'none' if all pay monthly", "interval"),
        Key("subscription-trial-end", "the day of the first bill, or 'none'", "trial_end"),
        Key("subscription-ignore", "columns that do not change what was paid", "ignore"),
        _pick("price-per", "what the price of a longer plan is for", allowed.PRICES_PER),
        _pick("price-unit", "whether prices are in cents", allowed.AMOUNT_UNITS),
        _pick("overlaps", "a customer's subscriptions that run at once", allowed.OVERLAPS),
    ),
)
STUDY = Section(
    "horizon and seed",
    "settings",
    (
        _number("horizon", "periods in the long-term total (default: all that the files cover)", int),
        _number("seed", "fixes every random draw (default: 0)", int),
    ),
)
METHODS = Section(
    "methods (every imputation with every learner; the first pair decides)",
    "settings",
    (
        Key("imputation", f"{', '.join(IMPUTATIONS)} or all (default: {IMPUTATIONS[0]})", metavar="NAME"),
        Key("learner", f"{', '.join(LEARNERS)} or all (default: {LEARNERS[0]})", metavar="NAME"),
        Key("t0", "early periods used (default: auto)", metavar="N|auto", kind=int),
        _pick("imputer", "forecasts later periods (default: linear)", ("linear", "trees")),
        _number("splits", "4 to 1,000 repeated 70/30 splits, in place of five folds", int),
        _pick("outliers", "accounts that dwarf all others (default: exclude)", allowed.EXCLUDE_OR_COUNT),
        _pick("forests", "auto sizes them to the data; honest is EconML's", ("auto", "honest")),
    ),
)
MONEY = Section(
    "money",
    "economics",
    (
        _number("order-value", "money per purchase or avoided event (default: an order log's mean order)"),
        _number("margin", "the fraction of revenue that is profit (default: 1)"),
        _per_offer(
            "cost", "per treated customer (default: 0); this and the next two take one for each offer"
        ),
        _per_offer("discount", "the fraction taken off one order, or off all orders in the offer periods"),
        _per_offer("coupon-amount", "the money taken off one order"),
        _number(
            "offer-periods", "the offer acts in the first N periods (default: one coupon, at any time)", int
        ),
        _pick("offer-kind", "how the offer acts, for projections (default: not known)", OFFER_KINDS),
        _pick("level", "for a test in a peak: the periods that money is for (default: normal)", LEVELS),
        _number("coupons-per-customer", "the mean over all treated (default: one for each who buys)"),
        _pick("amounts", "what the data's amounts are (default: from the data)", AMOUNTS),
        _number("yearly-rate", "discounts later money to the start, such as 0.1"),
        _pick("period-unit", "a period's length, if the columns do not show it", tuple(PERIODS_A_YEAR)),
        Key("currency", "shown with amounts (default: from the data)", metavar="SIGN"),
        Key("offer-name", "shown in the verdict and the report", metavar="TEXT"),
    ),
)
LIMITS = Section(
    "audience",
    "economics",
    (
        _number("budget", "the most to spend on those who are sent the offer"),
        _number("max-share", "the largest fraction to treat"),
        Key("decide-now", "draw up today's best list, even if the advice is to wait", kind=bool),
        _pick(
            "rule",
            "list those who repay their cost (default), or as the paper does, anyone with a positive effect",
            ("profit", "positive-effect"),
        ),
    ),
)
GUARDRAILS = GuardrailTerms(
    "guardrails (one value for each, in their order, with 'none' to skip one; or NAME=X)",
    "economics",
    (
        Key("guardrail-cost", "what one more event costs", "cost", "X"),
        Key("guardrail-limit", "the most extra events among all recipients", "limit", "N"),
    ),
)
ROLLOUT = Section(
    "rollout",
    "",
    (
        _number("holdout", "leave this random fraction of targets untreated"),
        _number("explore", "also send to this random fraction of those outside the list"),
        Key(
            "holdout-key", "the same key holds out the same people (default: the test's own)", metavar="TEXT"
        ),
    ),
)
DELIVERY = Section(
    "the recipients' file",
    "delivery",
    (
        _pick("crm", "write the headers that this CRM needs; google is Customer Match", CRMS),
        Key("contact", "give each recipient's e-mail address or phone number from this column"),
        _pick("include", "also send to a running test's arms, or to those unlike the tested", INCLUDABLE),
    ),
)
SEGMENTS = Section(
    "segments", "", (Key("segment-by", "show measured effect and profit by these columns", "segments"),)
)
READING = (
    *(ROLES, ARMS, DESIGN, FORMATS, FILE_FORMATS, ROWS, HISTORY),
    *(ORDER_COLUMNS, EVENTS, ORDER_RULES, SUBSCRIPTIONS, SCORED),
)
SECTIONS = (
    *(FILES, PAST, SCORING, SKIPPING, *READING),
    *(STUDY, METHODS, MONEY, LIMITS, GUARDRAILS, ROLLOUT, DELIVERY, SEGMENTS),
)
_KEYS = {key.name: (section, key) for section in SECTIONS for key in section.keys}


def key_named(name: str) -> tuple[Section, Key]:
    return _KEYS[name]


def entries_of(description: Description, *sections: Section) -> dict[str, Any]:
    return {
        name: value
        for section in sections or SECTIONS
        for name, value in section.entries(description).items()
    }


def with_entries(description: Description, entries: Mapping[str, Any]) -> Description:
    for name, value in entries.items():
        if name not in _KEYS:
            guess = "".join(f" Is {close!r} meant?" for close in get_close_matches(name, _KEYS, 1, 0.8))
            raise InputError(
                f"There is no key {name!r}.{guess} Options for outputs and workers are not keys."
            )
        section, key = _KEYS[name]
        if section is GUARDRAILS:
            continue
        if section.takes_several(key) or (key.per_offer and isinstance(value, list | tuple)):
            value = tuple(
                _typed(key, each) for each in (value if isinstance(value, list | tuple) else [value])
            )
        elif value != (default := section.value(DEFAULTS, key)) or type(value) is not type(default):
            value = _typed(key, value)
        description = _replaced(description, f"{section.part} {key.attribute}".split(), value)
    # These come last, since their values follow the guardrails' names.
    for key in (key for key in GUARDRAILS.keys if key.name in entries):
        values = value if isinstance(value := entries[key.name], list | tuple) else [value]
        names = [name for name in description.choices.roles.guardrails if name != allowed.NONE]
        economics = with_terms(description.economics, key.attribute, values, names)
        description = replace(description, economics=economics)
    return description


def _typed(key: Key, value: object) -> object:
    if key.kind is str and isinstance(value, int | date | Path):
        # TOML reads the label 0 as a number, and 2025-03-31 as a date.
        return str(value)
    if key.kind is float and type(value) is int:
        return float(str(value))
    if type(value) is not key.kind and not (key.kind is str and isinstance(value, str)):
        either = " or 'auto'" * ("auto" in str(key.metavar))
        raise InputError(f"{key.name} is {value!r}; it must be {_KINDS[key.kind]}{either}.")
    return value


def _replaced(holder: Any, path: list[str], value: object) -> Any:
    first, *rest = path
    return replace(holder, **{first: _replaced(getattr(holder, first), rest, value) if rest else value})
