"""Which of an export's columns may be covariates.

An export shows subscriptions as they are today, so some columns tell what the test is to measure.
"""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import Choices, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.numbers import any_numbers
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.design.clusters import group_means
from surrogate_core.readers.design.later_columns import require_earlier
from surrogate_core.readers.design.names import says
from surrogate_core.readers.design.settling import timings
from surrogate_core.readers.role_names import taken_columns
from surrogate_core.readers.subscriptions import columns as names
from surrogate_core.readers.subscriptions.book import Book
from surrogate_core.readers.subscriptions.groups import OF_ANY_FILE, Members
from surrogate_core.readers.subscriptions.traits import RENEWAL, TENURE, in_force
from surrogate_core.readers.subscriptions.unsettled import levels, uneven
from surrogate_core.readers.table import Table, same_values

_TODAY = (
    r"cancel|churn(ed|er|\b(?! (risk|score|prob)))|kündig|gekündigt|(?<!marital )(?<!employment )status|"
    r"(is|still) (active|subscri)|active$|retained|reason|end(s|ed)?\b|expir|terminat|renew|next\b|remaining|"
    r"current (period|term)|updated|modified|paus|dunning|due\b|balance|mrr|arr\b|ltv|clv|life ?time|censor"
)
_MAYBE_TODAY = r"tenure|duration|months|days|total|paid|payments|invoices|cycles|last|latest|current|active"
_EARLIER = r"pre\b|prior|prev|before|baseline|initial|at (start|sign ?up|launch)|source|channel"
# Correlations with the time that a customer went on to stay, with and without a name that suggests it.
HINTED, CERTAIN = 0.4, 0.9
FEWEST = 10
# Leaving a covariate out biases nothing, so a price that seems to differ between the arms just goes.
LEVEL = 0.001


@dataclass(frozen=True, eq=False)
class _Stays:
    """What became of each customer after the test's start."""

    ended: Flags
    days: Floats
    known: Floats
    """What the offer cannot have changed: a constant, the tenure at the start and the days observed."""
    price: Floats


def unfit_columns(
    table: Table,
    book: Book,
    members: Members,
    who: Ints,
    price: str | None,
    roles: Roles,
    exported: list[str],
    choices: Choices,
) -> dict[str, str]:
    """With the reason, or with none worth telling. `table` has a row for each customer in `who`."""
    columns, export, design = book.columns, book.table, choices.design
    before = (entry.removesuffix("=before") for entry in design.timing if entry.endswith("=before"))
    named = filter(None, [*choices.roles.covariates, *before, design.cluster, design.waves])
    vouched = set(map(table.find, named))
    dates = names.dated(
        export, *names.STARTS, *names.CREATED, *names.EXPORTED, *names.PAST_EVENTS, "trial .*"
    )
    money = names.named(export, *names.ANY_PRICE, "currency( code)?")
    spent = {columns.start, columns.price, columns.trial_end, *dates, *money} - {price}
    ends = {*columns.ends, columns.status, *names.dated(export, *names.ENDS, *names.CANCELS)}
    terms = {price, columns.plan, columns.interval, columns.count, columns.quantity, columns.trial_days}
    worked_out = (price,) if members.audience == "new" else (price, TENURE, RENEWAL)
    stays, arms = _stays(book, members, who), same_values(table.text(roles.treatment or ""))[0]

    def reason(column: str) -> str | None:
        own = column in exported
        shows = (own and column in ends) or (
            column not in worked_out and _shows_the_end(table, column, stays)
        )
        if column in vouched:
            if shows and (column in ends or named_as_today(column)):
                raise InputError(
                    f"{table.name}: {column!r} shows who has cancelled, so it cannot be a covariate."
                )
            return None
        if own and column in spent:
            return ""
        if shows:
            return "it shows who has cancelled"
        if own and members.audience == "prospects":
            return "only those who subscribed have it"
        if own and column in terms and uneven(levels(table, column), arms, 1, LEVEL):
            return "it differs between the arms, as a part or a result of the offer"
        if own and column not in worked_out and named_as_today(column):
            return "it is named as a state on the day of the export"
        return None

    # A score that was refreshed since knows who left, and would win or lose by that.
    if (rule := table.find(roles.current_rule or "")) and rule not in worked_out:
        sign = "it shows who has cancelled" if _shows_the_end(table, rule, stays) else None
        require_earlier(table.name, rule, timings(table, choices).get(rule), sign)
    taken = (taken_columns(roles) | {table.find(getattr(roles, role) or "") for role in OF_ANY_FILE}) - {
        *roles.ignore
    }
    reasons = {column: reason(column) for column in table.columns if column not in taken}
    return {column: why for column, why in reasons.items() if why is not None}


def _stays(book: Book, members: Members, who: Ints) -> _Stays:
    day, last = members.day[who], np.zeros(len(book.ids), np.int64)
    np.maximum.at(last, book.customer, book.end)
    known = np.column_stack([np.ones(len(who)), (day - book.first_start[who]).clip(0), book.last_day - day])
    price = book.price[in_force(book, members.day, members.signs_up)[who]]
    return _Stays(
        last[who] <= book.last_day, 1.0 * (last[who].clip(max=book.last_day) - day).clip(0), known, price
    )


def named_as_today(column: str) -> bool:
    return says(column, _TODAY) and not says(column, _EARLIER)


def _shows_the_end(table: Table, column: str, stays: _Stays) -> bool:
    hinted, ended = says(column, _MAYBE_TODAY) and not says(column, _EARLIER), stays.ended
    if ended.sum() < FEWEST:
        return hinted
    codes = same_values(table.text(column))[0]
    if _gives_away(codes, ended):
        return True
    if column_kind(table, column) != "number":
        # Such as `0 to 3 months`.
        few = codes.max() < len(codes) / FEWEST
        return bool(
            hinted and few and _correlation(stays.days, group_means(codes, stays.days), stays.known) > HINTED
        )
    if (values := any_numbers(table, column)) is None:
        return hinted
    # A total paid shows the stay once the price is taken out.
    each = [values, values / np.where(stays.price > 0, stays.price, np.inf)][: 1 + bool(np.ptp(values))]
    closest = max(_correlation(stay, one, stays.known) for one in each for stay in (stays.days, ended * 1.0))
    return closest > (HINTED if hinted else CERTAIN)


def _gives_away(codes: Ints, ended: Flags) -> bool:
    """Whether values that only those who left have cover half of them, which chance would not bring about."""
    sizes = np.bincount(codes)
    pooled = np.where(sizes[codes] < FEWEST, len(sizes), codes)
    marked = group_means(pooled, ended * 1.0) > 0.995
    return bool(marked.sum() >= ended.sum() / 2 and ended.mean() ** marked.sum() < 1e-6)


def _correlation(stay: Floats, values: Floats, design: Floats) -> float:
    """Apart from what the design explains of each."""
    pair = np.column_stack([stay, values])
    rest = pair - design @ np.linalg.lstsq(design, pair)[0]
    spread = np.linalg.norm(rest, axis=0)
    if (spread <= 1e-6 * np.linalg.norm(pair, axis=0)).any():
        return 0.0
    return float(abs(rest[:, 0] @ rest[:, 1]) / spread.prod())
