"""The customers that a test could use, and what customers like them bought with no campaign."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.campaign import Enrolment
from surrogate_core.domain.choices import UNDECIDED, Choices, HistoryChoices, OrderRules, Roles
from surrogate_core.domain.cohorts import Customers, Experiment, periods_observed
from surrogate_core.domain.display import Brief
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import Recorded
from surrogate_core.policy.economics import PERIODS_A_YEAR
from surrogate_core.readers.cells.dates import DAY, date_text, day_text
from surrogate_core.readers.cells.ids import matching_keys, read_ids, read_unique_ids
from surrogate_core.readers.covariates import column_kind, match_covariates
from surrogate_core.readers.design.direction import is_lower_better, outcome_name
from surrogate_core.readers.design.later_columns import shown_later
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.history import history_from
from surrogate_core.readers.orders.log import read_order_log
from surrogate_core.readers.orders.queries import Cohort, open_ledger
from surrogate_core.readers.orders.reading import USUAL_HORIZON, mean_order_value
from surrogate_core.readers.orders.scoring import listed_in_log
from surrogate_core.readers.orders.starts import from_date, past_cohort
from surrogate_core.readers.outcomes import period_length, read_outcomes
from surrogate_core.readers.reading import left_out_notes
from surrogate_core.readers.recorded.money import find_currency
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.subscriptions.book import Book, read_book
from surrogate_core.readers.subscriptions.columns import find_columns, holds_subscriptions, subscriber_column
from surrogate_core.readers.subscriptions.dates import NEVER
from surrogate_core.readers.subscriptions.groups import with_listed
from surrogate_core.readers.subscriptions.history import USUAL_MONTHS, Past, past_of_current, past_of_new
from surrogate_core.readers.subscriptions.traits import DERIVED, PRICE, TENURE, derived, in_force
from surrogate_core.readers.table import Table, flags, listed, unused_notes

# Half of them rehearse the test while the other half stand in for its history.
LEAST_PAST, LEAST_BUYERS = 100, 20
# The log's first "new" customers are mostly regulars, so only the later half count, or this many.
LEAST_NEW = 2000
ARRIVAL_DAYS = 56
DAYS = {unit: PERIODS_A_YEAR["day"] / count for unit, count in PERIODS_A_YEAR.items()}


@dataclass(frozen=True, eq=False)
class CustomerBase(Brief, shows="past.source horizon today"):
    past: Experiment
    """Untreated customers over the whole horizon, as an A/A test: their arms mean nothing."""
    today: Customers | None
    """Those who can be drawn, with the same covariates. None if they are yet to arrive."""
    choices: Choices
    """For reading the test, once it has run."""
    notes: tuple[str, ...] = ()
    cells: pd.DataFrame | None = None
    """Today's covariates as they were written, if no order log will supply them later."""
    arrivals: float | None = None
    """New customers a period."""
    log_end: str | None = None
    listed_among: pd.DataFrame | None = None
    """If only some may be drawn: the covariates of all those for whom the past customers stand."""
    ages_by: str | None = None
    """The covariate that shows how today's customers have aged since the past ones were followed."""
    drawn_again: bool = False
    """Whether today's customers are the history's own, after its last period."""

    @property
    def horizon(self) -> int:
        return self.past.periods


def read_customer_base(
    history: Source | None = None,
    orders: Source | None = None,
    customers: Source | None = None,
    choices: Choices = UNDECIDED,
    horizon: int | None = None,
) -> CustomerBase:
    """Either file may hold subscriptions. `customers` lists those who may be drawn; by default all may.

    Parameters
    ----------
    history, orders, customers : DataFrame, path or Query, optional
        Give a history table or an order log.
    choices : Choices, optional
        Column roles, and answers to the reader's questions.
    horizon : int, optional
        The periods that the test will count.

    Returns
    -------
    CustomerBase
        What `plan_experiment` takes.
    """
    source = history if orders is None else orders if history is None else None
    if source is None:
        raise InputError("Give either a history or an order log.", "history", "orders")
    file = "history" if orders is None else "orders"
    table, rules = open_file(file, source, choices), choices.order_rules
    if customers is not None and rules.audience == "new":
        raise InputError("New customers are yet to arrive, so they cannot be listed.", "audience")
    own = Roles(outcomes=choices.history.outcomes, period=choices.history.period)
    asked = replace(choices, roles=own) if own.outcomes or own.period else choices
    if holds_subscriptions(table, asked, as_log=file == "orders"):
        return _from_subscriptions(table, file, customers, choices, horizon or rules.horizon)
    if file == "history":
        return _from_history(table, customers, choices, horizon)
    return _from_orders(table, customers, choices, horizon or rules.horizon)


def _from_history(
    whole: Table, customers: Source | None, choices: Choices, horizon: int | None
) -> CustomerBase:
    said, own = choices.roles, choices.history
    said = replace(
        said,
        customer=own.customer or said.customer,
        outcomes=own.outcomes or said.outcomes,
        period=own.period or said.period,
    )
    with choices.reading("history") as reading:
        roles, formats = suggest_roles(whole, said), reading.formats
        named = HistoryChoices(roles.customer, roles.outcomes, roles.period)
        traits = Roles(covariates=roles.covariates, categorical=roles.categorical)
        history, _, notes = history_from(
            whole.without(roles.ignore), None, replace(reading, roles=traits, history=named)
        )
        table = read_outcomes(whole, roles, formats)[0] if roles.period else whole
    seen = periods_observed(history.outcomes)
    horizon = horizon or int(np.sort(seen)[-min(LEAST_PAST, len(seen))])
    rows, column = np.flatnonzero(seen >= horizon), roles.outcomes[0]
    # Another cohort's calendar says nothing of the test's.
    undated = [name for name in roles.covariates if column_kind(whole, name) != "date"]
    lower = choices.design.lower_is_better
    lower = is_lower_better(whole.name, column) if lower is None else lower
    past = _as_test(
        history.covariates[undated].iloc[rows],
        history.outcomes[rows, :horizon],
        horizon,
        whole.name,
        in_money=bool(roles.in_money),
        lower_is_better=lower,
        outcome_name=outcome_name(column, bool(roles.in_money)) or ("events" if lower else None),
        period_length=period_length(whole, roles, formats),
        money=Recorded(currency=find_currency(whole, roles.outcomes if roles.in_money else ())),
    )
    signs = {name: shown_later(past, past.covariates[name]) for name in undated if not said.covariates}
    leaks = {name: sign for name, sign in signs.items() if sign}
    past = replace(past, covariates=past.covariates.drop(columns=list(leaks)))
    ends = " to ".join(map(repr, dict.fromkeys([column, roles.outcomes[-1]])))
    notes = (
        *whole.notes,
        *left_out_notes(whole, roles),
        *notes,
        *(note for name, why in leaks.items() for note in unused_notes(whole.name, {name: why})),
        f"{whole.name}: the outcomes are read from {ends}, and the covariates are "
        f"{listed(past.covariates.columns, 30) or 'none'}.",
    )
    customer, again = roles.customer, True
    if customers is not None:
        chosen = open_file("score", customers, choices)
        given = Roles(customer and chosen.find(customer), covariates=tuple(filter(chosen.find, past.levels)))
        named_by = suggest_roles(chosen, given, assignments=True).customer
        if customer and named_by and past.levels and not any(map(chosen.find, past.levels)):
            table = _rows_named(table, customer, chosen, named_by)
        else:
            table, customer, formats = chosen, named_by, choices.formats_of("score")
            again = False
    if customer is None:
        notes += (f"{table.name}: there is no id column, so customers are numbered by row from 1.",)
    today = Customers(read_unique_ids(table, customer), match_covariates(table, past.levels, formats))
    # The test's own table will have other columns and periods. A lone outcome is not found by its name.
    lone = roles.outcomes if len(roles.outcomes) == 1 and roles.period is None else ()
    later = Roles(outcomes=lone, categorical=said.categorical, in_money=said.in_money)
    named = HistoryChoices(said.customer, said.outcomes, said.period)
    cells = _cells(table, [name for name in roles.covariates if name not in leaks])
    among = None if customers is None else past.covariates
    choices = replace(choices, roles=later, history=named)
    return CustomerBase(past, today, choices, notes, cells, listed_among=among, drawn_again=again)


def _from_orders(
    table: Table, customers: Source | None, choices: Choices, horizon: int | None
) -> CustomerBase:
    log, rules = read_order_log(table, choices), choices.order_rules
    length, new = rules.period_length, rules.audience == "new"
    horizon = horizon or USUAL_HORIZON[length]
    limits.PERIODS.check(horizon, log.name)
    limits.CELLS.check(horizon * len(log.ids), log.name)
    today, arrivals, among, notes = None, None, None, log.notes
    with open_ledger(log, rules, False) as ledger:
        enrolment = Enrolment(new, rules.trigger_order != "count", 0, log.dates_only, False)
        found = past_cohort(ledger, enrolment, log.end, horizon, length, None)
        if (cohort := found.cohort) is None:
            raise InputError(
                f"{log.name} covers {date_text(log.begin)} to {date_text(log.end - 1)}, which follows too "
                f"few customers for a horizon of {horizon} ({length}s). Export orders from further back, or "
                "shorten the horizon.",
                "horizon",
            )
        first = ledger.first_orders()[1]
        lookback = rules.lookback_days or found.lookback_days or (log.end - log.begin) // DAY
        if new:
            later = cohort.start >= np.sort(cohort.start)[-max(LEAST_NEW, len(cohort.start) // 2) :][0]
            cohort = Cohort(*(part[later] for part in vars(cohort).values()))
            arrivals = _arrivals((log.end - first) / DAY, (log.end - log.begin) // DAY, length)
            notes += (f"The plan follows the latest {later.sum():,} customers from their first order.",)
        else:
            places: Ints = np.flatnonzero(first < log.end)
            ids = np.asarray(log.ids.take(places).to_numpy(zero_copy_only=False), dtype=object)
            if customers is not None:
                among = ledger.covariates(from_date(places, log.end), lookback)
                _, ids, places = listed_in_log(customers, log, choices, pa.array([], pa.string()))
            today = Customers(ids, ledger.covariates(from_date(places, log.end), lookback))
            notes += (found.note,)
        past = _as_test(
            ledger.covariates(cohort, lookback),
            ledger.outcomes(cohort),
            horizon,
            log.name,
            in_money=rules.measure == "revenue",
            order_value=mean_order_value(ledger, log.end),
            period_length=length,
            money=Recorded(currency=log.currency),
        )
    # The next export ends later.
    later_rules = replace(rules, log_end=None, horizon=None, audience="new" if new else "existing")
    choices = replace(choices, order_rules=later_rules)
    return CustomerBase(
        past, today, choices, notes, None, arrivals, date_text(log.end - 1), among, "recency_days"
    )


def _from_subscriptions(
    export: Table, file: str, customers: Source | None, choices: Choices, horizon: int | None
) -> CustomerBase:
    only = None if customers is None else open_file("score", customers, choices)
    rules, new = choices.order_rules, choices.order_rules.audience == "new"
    named = choices.subscriptions.customer or choices.order_columns.customer or choices.roles.customer
    # The export's other columns show today's state, which only a test's own reading screens.
    names = [PRICE] if new else list(DERIVED)
    today, among, arrivals = None, None, None
    with choices.reading(file) as own:
        if (column := subscriber_column(export, named)) is None:
            raise InputError(f"{export.name}: there is no column 'customer_id'.", "subscription-customer")
        book = read_book(export, find_columns(export, own.subscriptions), column, own)
        frame, since = _followed_subscribers(book, names, own, horizon)
        end = day_text(book.last_day)
        notes = (
            *export.notes,
            *book.notes,
            f"{export.name}: the plan follows {len(frame):,} subscribers {since}, and adjusts for "
            f"{listed(names)} alone.",
        )
        if new:
            days_ago = book.last_day + 1 - book.first_start
            arrivals = _arrivals(days_ago, int(days_ago.max()), "month")
        else:
            today = _current_subscribers(book, np.arange(len(book.ids)))
            if only is not None:
                today, among = _listed_subscribers(book, only), today.covariates
            notes += (f"The groups are drawn from {len(today):,} subscribed on {end}.",)
    outcomes, priced = frame.drop(columns=names).to_numpy(), book.columns.price is not None
    past = _as_test(
        frame[names],
        outcomes,
        outcomes.shape[1],
        export.name,
        in_money=priced,
        outcome_name=None if priced else "paid months",
        period_length="month",
        money=Recorded(currency=book.currency),
    )
    later = replace(choices, order_rules=OrderRules(start=rules.start, audience="new" if new else "existing"))
    return CustomerBase(past, today, later, notes, None, arrivals, end, among, TENURE)


def _arrivals(days_ago: Floats | Ints, covered: int, length: str) -> float:
    """New customers a period, lately."""
    days = min(ARRIVAL_DAYS, max(1, covered // 2))
    return float(np.sum((days_ago > 0) & (days_ago <= days)) * DAYS[length] / days)


def _as_test(
    covariates: pd.DataFrame, outcomes: Floats, horizon: int, source: str, **about: Any
) -> Experiment:
    count, total = len(outcomes), outcomes.sum(axis=1)
    if count < LEAST_PAST:
        raise InputError(
            f"{source}: {count:,} customers cover a horizon of {horizon}, and a plan needs {LEAST_PAST}. "
            "Add customers, or shorten the horizon.",
            "horizon",
        )
    if np.count_nonzero(total) < LEAST_BUYERS or total.mean() <= 0 or not np.ptp(total):
        raise InputError(
            f"{source}: a lift is a share of the usual outcome, so that must vary, have a positive mean "
            f"and be above zero for {LEAST_BUYERS} customers or more. Check the outcome, or add customers."
        )
    ids, arms = np.arange(count).astype(str).astype(object), np.random.default_rng(0).random(count) < 0.5
    covariates = covariates.reset_index(drop=True)
    return Experiment(ids, covariates, arms, outcomes, source=source, numbered=True, **about)


def _rows_named(history: Table, customer: str, chosen: Table, column: str) -> Table:
    """For a list of ids alone."""
    wanted, known = (matching_keys(read_ids(*each)) for each in [(chosen, column), (history, customer)])
    problem = f"not in {history.name}. List only its customers, or add their covariates."
    chosen.refuse(column, ~flags(pc.is_in(wanted, known)), problem)
    return history.where(flags(pc.is_in(known, wanted)))


def _cells(table: Table, columns: list[str]) -> pd.DataFrame:
    found = {name: table.text(own).to_pandas() for name in columns if (own := table.find(name))}
    return pd.DataFrame(found, index=pd.RangeIndex(len(table)))


def _followed_subscribers(
    book: Book, traits: list[str], choices: Choices, horizon: int | None
) -> tuple[pd.DataFrame, str]:
    """The traits and monthly revenue of those observed over the horizon, and from when, in words.

    Without a horizon, the longest up to a year that the export shows for `LEAST_PAST` subscribers.
    """
    name, new, months = book.table.name, choices.order_rules.audience == "new", horizon or USUAL_MONTHS
    if (book.end == NEVER).all():
        raise InputError(f"{name}: no subscription has a cancel date. Export the cancelled ones too.")
    past: Past | None
    if new:
        past = past_of_new(book, np.ones(len(book.ids), bool), None, choices)
    else:
        past = past_of_current(book, "existing", None, None, months, choices)
    columns = list(past.outcomes[: months if new else min(months, past.usual_horizon)]) if past else []
    if past is None or len(columns) < (horizon or 1):
        raise InputError(
            f"{name} follows too few subscribers for a horizon of {months} (months). Export them "
            "from further back, the cancelled ones too, or shorten the horizon.",
            "horizon",
        )
    frame = past.table.cells.select([*traits, *columns]).to_pandas().astype(float)
    covered = np.count_nonzero(frame[columns].count() >= LEAST_PAST)
    columns = columns[: horizon or covered or 1]
    return frame.dropna(subset=columns)[traits + columns], past.since


def _listed_subscribers(book: Book, only: Table) -> Customers:
    if (column := subscriber_column(only, None)) is None:
        raise InputError(f"{only.name}: there is no column 'customer_id'.", "customer")
    read_unique_ids(only, column)
    return _current_subscribers(*with_listed(book, only, column))


def _current_subscribers(book: Book, who: Ints) -> Customers:
    day = np.full(len(book.ids), book.last_day + 1)
    who = who[book.has(book.running(day))[who]]
    if not len(who):
        raise InputError(f"{book.table.name}: no one to be drawn is subscribed on {day_text(book.last_day)}.")
    traits = derived(book, day, in_force(book, day, np.zeros(len(day), bool)))
    ids = np.asarray(book.ids.take(who).to_numpy(zero_copy_only=False), dtype=object)
    return Customers(ids, pd.DataFrame({name: each[who] for name, each in traits.items()}))
