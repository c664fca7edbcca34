"""The traces that a campaign leaves in a column measured after its start. Names play no part here."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Experiment, observed_mean
from surrogate_core.readers.design.clusters import group_means

# This many coincidences without an exception are no chance.
COINCIDENCES = 10
# The share of mismatches that rounding and refunds explain.
SLACK = 0.01
# A chance this small that one arm would hold none of a column's other values.
LOG_CHANCE = np.log(1e-9)
# Bins are tenths with a finer upper tail, as far as each holds this many customers.
LEAST_BIN, UPPER_TAIL = 40, (0.05, 0.02, 0.005)
MAX_LEVELS = 30
# Twice the log odds by which the arms must favour one timing of a column over the other.
EVIDENCE = 4.0
# For a column from before the start, that evidence is at most twice its correlation with the outcome times
# a product of two standard normals. Such a product exceeds this once in a hundred.
RARE_PRODUCT = 3.0
# Keeping a running total does harm and losing a cap does little, so a cap needs three standard errors.
EVIDENCE_FOR_CAP = 9.0
# The share of each tail that is clipped, so that a few large accounts do not set a regression.
CLIPPED = 0.002


@dataclass(frozen=True, eq=False)
class Contrast:
    """Treated against control customers on one metric, within the design's strata."""

    total: Floats
    outcome: Floats
    """The total, less its stratum's mean."""
    residual: Floats
    """The arm, less the chance of treatment."""
    cluster: Ints | None

    @classmethod
    def of(cls, experiment: Experiment, total: Floats | None = None) -> "Contrast":
        """Compare the arms on `total`, or else on the outcome."""
        design, chance = experiment.design, experiment.propensity
        total = observed_mean(experiment.outcomes) * experiment.periods if total is None else total
        stratum = np.zeros(len(total), dtype=int) if design.stratum is None else design.stratum
        # One huge account would hide what a column does to all the others.
        total = total.clip(*np.sort(total)[[min(3, len(total) // 100), -1 - min(3, len(total) // 100)]])
        chance = group_means(stratum, experiment.treated) if chance is None else chance
        return cls(total, total - group_means(stratum, total), experiment.treated - chance, design.cluster)

    def gap(self, values: Floats) -> tuple[float, float]:
        """Return the difference between the arms, and its standard error."""
        terms, weight = self.residual * (values - values.mean()), self.residual @ self.residual + 1e-300
        sums = terms if self.cluster is None else np.bincount(self.cluster, terms)
        return float(terms.sum() / weight), float(np.linalg.norm(sums) / weight) + 1e-300

    def z(self, values: Floats) -> float:
        gap, error = self.gap(values)
        return gap / error

    def within(self, bins: Ints) -> float:
        """Return the effect among customers who share a bin."""
        within = self.residual - group_means(bins, self.residual)
        return float(within @ self.outcome / (within @ within + 1e-9))

    def is_predicted_by(self, bins: Ints) -> bool:
        """Whether the outcome differs between the bins beyond chance, apart from the effect."""
        rest = self.outcome - self.within(bins) * self.residual
        statistic = len(bins) * correlation(group_means(bins, rest), rest) ** 2
        return bool(scipy.special.chdtrc(len(np.unique(bins)) - 1, statistic) < 0.01)

    def chance_of_move(self, bins: Ints) -> float:
        """Return the p-value of the arms' gap in the outcome that the bins predict."""
        predicted = group_means(bins, self.outcome - self.within(bins) * self.residual)
        return p_value(self.z(predicted))

    def chance_of_imbalance(self, bins: Ints) -> float:
        """Return the p-value of the arms' gap in the bins' order, or in the most uneven bin."""
        expected = np.bincount(bins) * self.residual.var()
        unevenness = np.bincount(bins, self.residual) ** 2 / expected.clip(COINCIDENCES / 2)
        worst = int(unevenness.argmax())
        # A small bin that lies in one arm has no spread of its own, so the draw's variance must agree.
        z = min(abs(self.z(1.0 * (bins == worst))), unevenness[worst] ** 0.5)
        return 2 * min(p_value(self.z(bins * 1.0)), p_value(z) * int(np.count_nonzero(expected)))


def p_value(z: float) -> float:
    return float(2 * scipy.special.ndtr(-abs(z)))


def bins_of(column: pd.Series) -> Ints:
    if not pd.api.types.is_numeric_dtype(column):
        codes, words = pd.factorize(column)
        common = column.value_counts().sort_index().nlargest(MAX_LEVELS).index
        return np.asarray(np.r_[common.get_indexer(words) + 1, MAX_LEVELS + 1][codes])
    values = column.to_numpy(dtype=float)
    known = values[~np.isnan(values)]
    count = int(np.clip(len(known) // LEAST_BIN, 2, 10))
    cuts = [*np.arange(1, count) / count, *(1 - top for top in UPPER_TAIL if top * len(known) >= LEAST_BIN)]
    edges = np.unique(np.r_[np.quantile(known, cuts, method="lower"), known.min()]) if len(known) else known
    return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))


def varies_in_one_arm(column: pd.Series, treated: Flags) -> bool:
    """Whether one arm has a single value, as the controls have for "opened the e-mail"."""
    for arm in map(np.flatnonzero, (treated, ~treated)):
        if all(column.iloc[rows].nunique(dropna=False) == 1 for rows in (arm[:100], arm)):
            others = _other_than(column, column.iloc[arm[0]]).sum()
            if others and others * np.log1p(-len(arm) / len(column)) < LOG_CHANCE:
                return True
    return False


def gives_away_arm(column: pd.Series, treated: Flags) -> bool:
    """Whether the two arms have no value, or no range of numbers, in common."""
    one, other = column[treated], column[~treated]
    if column.isna().any():
        return {one.isna().mean(), other.isna().mean()} == {0, 1}
    if pd.api.types.is_numeric_dtype(column):
        return bool(one.min() > other.max() or one.max() < other.min())
    return not one.isin(other.unique()).any() and column.nunique() <= len(column) / 20


def marks_buyers(column: pd.Series, total: Floats) -> bool:
    """Whether a column tells who has an outcome, as a gift's size or the days since the last order do."""
    has = total != 0
    if (fewer := min(has.sum(), (~has).sum())) < COINCIDENCES:
        return False
    marked = _other_than(column, column.iloc[np.flatnonzero(~has)[:1000]].mode(dropna=False).iloc[0])
    if np.count_nonzero(marked != has) <= SLACK * fewer:
        return True
    for values in (_numbers(column), -_numbers(column)):
        # Blanks compare as false, and so count among those without an outcome.
        edge = np.quantile(np.nan_to_num(values[has], nan=np.inf), 1 - SLACK, method="lower")
        if edge < np.inf and np.count_nonzero(values[~has] <= edge) <= SLACK * fewer:
            return True
    # It may also mark just some of them, as a second gift does.
    return bool(has.mean() < 0.5 and marked.sum() >= 3 * COINCIDENCES and has[marked].all())


def includes_outcome(column: pd.Series, total: Floats, arms: Contrast) -> bool:
    """A running total never falls below its floor plus the outcome, and often just reaches that."""
    values = _numbers(column)
    known = ~np.isnan(values)
    if not len(counted := np.flatnonzero(known & (total > 0))):
        return False
    everyone, own, bought = values[known], values[counted], total[counted]
    for floor in {0.0, float(everyone.min())}:
        least = floor + bought
        room = (own - least) / bought
        reached, below = np.count_nonzero(np.abs(room) < 1e-6), np.count_nonzero(room < -1e-6)
        # A price is reached too, but by everyone who buys at all.
        if reached < COINCIDENCES or not below <= SLACK * reached < SLACK * len(counted):
            continue
        if np.searchsorted(np.sort(everyone), least - 1e-6).sum() / len(everyone) >= COINCIDENCES:
            # Seats bound the renewals in the same way, but they, not the rest, are alike in both arms.
            rest, whole = np.nan_to_num(values - total), np.nan_to_num(values)
            return arms.z(rest) ** 2 - arms.z(whole) ** 2 <= EVIDENCE_FOR_CAP
    return False


def copies_outcome(column: pd.Series, arms: Contrast, closeness: float) -> bool:
    """Whether a column correlates with the outcome this closely, and leaves no effect standing."""
    values = _numbers(column)
    if len(values) < 100 or not correlation(values, arms.total) >= closeness:
        return False
    # In ranks, so that a few large accounts neither make the likeness nor hide the effect.
    ranks, outcome = (pd.Series(each).rank().to_numpy() for each in (values, arms.total))
    rest = (outcome - np.polyval(np.polyfit(ranks, outcome, 1), ranks)).round(6)
    return abs(arms.z(rest)) <= 2 and correlation(ranks, outcome) >= closeness


def own_parts(covariates: pd.DataFrame, arms: Contrast) -> dict[str, tuple[Floats, Floats]]:
    """Return, of each column and of the outcome, what the other columns leave unexplained.

    A lifetime total is mostly earlier spend. Its share of the outcome shows once that is taken out.
    """
    lines = {name: _as_line(covariates[name], arms.outcome) for name in covariates.columns}
    lines = {name: (line - line.mean()) / line.std() for name, line in lines.items() if np.ptp(line)}
    if not lines:
        return {}
    design, outcome = np.column_stack(list(lines.values())), _clipped(arms.outcome)
    # A trace of ridge, since columns may repeat each other.
    inverse = np.linalg.inv(design.T @ design + 1e-6 * len(design) * np.eye(len(lines)))
    slopes = inverse @ (design.T @ outcome)
    left, parts = outcome - outcome.mean() - design @ slopes, design @ (inverse / inverse.diagonal())
    # Earlier spend, beside such a total, seems to follow the outcome too, but with its sign turned.
    turned = slopes * (design.T @ outcome) <= 0
    return {
        name: (parts[:, at], left + slopes[at] * parts[:, at])
        for at, name in enumerate(lines)
        if not turned[at]
    }


def follows_outcome(column: Floats, outcome: Floats, arms: Contrast) -> bool:
    """An earlier column is alike in both arms. A result is alike only among those with the same outcome."""
    shared = float(column @ outcome)
    evidence = arms.z(column) ** 2 - arms.z(column - outcome * shared / (outcome @ outcome)) ** 2
    material = abs(arms.gap(column)[0] * shared / (column @ column)) > arms.gap(outcome)[1]
    return bool(material and evidence > max(EVIDENCE, 2 * correlation(column, outcome) * RARE_PRODUCT))


def correlation(one: Floats, other: Floats) -> float:
    """Return the size of the correlation, which is 0 for a constant."""
    one, other = one - one.mean(), other - other.mean()
    return float(abs(one @ other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-300))


def _numbers(column: pd.Series) -> Floats:
    """Labels count as blanks."""
    numeric = pd.api.types.is_numeric_dtype(column)
    return column.to_numpy(dtype=float) if numeric else np.full(len(column), np.nan)


def _other_than(column: pd.Series, value: object) -> Flags:
    return (column.notna() if value is None or value != value else column != value).to_numpy()


def _as_line(column: pd.Series, outcome: Floats) -> Floats:
    if not pd.api.types.is_numeric_dtype(column):
        return group_means(bins_of(column), outcome)
    return _clipped(column.fillna(column.median() if column.notna().any() else 0).to_numpy(dtype=float))


def _clipped(values: Floats) -> Floats:
    return values.clip(*np.quantile(values, [CLIPPED, 1 - CLIPPED]))
