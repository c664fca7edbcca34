"""Tell a file of subscriptions by its columns, and find what each is for."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surrogate_core.domain.choices import NONE, Choices, OrderColumns, Roles, SubscriptionChoices
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.dates import looks_like_date
from surrogate_core.readers.cells.numbers import CURRENCY_CODES, GAPS, NO, YES, is_one_of, matches
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.design.names import says, words_of
from surrogate_core.readers.finder import RoleFinder
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.table import Table, listed, name_key

_NOISE = re.compile(
    r"^((subscriptions?|sub|membership|contract|date( of)?) )+|"
    rf"( (utc|date|at|on|time|timestamp|ts|dt|{CURRENCY_CODES.lower()}|(in )?cents))+$"
)
# Each role's names without that noise, the likeliest first.
SIGN_UPS = ("sign(ed)? ?up|join(ed)?|(member|customer|subscriber) since",)
_WHOSE = "(customer|account|user|member|subscriber|plan|service|policy) "
STARTS = (
    "subscri(bed?|ption)",
    "start(ed)?|begin|beginn|startdatum|vertragsbeginn",
    "activat(ed|ion)",
    f"{_WHOSE}start(ed)?|valid from",
)
CREATED = ("created",)
ENDS = (
    "end(ed|s)?|ende|enddatum|vertragsende|terminat(ed|ion)",
    "expir(es|ed|y|ation)|valid (to|until)",
    f"{_WHOSE}end(ed)?",
)
CANCELS = (
    f"({_WHOSE})?(cancell?(ed|ation)|churn(ed)?)( effective)?|"
    "unsubscribed?|gekündigt( am)?|kündigung(sdatum)?",
    "cancel",
)
MONTHLY = (
    "(plan )?monthly (subscription |plan )?(price|fee|amount|charges?|rate|cost|payment|dues|premium)|"
    "monthly (revenue|subscription)|monatspreis|monatsbeitrag",
    "(price|fee|amount) (per month|month(ly)?)",
)
TOTALS = ("(total )?recurring (amount|total)|plan amount",)
UNITS = ("(plan )?unit (price|amount)|price per (seat|user|unit)",)
PRICES = ("(plan )?(price|fee)|preis",)
# An export's MRR is often 0 once a subscription has ended, so any price comes before it.
LAST_RESORTS = ("amount", "mrr( amount)?|monthly recurring revenue")
ANY_PRICE = (*MONTHLY, *TOTALS, *UNITS, *PRICES, *LAST_RESORTS)
INTERVALS = (
    "(plan |billing )?(interval|period) unit",
    "(plan |billing )?interval|(billing|payment) (period|cycle|frequency|term)|billing|frequency",
)
COUNTS = (r"(\w+ )*(interval|cycle) (count|length|frequency)|billing (period|interval|frequency)",)
PLANS = ("plan( (name|code|id|type|nickname))?|type",)
TRIAL_ENDS, TRIAL_DAYS = ("trial end(s|ed)?",), ("trial (period |length )?days",)
TERM_ENDS = ("current (period|term) end(s|ed)?",)
EXPORTED = ("export(ed)?|snapshot|as of|extract(ed)?|report|observed (until|through)|observation end",)
PAST_EVENTS = ("current (period|term) start(ed)?|updated|modified|last (payment|billed|invoice)",)
TEST_STARTS = (
    "(campaign|test|experiment|offer|treatment|promo|assign(ed|ment)|randomi[sz](ed|ation)|exposure)"
    "( (start(ed)?|sent|launch))?|sent|send|launch",
)
_RECURRING = r"subscri|membership|plan\b|interval|billing (period|cycle)|mrr|monthly|recurring|trial|monats"
_BILLED_AGAIN = r"(subscri|membership|recurring|plan)\w* (price|fee|amount)|mrr\b|arpu\b"
_STILL_RUNS = ("(is |still |currently )?(active|subscribed|subscriber|retained|censored)( flag)?",)
_HAS_ENDED = ("(is |has )?(churn(ed)?|cancell?ed)( flag)?",)
_SALES = (
    r"(?<!last )(?<!latest )(?<!next )(?<!first )(?<!original )"
    r"(order|invoice|booking|transaction|charge|receipt) (id|no|nr|number|date|time)|line ?item"
)
LIVE = r"(?i)^(wc-)?(active|live|(in.)?trial(ing)?|non.?renewing|pending.cancel\w*|aktiv)$"
OVER = r"(?i)^(wc-)?(cancell?ed|churned|expired|ended|terminated|inactive|gekündigt)$"
STALLED = r"(?i)^(wc-)?(paused|unpaid|on.?hold|suspended|past.?due)$"
_UNITS_OF_TIME = r"(?i)^(day|week|month|year)s?$"
_CUSTOMERS = ("customers? id|account code",)
# A campaign goes out on a few days, and subscriptions begin on many.
FEW_DAYS = 12


@dataclass(frozen=True)
class Columns:
    start: str
    ends: tuple[str, ...]
    """A row ends on the first of these that it has."""
    price: str | None
    interval: str | None
    count: str | None
    plan: str | None
    quantity: str | None
    trial_end: str | None
    trial_days: str | None
    status: str | None
    runs_flag: str | None
    """Yes while it runs, whatever its end says."""
    ended_flag: str | None
    test_start: str | None


def named(table: Table, *names: str) -> list[str]:
    """In the order of `names`, and the longer of two such as `Start` and `Start Date` first."""
    keys = {column: _NOISE.sub("", words_of(column)) for column in table.columns}
    longest_first = sorted(keys, key=len, reverse=True)
    return [column for name in names for column in longest_first if re.fullmatch(name, keys[column])]


def dated(table: Table, *names: str) -> list[str]:
    """Such columns, unless they hold something else than dates and gaps."""

    def holds_dates(column: str) -> bool:
        words = table.text(column).unique().slice(0, 100)
        found = looks_like_date(words) | matches(words, r"^\d{5,}(\.\d+)?$")
        return bool(found.any() or is_one_of(words, GAPS).all())

    return [column for column in named(table, *names) if holds_dates(column)]


def possible_dates(table: Table) -> tuple[list[str], list[str]]:
    """Whatever their names: those that every row has, as a start, and those that some lack, as an end."""
    dates = [column for column in table.columns if column_kind(table, column) == "date"]
    other = dated(table, *TRIAL_ENDS, *TERM_ENDS, *EXPORTED, *PAST_EVENTS, *TEST_STARTS)
    filled = {column: _filled(table, column) for column in dates if column not in other}
    return [name for name in filled if filled[name] == 1], [name for name in filled if filled[name] < 1]


def holds_subscriptions(table: Table, choices: Choices, as_log: bool = False) -> bool:
    """A table with outcomes of its own is none, nor is a log of orders that may be cancelled."""
    said, roles = choices.subscriptions, choices.roles
    if said.end == NONE or (not as_log and (roles.outcomes or roles.period)):
        return False
    starts = dated(table, *STARTS, *SIGN_UPS)
    ends = dated(table, *ENDS, *CANCELS)
    if any(name and table.find(name) for name in (said.start, said.end, said.price)):
        return as_log or not suggest_roles(table, Roles()).outcomes
    renews = named(table, *MONTHLY) or any(says(column, _BILLED_AGAIN) for column in table.columns)
    by_name = ends and (starts or dated(table, *CREATED))
    recurring = any(says(column, _RECURRING) for column in table.columns)
    # An export of the running ones has no end, but says that they run and how often they are billed.
    runs = (
        as_log
        and _states(table)
        and (recurring or any(_names_terms(table.head(), name) for name in table.columns))
    )
    if not (by_name or runs or (renews and all(possible_dates(table)))):
        return False
    cancels = bool(starts and dated(table, *CANCELS))
    if as_log:
        told = choices.order_columns != OrderColumns(customer=choices.order_columns.customer)
        sales = told or any(says(column, _SALES) for column in table.columns)
        return bool(recurring or cancels or runs or not by_name) and not sales
    priced = named(table, *MONTHLY, *TOTALS, *UNITS, *PRICES)
    likely = priced or cancels or not by_name
    likely = likely or (recurring and named(table, *LAST_RESORTS))
    return bool(likely) and not suggest_roles(table, Roles()).outcomes


def refuse_price_as_outcome(table: Table, choices: Choices) -> None:
    """It is the same whether a customer stayed or left, so every offer to stay would seem to fail."""
    roles = choices.roles
    if len(roles.outcomes) != 1 or (price := table.find(roles.outcomes[0])) not in named(table, *MONTHLY):
        return
    ends = [name for name in dated(table, *ENDS, *CANCELS) if name not in map(table.find, roles.ignore)]
    if ends and holds_subscriptions(table, replace(choices, roles=replace(roles, outcomes=()))):
        left = table.where(~is_one_of(table.text(ends[0]), GAPS))
        if len(left) and matches(left.text(price or ""), "[1-9]").mean() > 0.5:
            raise InputError(
                f"{table.name}: {price!r} is a subscription's price, which those who cancelled have too. "
                "Name no outcome, and the revenue is worked out. "
                f"To compare prices alone, ignore {listed(ends)}.",
                "outcome",
                "ignore",
            )


def ask_for_end(table: Table, said: SubscriptionChoices) -> None:
    """For a file that must show cancellations. `none` says that it holds no subscriptions."""
    if said.end is None and not _ends(table) and (found := possible_dates(table)[1]):
        question = f"{table.name} seems to hold subscriptions. Which column has the day of cancelling?"
        raise AmbiguityError(question, "subscription-end", None, (*found, NONE))


def find_columns(table: Table, said: SubscriptionChoices, test_start: str | None = None) -> Columns:
    def is_number(column: str) -> bool:
        return column_kind(table, column) == "number"

    def is_label(column: str) -> bool:
        return column_kind(table, column) == "category"

    def is_flag(column: str) -> bool:
        return bool(is_one_of(table.text(column), (*YES, *NO)).all())

    given = {"price": said.price, "interval": said.interval, "trial_end": said.trial_end}
    finder = RoleFinder(table, given | {"test_start": test_start})
    finder.suggest("test_start", dated(table, *TEST_STARTS), lambda column: _filled(table, column) > 0)
    start, test_start = _starts(table, said.start, finder.found.get("test_start"))
    if finder.suggest("price", named(table, *ANY_PRICE)) is None and said.price is None:
        raise AmbiguityError(
            f"{table.name} holds subscriptions, but no column 'monthly_price'. Which column has the price? "
            "With none, paid months are counted.",
            "subscription-price",
            None,
            (*filter(is_number, table.columns), NONE),
        )
    # A bare `frequency` or `billing` may be a trait, and a column of any name may hold only units of time.
    units = [name for name in table.columns if matches(table.head().text(name), _UNITS_OF_TIME).all()]
    return Columns(
        start=start,
        ends=_ends(table) if said.end is None else (table.require(said.end),),
        price=finder.found.get("price"),
        interval=finder.suggest(
            "interval", named(table, *INTERVALS) + units, lambda name: _names_terms(table, name)
        ),
        count=finder.suggest("count", named(table, *COUNTS), is_number),
        plan=finder.suggest("plan", named(table, *PLANS), is_label),
        quantity=finder.suggest("quantity", named(table, "(plan )?quantity", "seats|users"), is_number),
        trial_end=finder.suggest("trial_end", dated(table, *TRIAL_ENDS)),
        trial_days=None
        if said.trial_end
        else finder.suggest("trial_days", named(table, *TRIAL_DAYS), is_number),
        status=finder.suggest("status", named(table, "status") + _states(table)),
        runs_flag=finder.suggest("runs_flag", named(table, *_STILL_RUNS), is_flag),
        ended_flag=finder.suggest("ended_flag", named(table, *_HAS_ENDED), is_flag),
        test_start=test_start,
    )


def fitted_to(
    table: Table, said: SubscriptionChoices, before: SubscriptionChoices | None
) -> SubscriptionChoices:
    """For another export: what was said now or of the test's, less the columns that this one lacks."""
    answers = vars(before or said) | {name: value for name, value in vars(said).items() if value}
    columns = ("customer", "start", "end", "price", "interval", "trial_end")
    gone = [name for name in columns if answers[name] not in (None, NONE) and not table.find(answers[name])]
    kept: dict[str, Any] = answers | dict.fromkeys(gone)
    return SubscriptionChoices(**kept)


def subscriber_column(table: Table, said: str | None) -> str | None:
    usual = said or next(iter(named(table, *_CUSTOMERS)), None)
    return suggest_roles(table.head(), Roles(customer=usual), assignments=True).customer


def _states(table: Table) -> list[str]:
    """Return the columns of any name in which most rows say that they run or have ended."""
    said = {name: table.head().text(name) for name in table.columns if table.holds_text(name)}
    known = [name for name in said if matches(said[name], f"{LIVE}|{OVER}|{STALLED}").mean() > 0.5]
    # Of an account's state and a subscription's, the second tells more apart.
    return sorted(known, key=lambda name: -len(said[name].unique()))


def _filled(table: Table, column: str) -> float:
    return float(1 - is_one_of(table.text(column), GAPS).mean())


def _names_terms(table: Table, column: str) -> bool:
    traits = column in named(table, "billing|frequency") or column not in named(table, *INTERVALS)
    words = matches(table.text(column).unique(), r"(?i)month|year|annual|quarter|week|monat|j[aä]hr|^days?$")
    return column_kind(table, column) == "category" and bool(words.any() or not traits)


def _ends(table: Table) -> tuple[str, ...]:
    """Beside a cancel date, an end that every subscription has is only the end of its term."""
    ends, cancels = dated(table, *ENDS), dated(table, *CANCELS)
    if cancels:
        running = table.where(np.all([is_one_of(table.text(name), GAPS) for name in cancels], axis=0))
        ends = [name for name in ends if not len(running) or _filled(running, name) < 0.9]
    return (*ends, *cancels)


def _starts(table: Table, said: str | None, test_start: str | None) -> tuple[str, str | None]:
    """The subscription's and the test's. Beside a sign-up date, a bare `start_date` may be either."""
    if said is not None:
        start = table.require(said)
        plain = table.find("start_date") if start in named(table, *SIGN_UPS) else None
        return start, test_start or plain
    starts, sign_ups, created = (
        [name for name in dated(table, *names) if name != test_start and _filled(table, name) > 0]
        for names in (STARTS, SIGN_UPS, CREATED)
    )
    plain = next((name for name in starts if name_key(name) in ("startdate", "start")), None)
    others = [name for name in starts + sign_ups if name != plain]
    if plain and others and test_start is None:
        days = {name: len(table.text(name).unique()) for name in (plain, others[0])}
        if days[plain] <= FEW_DAYS < days[others[0]]:
            return others[0], plain
    if found := starts + sign_ups + created:
        return found[0], test_start
    if test_start in named(table, *STARTS, *SIGN_UPS, *CREATED):
        return test_start or "", None
    if others := [name for name in possible_dates(table)[0] if name != test_start]:
        question = f"{table.name} seems to hold subscriptions. Which column has the day of signing up?"
        raise AmbiguityError(question, "subscription-start", None, tuple(others))
    raise InputError(f"{table.name}: there is no column with the day of signing up.", "subscription-start")
