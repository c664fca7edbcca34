"""Columns that are not suggested as covariates: ids, dates, and results of the campaign."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.numbers import POINT, any_numbers, matches, try_numbers
from surrogate_core.readers.covariates import column_kind, predates_start
from surrogate_core.readers.design import clusters
from surrogate_core.readers.design.names import words_of
from surrogate_core.readers.files.layout import UNNAMED
from surrogate_core.readers.id_columns import id_rank
from surrogate_core.readers.period_names import likeliest_runs, period_runs
from surrogate_core.readers.role_names import (
    CUSTOMER_NAMES,
    MANY_VALUES,
    OUTCOME_NAMES,
    RESPONSE_NAMES,
    START_NAMES,
    taken_columns,
)
from surrogate_core.readers.table import Table, distinct, name_key, once_a_table, same_values
from surrogate_core.readers.totals import parts_of

_PERSONAL = re.compile(
    r"(customer|user|contact|billing|shipping|first|last|full|sur|given|family)?"
    r"(name|email(address)?|(tele)?phone(number)?|address\d?|street)|index|row(number)?"
)
_ID = re.compile(r"(?i:(^|[\W_])(id|uuid|guid))$|[a-z](Id|ID)$")
_GROUP = re.compile(
    r"^(zip|post ?code|plz|district|store|region)$|"
    rf"\b({clusters.PLACES}|postal|segment|channel) (id|code|no|nr)$"
)
_GROUP_SIZE = 10
# These are as often last year's as the campaign's.
_EITHER_SIDE = ("visits", "purchases", "orders", "spend", "revenue", "sales", "amount", "profit", "value")
ID_LIKE = "it looks like a name or an id"

# Refunds and free orders leave fewer customers than this with only one of two measures of a window.
APART, LEAST_APART = 0.1, 10
# Losing an earlier column costs only precision, so a weak sign of a gap between the arms is enough.
GAP_LEVEL = 0.05
# A column that runs against the outcome by more than this may be a result that does not nest, as orders do
# against churn. It is cleared only if a result would have shown a gap of this many standard errors.
OPPOSED, CLEAR_GAP = -0.1, 3.0


@dataclass(frozen=True)
class LeftOut:
    column: str
    reason: str


def names_groups(table: Table, column: str) -> bool:
    """As `district_id` or `zip`, with many customers to a value."""
    return bool(_GROUP.search(words_of(column))) and (
        len(table.text(column).unique()) * _GROUP_SIZE <= len(table)
    )


def left_out(table: Table, roles: Roles) -> tuple[LeftOut, ...]:
    """Columns that are not suggested as covariates, each with the reason."""
    return tuple(entry for entry in unsuited(table, roles) if entry.column not in roles.covariates)


def unsuited(table: Table, roles: Roles) -> list[LeftOut]:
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
    if roles.treatment and len(words) <= MANY_VALUES and _mirrors(table, column, roles.treatment):
        return "each of its values lies in one arm"
    key = name_key(column)
    if kind == "category" and key in ("note", "notes", "remark", "remarks", "comment", "comments"):
        return "it holds free text"
    customers = len(head.text(roles.customer).unique()) if roles.customer else len(head)
    if (
        column.startswith(UNNAMED)
        or (_ID.search(column) and not names_groups(table, column))
        or id_rank(table, column, roles.period)
        or key in map(name_key, CUSTOMER_NAMES)
        or (_PERSONAL.fullmatch(key) and (len(words) > 2 or kind == "category"))
        or matches(words, r"^\S+@\S+\.\S+$").mean() > 0.5
        or (kind == "category" and len(words) > max(MANY_VALUES, customers / 2))
    ):
        return ID_LIKE
    return None


def _mirrors(table: Table, column: str, treatment: str) -> bool:
    """Whether each value occurs in one arm only, as a coupon code does."""
    head = table.head()
    if len(table) < MANY_VALUES or not _determines(head, column, treatment):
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
    names = RESPONSE_NAMES + (OUTCOME_NAMES if one_window else ())
    found = {column: reason for name in names if (column := table.find(name))}
    if one_window and roles.treatment:
        for column in table.all_of(_EITHER_SIDE, taken_columns(roles)):
            if _predates_outcome(table, column, roles.outcomes[0], roles.treatment):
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
        found |= dict.fromkeys(changing(table, spare, roles.customer), "it changes from period to period")
    return found


def _summaries(table: Table, runs: list[tuple[str, ...]], roles: Roles) -> list[str]:
    """Columns in step with the sum of a run of periods, as a total or an average is."""
    head = table.head()
    numbers = {}
    for column in head.columns:
        try:
            values, unreadable = try_numbers(head, column, POINT)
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
def changing(table: Table, columns: tuple[str, ...], customer: str) -> tuple[str, ...]:
    """Columns of a long table that later rows change or fill in. One customer's conflict is refused later."""
    _, customers = distinct(table.text(customer))
    first = np.unique(customers, return_index=True)[1][customers]

    def changes(column: str) -> bool:
        codes, filled = same_values(table.text(column))
        return len(np.unique(customers[filled & (codes != codes[first])])) > 1

    return tuple(filter(changes, columns))


def _predates_outcome(table: Table, column: str, outcome: str, treatment: str) -> bool:
    """Whether orders or spend under a name that could mean either are from before the campaign.

    Two measures of one window nest, as buyers do among visitors, and both follow the arm.
    """
    values, outcomes = any_numbers(table, column), any_numbers(table, outcome)
    if values is None or outcomes is None:
        return False
    has, responded = values > 0, outcomes > 0
    if not _reaches_beyond(has, responded) or not (has.all() or _reaches_beyond(responded, has)):
        return False
    _, arm = distinct(table.text(treatment))
    ranks, outcome_ranks = (pd.Series(each).rank().to_numpy() for each in (values, outcomes))
    if (
        not np.ptp(ranks)
        or not np.ptp(outcome_ranks)
        or scipy.special.chdtrc(arm.max(), _gap(ranks, arm)) <= GAP_LEVEL
    ):
        return False
    correlation = np.corrcoef(ranks, outcome_ranks)[0, 1]
    return bool(correlation > OPPOSED or correlation**2 * _gap(outcome_ranks, arm) > CLEAR_GAP**2)


def _gap(ranks: Floats, arm: Ints) -> float:
    """Kruskal and Wallis's statistic."""
    return float((np.bincount(arm, ranks - ranks.mean()) ** 2 / np.bincount(arm).clip(1)).sum() / ranks.var())


def _reaches_beyond(one: Flags, other: Flags) -> bool:
    return bool((one & ~other).sum() >= max(LEAST_APART, APART * min(one.sum(), (~other).sum())))
