"""Columns that are not suggested as covariates: ids, dates, and results of the campaign."""

import re
from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.choices import Roles
from surrogate_core.readers.cells.numbers import matches
from surrogate_core.readers.covariates import column_kind, predates_start
from surrogate_core.readers.design import clusters
from surrogate_core.readers.design.names import words_of
from surrogate_core.readers.files.layout import UNNAMED
from surrogate_core.readers.id_columns import id_rank
from surrogate_core.readers.period_names import likeliest_runs, period_runs
from surrogate_core.readers.role_names import (
    CUSTOMER_NAMES,
    EITHER_SIDE,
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
ID_LIKE = "it looks like a name or an id"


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
    follows, taken = _other_outcomes(table, roles), taken_columns(roles)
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


def _other_outcomes(table: Table, roles: Roles) -> dict[str, str]:
    """Columns that the table's layout shows to be outcomes too. `judge_columns` dates the others."""
    single = len(roles.outcomes) == 1 and not roles.period
    names = [*RESPONSE_NAMES, *(OUTCOME_NAMES if single and not likeliest_runs(roles.outcomes) else ())]
    results = table.all_of(name for name in names if name not in EITHER_SIDE)
    runs = period_runs(table.columns)
    units = {run.unit for run in runs if set(run.columns) & set(roles.outcomes)}
    runs = [
        run
        for run in runs
        if (run.rank and run.unit in units) or run.rank > 2 or set(run.columns) & set(roles.outcomes)
    ]
    results += [column for run in runs for column in run.columns]
    found = dict.fromkeys(results, "it looks like a result of the campaign")
    if single:
        found |= dict.fromkeys(parts_of(table, roles.outcomes[0]), "it is a part of the outcome")
    if roles.period and roles.customer:
        spare = tuple(column for column in table.columns if column not in taken_columns(roles))
        found |= dict.fromkeys(changing(table, spare, roles.customer), "it changes from period to period")
    return found


@once_a_table
def changing(table: Table, columns: tuple[str, ...], customer: str) -> tuple[str, ...]:
    """Columns of a long table that later rows change or fill in. One customer's conflict is refused later."""
    _, customers = distinct(table.text(customer))
    first = np.unique(customers, return_index=True)[1][customers]

    def changes(column: str) -> bool:
        codes, filled = same_values(table.text(column))
        return len(np.unique(customers[filled & (codes != codes[first])])) > 1

    return tuple(filter(changes, columns))
