"""Suggest what each column is for."""

import re
from dataclasses import fields, replace
from typing import Any

import numpy as np

from surrogate_core.domain.choices import MONEY_ROLES, SPECIAL_ROLES, UNDECIDED, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.arms import MOST_ARMS, arm_labels, is_flag, names_untreated, only_one_arm
from surrogate_core.readers.cells.numbers import GAPS, is_one_of, looks_numeric, matches
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.design import clusters
from surrogate_core.readers.design.chances import may_be_chance
from surrogate_core.readers.design.names import named_as_earlier, words_of
from surrogate_core.readers.finder import RoleFinder
from surrogate_core.readers.id_columns import id_rank, likeliest_id
from surrogate_core.readers.period_names import THROUGH, likeliest_runs, period_runs
from surrogate_core.readers.role_names import (
    CUSTOMER_NAMES,
    GROUP_NAMES,
    MANY_VALUES,
    OTHER_CUSTOMER_NAMES,
    OUTCOME_NAMES,
    PERIOD_NAMES,
    RESPONSE_NAMES,
    START_NAMES,
    TREATMENT_NAMES,
    taken_columns,
)
from surrogate_core.readers.signal_names import columns_fitting, named_signals
from surrogate_core.readers.table import Table, listed, name_key
from surrogate_core.readers.totals import parts_of
from surrogate_core.readers.unsuited import names_groups, unsuited

_ARM_FLAG = re.compile(
    r"(is|in)?(global)?(control|h[oe]ld(out|back)|withheld|untreated|nottreated|kontroll)(group|gruppe)?(flag|yn)?"
)
_MONEY = re.compile(r"revenue|spend|sales|amount|profit|gmv|umsatz|[$€£]", re.IGNORECASE)
_ORDERS = re.compile(r"order|purchase|booking|transaction", re.IGNORECASE)
_CODE = re.compile(
    rf"{clusters.PLACES}|no|nr|number|code|id|channel|segment|group|type|category|tier|plan|department|source"
)


def suggest_roles(table: Table, given: Roles = UNDECIDED.roles, *, assignments: bool = False) -> Roles:
    """Fill in the roles that `given` leaves empty. One that cannot be told stays empty.

    An assignment list has a start date in place of outcomes.
    """
    # Beside an order log, signals name events.
    signals = () if assignments else named_signals(table, given.signals)
    roles = _as_named_in(table, given, tuple(column for each in signals for column in each.columns))

    finder = RoleFinder(table, vars(roles), (*taken_columns(roles), *roles.covariates))
    for role in SPECIAL_ROLES:
        finder.suggest(role, [role])
    _suggest_arm(finder)
    _suggest_customer(finder, roles.period)
    if assignments:
        finder.suggest("start", START_NAMES)
    found: dict[str, Any] = finder.found
    roles = replace(roles, **found)
    if (
        roles.treatment
        and roles.propensity
        and not given.propensity
        and not may_be_chance(table, roles.propensity, roles.treatment, roles.customer)
    ):
        roles = replace(roles, propensity=None)
    if not assignments:
        roles = _with_outcomes(table, roles)
    if not roles.covariates:
        unfit = {entry.column for entry in unsuited(table, roles)}
        spare = [column for column in table.columns if column not in taken_columns(roles) | unfit]
        roles = replace(roles, covariates=tuple(spare))
    codes = (name for name in roles.covariates if name not in roles.categorical and holds_codes(table, name))
    return replace(roles, categorical=(*roles.categorical, *codes))


def holds_codes(table: Table, column: str) -> bool:
    """As postcodes, or stores 1 to 40 beside "online". In a quantity, a word is a mistake to report."""
    last = words_of(column).rpartition(" ")[2]
    grouping = names_groups(table, column)
    if not (
        (grouping or (_CODE.fullmatch(last) and table.holds_text(column)))
        and column_kind(table, column) == "number"
    ):
        return False
    words = table.text(column).unique()
    words = words.filter(~is_one_of(words, GAPS))
    numeric = looks_numeric(words)
    return bool((grouping or not numeric.all()) and matches(words.filter(numeric), r"^\d+(\.0)?$").all())


def _as_named_in(table: Table, given: Roles, signal_columns: tuple[str, ...]) -> Roles:
    """The same roles under the table's own spelling of each name."""
    named: dict[str, Any] = {}
    for field in fields(given):
        value = getattr(given, field.name)
        if isinstance(value, str):
            named[field.name] = table.require(value)
        elif isinstance(value, tuple) and not re.search("signal|guardrail", field.name):
            columns = (column for name in value for column in columns_named(table, name))
            named[field.name] = tuple(dict.fromkeys(columns))
    entries = (*given.guardrails, *given.sought_guardrails)
    guarded = tuple(dict.fromkeys(column for name in entries for column in columns_fitting(table, name)))
    roles = replace(given, **named, signal_columns=signal_columns, guardrail_columns=guarded)
    unfit = {*named["ignore"], *signal_columns, *guarded}
    roles = replace(roles, covariates=tuple(name for name in roles.covariates if name not in unfit))
    special = [getattr(roles, role) for role in SPECIAL_ROLES + MONEY_ROLES]
    used = [roles.customer, roles.treatment, roles.period, roles.start, *special, *signal_columns, *guarded]
    used += [*roles.outcomes, *(name for name in roles.covariates if name != roles.current_rule)]
    for column in filter(None, used):
        if used.count(column) > 1:
            options = ["signals"] * (column in signal_columns) + ["guardrail"] * (column in guarded)
            raise InputError(f"{table.name}: column {column!r} is given two roles. Choose one.", *options)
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


def _suggest_customer(finder: RoleFinder, period: str | None) -> None:
    if finder.suggest("customer", CUSTOMER_NAMES):
        return
    table, period = finder.table, period or next(iter(finder.free(PERIOD_NAMES)), None)
    skip = {*map(table.find, OUTCOME_NAMES), period}
    skip |= {column for run in likeliest_runs(table.columns) for column in run.columns}
    likeliest = likeliest_id(table, [name for name in finder.free(table.columns) if name not in skip], period)
    found = [likeliest] if likeliest else []

    def tells_apart(column: str) -> bool:
        """A column called `email` may say who was sent one."""
        values = len(table.text(column).unique())
        return bool(values == len(table) or values > np.clip(len(table) / 20, 2, MANY_VALUES))

    finder.suggest("customer", found, lambda column: id_rank(table, column, period) > 2)
    finder.suggest("customer", ["id"])
    finder.suggest("customer", OTHER_CUSTOMER_NAMES, tells_apart)
    finder.suggest("customer", found)


def arm_column(table: Table, roles: Roles = UNDECIDED.roles) -> str | None:
    return _suggest_arm(RoleFinder(table, {}, (*taken_columns(roles), *roles.covariates)))


def _suggest_arm(finder: RoleFinder) -> str | None:
    """By a usual name; or `group` if one label names the untreated; or a flag such as `Holdout`."""
    table = finder.table

    def has_control(column: str) -> bool:
        return any(map(names_untreated, table.text(column).unique().slice(0, MANY_VALUES).to_pylist()))

    def is_arm_flag(column: str) -> bool:
        return is_flag(arms := arm_labels(table, column)) or len(arms) == 1 or has_control(column)

    finder.suggest("treatment", TREATMENT_NAMES)
    finder.suggest("treatment", GROUP_NAMES, has_control)
    flags = finder.free(name for name in table.columns if _ARM_FLAG.fullmatch(name_key(name)))
    return finder.suggest("treatment", flags if len(flags) == 1 else (), is_arm_flag)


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
    period = roles.period or table.first_of(PERIOD_NAMES, skip)
    if period and len(roles.outcomes) < 2 and has_repeats(table, roles.customer):
        roles = replace(roles, period=period)
    if not roles.outcomes:
        runs = [] if roles.period else likeliest_runs(name for name in table.columns if name not in skip)
        # Beside an arm alone, `spend` may be last year's; beside a period it is the outcome.
        named = table.all_of(OUTCOME_NAMES, skip)
        single = table.first_of(["outcome", "y"] + ["value"] * bool(roles.period), skip)
        single = single or (named[0] if roles.period and len(named) == 1 else None)
        if runs and runs[0].calendar_unit:
            # Months beside a result that is not their total may well be the months before the campaign.
            results = named + table.all_of(RESPONSE_NAMES, skip)
            runs = [] if any(not parts_of(table, column) for column in results) else runs
        # Beside visits and the like, the one run of sales is the outcome. The others may be its signals.
        sales = [run for run in runs if _MONEY.search(run.subject) or _ORDERS.search(run.subject)]
        runs = sales if len(sales) == 1 and not named_as_earlier(sales[0].subject) else runs
        if single and (not runs or runs[0].rank < 3):
            roles = replace(roles, outcomes=(single,))
        elif len(runs) == 1:
            roles = replace(roles, outcomes=runs[0].columns)
    if roles.in_money is None and roles.outcomes:
        head = table.head()
        signed = any(matches(head.text(column), r"\p{Sc}").any() for column in roles.outcomes)
        roles = replace(roles, in_money=signed or bool(_MONEY.search(roles.outcomes[0])))
    return roles


def has_repeats(table: Table, customer: str | None) -> bool:
    """Whether customers have several rows as a rule, not by a slip."""
    return customer is not None and len(table.text(customer).unique()) < 0.9 * len(table)
