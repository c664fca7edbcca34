"""Describe the predicted effects in terms of the covariates."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.readers.cells.dates import day_text

BINS = 8
# The shares are split among this many covariates: those that explain most alone.
MOST_DRIVERS = 50
_NUMBER = "{:,.7g}".format


def drivers(covariates: pd.DataFrame, effect: Floats, dates: tuple[str, ...], direction: int) -> pd.DataFrame:
    """Each covariate's share of the effect's variance, largest first. The shares add up to 1 at most."""
    rows, curves = [], []
    for name, column in covariates.items():
        groups, labels = grouped(column, name in dates)
        sizes = np.bincount(groups, minlength=len(labels))
        means = np.bincount(groups, effect, len(labels)) / sizes.clip(1)
        explained = (
            (sizes @ (means - effect.mean()) ** 2) / (len(effect) * effect.var()) if np.ptp(effect) else 0
        )
        by_chance = (np.count_nonzero(sizes) - 1) / len(effect)
        best = np.argmax(np.where(sizes >= min(20, sizes.max()), direction * means, -np.inf))
        rows.append([name, explained - by_chance, by_chance, labels[best], means[best]])
        curves.append((means, groups.astype(np.min_scalar_type(len(labels)))))
    table = pd.DataFrame(rows, columns=["covariate", "alone", "by_chance", "highest_where", "effect_there"])
    table.insert(1, "share", 0.0)
    if len(leading := table[table["alone"] > 0].sort_values("alone", kind="stable").tail(MOST_DRIVERS)):
        fitted = np.array([means[groups] for means, groups in (curves[place] for place in leading.index)])
        table.loc[leading.index, "share"] = (_relative_weights(fitted, effect) - leading["by_chance"]).clip(0)
    table = table.drop(columns=["alone", "by_chance"])
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def _relative_weights(predictors: Floats, outcome: Floats) -> Floats:
    """Johnson's split of R squared: correlated predictors (rows) share what they both explain."""
    correlations = np.corrcoef(predictors, outcome)
    values, vectors = np.linalg.eigh(correlations[:-1, :-1])
    root = vectors * np.sqrt(values.clip(0)) @ vectors.T
    return np.asarray(root**2 @ np.linalg.lstsq(root, correlations[:-1, -1], rcond=1e-6)[0] ** 2)


def profile(covariates: pd.DataFrame, top: Floats, bottom: Floats) -> pd.DataFrame:
    """Means in the top and bottom quintiles. A category shows the level that differs most, as a share."""
    rows = []
    for name, column in covariates.items():
        level = None
        if not pd.api.types.is_numeric_dtype(column):
            groups, labels = grouped(column)
            place = np.argmax(np.abs(np.bincount(groups, top / top.sum() - bottom / bottom.sum())))
            level, column = labels[place], pd.Series(groups == place)
        values = column.to_numpy(dtype=float)
        known = ~np.isnan(values)
        if known.any() and min(top[known].sum(), bottom[known].sum()) > 0:
            high, low = (np.average(values[known], weights=part[known]) for part in (top, bottom))
            rows.append([name, level, high, low, (high - low) / (values[known].std() or 1)])
    table = pd.DataFrame(rows, columns=["covariate", "level", "top", "bottom", "gap_in_sd"])
    return table.sort_values("gap_in_sd", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def grouped(column: pd.Series, is_date: bool = False, bins: int = BINS) -> tuple[Ints, list[str]]:
    years = pd.api.types.is_numeric_dtype(column) and column.dropna().isin(range(1900, 2100)).all()
    show = day_text if is_date else "{:.0f}".format if years else _NUMBER
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > bins:
        cuts = column.quantile(np.arange(1, bins) / bins, interpolation="nearest")
        # A cut at the highest value would split nothing.
        edges = np.unique(cuts.clip(upper=column[column < column.max()].max()))
        groups, _ = pd.factorize(column.where(column.isna(), np.searchsorted(edges, column)), sort=True)
        bounds = column.groupby(groups).agg(["min", "max"]).dropna().to_numpy()
        labels = [f"{show(low)} to {show(high)}" if high > low else show(low) for low, high in bounds]
    else:
        groups, levels = pd.factorize(column, sort=True)
        labels = [level if isinstance(level, str) else show(level) for level in levels]
    return np.where(column.isna(), len(labels), groups), [*labels, "missing"]
