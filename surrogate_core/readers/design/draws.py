"""Ask whether the list is one random draw: another label may be the real draw, or divide it into tests."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import scipy

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import Roles
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.design import USUAL_SHARES
from surrogate_core.domain.errors import Question, Reply
from surrogate_core.readers.cells.dates import DAY, day_text
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.design import traces
from surrogate_core.readers.design.clusters import crossed, group_codes, group_means
from surrogate_core.readers.design.later_columns import (
    LISTS_EVERYONE,
    judge_columns,
    shown_later,
    spread_rows,
)
from surrogate_core.readers.design.names import RAMPS, named_as_earlier, says, words_of
from surrogate_core.readers.table import Table, distinct, listed

MAX_ROWS, MOST_LABELS, LEAST_ARM = 50_000, 20, 20
# Log odds by which another label must look more like a draw than the arm does, and a part than the whole.
CLEAR_LEAD, LEAD_OF_PART = 5.0, 2.0
# Being assigned raises the share who receive an offer by more than this.
RELATED = 0.3
LEVEL, FEW_SENDS = 0.001, 3
_EXPERIMENT = r"^(ab |a b |split )?(experiment|exp|test)( (id|key|name|no|nr|number|code))?$"
_MAYBE_TEST = r"experiment|exp\b|test|campaign|flight|flow|canvas|journey|promo|mailing|study"


def ask_about_draw(table: Table, arm: str, columns: Iterable[str], experiment: Experiment) -> None:
    """Raise if a label that goes with the arm has the rounder split and the more alike groups."""
    rows = spread_rows(len(table), MAX_ROWS)
    table, treated = table if len(rows) == len(table) else table.take(rows), experiment.treated[rows]
    rivals = []
    for column in columns:
        codes = pd.factorize(table.cells[column].to_pandas(), use_na_sentinel=False)[0]
        if (other := _side_with_treated(codes, treated)) is None:
            continue
        traits = experiment.covariates.drop(columns=column, errors="ignore").iloc[rows]
        bins = [
            traces.bins_of(each) for _, each in traits.items() if not traces.varies_in_one_arm(each, treated)
        ]
        own, its = (_like_a_draw(each, bins) for each in (treated, other))
        # Being assigned is wider than being reached, so a label that takes in all the treated has a start.
        wider = other[treated].mean() > 1 - traces.SLACK and other.mean() > treated.mean()
        mixed = other if wider else ~other
        # A rollout without controls, or customers who could not be drawn, leave the draw to the other part.
        one_armed = traces.varies_in_one_arm(pd.Series(codes), treated)
        part = one_armed and _like_a_draw(treated[mixed], [each[mixed] for each in bins]) > own + LEAD_OF_PART
        rival = its > own + (-CLEAR_LEAD if wider else CLEAR_LEAD) and _roundness(other) > -1
        if part or (rival and column_kind(table, column) != "date"):
            rivals.append((its, traces.correlation(other * 1.0, treated * 1.0), column, other))
    if rivals:
        # Of the labels that look about as random as the best, the draw goes most closely with the arm.
        best = max(odds for odds, *_ in rivals)
        _, column, other = max(each[1:] for each in rivals if each[0] > best - CLEAR_LEAD)
        raise Question(
            f"{table.name}: {arm!r} may not be the random draw. It has {treated.mean():.0%} treated, but "
            f"{column!r} splits the customers {other.mean():.0%} to {1 - other.mean():.0%}, with "
            f"{treated[other].mean():.0%} and {treated[~other].mean():.0%} treated. Comparing those who "
            "received or opened an offer with the rest shows who is keen, not what it did. Which holds?",
            column,
            [
                Reply("treatment", column, f"{column!r} was drawn at random"),
                Reply("ignore", column, f"{arm!r} was drawn at random among everyone"),
                Reply("timing", f"{column}=before", f"{arm!r} was drawn within each {column!r}"),
            ],
        )


def _side_with_treated(codes: Ints, treated: Flags) -> Flags | None:
    """Return the customers whose label is mostly given to the treated, if the labels go with the arm."""
    for arm in (treated, ~treated):
        if codes.max() >= MOST_LABELS and not np.ptp(codes[arm]):
            codes = 1 * (codes == codes[arm][0])
    if not 0 < codes.max() < MOST_LABELS:
        return None
    shares = group_means(codes, treated)
    side = shares > (shares.min() + shares.max()) / 2
    nested = side[treated].all() or not side[~treated].any()
    related = traces.correlation(side * 1.0, treated * 1.0)
    clear = related**2 * len(side) > 25 and np.count_nonzero(side != treated) >= traces.COINCIDENCES
    return side if clear and (nested or np.ptp(shares) > RELATED) else None


def _like_a_draw(side: Flags, bins: list[Ints]) -> float:
    """Return the log odds that a split was drawn at random, from its share and from its groups' traits."""
    odds, residual = _roundness(side), side - side.mean()
    for each in bins:
        sizes = np.bincount(each)
        statistic = (np.bincount(each, residual) ** 2 / (sizes * side.var()).clip(1e-9)).sum()
        freedom = np.count_nonzero(sizes) - 1
        odds -= max(0.0, statistic - scipy.special.chdtri(max(freedom, 1), LEVEL)) / 2
    return odds


def _roundness(side: Flags) -> float:
    """Return the log odds of a usual split against any other share. Half of all tests are even."""
    count, size, shares = side.sum(), len(side), np.r_[USUAL_SHARES, np.full(len(USUAL_SHARES), 0.5)]
    fits = count * np.log(shares) + (size - count) * np.log1p(-shares)
    fit = (
        scipy.special.logsumexp(fits)
        - np.log(len(shares))
        - scipy.special.betaln(count + 1, size - count + 1)
    )
    # Some tests are planned at an unusual share.
    return float(np.logaddexp(fit, -3.0))


def ask_about_tests(
    table: Table, kept: Flags, roles: Roles, columns: Iterable[str], test: Experiment
) -> None:
    """Raise if a label is named as an experiment, or marks parts that ran apart and differ in effect.

    Effects that differ are no reason on their own, since finding those is the point of the analysis.
    """
    own, arms = table.where(kept), traces.Contrast.of(test)
    for column in columns:
        if len(table.cells[column].slice(0, MAX_ROWS).unique()) > MOST_LABELS:
            continue
        one = Reply("timing", f"{column}=before", "It is all one test of the same offer")
        if says(column, _EXPERIMENT):
            labels, given = distinct(table.text(column))[1], distinct(table.text(roles.treatment or ""))[1]
            if (pd.Series(given).groupby(labels).nunique() > 1).sum() > 1:
                raise _which_test(table, column, "is named as an experiment", one)
        codes = distinct(own.text(column))[1]
        # Between a few clusters, effects differ far more by chance than between single customers.
        if test.design.cluster is not None or not _effects_differ(codes, arms, test.treated):
            continue
        if (
            column_kind(table, column) == "date"
            or says(column, RAMPS)
            or shown_later(test, pd.Series(codes).astype("str"))
        ):
            continue
        starts = None if roles.start is None else distinct(own.text(roles.start))[1]
        rounds = all(_roundness(test.treated[codes == each]) > -1 for each in np.unique(codes))
        if says(column, _MAYBE_TEST) and not named_as_earlier(column) and "utm" not in words_of(column):
            raise _which_test(table, column, "is named like a test, and the effect differs by it", one)
        if starts is not None and 0 < starts.max() == crossed(starts, codes).max() < MOST_LABELS:
            raise _which_test(table, column, "has another start and another effect for each value", one)
        if rounds and arms.chance_of_imbalance(codes) < LEVEL:
            drawn = Reply("treatment", column, f"{column!r} is itself the group that was drawn at random")
            raise _which_test(table, column, "has another split and effect for each value", one, drawn)


def ask_about_selection(table: Table, arm: str, experiment: Experiment) -> None:
    """Raise if the arms differ in their orders from before the start, by enough to move the effect."""
    arms, derived = traces.Contrast.of(experiment), experiment.covariates.select_dtypes("number")
    # Judging a column takes time, and one that is alike in both arms cannot move the effect.
    uneven = (name for name in derived if abs(arms.z(np.nan_to_num(derived[name].to_numpy()))) > 2)
    earlier = [str(name) for name in uneven if name not in table.columns]
    for name, verdict in judge_columns(experiment, earlier).items() if earlier else ():
        if verdict.ask:
            raise Question(
                f"{table.name}: the groups in {arm!r} were unlike before the start. As to {name!r}, "
                f"{verdict.reason}. {LISTS_EVERYONE} Or was the list meant to be like this?",
                arm,
                [Reply("timing", f"{arm}=before", "Everyone who was assigned is listed; adjust for the gap")],
            )


def ask_about_buyers(table: Table, arm: str, experiment: Experiment) -> None:
    """Raise if every customer bought, although the periods are so quiet that many should not have."""
    outcomes = experiment.outcomes
    if len(outcomes[0]) < 2 or not np.nan_to_num(outcomes[:MAX_ROWS]).any(axis=1).all():
        return
    # Customers differ, so at least this many go without in every period.
    idle = len(outcomes) * np.prod(np.mean(np.nan_to_num(outcomes) == 0, axis=0))
    if idle > LEAST_ARM and np.nan_to_num(outcomes).any(axis=1).all():
        raise Question(
            f"{table.name}: every customer bought during the test, where over {idle:,.0f} would be expected "
            "to buy nothing. If the file lists only buyers, export everyone who was assigned.",
            arm,
            [Reply("timing", f"{arm}=before", "Everyone who was assigned is listed")],
        )


def ask_about_starts(table: Table, column: str, starts: Ints, treated: Flags) -> None:
    """Raise if one arm starts on one day and the other on many, as when the treated start as they open."""
    days = starts // DAY
    if traces.varies_in_one_arm(pd.Series(days), treated) and len(np.unique(days)) > FEW_SENDS:
        first = day_text(days.min())
        raise Question(
            f"{table.name}, column {column!r}: one arm starts on a single day and the other on many. If "
            "those are the days on which customers opened or saw the offer, the arms are not comparable.",
            column,
            [
                Reply("start", first, f"Everyone was assigned on {first}"),
                Reply("timing", f"{column}=before", "The later ones were a rollout without controls"),
            ],
        )


def ask_about_repeats(table: Table, roles: Roles) -> None:
    """Raise if customers are listed in several arms, but in only one for each value of some label."""
    if roles.customer is None or roles.treatment is None or roles.period is not None:
        return
    if len(table.cells[roles.customer].unique()) > (1 - traces.SLACK) * len(table):
        return
    customers, arms = (
        distinct(table.text(name))[1].astype(int) for name in (roles.customer, roles.treatment)
    )
    if crossed(customers, arms).max() - customers.max() < traces.COINCIDENCES:
        return
    for column in (name for name in table.columns if name not in (roles.treatment, *roles.outcomes)):
        if len(table.cells[column].unique()) <= MOST_LABELS:
            labels = group_codes(table, column) + 1
            pairs = crossed(customers, labels)
            both_arms = crossed(labels, arms).max() + 1 >= 2 * len(np.unique(labels))
            if both_arms and crossed(pairs, arms).max() == pairs.max():
                raise _which_test(table, column, "lists the same customers anew for each value")


def _effects_differ(codes: Ints, arms: traces.Contrast, treated: Flags) -> bool:
    """Test the labels' effects for equality by Cochran's Q, among those with both arms."""
    cells = 2 * codes.astype(int) + treated
    sizes, sums, squares = (
        np.bincount(cells, weights, 2 * (int(codes.max()) + 1)).reshape(-1, 2)
        for weights in (None, arms.total, arms.total**2)
    )
    if (full := sizes.min(axis=1) >= LEAST_ARM).sum() < 2:
        return False
    means: Floats = sums[full] / sizes[full]
    precision = 1 / ((squares[full] / sizes[full] - means**2) / sizes[full]).sum(axis=1).clip(1e-12)
    effects = means[:, 1] - means[:, 0]
    statistic = precision @ (effects - np.average(effects, weights=precision)) ** 2
    return bool(scipy.special.chdtrc(len(effects) - 1, statistic) < LEVEL)


def _which_test(table: Table, column: str, cause: str, *others: Reply) -> Question:
    counts = table.text(column).to_pandas().value_counts().sort_index()
    replies = [
        Reply("only-rows", f"{column}={value}", f"Analyse {value!r} alone ({count:,} rows)")
        for value, count in counts.items()
    ]
    return Question(
        f"{table.name}: {column!r} {cause}, so the list may hold separate tests: {listed(counts.index)}. "
        "Taken together, their effects would blur or cancel. Which is to be analysed?",
        column,
        [*replies, *others],
    )
