"""Find the waves, dates or pooled campaigns between which the split changed."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import Formats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.dates import read_moments
from surrogate_core.readers.cells.numbers import NO, is_one_of
from surrogate_core.readers.covariates import column_kind, predates_start
from surrogate_core.readers.design.clusters import crossed, group_codes, group_means
from surrogate_core.readers.design.later_columns import MATERIAL_MOVE, require_earlier, shown_later
from surrogate_core.readers.design.names import RAMPS, WAVES, named_as_later, says
from surrogate_core.readers.design.split import misses_plan
from surrogate_core.readers.design.traces import Contrast, correlation, varies_in_one_arm
from surrogate_core.readers.table import Table

# Needless strata cost next to nothing, and a needless question a little more.
LEVEL, LEVEL_FOR_ASKING = 0.01, 0.001
# Neighbouring cuts in time say much the same, so they count as at most this many tests.
INDEPENDENT_CUTS = 30
# Once the split is known to have changed, a fainter change is worth a stratum too.
FURTHER_CUT_CHI2 = 8.0
# Fewer units than this cannot show a split of their own.
LEAST_UNITS = 30
FEW_WAVES = 12
GIVES_OUTCOME = 0.4


def find_strata(
    table: Table,
    columns: list[str],
    stated: set[str],
    start: str | None,
    test: Experiment,
    treated: Flags,
    formats: Formats,
) -> tuple[Ints | None, tuple[str, ...]]:
    """Each column that shows a change in the split divides the strata. The user dated the `stated` ones."""
    strata, used, units = np.zeros(len(treated), dtype=int), [], test.design.units(len(treated))
    for column in sorted(columns, key=lambda name: (name not in (*stated, start), name)):
        is_date, trusted = column_kind(table, column) == "date", column in (*stated, start)
        early = start is None or not is_date or predates_start(table, column, start)
        if not (trusted or (early and (is_date or says(column, rf"{WAVES}|id\b")))):
            continue
        codes = _in_time(table, column, formats) if is_date else group_codes(table, column) + 1
        ordered = is_date or column_kind(table, column) == "number"
        # As text, 10 would come before 2.
        counts = not is_date and (ordered or trusted)
        if counts and (by_number := _in_order(table, column)) is not None and by_number.max() == codes.max():
            codes, ordered = by_number, True
        # A blank, a zero or a no says that something did not happen, whereas everyone has a wave.
        flags = bool(is_one_of(table.head().text(column).unique(), NO).any())
        flags = flags and not (says(column, RAMPS) and misses_plan(test))
        named = (says(column, WAVES) or codes.max() <= FEW_WAVES) and not named_as_later(column)
        clear = trusted or (named and codes.min() > 0 and not flags)
        finer = _divided(strata, codes, treated, units, ordered, LEVEL if clear else LEVEL_FOR_ASKING)
        # A column that all but gives the arm follows from it, as the date of sending does.
        if finer is None or (compared := np.mean(comparable(finer, treated))) < 0.1:
            continue
        values = test.covariates.get(column, pd.Series(np.where(codes > 0, codes, np.nan)))
        if column not in stated and (
            varies_in_one_arm(values, test.treated) if trusted else shown_later(test, values)
        ):
            continue
        # The day of a cancellation sorts the arms too, but unlike a ramp's days it all but gives the outcome.
        if is_date and not trusted and codes.max() > FEW_WAVES:
            total = Contrast.of(test).total
            clear = clear and correlation(group_means(finer, total), total) < GIVES_OUTCOME
        if not clear or (compared < 1 and not (trusted or is_date)):
            if (move := _move(test, finer)) or misses_plan(test):
                require_earlier(table.name, column, None, f"the share treated changes with it{move}")
            continue
        strata = finer
        used.append(column)
    return (strata if used else None), tuple(used)


def ask_about_ids(table: Table, column: str, test: Experiment) -> None:
    """Ids that count up are the only trace of a ramp-up in an export without dates."""
    if (codes := _in_order(table, column)) is None:
        return
    strata = np.zeros(len(test), dtype=int) if test.design.stratum is None else test.design.stratum
    cuts = _change_points(codes, *_residuals(strata, test.treated), LEVEL_FOR_ASKING)
    finer = crossed(strata, np.searchsorted(cuts, codes))
    # Rows are often numbered one arm after the other.
    if cuts and np.mean(comparable(finer, test.treated)) >= 0.5 and (move := _move(test, finer)):
        sign = f"the share treated changes along these numbers, as in a ramp-up or in sorted rows{move}"
        require_earlier(table.name, column, None, sign)


def _move(test: Experiment, strata: Ints) -> str:
    """Say what comparing within these strata does to the effect, or nothing if that is immaterial."""
    arms = Contrast.of(test)
    (plain, error), within = arms.gap(arms.outcome), arms.within(strata)
    words = f", which moves the effect from {plain:+.3g} to {within:+.3g}"
    return words if abs(within - plain) > MATERIAL_MOVE * error else ""


def _in_order(table: Table, column: str) -> Ints | None:
    """From 1, by the number in each value, if all have one after the same prefix."""
    digits = pc.replace_substring_regex(table.text(column), r"^\D+", "", max_replacements=1)
    try:
        numbers = pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return np.unique(numbers, return_inverse=True)[1] + 1


def comparable(strata: Ints, treated: Flags) -> Flags:
    """Customers whose stratum holds both arms."""
    sums = np.bincount(strata, treated)
    return np.asarray(((sums > 0) & (sums < np.bincount(strata)))[strata])


def _in_time(table: Table, column: str, formats: Formats) -> Ints:
    """From 1 in order of time; 0 for a blank."""
    try:
        moments = read_moments(table, column, formats)
    except InputError:
        # Dates whose order is unclear still tell the waves apart.
        return group_codes(table, column) + 1
    return np.unique(moments.in_utc(), return_inverse=True)[1] + int(moments.known.all())


def _divided(
    strata: Ints, codes: Ints, treated: Flags, units: Ints, ordered: bool, level: float
) -> Ints | None:
    """By change points if the values have an order, and by each value where changes remain."""
    finer = strata
    if ordered:
        cuts = _change_points(codes[units], *_residuals(strata[units], treated[units]), level)
        finer = crossed(strata, np.searchsorted(cuts, codes))
    each = crossed(
        finer, np.where(np.bincount(codes[units], minlength=codes.max() + 1)[codes] < LEAST_UNITS, 0, codes)
    )
    residual, variance = _residuals(finer[units], treated[units])
    statistic = np.sum(
        np.bincount(each[units], residual) ** 2 / np.bincount(each[units], variance).clip(1e-9)
    )
    if each.max() > finer.max() and scipy.special.chdtrc(each.max() - finer.max(), statistic) < level:
        finer = each
    return finer if finer.max() > strata.max() else None


def _residuals(strata: Ints, treated: Flags) -> tuple[Floats, Floats]:
    share = group_means(strata, treated)
    return treated - share, share * (1 - share)


def _change_points(codes: Ints, residual: Floats, variance: Floats, level: float) -> list[int]:
    """Binary segmentation. Each cut is the last code of a stretch."""
    counts, sums, spread = (np.bincount(codes, weights) for weights in (None, residual, variance))
    tests = min(max(int(np.count_nonzero(counts)) - 1, 1), INDEPENDENT_CUTS)
    cuts, stretches = [], [(0, len(counts), float(scipy.special.chdtri(1, level / tests)))]
    while stretches:
        low, high, bar = stretches.pop()
        count, total, weight = (np.cumsum(part[low:high]) for part in (counts, sums, spread))
        if weight[-1] <= 0:
            continue
        part = weight / weight[-1]
        statistic = (total - part * total[-1]) ** 2 / (weight[-1] * part * (1 - part)).clip(1e-9)
        statistic[np.minimum(count, count[-1] - count) < LEAST_UNITS] = 0
        if statistic.max() > bar:
            cuts.append(cut := low + int(statistic.argmax()))
            stretches += [(low, cut + 1, FURTHER_CUT_CHI2), (cut + 1, high, FURTHER_CUT_CHI2)]
    return sorted(cuts)
