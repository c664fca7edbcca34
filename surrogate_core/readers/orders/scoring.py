"""An order log to customers to be scored."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Ints, Texts
from surrogate_core.domain.campaign import Campaign, Enrolment
from surrogate_core.domain.choices import UNLISTED, Choices, OrderRules
from surrogate_core.domain.cohorts import Customers, Template, levels_of
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.domain.money import NOTHING_RECORDED, Recorded
from surrogate_core.readers.cells.dates import DAY, date_text, day_of
from surrogate_core.readers.cells.ids import no_one_in_common, places_among, read_unique_ids, refuse_respelled
from surrogate_core.readers.covariates import match_covariates
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.orders.log import OrderLog, read_order_log
from surrogate_core.readers.orders.queries import LONGEST_SPAN, open_ledger
from surrogate_core.readers.orders.starts import from_date, from_first_order
from surrogate_core.readers.orders.states import BLANK
from surrogate_core.readers.orders.traits import like_experiment, moderates_effect, traits_in_log
from surrogate_core.readers.recorded.money import read_margins
from surrogate_core.readers.scored_ids import scored_id_column
from surrogate_core.readers.subscriptions.scoring import read_current_subscribers
from surrogate_core.readers.table import Table, listed

# So small a share of customers without a trait cannot spoil an audience.
FEW_UNKNOWN = 0.02
# A rolling export may fall this far short of the span that the model looks back over.
LEAST_COVERED = 0.9
# Two exports of one log may begin or end fewer days apart than this, since not every day has an order.
SAME_EXPORT_DAYS = 7


@dataclass(frozen=True)
class AsOf:
    exported: str | None = None
    aged: int = 0
    """How many more days the log shows than it did before the test."""


def read_order_customers(
    orders: Source | OrderLog, campaign: Campaign, source: Source | None = None
) -> Customers:
    """The customers listed in `source`, or else all in the log, described as the campaign's were.

    Existing customers are described as of the log's end, and new ones as of their own first order.

    Parameters
    ----------
    orders : DataFrame, path or Query
    campaign : Campaign
        From `read_order_campaign`.
    source : DataFrame, path or Query, optional

    Returns
    -------
    Customers
    """
    choices, enrolment, experiment = campaign.choices, campaign.enrolment, campaign.experiment
    if experiment.subscribers is not None and not isinstance(orders, OrderLog):
        return read_current_subscribers(orders, source, experiment, choices)
    if enrolment is None or choices.order_rules.lookback_days is None:
        raise InputError(f"{experiment.source} was not built from an order log. Score a file of covariates.")
    log = orders if isinstance(orders, OrderLog) else read_order_log(orders, choices, habits=enrolment.habits)
    own = experiment.covariates[list(choices.roles.covariates)]
    assigned = pa.array(experiment.ids, pa.string())
    if source is None:
        ids, given, notes = _everyone(log, campaign, own, assigned)
        known_to, money, left = _margins_of(ids, log, campaign, assigned)
        ids, given, notes = ids[known_to], given[known_to].reset_index(drop=True), notes + left
    else:
        derives = len(own.columns) < len(experiment.covariates.columns)
        table, ids, places = listed_in_log(source, log, choices, assigned if derives else None)
        notes = table.notes
        traits = traits_in_log(log, own, log.customers_of(assigned), choices.formats_of("orders"))
        from_log = [name for name in traits.columns if table.find(name) is None]
        with choices.reading("score") as of_list:
            given = match_covariates(table, levels_of(own.drop(columns=from_log)), of_list.formats)
            money = read_margins(
                table, experiment.money.margin_column, experiment.money.cost_column, of_list.formats
            )
        given[from_log] = traits[from_log].reindex(places).reset_index(drop=True)
    derived = _derived(log, ids, enrolment, choices.order_rules).drop(columns=given.columns, errors="ignore")
    return Customers(ids, like_experiment(experiment, pd.concat([derived, given], axis=1)), notes, money)


def read_model_customers(
    orders: Source,
    source: Source | None,
    like: Template,
    traits: tuple[str, ...],
    enrolment: Enrolment,
    choices: Choices,
) -> tuple[Customers, AsOf]:
    """The same without the test's data. `traits` came from the group list."""
    log = read_order_log(orders, choices, habits=enrolment.habits)
    rules, theirs = choices.order_rules, like.money
    _refuse_shorter(log, enrolment, rules)
    table, ids = None, np.asarray(log.ids.to_numpy(zero_copy_only=False), dtype=object)
    notes = (*_check_dates(log, enrolment, rules), *log.notes)
    places: Ints = np.arange(len(ids))
    if source is not None:
        table, ids, places = listed_in_log(
            source, log, choices, pa.array([], pa.string()) if len(traits) < len(like.levels) else None
        )
        notes += table.notes
    priced = dict.fromkeys(filter(None, [theirs.margin_column, theirs.cost_column]))
    given, lacking = pd.DataFrame(index=pd.RangeIndex(len(ids))), []
    for name, levels in ({name: like.levels[name] for name in traits} | priced).items():
        if table is not None and table.find(name):
            with choices.reading("score") as own:
                given[name] = match_covariates(table, {name: levels}, own.formats)[name]
        elif name in log.traits and (name in enrolment.traits or name in priced):
            owners, cells = log.traits[name]
            values = match_covariates(cells, {name: levels}, choices.formats_of("orders"))[name]
            given[name] = values.set_axis(owners).reindex(places).reset_index(drop=True)
        else:
            lacking.append(name)
    if lacking and (rules.unlisted_customers != "score" or priced.keys() & lacking):
        raise InputError(
            f"The model uses {listed(lacking)}, which the group list gave and {log.name} does not. Add a "
            "file of customers with an id and these columns, or score everyone without them.",
            "customers",
            "unlisted-customers",
        )
    money = (
        read_margins(
            read_table(given.assign(id=ids)), theirs.margin_column, theirs.cost_column, choices.formats
        )
        if priced
        else theirs
    )
    derived = _derived(log, ids, enrolment, rules).drop(columns=list(traits), errors="ignore")
    kinds = {name: float if levels is None else "str" for name, levels in like.levels.items()}
    covariates = pd.concat([derived, given], axis=1).reindex(columns=list(kinds)).astype(kinds)
    aged = (log.end - log.begin) // DAY - days_before_test(enrolment)
    exported = replace(enrolment, log_end=date_text(log.end - 1), ends_midday=log.ends_midday).exported
    return Customers(ids, covariates, notes, money), AsOf(exported, aged * (not enrolment.new_customers))


def days_before_test(enrolment: Enrolment) -> int:
    """Return how many days of the log precede the middle of the test's starts."""
    return (day_of(enrolment.first_start) + day_of(enrolment.last_start)) // 2 - day_of(enrolment.log_begin)


def days_aged(enrolment: Enrolment | None) -> int:
    """Return how many more days its own log shows of the customers to score than of the test's."""
    if enrolment is None or enrolment.new_customers or not enrolment.log_begin:
        return 0
    return day_of(enrolment.log_end) + 1 - day_of(enrolment.log_begin) - days_before_test(enrolment)


def _check_dates(log: OrderLog, enrolment: Enrolment, rules: OrderRules) -> list[str]:
    """Last week's export lies in the same folder as this week's, under much the same name."""
    begin, end = date_text(log.begin), date_text(log.end - 1)
    newer = day_of(end) - day_of(enrolment.log_end)
    if newer <= -SAME_EXPORT_DAYS and rules.log_end is None:
        raise InputError(
            f"{log.name} ends on {end}, but the model was fitted on orders up to {enrolment.log_end}. "
            "Export the orders again, up to today.",
            "log-end",
        )
    notes = [f"{log.name} ends on {end}" + ", and is no newer than the test's orders" * (newer <= 0) + "."]
    if abs(day_of(begin) - day_of(enrolment.log_begin)) >= SAME_EXPORT_DAYS and not enrolment.new_customers:
        notes.append(
            f"It begins on {begin}, and the test's orders on {enrolment.log_begin}. Tenure and first orders "
            "count from there, so the same first day gives truer scores."
        )
    return notes


def _refuse_shorter(log: OrderLog, enrolment: Enrolment, rules: OrderRules) -> None:
    """In a shorter log, every customer would seem to have bought less."""
    shown = day_of(enrolment.last_start) - day_of(enrolment.log_begin)
    needed, days = min(rules.lookback_days or 0, shown), (log.end - log.begin) // DAY
    if days < LEAST_COVERED * needed and not enrolment.new_customers:
        raise InputError(
            f"{log.name} covers {days:,} days, but the model counts each customer's orders over {needed:,}. "
            f"Export all orders since {enrolment.log_begin}."
        )


def listed_in_log(
    source: Source, log: OrderLog, choices: Choices, assigned: pa.Array | None
) -> tuple[Table, Texts, Ints]:
    """The list, its ids and their places in the log. `assigned` is None if nothing comes from the log."""
    table = open_file("score", source, choices)
    column = scored_id_column(table, choices.roles.covariates, choices)
    ids = read_unique_ids(table, column)
    wanted = pa.array(ids, pa.string())
    places = log.customers_of(wanted)
    files = f"{table.name} ({column!r}) and {log.name} ({log.columns.customer!r})"
    refuse_respelled(files, wanted, log.ids, places)
    # One stranger may be a new customer; a whole list of them has other ids.
    strangers = (places == BLANK).all() and len(ids) > 1
    if strangers and assigned is not None and not pc.any(pc.is_in(wanted, assigned)).as_py():
        raise no_one_in_common(files, wanted, log.ids, "score")
    return table, ids, places


def _derived(log: OrderLog, ids: Texts, enrolment: Enrolment, rules: OrderRules) -> pd.DataFrame:
    customer = log.customers_of(pa.array(ids, pa.string()))
    with open_ledger(log, rules, enrolment.in_utc) as ledger:
        if enrolment.new_customers:
            cohort = from_first_order(ledger, customer, enrolment, log.end)
        else:
            cohort = from_date(customer, log.end)
        # Early in a log, only frequent buyers have ordered. In a longer log, everyone would pass for one.
        same_span = enrolment.log_begin and not enrolment.new_customers
        span = days_before_test(enrolment) if same_span else LONGEST_SPAN
        return ledger.covariates(cohort, rules.lookback_days or 0, span)


def _margins_of(
    ids: Texts, log: OrderLog, campaign: Campaign, assigned: pa.Array
) -> tuple[Flags, Recorded, tuple[str, ...]]:
    """Whose margin and cost the group list or else the log gives, and those values."""
    theirs, choices = campaign.experiment.money, campaign.choices
    named = [(theirs.margin_column, theirs.margin), (theirs.cost_column, theirs.cost)]
    own = pd.DataFrame({column: values for column, values in named if column is not None})
    if own.empty:
        return np.ones(len(ids), bool), NOTHING_RECORDED, ()
    wanted = pa.array(ids, pa.string())
    places = places_among(wanted, assigned)
    traits = traits_in_log(log, own, log.customers_of(assigned), choices.formats_of("orders"))
    in_log = traits.reindex(log.customers_of(wanted)).reset_index(drop=True)
    values = own.reindex(places).reset_index(drop=True).fillna(in_log)
    if theirs.margin_column is not None:
        values[theirs.margin_column] = values[theirs.margin_column].where(lambda margin: margin <= 1)
    usable = values >= 0
    known = usable.all(axis=1).to_numpy()
    notes: tuple[str, ...] = ()
    if not known.all():
        who = (
            f"{(~known).sum():,} of the {len(ids):,} customers in {log.name} have no usable "
            f"{listed(values.columns[~usable.all()])} in the experiment or the log"
        )
        if choices.order_rules.unlisted_customers != "leave-out":
            problem = f"{who}. Add it to the log, score a file that has it, or leave them out."
            raise InputError(problem, "score", "unlisted-customers")
        notes = (f"{who}, and are not scored.",)
    margin, cost = (None if column is None else values[column].to_numpy()[known] for column, _ in named)
    return known, Recorded(margin, cost, theirs.margin_column, theirs.cost_column), notes


def _everyone(
    log: OrderLog, campaign: Campaign, own: pd.DataFrame, assigned: pa.Array
) -> tuple[Texts, pd.DataFrame, tuple[str, ...]]:
    """The log's customers, with the group list's covariates from that list or else from the log."""
    ids = np.asarray(log.ids.to_numpy(zero_copy_only=False), dtype=object)
    places = places_among(log.ids, assigned)
    traits = traits_in_log(log, own, log.customers_of(assigned), campaign.choices.formats_of("orders"))
    given = own.reindex(places).reset_index(drop=True).fillna(traits)
    unlisted, rule = places == BLANK, campaign.choices.order_rules.unlisted_customers
    lacking = [name for name in own.columns if name not in traits]
    if not lacking or not unlisted.any():
        return ids, given, ()
    who = f"{unlisted.sum():,} of the {len(ids):,} customers in {log.name} are not in the experiment"
    if rule == "leave-out":
        note = f"{who} and are not scored, since the log lacks {listed(lacking)}."
        return ids[~unlisted], given[~unlisted].reset_index(drop=True), (note,)
    undecided = rule is None and unlisted.mean() > FEW_UNKNOWN
    if needed := [name for name in lacking if undecided and moderates_effect(campaign.experiment, name)]:
        raise AmbiguityError(
            f"{who}, so their {listed(needed)} is unknown, and the effect depends on it. Add it to the "
            "log, or score a file that has it. Otherwise, should they be left out or scored without it?",
            "unlisted-customers",
            needed[0],
            UNLISTED,
        )
    return ids, given, ()
