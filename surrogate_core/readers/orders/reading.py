"""An order log and an assignment list to a campaign."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.campaign import Campaign, Enrolment
from surrogate_core.domain.choices import NONE, UNDECIDED, Choices, OrderColumns, OrderRules
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.arms import split_arms
from surrogate_core.readers.cells.dates import DAY, date_text, moment_text
from surrogate_core.readers.cells.ids import no_one_in_common, refuse_respelled
from surrogate_core.readers.design.draws import ask_about_starts
from surrogate_core.readers.design.settling import timings, with_design
from surrogate_core.readers.files.pairs import open_file, with_sheets
from surrogate_core.readers.files.selection import require_selected_columns
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.guardrails import named_guardrails, require_guardrails, with_guardrails
from surrogate_core.readers.orders.assignments import read_assignments, refuse_swapped
from surrogate_core.readers.orders.coverage import QUIET_GAPS
from surrogate_core.readers.orders.event_counts import event_signals, event_totals
from surrogate_core.readers.orders.events import read_event_log
from surrogate_core.readers.orders.harms import harmful_kinds, listed_guardrails, refunds
from surrogate_core.readers.orders.leftover_arms import ask_about_arms
from surrogate_core.readers.orders.log import OrderLog, read_date, read_order_log
from surrogate_core.readers.orders.queries import Cohort, Ledger, open_ledger
from surrogate_core.readers.orders.starts import PastCohort, common_clock, find_enrolment, past_cohort
from surrogate_core.readers.orders.states import BLANK, State
from surrogate_core.readers.orders.traits import like_experiment, traits_in_log
from surrogate_core.readers.reading import build_experiment, subscription_campaign, without_money
from surrogate_core.readers.recorded.money import money_notes
from surrogate_core.readers.recorded.offers import read_offer, treated_got_more
from surrogate_core.readers.signals import asked_for
from surrogate_core.readers.subscriptions.columns import holds_subscriptions
from surrogate_core.readers.table import listed, unused_notes

USUAL_HORIZON = {"day": 60, "week": 12, "month": 6}
LONG_ENOUGH = {"day": 28, "week": 8, "month": 4}


def read_order_campaign(
    orders: Source | OrderLog,
    assignments: Source,
    choices: Choices = UNDECIDED,
    events: Source | None = None,
    payments: Source | None = None,
) -> Campaign:
    """Count orders or revenue in periods from each customer's start, with a history from the same log.

    `events` are counted in the same periods, as early signals or guardrails. `payments` give the revenue, if
    `orders` holds subscriptions.

    Parameters
    ----------
    orders, assignments : DataFrame, path or Query
        The order log, and the group list with each customer's arm.
    choices : Choices, optional
        Column roles, and answers to the reader's questions.
    events, payments : DataFrame, path or Query, optional

    Returns
    -------
    Campaign
        What `analyze` takes.
    """
    signalled = NONE not in choices.roles.signals
    events = (
        events if signalled or named_guardrails(choices.roles) or choices.roles.sought_guardrails else None
    )
    table = open_file("assignments", assignments, choices)
    # In a list, so that the log's reader can take the only reference and free the text.
    opened = (
        [] if isinstance(orders, OrderLog) else [open_file("orders", orders, choices, (assignments, table))]
    )
    if opened and payments is None:
        require_selected_columns(choices.rows, table, opened[0])
    if opened and (payments is not None or holds_subscriptions(opened[0], choices, as_log=True)):
        if events is not None and signalled:
            raise InputError(f"{opened[0].name} holds subscriptions, and events need an order log.", "events")
        choices = with_sheets(choices, assignments=table.sheet, orders=opened[0].sheet)
        return subscription_campaign(opened[0], table, choices, payments)
    if events is None and asked_for(choices.roles):
        raise InputError("Beside an order log, signals name events. Give the event log.", "events", "signals")
    try:
        with choices.reading("assignments") as own:
            assigned = read_assignments(table, own)
    except InputError:
        if opened:
            refuse_swapped(opened[0], table, replace(choices, formats=choices.formats_of("orders")))
        raise
    split = split_arms(assigned.table, assigned.treatment, choices.arms)
    if (column := assigned.roles.start) and column not in timings(assigned.table, choices):
        ask_about_starts(
            assigned.table, column, assigned.start.local[split.compared], split.treated[split.compared]
        )
    given, choices = choices, replace(choices, roles=assigned.roles, arms=split.arms)
    if not isinstance(log := orders, OrderLog):
        log = read_order_log(opened.pop(), choices, assigned.ids, assigned.table, habits=None)
    choices = with_sheets(choices, assignments=table.sheet, orders=log.sheet)
    rules = choices.order_rules
    customer = log.customers_of(assigned.ids)
    files = f"{assigned.table.name} ({assigned.roles.customer!r}) and {log.name} ({log.columns.customer!r})"
    refuse_respelled(files, assigned.ids, log.ids, customer)
    if (customer == BLANK).all():
        raise no_one_in_common(files, assigned.ids, log.ids, "customer", "order-customer")
    start, in_utc, start_zone = common_clock(log, assigned, customer, split.treated, rules)
    launch = int(start.min())

    with open_ledger(log, rules, in_utc) as ledger:
        observed = np.where(split.compared, ledger.periods_between(start, log.end), 0)
        _refuse_uncovered(log, launch, observed, rules)
        enrolment, trigger = find_enrolment(ledger, customer, start, rules, in_utc)
        keep = observed > 0
        cohort = Cohort(customer[keep], start[keep], trigger[keep], observed[keep])
        ask_about_arms(log.leftovers, cohort, split.treated[keep], len(log.ids), rules)
        horizon, past = _horizon_and_history(ledger, cohort, enrolment, launch, choices)
        limits.CELLS.check(horizon * max(len(start), len(log.ids)), log.name)
        cohort = replace(cohort, periods=np.minimum(cohort.periods, horizon))
        lookback = (
            rules.lookback_days or past.lookback_days or max(1, (int(start.max()) - log.begin) // DAY + 1)
        )

        outcomes = np.full((len(start), int(cohort.periods.max())), np.nan)
        outcomes[keep] = ledger.outcomes(cohort)
        roles = replace(assigned.roles, in_money=rules.measure == "revenue")
        with choices.reading("assignments") as own:
            said = replace(given, formats=own.formats)
            roles, harms, harm_notes = listed_guardrails(
                ledger, cohort, assigned.table, roles, said, split.treated, keep
            )
            offer = read_offer(assigned.table, roles, said, outcomes, split.treated, keep)
            listed_only = build_experiment(assigned.table, offer, split, outcomes, own.formats)
        roles = offer.roles
        experiment = _with_derived(listed_only, ledger.covariates(cohort, lookback), log)
        traits = traits_in_log(log, listed_only.covariates, cohort.customer, choices.formats_of("orders"))
        history = None
        if past.cohort is not None:
            known = traits.reindex(past.cohort.customer).reset_index(drop=True)
            derived = ledger.covariates(past.cohort, lookback).drop(columns=known.columns, errors="ignore")
            covariates = like_experiment(experiment, pd.concat([derived, known], axis=1))
            history = History(
                covariates, ledger.outcomes(past.cohort), source=f"history from {log.name}", derived=True
            )
        reconciliation = ledger.reconcile(cohort, past.cohort)
        lead_in = ledger.lead_in(cohort, experiment.treated)
        experiment = replace(
            experiment,
            order_value=mean_order_value(ledger, launch),
            period_length=rules.period_length,
            launch=date_text(launch),
        )
        experiment, columns, offer_notes = _with_log_money(experiment, ledger, cohort)
        event_notes: list[str] = []
        others: tuple[str, ...] = ()
        if events is not None:
            happened = read_event_log(events, choices, assigned.ids, log, in_utc, start_zone)
            ids, arms = assigned.ids.filter(keep), experiment.treated
            kinds, others = harmful_kinds(happened, roles), happened.kinds
            harms = event_totals(ledger, happened, kinds, ids, cohort) | harms
            if signalled:
                harmful = [kind for own in kinds.values() for kind in own]
                signals, earlier, event_notes = event_signals(
                    ledger, happened, roles.signals, ids, arms, cohort, past.cohort, harmful
                )
                experiment = replace(experiment, signals=signals)
                history = history and replace(history, signals=earlier)
            choices = replace(with_sheets(choices, events=happened.sheet), events=happened.columns)
            event_notes[:0] = happened.notes
        if rules.refunded_orders == "exclude":
            harms = refunds(ledger, cohort, roles) | harms
        require_guardrails(roles, harms, assigned.table, others)
        experiment = with_guardrails(experiment, roles, harms)

    rules = replace(rules, horizon=horizon, lookback_days=lookback)
    written = assigned.start.local[keep]
    enrolment = replace(
        enrolment,
        export=log.export,
        first_start=moment_text(int(written.min())),
        last_start=moment_text(int(written.max())),
        start_column=None if rules.start and rules.start_from != "list" else roles.start,
        start_zone=start_zone,
        log_zone=log.zone,
        log_begin=date_text(log.begin),
        log_end=date_text(log.end - 1),
        ends_midday=log.ends_midday,
        traits=tuple(traits.columns),
        habits=tuple(habit for habit in log.orders.habits if habit.covariate in experiment.covariates),
    )
    unused = {name: why for name, why in assigned.unused.items() if name not in roles.guardrail_columns}
    notes = [
        *assigned.notes,
        *unused_notes(table.name, unused),
        *split.notes,
        *log.notes,
        *_rule_notes(log, rules, enrolment, cohort),
        past.note,
        *offer.notes,
        *offer_notes,
        *money_notes(experiment),
        *event_notes,
        *harm_notes,
    ]
    if too_late := int((split.compared & ~keep).sum()):
        notes.append(f"Left out {too_late:,} customers whose first {rules.period_length} ends after the log.")
    if habitual := list(dict.fromkeys(habit.column for habit in enrolment.habits)):
        notes.append(f"Customers' usual {listed(habitual)} in their earlier orders is among their traits.")
    if enrolment.traits:
        notes.append(
            f"Outside the group list, {listed(enrolment.traits)} is read from a customer's first order."
        )
    if history is not None and (lacking := [name for name in roles.covariates if name not in traits]):
        notes.append(f"The history has no values for {listed(lacking)}, which the log lacks.")
    made = replace(
        choices,
        roles=replace(roles, in_money=assigned.roles.in_money),
        order_columns=columns,
        order_rules=rules,
    )
    campaign = Campaign(experiment, history, reconciliation, tuple(notes), made, enrolment, lead_in=lead_in)
    return with_design(campaign, without_money(assigned.table, roles), split, keep, given)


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
    if clashes := [name for name in experiment.covariates.columns if name in derived]:
        raise InputError(
            f"{experiment.source}: {listed(clashes)} would also be derived from {log.name}. "
            "Rename these columns or leave them out.",
            "ignore",
        )
    return replace(experiment, covariates=pd.concat([derived, experiment.covariates], axis=1))


def mean_order_value(ledger: Ledger, launch: int) -> float | None:
    """From before the campaign where possible, since a discount lowers the amounts."""
    orders = ledger.log.orders
    counted = (orders.state == State.COUNTED) & (orders.final_amount > 0)
    before = counted & (ledger.placed < launch)
    amounts = orders.final_amount[before if before.any() else counted]
    return round(float(amounts.mean()), 2) if len(amounts) else None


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
    if (log.begin - launch) // DAY > QUIET_GAPS * days_between_orders:
        raise InputError(
            f"{covers}, but the campaign starts on {date_text(launch)}. Export orders from before the start."
        )


def _rule_notes(log: OrderLog, rules: OrderRules, enrolment: Enrolment, cohort: Cohort) -> list[str]:
    verb = {"exclude": "left out", "count": "counted"}
    notes = [
        f"Outcomes are {rules.measure} per {rules.period_length} from each customer's start, over a horizon "
        f"of {rules.horizon}. The log ends on {date_text(log.end - 1)}; nothing later is observed yet.",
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


def _with_log_money(
    experiment: Experiment, ledger: Ledger, cohort: Cohort
) -> tuple[Experiment, OrderColumns, tuple[str, ...]]:
    """With the log's columns that were used, and notes. The group list comes before unnamed columns."""
    log, treated = ledger.log, experiment.treated
    columns, offer, orders = log.columns, log.offer, log.orders
    money = replace(
        experiment.money,
        after_discount=offer.after_discount,
        currency=log.currency or experiment.money.currency,
        first_order=ledger.first_amounts(cohort) if columns.amount else None,
    )
    coupons, notes = experiment.coupons_used, []
    unclear = "is not taken for the offer, since the treated did not clearly get more. Name it to use it."
    if orders.discount is not None and (money.discounts is None or columns.discount):
        size = orders.final_amount if columns.amount else np.ones(len(orders.discount))
        given, bought = ledger.totals(cohort, orders.discount, size)
        if columns.discount or treated_got_more(given, bought, treated):
            money, columns = replace(money, discounts=given), replace(columns, discount=offer.discount)
            notes.append(f"the discounts that customers received are added up from {offer.discount!r}.")
        elif given.any():
            notes.append(f"{offer.discount!r} {unclear}")
    if orders.coded is not None and (columns.code or (coupons is None and money.discounts is None)):
        each = orders.coded * 1.0, np.ones(len(orders.coded))
        used, count = ledger.totals(cohort, *each)
        earlier, earlier_count = ledger.totals(cohort, *each, before=True)
        if not columns.code and not treated_got_more(used, count, treated):
            notes += [f"{offer.code!r} {unclear}"] * bool(used.any())
        elif not columns.code and treated_got_more(earlier, earlier_count, treated):
            notes.append(f"{offer.code!r} marks the treated before the start too, so it does not show use.")
        else:
            coupons, columns = used, replace(columns, code=offer.code)
            notes.append(f"each order with a value in {offer.code!r} counts as one coupon used.")
    experiment = replace(experiment, money=money, coupons_used=coupons)
    return experiment, columns, tuple(f"{log.name}: {note}" for note in notes)
