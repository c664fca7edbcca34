"""Tell a table's outcomes from running totals, and from codes or zeros that stand for no record."""

import re

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.choices import RISING_PERIODS, Formats, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError, Question, Reply
from surrogate_core.readers.cells.dates import NO_TIME, read_moments
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.table import Table

SAMPLE, FEWEST_CODES, FEWEST_RISES = 200_000, 3, 50
# Refunds lower a running total now and then, but far less often than orders raise it.
FALLS = 0.1


def period_values(table: Table, outcomes: Floats, roles: Roles, formats: Formats) -> Floats:
    """Return each period's own value, by customer and period."""
    sample = outcomes[:: 1 + len(outcomes) // SAMPLE]
    _refuse_codes(table, sample, roles.outcomes[0])
    _ask_about_unreached(table, outcomes, roles, formats)
    if sample.shape[1] < 3:
        return outcomes
    steps = np.diff(sample, axis=1)
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    # Bills rise once, when a trial ends, whereas customers add to their totals in different periods.
    scattered = len(np.unique((steps > 0).argmax(axis=1)[(steps > 0).any(axis=1)])) > 1
    # Where all rise in every period, they do so by amounts of their own.
    scattered |= len(np.unique(steps[steps > 0])) > FEWEST_RISES and bool((steps > 0).any(axis=0).sum() > 1)
    if not scattered or rises < FEWEST_RISES or falls > FALLS * rises or roles.lifetime:
        return outcomes
    if formats.rising_periods is None:
        raise AmbiguityError(
            f"{table.name}: from one period to the next, a customer's value rises {rises:,} times and falls "
            f"{falls:,} times. Does each period hold the total so far, or only its own value?",
            "rising-periods",
            roles.outcomes[0],
            RISING_PERIODS,
        )
    return np.diff(outcomes, axis=1, prepend=0) if formats.rising_periods == "running-totals" else outcomes


def _ask_about_unreached(table: Table, outcomes: Floats, roles: Roles, formats: Formats) -> None:
    """Ask where the latest customers by some date buy at first, and then all have 0 while others go on."""
    for column in (name for name in table.columns if name not in roles.ignore):
        if outcomes.shape[1] < 2 or roles.lifetime or column_kind(table, column) != "date":
            continue
        try:
            days = read_moments(table, column, formats).local
        except InputError:
            continue
        late = days >= np.sort(days)[-1 - len(days) // 8]
        if (days == NO_TIME).any() or late.all() or not (outcomes[late, -1] == 0).all():
            continue
        own, others = (np.count_nonzero(np.nan_to_num(outcomes[rows]), axis=0) for rows in (late, ~late))
        if (others[own == 0] * own[0] / max(others[0], 1) > FEWEST_RISES / 3).any():
            raise Question(
                f"{table.name}: the latest customers by {column!r} all have 0 in the last periods. If those "
                "have not come for them yet, leave the cells blank, since a 0 means that nothing was bought.",
                column,
                [Reply("ignore", column, "All periods have passed for everyone")],
            )


def _refuse_codes(table: Table, outcomes: Floats, column: str) -> None:
    for code in (np.nanmin(outcomes), np.nanmax(outcomes)):
        coded = outcomes == code
        if code % 1 or not code or coded.sum() < FEWEST_CODES:
            continue
        others = outcomes[~coded & ~np.isnan(outcomes)]
        nines = re.fullmatch(r"-99+|9999+", f"{code:.0f}") and not (others == -code).any()
        alone = not (others < 0).any() if code < 0 else code > 5 * others.max(initial=0)
        throughout = code < 0 and outcomes.shape[1] > 2 and coded.all(axis=1).sum() >= FEWEST_CODES
        if len(others) and (nines or throughout) and (alone or code < 2 * others.min() < 0):
            raise InputError(
                f"{table.name}: {code:.0f} stands in {coded.any(axis=1).mean():.1%} of the customers' "
                f"outcomes, such as {column!r}, and looks like a code for no record. Leave those cells blank."
            )
