"""How the files were read, in plain sentences. Each names the keys of the description that change it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surrogate_core.checks.past import CONTROLS
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import ENCODINGS, Choices
from surrogate_core.estimation.coverage import MIN_HISTORY, choose_horizon, history_reach, usable_periods
from surrogate_core.project.description import Description
from surrogate_core.project.overview import Overview, arm_means
from surrogate_core.readers.files.pairs import FILE_NAMES
from surrogate_core.readers.period_names import whole_run
from surrogate_core.report.formatting import counted, in_currency, joined, number
from surrogate_core.report.names import aim, outcome_noun
from surrogate_core.report.questions import outcome_words, totals_sentence

_SHOWN_BEFORE, _SHOWN_AFTER = 4, 8
# A split this far from the plan is worth a look, whether or not the check will flag it.
_SPLIT_GAP = 0.02
_FORMAT_WORDS = {
    "running-totals": "periods that never fall are running totals",
    "own-values": "each period holds its own value",
    "point": "a decimal point",
    "comma": "a decimal comma",
    "day-first": "the day before the month",
    "month-first": "the month before the day",
    "zero": "every blank period as 0",
    "zero-between": "blanks before a filled period as 0",
    "unobserved": "a blank as the end of a customer's record",
}

_AUDIENCES = {
    "new": "New subscribers entered the test as they signed up,",
    "existing": "Existing subscribers entered the test",
    "former": "Former subscribers entered the test",
    "prospects": "Customers who had never subscribed entered the test",
}


@dataclass(frozen=True)
class Statement:
    topic: str
    sentence: str
    """Plain text, which may quote users' text."""
    keys: tuple[str, ...] = ()
    matters: bool = False
    """It is doubtful or unusual here, or it would turn the advice round if it were wrong."""


def statements(campaign: Campaign, description: Description) -> tuple[Statement, ...]:
    return tuple(filter(None, (state(campaign, description) for state in _STATEMENTS)))


def opening_sentence(campaign: Campaign) -> str:
    """What the test shows before any model."""
    overview = Overview.of(experiment := campaign.experiment)
    timed = experiment.periods > 1 or experiment.period_length
    span = f" over {counted(experiment.periods, experiment.period_noun)}" if timed else ""
    size, noun = abs(overview.gap), outcome_words(overview)
    gap = in_currency(size, overview.currency) if overview.in_money else number(size, 2)
    change = "more" if overview.gap >= 0 else "less" if overview.in_money else "fewer"
    return (
        f"Among {counted(overview.customers, 'customer')}, those sent an offer averaged {gap} {change} {noun}"
        f"{span} than those left alone, before any allowance for chance."
    )


def is_unfinished(campaign: Campaign, description: Description) -> bool:
    """Whether part of the horizon will have to be forecast."""
    experiment = campaign.experiment
    return usable_periods(experiment.outcomes, experiment.treated) < _horizon_used(campaign, description)


def by_period_lines(campaign: Campaign) -> list[str]:
    """The chart of both arms for a terminal: a row of figures for each, with a bar at the start."""
    experiment, means = campaign.experiment, arm_means(campaign.experiment)[:, :_SHOWN_AFTER]
    before = np.empty((2, 0)) if campaign.lead_in is None else campaign.lead_in[:, -_SHOWN_BEFORE:]
    if (both := np.hstack([before, means])).shape[1] == 1:
        return []
    noun, earlier = experiment.period_noun, before.shape[1]
    largest = number(float(np.nanmax(np.abs(both))))
    style = f">{len(largest) + 1},.{len(largest.partition('.')[2])}f"
    span = (
        f"the last {earlier} before the start | " * bool(earlier) + f"the first {means.shape[1]} of the test"
    )
    lines = [f"{outcome_noun(experiment).capitalize()} per customer, by {noun} ({span}):"]
    for arm, values in zip(("Control", "Treated"), both, strict=True):
        cells = [format(value, style) for value in values]
        lines.append(" ".join([arm, *cells[:earlier], *[" |"] * bool(earlier), *cells[earlier:]]))
    return lines


def _totals(campaign: Campaign, description: Description) -> Statement:
    keys: tuple[str, ...] = (
        ("amount-unit",) if campaign.enrolment and campaign.choices.order_columns.amount else ()
    )
    if (test := campaign.experiment.subscribers) is not None and test.price_column:
        keys = ("price-unit",)
    sentence = totals_sentence(Overview.of(campaign.experiment)).removesuffix(".")
    return Statement("Totals", f"{sentence}, before any allowance for chance.", keys)


def _customer(campaign: Campaign, description: Description) -> Statement | None:
    choices = campaign.choices
    if choices.roles.treatment is None:
        return None
    if choices.roles.customer is None:
        sentence = "There is no id column, so the rows are numbered from 1."
        return Statement("Customer", sentence, ("customer",), matters=True)
    sentence = f"Customers are identified by {choices.roles.customer!r}"
    if campaign.enrolment is None:
        return Statement("Customer", f"{sentence}.", ("customer",))
    sentence += f" in the group list and by {choices.order_columns.customer!r} in the orders."
    return Statement("Customer", sentence, ("customer", "order-customer"))


def _control(campaign: Campaign, description: Description) -> Statement:
    experiment, arms, column = campaign.experiment, campaign.choices.arms, campaign.choices.roles.treatment
    control, treated = counted(experiment.n_control, "customer"), f"{experiment.n_treated:,}"
    if experiment.offers:
        sizes = [
            f"{experiment.given(place).sum():,} got {label!r}"
            for place, label in enumerate(experiment.offers)
        ]
        label = "" if arms.control is None else f" with {arms.control!r} in column {column!r}"
        sentence = f"The {control}{label} were left alone. Of the others, {joined(sizes)}."
    elif arms.control is None or arms.treated is None:
        sentence = f"{control} were left alone, and {treated} were treated."
    else:
        sentence = (
            f"The {control} with {arms.control!r} in column {column!r} were left alone. "
            f"The {treated} with {arms.treated!r} were treated."
        )
    return Statement("Control", sentence, ("treatment", "control", "treated"), matters=True)


def _randomized(campaign: Campaign, description: Description) -> Statement:
    experiment, design = campaign.experiment, campaign.experiment.design
    sentence = "Customers were drawn one by one"
    if design.cluster is not None:
        groups = counted(len(design.units(len(experiment))), "whole group")
        sentence = f"{groups} of {design.cluster_column!r} were drawn, which widens every range"
    if design.stratum is not None:
        columns = joined([repr(name) for name in design.stratum_columns])
        sentence += f". The split changed with {columns}, so the arms are compared within each wave"
    unusual = design.cluster is not None or design.stratum is not None
    return Statement("Draw", f"{sentence}.", ("cluster-column", "wave-column"), unusual)


def _split(campaign: Campaign, description: Description) -> Statement:
    experiment, design = campaign.experiment, campaign.experiment.design
    found, planned = experiment.treated[design.units(len(experiment))].mean(), experiment.planned_share
    sentence = f"The plan is taken to have been {100 * planned:.3g}% treated, and the data has {found:.1%}."
    if design.planned_share is None and design.stratum is not None:
        sentence = f"Over all waves, {found:.1%} were treated."
    sentence += " If the plan was another, say so: a gap means lost rows."
    return Statement("Split", sentence, ("planned-share",), bool(abs(found - planned) > _SPLIT_GAP))


def _direction(campaign: Campaign, description: Description) -> Statement:
    experiment = campaign.experiment
    return Statement(
        "Goal", f"The aim is {aim(experiment)}.", ("lower-is-better",), experiment.lower_is_better
    )


def _subscriptions(campaign: Campaign, description: Description) -> Statement | None:
    if (test := campaign.experiment.subscribers) is None:
        return None
    ends = " or else ".join(map(repr, test.end_columns)) or "the end of their term"
    sentence = f"Subscriptions run from {test.start_column!r} to {ends}. They are known up to {test.last_day}"
    if campaign.choices.order_rules.log_end is None:
        sentence += ", as the file's dates show"
    return Statement(
        "Export", f"{sentence}.", ("subscription-start", "subscription-end", "log-end"), matters=True
    )


def _start(campaign: Campaign, description: Description) -> Statement | None:
    if (test := campaign.experiment.subscribers) is not None:
        days = dict.fromkeys([test.first_start, test.last_start])
        when = f"{'between' if len(days) > 1 else 'on'} {' and '.join(days)}"
        return Statement(
            "Start",
            f"{_AUDIENCES[test.audience]} {when}.",
            ("audience", "start-column", "start"),
            matters=True,
        )
    if (enrolment := campaign.enrolment) is None:
        return None
    # A project of an earlier release recorded the rule, but not the dates.
    given = campaign.choices.order_rules.start
    first, last = enrolment.first_start or given, enrolment.last_start or given
    column = enrolment.start_column or (None if given else campaign.choices.roles.start)
    origin = f"as column {column!r} of the group list says" if column else "as entered"
    if first is None:
        sentence = f"Customers start {origin}."
    elif first == last:
        sentence = f"Everyone starts on {first}, {origin}."
    else:
        sentence = f"Customers start between {first} and {last}, {origin}."
    return Statement("Start", sentence, ("start-column", "start"), matters=True)


def _zone(campaign: Campaign, description: Description) -> Statement | None:
    if (enrolment := campaign.enrolment) is None:
        return None
    zones = {"order times": enrolment.log_zone, "starts": enrolment.start_zone}
    stated = [f"{what} are in {zone}" for what, zone in zones.items() if zone]
    if not stated:
        sentence = "No time zone is stated, so orders and starts are taken to be on the same clock."
    else:
        rest = [f"{what} are compared as written" for what, zone in zones.items() if not zone]
        sentence = f"The {', and the '.join(stated + rest)}."
    return Statement("Zone", sentence, ("log-zone", "start-zone"), matters=len(stated) == 1)


def _source(campaign: Campaign, description: Description) -> Statement | None:
    if (enrolment := campaign.enrolment) is None or enrolment.log_begin is None:
        return None
    known = f"is recognised as {enrolment.export}, and " if enrolment.export else ""
    sentence = f"The log {known}covers {enrolment.log_begin} to {enrolment.log_end}."
    return Statement("Orders", sentence, ("order-time", "log-end"))


def _outcome(campaign: Campaign, description: Description) -> Statement:
    roles, rules = campaign.choices.roles, campaign.choices.order_rules
    observed = counted(campaign.experiment.periods, campaign.experiment.period_noun)
    if (test := campaign.experiment.subscribers) is not None:
        if test.payments:
            sentence = f"Revenue is added up from {test.payments}. That covers {observed} from the start."
            return Statement(
                "Outcome", sentence, ("order-amount", "order-time", "refunded-orders"), matters=True
            )
        what = (
            f"Revenue is each month's payment of {test.price_column!r}"
            if test.price_column
            else "Paid months are counted"
        )
        sentence = f"{what}, until the cancellation. That covers {observed} from the start."
        return Statement(
            "Outcome", sentence, ("subscription-price", "subscription-interval", "price-per"), matters=True
        )
    if campaign.enrolment is not None:
        amount = campaign.choices.order_columns.amount
        what = "Orders are counted" if rules.measure == "orders" else f"Revenue is added up from {amount!r}"
        refunds = "left out" if rules.refunded_orders == "exclude" else "included"
        sentence = f"{what}, with refunds {refunds}. That covers {observed} from the start."
        return Statement("Outcome", sentence, ("measure", "order-amount", "refunded-orders"), matters=True)
    if roles.period is not None:
        sentence = f"It is column {roles.outcomes[0]!r}, with a row for each {roles.period!r}: {observed}."
    elif len(roles.outcomes) == 1:
        sentence = f"It is column {roles.outcomes[0]!r}, measured once."
    elif roles.outcomes:
        sentence = f"It is in {_columns(roles.outcomes)}: {observed} observed."
    else:
        sentence = f"It is observed for {observed}."
    return Statement("Outcome", sentence, ("outcome", "period-column"), matters=True)


def _signals(campaign: Campaign, description: Description) -> Statement | None:
    experiment, roles, events = campaign.experiment, campaign.choices.roles, campaign.choices.events
    keys: tuple[str, ...] = ("signals",)
    if description.files.events:
        keys += ("event-name", "event-customer", "event-time", "event-zone")
    if not experiment.signals:
        early = experiment.periods < _horizon_used(campaign, description)
        possible = early and description.files.experiment and experiment.subscribers is None
        if not (possible or roles.signals or roles.signal_columns or description.files.events):
            return None
        return Statement("Signals", "No early signals, such as weekly visits, are used.", keys)
    noun, by_span = experiment.period_noun, defaultdict(list)
    for name, values in experiment.signals.items():
        last = values.shape[1]
        once = last == 1 or not (events.time or np.nan_to_num(values[:, :-1]).any())
        by_span[f"after {noun} {last}" if once else f"in {noun}s 1 to {last}"].append(repr(name))
    spans = "; ".join(f"{joined(names)} {span}" for span, names in by_span.items())
    what = "Events are counted as early signals, and" if events.time else "Early signals"
    return Statement("Signals", f"{what} help to forecast the outcome: {spans}.", keys, matters=True)


def _guardrails(campaign: Campaign, description: Description) -> Statement | None:
    if names := campaign.experiment.guardrails:
        sentence = f"The offer should not raise {joined([repr(name) for name in names])}."
    elif description.files.experiment or description.files.orders:
        sentence = "No harm, such as unsubscribes, is watched for."
    else:
        return None
    return Statement("Guardrails", sentence, ("guardrail",), matters=bool(names))


def _unit(campaign: Campaign, description: Description) -> Statement:
    per = (
        ""
        if campaign.experiment.periods == 1 and not campaign.enrolment
        else f" and {campaign.experiment.period_noun}"
    )
    if campaign.experiment.in_money:
        sentence = f"The outcome is money per customer{per}, so no order value multiplies it."
    else:
        sentence = f"The outcome is a count per customer{per}. The value of one turns it into money."
    if campaign.experiment.subscribers is not None:
        return Statement("Unit", sentence)
    if campaign.enrolment is not None:
        return Statement("Unit", sentence, ("period-length",))
    unnamed = per and (description.economics.period_unit or not campaign.experiment.period_length)
    return Statement("Unit", sentence, ("in-money", "period-unit") if unnamed else ("in-money",))


def _horizon(campaign: Campaign, description: Description) -> Statement:
    horizon = _horizon_used(campaign, description)
    observed = usable_periods(campaign.experiment.outcomes, campaign.experiment.treated)
    sentence = f"Results are totals over {counted(horizon, campaign.experiment.period_noun)}"
    if horizon == _longest(campaign) == 1 and not campaign.experiment.period_length:
        sentence = "The outcome was measured once, so there is nothing to forecast."
    elif horizon > _longest(campaign):
        sentence += f", but the data as read covers only {_longest(campaign)}."
    elif observed < horizon:
        sentence += f": {observed} observed, and {horizon - observed} forecast from past customers."
    elif observed > horizon:
        sentence += f". The last {observed - horizon} observed are left out."
    else:
        sentence += ", with nothing to forecast."
    return Statement("Horizon", sentence, ("horizon",), matters=observed != horizon)


def _history(campaign: Campaign, description: Description) -> Statement:
    history, read = campaign.history, campaign.choices.history
    keys: tuple[str, ...] = ("audience", "history-cutoff")
    if campaign.enrolment is None:
        keys = ("history-outcome", "history-period-column", "history-customer", "history-units")
        keys = keys if description.files.history else ()
    if campaign.experiment.subscribers is not None and not read.outcomes:
        keys = ("history-cutoff",)
    instead = f"The control group shows how early {campaign.experiment.period_noun}s predict later ones."
    if history is None:
        if read.units == "other":
            return Statement(
                "History", f"It is in other units, and is left out. {instead}", keys, matters=True
            )
        single = campaign.experiment.periods == 1
        return Statement("History", "There is none." + f" {instead}" * (not single), keys)
    where = f" in {_columns(read.outcomes)}" if read.outcomes else ""
    span = counted(history.periods, campaign.experiment.period_noun)
    holds = f"{counted(len(history), 'past customer')} over {span}{where}"
    source = "The order log" if campaign.enrolment else history.source
    lent = history.source == CONTROLS
    sentence = f"The past campaigns' control groups give {holds}." if lent else f"{source} has {holds}."
    if len(history) < MIN_HISTORY:
        sentence += f" It takes {MIN_HISTORY}, so they are not used. {instead}"
    elif history_reach(history) < _horizon_used(campaign, description):
        sentence += f" That falls short of the horizon, so they are not used. {instead}"
    return Statement("History", sentence, keys, matters=sentence.endswith(instead))


def _formats(campaign: Campaign, description: Description) -> Statement | None:
    files = [file for file in FILE_NAMES if file != "score" and getattr(description.files, file)]
    said = {file: _format_words(campaign.choices, file) for file in files}
    sentences = [
        f"For {FILE_NAMES[file]}: {joined([*words.values()])}." for file, words in said.items() if words
    ]
    keys = tuple(f"{file}-{option}" for file, words in said.items() for option in words)
    if not keys:
        return None
    with_periods = ("experiment", "history")
    keys = tuple(key for key in keys if key.startswith(with_periods) or not key.endswith("-periods"))
    return Statement("Files", " ".join(sentences), keys, matters=True)


def _format_words(choices: Choices, file: str) -> dict[str, str]:
    formats, sheets = choices.formats_of(file), getattr(choices.file_formats, file).sheets
    answers = {
        "decimal": formats.decimal,
        "date-order": formats.date_order,
        "blank-periods": formats.blank_periods,
        "rising-periods": formats.rising_periods,
    }
    sheet = {"sheet": f"sheet {sheets[0]!r}"} if sheets else {}
    text = {"encoding": f"{ENCODINGS[formats.encoding]} text"} if formats.encoding else {}
    return sheet | text | {option: _FORMAT_WORDS[answer] for option, answer in answers.items() if answer}


def _longest(campaign: Campaign) -> int:
    return choose_horizon(campaign.experiment, campaign.history, None)


def _horizon_used(campaign: Campaign, description: Description) -> int:
    return description.settings.horizon or _longest(campaign)


def _columns(names: tuple[str, ...]) -> str:
    if len(names) > 2 and whole_run(names):
        return f"columns {names[0]!r} to {names[-1]!r}"
    return f"column{'s' * (len(names) > 1)} {joined([repr(name) for name in names])}"


_STATEMENTS: tuple[Callable[[Campaign, Description], Statement | None], ...] = (
    _totals,
    _formats,
    _source,
    _subscriptions,
    _customer,
    _control,
    _randomized,
    _split,
    _start,
    _zone,
    _outcome,
    _unit,
    _signals,
    _guardrails,
    _direction,
    _horizon,
    _history,
)
