"""An order log and an assignment list to a campaign, and the same log to customers to be scored."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.campaign import Campaign, Enrolment
from surrogate_core.domain.choices import UNDECIDED, Choices, OrderRules, Roles
from surrogate_core.domain.cohorts import Customers, Experiment, History, levels_of
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.arms import split_arms
from surrogate_core.readers.cells.dates import DAY, date_text
from surrogate_core.readers.cells.ids import matching_keys, read_unique_ids
from surrogate_core.readers.covariates import match_covariates
from surrogate_core.readers.design.settling import with_design
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.orders.assignments import Assignments, read_assignments
from surrogate_core.readers.orders.lines import BLANK, State
from surrogate_core.readers.orders.log import OrderLog, read_date, read_order_log
from surrogate_core.readers.orders.queries import COVARIATES, Cohort, Ledger, open_ledger
from surrogate_core.readers.orders.starts import (
    PastCohort,
    find_enrolment,
    from_date,
    from_first_order,
    past_cohort,
)
from surrogate_core.readers.reading import build_experiment
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.table import listed

USUAL_HORIZON = {"day": 60, "week": 12, "month": 6}
LONG_ENOUGH = {"day": 28, "week": 8, "month": 4}
QUIET_DAYS = 14


def read_order_campaign(
    orders: Source | OrderLog, assignments: Source, choices: Choices = UNDECIDED
) -> Campaign:
    """Count orders or revenue in periods from each customer's start, with a history from the same log."""
    assigned = read_assignments(assignments, choices)
    split = split_arms(assigned.table, assigned.treatment, choices.arms)
    log = orders if isinstance(orders, OrderLog) else read_order_log(orders, choices, assigned.ids)
    rules = choices.order_rules
    customer = log.customers_of(assigned.ids)
    _refuse_other_ids(log, assigned, customer)
    in_utc = log.orders.offset is not None and assigned.start.offset is not None
    start = assigned.start.in_utc() if in_utc else assigned.start.local
    if log.dates_only:
        # An order on the day of the start may have followed it, so it must not become a covariate.
        start = start // DAY * DAY
    launch = int(start.min())

    with open_ledger(log, rules, in_utc) as ledger:
        observed = np.where(split.compared, ledger.periods_between(start, log.end), 0)
        _refuse_uncovered(log, launch, observed, rules)
        enrolment, trigger = find_enrolment(ledger, customer, start, rules, in_utc)
        keep = observed > 0
        cohort = Cohort(customer[keep], start[keep], trigger[keep], observed[keep])
        horizon, past = _horizon_and_history(ledger, cohort, enrolment, launch, choices)
        limits.CELLS.check(horizon * max(len(start), len(log.ids)), log.name)
        cohort = replace(cohort, periods=np.minimum(cohort.periods, horizon))
        lookback = (
            rules.lookback_days or past.lookback_days or max(1, (int(start.max()) - log.begin) // DAY + 1)
        )

        outcomes = np.full((len(start), int(cohort.periods.max())), np.nan)
        outcomes[keep] = ledger.outcomes(cohort)
        roles = replace(assigned.roles, in_money=rules.measure == "revenue")
        listed_only = build_experiment(assigned.table, roles, split, outcomes, choices.formats)
        experiment = _with_derived(listed_only, ledger.covariates(cohort, lookback), log)
        history = None
        if past.cohort is not None:
            covariates = _like(experiment, ledger.covariates(past.cohort, lookback))
            history = History(
                covariates, ledger.outcomes(past.cohort), source=f"history from {log.name}", derived=True
            )
        reconciliation = ledger.reconcile(cohort, past.cohort)
        experiment = replace(experiment, order_value=_order_value(ledger, launch))

    rules = replace(rules, horizon=horizon, lookback_days=lookback)
    notes = [
        *assigned.notes,
        *split.notes,
        *log.notes,
        *_rule_notes(log, rules, enrolment, cohort),
        past.note,
    ]
    if too_late := int((split.compared & ~keep).sum()):
        notes.append(f"Left out {too_late:,} customers whose first {rules.period_length} ends after the log.")
    if history is not None and roles.covariates:
        notes.append(f"The history has no values for {listed(roles.covariates)}, which the log lacks.")
    made = replace(choices, roles=assigned.roles, order_columns=log.columns, order_rules=rules)
    campaign = Campaign(experiment, history, reconciliation, tuple(notes), made, enrolment)
    return with_design(campaign, assigned.table, split, keep, choices)


def read_order_customers(
    orders: Source | OrderLog, campaign: Campaign, source: Source | None = None
) -> Customers:
    """The customers listed in `source`, or else all in the log, described as the campaign's were.

    Existing customers are described as of the log's end, and new ones as of their own first order.
    """
    choices, enrolment, experiment = campaign.choices, campaign.enrolment, campaign.experiment
    if enrolment is None or choices.order_rules.lookback_days is None:
        raise InputError(f"{experiment.source} was not built from an order log. Score a file of covariates.")
    log = orders if isinstance(orders, OrderLog) else read_order_log(orders, choices)
    own = experiment.covariates[list(choices.roles.covariates)]
    notes: tuple[str, ...] = ()
    if source is None:
        ids = np.asarray(log.ids.to_numpy(zero_copy_only=False), dtype=object)
        places = pc.index_in(log.keys, matching_keys(pa.array(experiment.ids, pa.string())))
        given = own.reindex(places.fill_null(BLANK).to_numpy()).reset_index(drop=True)
    else:
        table = read_table(source, choices.formats)
        notes = table.notes
        named = Roles(customer=table.find(choices.roles.customer or ""))
        column = suggest_roles(table, named, assignments=True).customer
        if column is None:
            raise InputError(
                f"{table.name}: there is no column {choices.roles.customer!r} with the customers' ids."
            )
        ids, given = read_unique_ids(table, column), match_covariates(table, levels_of(own), choices.formats)
    customer = log.customers_of(pa.array(ids, pa.string()))
    with open_ledger(log, choices.order_rules, enrolment.in_utc) as ledger:
        if enrolment.new_customers:
            cohort = from_first_order(ledger, customer, enrolment, log.end)
        else:
            cohort = from_date(customer, log.end)
        derived = ledger.covariates(cohort, choices.order_rules.lookback_days)
    derived = derived.drop(columns=given.columns, errors="ignore")
    return Customers(ids, _like(experiment, pd.concat([derived, given], axis=1)), notes)


def _horizon_and_history(
    ledger: Ledger, cohort: Cohort, enrolment: Enrolment, launch: int, choices: Choices
) -> tuple[int, PastCohort]:
    rules, observed = choices.order_rules, int(np.quantile(cohort.periods, 0.5, method="higher"))
    length, cutoff = rules.period_length, None
    if rules.history_cutoff is not None:
        cutoff = int(read_date(rules.history_cutoff, "history-cutoff", choices.formats).local[0])
    if rules.horizon is not None:
        horizons = [rules.horizon]
    else:
        horizons = [observed] if observed >= LONG_ENOUGH[length] else [USUAL_HORIZON[length], observed]
    limits.PERIODS.check(horizons[0], ledger.log.name)
    _, first_time = ledger.first_orders()
    if not enrolment.new_customers and (first_time[cohort.customer] >= cohort.start).all():
        note = "No assigned customer ordered before the start, so the log holds no comparable history."
        return horizons[-1], PastCohort(None, note)
    for horizon in horizons:
        past = past_cohort(ledger, enrolment, launch, horizon, length, cutoff)
        if past.cohort is not None:
            break
    return horizon, past


def _with_derived(experiment: Experiment, derived: pd.DataFrame, log: OrderLog) -> Experiment:
    if derived["recency_days"].isna().all():
        return experiment
    if clashes := [name for name in experiment.covariates.columns if name in COVARIATES]:
        raise InputError(
            f"{experiment.source}: {listed(clashes)} would also be derived from {log.name}. "
            "Rename these columns or leave them out.",
            "ignore",
        )
    return replace(experiment, covariates=pd.concat([derived, experiment.covariates], axis=1))


def _like(experiment: Experiment, covariates: pd.DataFrame) -> pd.DataFrame:
    return covariates.reindex(columns=experiment.covariates.columns).astype(experiment.covariates.dtypes)


def _order_value(ledger: Ledger, launch: int) -> float | None:
    """From before the campaign where possible, since a discount lowers the amounts."""
    orders = ledger.log.orders
    counted = (orders.state == State.COUNTED) & (orders.final_amount > 0)
    before = counted & (ledger.placed < launch)
    amounts = orders.final_amount[before if before.any() else counted]
    return round(float(amounts.mean()), 2) if len(amounts) else None


def _refuse_other_ids(log: OrderLog, assigned: Assignments, customer: Ints) -> None:
    """Ids that fail to match would pass for customers who never ordered."""
    files = f"{assigned.table.name} ({assigned.roles.customer!r}) and {log.name} ({log.columns.customer!r})"
    unmatched = assigned.ids.filter(customer == BLANK)
    spare = np.ones(len(log.keys), dtype=bool)
    spare[customer[customer != BLANK]] = False
    loose, loose_log = (pc.utf8_ltrim(pc.utf8_lower(ids), "0") for ids in (unmatched, log.keys.filter(spare)))
    twins = pc.index_in(loose, loose_log)
    if twins.null_count < len(twins):
        found = twins.is_valid()
        mine, theirs = unmatched.filter(found)[0], log.ids.filter(spare)[twins.filter(found)[0].as_py()]
        count = len(twins) - twins.null_count
        # Among many case-sensitive ids, a few differ only in case by chance.
        if count > 0.01 * len(unmatched):
            raise InputError(
                f"{files}: {count:,} ids differ only in leading zeros or case, such as {mine.as_py()!r} and "
                f"{theirs.as_py()!r}. Export both files with the ids as text, spelled alike."
            )
    if len(unmatched) == len(customer):
        raise InputError(
            f"{files} have no customer in common: one has {listed(assigned.ids[:2].to_pylist())}, the other "
            f"{listed(log.ids[:2].to_pylist())}. Choose matching columns.",
            "customer",
            "order-customer",
        )


def _refuse_uncovered(log: OrderLog, launch: int, observed: Ints, rules: OrderRules) -> None:
    covers = f"{log.name} covers {date_text(log.begin)} to {date_text(log.end - 1)}"
    if not observed.any():
        raise InputError(
            f"{covers}, which holds no whole {rules.period_length} after the start on {date_text(launch)}. "
            "Check the start, export later orders or use shorter periods.",
            "period-length",
        )
    # A busy log that begins late was cut; a quiet one may just have had no order yet.
    days_between_orders = (log.end - log.begin) / DAY / len(log.orders.placed)
    if (log.begin - launch) // DAY > QUIET_DAYS * days_between_orders:
        raise InputError(
            f"{covers}, but the campaign starts on {date_text(launch)}. Export orders from before the start."
        )


def _rule_notes(log: OrderLog, rules: OrderRules, enrolment: Enrolment, cohort: Cohort) -> list[str]:
    verb = {"exclude": "left out", "count": "counted"}
    notes = [
        f"Outcomes are {rules.measure} per {rules.period_length} from each customer's start, over a horizon "
        f"of {rules.horizon}. The log ends on {date_text(log.end - 1)}; later periods are not yet observed.",
        f"Refunded orders are {verb[rules.refunded_orders]}, cancelled orders {verb[rules.cancelled_orders]} "
        f"and failed payments {verb[rules.failed_orders]}.",
        f"The campaign is read as one for {'new' if enrolment.new_customers else 'existing'} customers. "
        f"Prior orders and spend cover the {rules.lookback_days:,} days before each start.",
    ]
    if triggers := int((cohort.trigger != BLANK).sum()):
        notes.append(
            f"For {triggers:,} customers the order at the start enrolled them, and is not an outcome."
        )
    if absent := int((cohort.customer == BLANK).sum()):
        notes.append(f"{absent:,} assigned customers have no order in the log and stay, with zeros.")
    return notes
