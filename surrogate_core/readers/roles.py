"""Suggest what each column is for."""

import re
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.choices import MONEY_ROLES, SPECIAL_ROLES, UNDECIDED, Formats, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.arms import MOST_ARMS, arm_labels, is_flag, names_untreated, only_one_arm
from surrogate_core.readers.cells.numbers import GAPS, is_one_of, looks_numeric, matches, try_numbers
from surrogate_core.readers.covariates import column_kind, predates_start
from surrogate_core.readers.design import clusters
from surrogate_core.readers.design.chances import may_be_chance
from surrogate_core.readers.design.names import words_of
from surrogate_core.readers.design.namesakes import predates_outcome
from surrogate_core.readers.files.layout import UNNAMED
from surrogate_core.readers.id_columns import id_rank, likeliest_id
from surrogate_core.readers.period_names import THROUGH, likeliest_runs, period_runs
from surrogate_core.readers.table import Table, distinct, listed, name_key, once_a_table, same_values
from surrogate_core.readers.totals import parts_of

CUSTOMER_NAMES = (
    *("customer_id", "user_id", "client_id", "cust_id", "member_id", "subscriber_id", "account_id"),
    *("contact_id", "visitor_id", "user_pseudo_id", "customer_number", "customer_no"),
)
OTHER_CUSTOMER_NAMES = ("customer", "email", "customer_email", "email_address", "user")
TREATMENT_NAMES = (
    *("treatment", "treated", "is_treated", "treat", "arm", "variant", "variation", "variation_id"),
    *("assignment", "treatment_group", "test_group", "experiment_group", "ab_group"),
)
START_NAMES = (
    *("start", "start_date", "start_time", "started_at", "assigned_at", "assigned_on", "assigned"),
    *("assignment_date", "enrolled_at", "enrolled", "enrolment_date", "enrollment_date", "sent_at"),
    *(
        "send_date",
        "campaign_start",
        "timestamp",
        "treatment_date",
        "sent_on",
        "sent_date",
        "startdatum",
        "date",
    ),
)
GROUP_NAMES = ("group", "segment", "cohort", "condition", "cell", "bucket", "campaign", "offer", "gruppe")
_OUTCOME_NAMES = (
    *("outcome", "value", "y", "response", "visit", "visits", "visited", "conversion", "conversions"),
    *("converted", "purchase", "purchases", "purchased", "orders", "spend", "revenue", "sales", "amount"),
    "profit",
)
_RESPONSE_NAMES = ("opened", "clicked", "redeemed", "coupon_used", "churned", "unsubscribed", "outcome")
_PERIOD_NAMES = (
    *("period", "week", "month", "day", "period_number", "week_number", "month_number"),
    *("periode", "woche", "monat", "semaine", "mois", "semana", "mes"),
)
_ARM_FLAG = re.compile(
    r"(is|in)?(global)?(control|h[oe]ld(out|back)|withheld|untreated|nottreated|kontroll)(group|gruppe)?(flag|yn)?"
)
_MONEY = re.compile(r"revenue|spend|sales|amount|profit|gmv|umsatz|[$€£]", re.IGNORECASE)
_PERSONAL = re.compile(
    r"(customer|user|contact|billing|shipping|first|last|full|sur|given|family)?"
    r"(name|email(address)?|(tele)?phone(number)?|address\d?|street)|index|row(number)?"
)
_ID = re.compile(r"(?i:(^|[\W_])(id|uuid|guid))$|[a-z](Id|ID)$")
_CODE = re.compile(
    rf"{clusters.PLACES}|no|nr|number|code|id|channel|segment|group|type|category|tier|plan|department|source"
)
_GROUP = re.compile(
    r"^(zip|post ?code|plz|district|store|region)$|"
    rf"\b({clusters.PLACES}|postal|segment|channel) (id|code|no|nr)$"
)
_GROUP_SIZE = 10
# These are as often last year's as the campaign's.
_EITHER_SIDE = ("visits", "purchases", "orders", "spend", "revenue", "sales", "amount", "profit", "value")
_MANY_VALUES = 50
ID_LIKE = "it looks like a name or an id"


@dataclass(frozen=True)
class LeftOut:
    column: str
    reason: str


def suggest_roles(table: Table, given: Roles = UNDECIDED.roles, *, assignments: bool = False) -> Roles:
    """Fill in the roles that `given` leaves empty. One that cannot be told stays empty.

    An assignment list has a start date in place of outcomes.
    """
    roles = _as_named_in(table, given)

    def free(*names: str) -> str | None:
        return table.first_of(names, skip=taken_columns(roles) | set(roles.covariates))

    special: dict[str, Any] = {role: getattr(roles, role) or free(role) for role in SPECIAL_ROLES}
    roles = replace(roles, **special)
    roles = replace(roles, treatment=roles.treatment or arm_column(table, roles))
    roles = replace(roles, customer=roles.customer or _customer_column(table, roles))
    if (
        roles.treatment
        and roles.propensity
        and not given.propensity
        and not may_be_chance(table, roles.propensity, roles.treatment, roles.customer)
    ):
        roles = replace(roles, propensity=None)
    if assignments:
        roles = replace(roles, start=roles.start or free(*START_NAMES))
    else:
        roles = _with_outcomes(table, roles)
    if not roles.covariates:
        unsuited = {entry.column for entry in _unsuited(table, roles)}
        spare = [column for column in table.columns if column not in taken_columns(roles) | unsuited]
        roles = replace(roles, covariates=tuple(spare))
    codes = (name for name in roles.covariates if name not in roles.categorical and holds_codes(table, name))
    return replace(roles, categorical=(*roles.categorical, *codes))


def _names_groups(table: Table, column: str) -> bool:
    """As `district_id` or `zip`, with many customers to a value."""
    return bool(_GROUP.search(words_of(column))) and (
        len(table.text(column).unique()) * _GROUP_SIZE <= len(table)
    )


def holds_codes(table: Table, column: str) -> bool:
    """As postcodes, or stores 1 to 40 beside "online". In a quantity, a word is a mistake to report."""
    last = words_of(column).rpartition(" ")[2]
    grouping = _names_groups(table, column)
    if not (
        (grouping or (_CODE.fullmatch(last) and table.holds_text(column)))
        and column_kind(table, column) == "number"
    ):
        return False
    words = table.text(column).unique()
    words = words.filter(~is_one_of(words, GAPS))
    numeric = looks_numeric(words)
    return bool((grouping or not numeric.all()) and matches(words.filter(numeric), r"^\d+(\.0)?$").all())


def left_out(table: Table, roles: Roles) -> tuple[LeftOut, ...]:
    """Columns that are not suggested as covariates, each with the reason."""
    return tuple(entry for entry in _unsuited(table, roles) if entry.column not in roles.covariates)


def taken_columns(roles: Roles) -> set[str | None]:
    special = (getattr(roles, role) for role in SPECIAL_ROLES + MONEY_ROLES)
    return {
        roles.customer,
        roles.treatment,
        roles.period,
        roles.start,
        *roles.outcomes,
        *roles.ignore,
        *special,
    }


def _as_named_in(table: Table, given: Roles) -> Roles:
    """The same roles under the table's own spelling of each name."""
    named: dict[str, Any] = {}
    for field in fields(given):
        value = getattr(given, field.name)
        if isinstance(value, str):
            named[field.name] = table.require(value)
        elif isinstance(value, tuple):
            columns = (column for name in value for column in columns_named(table, name))
            named[field.name] = tuple(dict.fromkeys(columns))
    roles = replace(given, **named)
    roles = replace(roles, covariates=tuple(name for name in roles.covariates if name not in roles.ignore))
    special = [getattr(roles, role) for role in SPECIAL_ROLES + MONEY_ROLES]
    used = [roles.customer, roles.treatment, roles.period, roles.start, *special]
    used += [*roles.outcomes, *(name for name in roles.covariates if name != roles.current_rule)]
    for column in filter(None, used):
        if used.count(column) > 1:
            raise InputError(f"{table.name}: column {column!r} is given two roles. Choose one.")
    return roles


def columns_named(table: Table, name: str) -> tuple[str, ...]:
    """One column, or those of a pattern, a span or a pair."""
    if table.find(name) is None:
        runs = period_runs(table.columns)
        for run in runs:
            if name_key(run.pattern) == name_key(name):
                return run.columns
        # Either end may hold a full stop of its own, as `Jan.` does.
        for cut in re.finditer(f"(?={re.escape(THROUGH)})", name):
            first, last = table.find(name[: cut.start()]), table.find(name[cut.start() + len(THROUGH) :])
            for order in [*(run.columns for run in runs), table.columns]:
                if (
                    first in order
                    and last in order
                    and (part := order[order.index(first) : order.index(last) + 1])
                ):
                    return part
    return tuple(clusters.parts_of(table, name))


def _customer_column(table: Table, roles: Roles) -> str | None:
    skip = taken_columns(roles) | set(roles.covariates)
    if usual := table.first_of(CUSTOMER_NAMES, skip):
        return usual
    period = roles.period or table.first_of(_PERIOD_NAMES, skip)
    skip |= {*map(table.find, _OUTCOME_NAMES), period}
    skip |= {column for run in likeliest_runs(table.columns) for column in run.columns}
    found = likeliest_id(table, [column for column in table.columns if column not in skip], period)
    if found and id_rank(table, found, period) > 2:
        return found
    if plain := table.first_of(["id"], skip):
        return plain
    if other := table.first_of(OTHER_CUSTOMER_NAMES, skip):
        # A column called `email` may say who was sent one.
        values = len(table.text(other).unique())
        if values == len(table) or values > np.clip(len(table) / 20, 2, _MANY_VALUES):
            return other
    return found


def arm_column(table: Table, roles: Roles = UNDECIDED.roles) -> str | None:
    """By a usual name; or `group` if one label names the untreated; or a flag such as `Holdout`."""
    skip = taken_columns(roles) | set(roles.covariates)
    if usual := table.first_of(TREATMENT_NAMES, skip):
        return usual
    for name in GROUP_NAMES:
        if column := table.first_of([name], skip):
            labels = table.text(column).unique().slice(0, _MANY_VALUES).to_pylist()
            if any(map(names_untreated, labels)):
                return column
    flags = [name for name in table.columns if name not in skip and _ARM_FLAG.fullmatch(name_key(name))]
    if len(flags) == 1:
        arms = arm_labels(table, flags[0])
        if is_flag(arms) or len(arms) == 1 or any(map(names_untreated, arms)):
            return flags[0]
    return None


def no_treatment_column(table: Table, roles: Roles) -> InputError:
    spare = [
        column for column in table.columns if column not in (roles.customer, roles.start, *roles.outcomes)
    ]
    few = [column for column in spare if len(table.head().text(column).unique()) <= MOST_ARMS]
    labels = {column: arm_labels(table, column) for column in few if column_kind(table, column) != "date"}
    candidates = tuple(column for column in labels if 2 <= len(labels[column]) <= MOST_ARMS)
    groups = [column for name in GROUP_NAMES if (column := table.find(name)) in labels]
    # A constant `campaign` or `segment` beside other candidates is only a trait.
    if groups and len(labels[groups[0]]) == 1 and (not candidates or name_key(groups[0]) == "group"):
        return only_one_arm(f"{table.name}, column {groups[0]!r}", labels[groups[0]])
    problem = f"{table.name}: there is no column 'treatment'."
    remedy = (
        "If it lists only those who were treated, add the control group and a column with each one's group."
    )
    if candidates:
        question = f"{problem} {remedy} Otherwise, which column says who was treated?"
        return AmbiguityError(question, "treatment", None, candidates)
    return InputError(f"{problem} Its columns are {listed(table.columns)}. {remedy}")


def _with_outcomes(table: Table, roles: Roles) -> Roles:
    skip = taken_columns(roles) | set(roles.covariates)
    period = roles.period or table.first_of(_PERIOD_NAMES, skip)
    if period and roles.customer and len(roles.outcomes) < 2 and _repeats(table, roles.customer):
        roles = replace(roles, period=period)
    if not roles.outcomes:
        runs = [] if roles.period else likeliest_runs(name for name in table.columns if name not in skip)
        # Beside an arm alone, `spend` may be last year's; beside a period it is the outcome.
        named = [column for name in _OUTCOME_NAMES if (column := table.first_of([name], skip))]
        single = table.first_of(["outcome", "y"] + ["value"] * bool(roles.period), skip)
        single = single or (named[0] if roles.period and len(named) == 1 else None)
        if runs and runs[0].calendar_unit:
            # Months beside a result that is not their total may well be the months before the campaign.
            results = [*named, *filter(None, (table.first_of([name], skip) for name in _RESPONSE_NAMES))]
            runs = [] if any(not parts_of(table, column) for column in results) else runs
        if single and (not runs or runs[0].rank < 3):
            roles = replace(roles, outcomes=(single,))
        elif len(runs) == 1:
            roles = replace(roles, outcomes=runs[0].columns)
    if roles.in_money is None and roles.outcomes:
        head = table.head()
        signed = any(matches(head.text(column), r"\p{Sc}").any() for column in roles.outcomes)
        roles = replace(roles, in_money=signed or bool(_MONEY.search(roles.outcomes[0])))
    return roles


def _repeats(table: Table, column: str) -> bool:
    """Whether customers have several rows as a rule, not by a slip."""
    return bool(pc.count_distinct(table.text(column)).as_py() < 0.9 * len(table))


def _unsuited(table: Table, roles: Roles) -> list[LeftOut]:
    follows = _following_treatment(table, roles)
    if len(roles.outcomes) == 1 and roles.period is None:
        follows |= dict.fromkeys(parts_of(table, roles.outcomes[0]), "it is a part of the outcome")
    taken = taken_columns(roles)
    spare = [column for column in table.columns if column not in taken]
    reasons = ((column, follows.get(column) or _reason(table, column, roles)) for column in spare)
    return [LeftOut(column, reason) for column, reason in reasons if reason]


def _reason(table: Table, column: str, roles: Roles) -> str | None:
    kind = column_kind(table, column)
    if kind == "empty":
        return "it is empty"
    if column in roles.categorical:
        return None
    if kind == "date":
        # A bare date may be the export's, before which everything lies.
        vague = [table.find(name) for name in ("date", "timestamp")]
        start = roles.start if roles.start not in vague else None
        start = start or table.first_of(START_NAMES, vague)
        return None if predates_start(table, column, start) else "it holds dates that may follow the start"
    head = table.head()
    words = head.text(column).unique()
    if roles.treatment and len(words) <= _MANY_VALUES and _mirrors(table, column, roles.treatment):
        return "each of its values lies in one arm"
    key = name_key(column)
    if kind == "category" and key in ("note", "notes", "remark", "remarks", "comment", "comments"):
        return "it holds free text"
    customers = len(head.text(roles.customer).unique()) if roles.customer else len(head)
    if (
        column.startswith(UNNAMED)
        or (_ID.search(column) and not _names_groups(table, column))
        or id_rank(table, column, roles.period)
        or key in map(name_key, CUSTOMER_NAMES)
        or (_PERSONAL.fullmatch(key) and (len(words) > 2 or kind == "category"))
        or matches(words, r"^\S+@\S+\.\S+$").mean() > 0.5
        or (kind == "category" and len(words) > max(_MANY_VALUES, customers / 2))
    ):
        return ID_LIKE
    return None


def _mirrors(table: Table, column: str, treatment: str) -> bool:
    """Whether each value occurs in one arm only, as a coupon code does."""
    head = table.head()
    if len(table) < _MANY_VALUES or not _determines(head, column, treatment):
        return False
    return len(table.text(treatment).unique()) > 1 and _determines(table, column, treatment, few=True)


def _determines(table: Table, column: str, treatment: str, few: bool = False) -> bool:
    values, value_codes = distinct(table.text(column))
    arms, arm_codes = distinct(table.text(treatment))
    if few and len(values) > len(table) / 10:
        return False
    return len(np.unique(value_codes.astype(np.int64) * len(arms) + arm_codes)) == len(values)


def _following_treatment(table: Table, roles: Roles) -> dict[str, str]:
    """Columns that are measured after the start, and would leak the outcome into the model."""
    reason = "it looks like a result of the campaign"
    one_window = len(roles.outcomes) == 1 and not roles.period and not likeliest_runs(roles.outcomes)
    names = _RESPONSE_NAMES + (_OUTCOME_NAMES if one_window else ())
    found = {column: reason for name in names if (column := table.find(name))}
    if one_window and roles.treatment:
        for column in filter(None, (table.first_of([name], taken_columns(roles)) for name in _EITHER_SIDE)):
            if predates_outcome(table, column, roles.outcomes[0], roles.treatment):
                del found[column]
    runs = period_runs(table.columns)
    units = {run.unit for run in runs if set(run.columns) & set(roles.outcomes)}
    totals = [roles.outcomes]
    for run in runs:
        if (run.rank and run.unit in units) or run.rank > 2 or set(run.columns) & set(roles.outcomes):
            found |= dict.fromkeys(run.columns, reason)
            totals.append(run.columns)
    if roles.outcomes and roles.period is None:
        found |= dict.fromkeys(_summaries(table, totals, roles), "it adds up the outcomes")
    if roles.period and roles.customer:
        spare = tuple(column for column in table.columns if column not in taken_columns(roles))
        found |= dict.fromkeys(_changing(table, spare, roles.customer), "it changes from period to period")
    return found


def _summaries(table: Table, runs: list[tuple[str, ...]], roles: Roles) -> list[str]:
    """Columns in step with the sum of a run of periods, as a total or an average is."""
    head = table.head()
    numbers = {}
    for column in head.columns:
        try:
            values, unreadable = try_numbers(head, column, Formats(decimal="point"))
        except InputError:
            continue
        numbers[column] = np.where(unreadable, 0, np.nan_to_num(values))
    sums = [np.sum([numbers[column] for column in run if column in numbers], axis=0) for run in runs]
    sums = [total for total in sums if total.std() > 0 and len(head) >= 10]
    return [
        column
        for column, values in numbers.items()
        if column not in taken_columns(roles) and values.std() > 0
        if any(_in_step(values, total) for total in sums)
    ]


def _in_step(values: Floats, total: Floats) -> bool:
    """Also in ranks, since one huge account makes any two columns correlate."""
    one, other = pd.Series(values), pd.Series(total)
    return bool(one.corr(other) > 0.9999 and one.rank().corr(other.round(6).rank()) > 0.99)


@once_a_table
def _changing(table: Table, columns: tuple[str, ...], customer: str) -> tuple[str, ...]:
    """Columns of a long table that later rows change or fill in. One customer's conflict is refused later."""
    _, customers = distinct(table.text(customer))
    first = np.unique(customers, return_index=True)[1][customers]

    def changes(column: str) -> bool:
        codes, filled = same_values(table.text(column))
        return len(np.unique(customers[filled & (codes != codes[first])])) > 1

    return tuple(filter(changes, columns))
