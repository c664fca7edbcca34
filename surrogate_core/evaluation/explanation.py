"""Describe the predicted effects in terms of the covariates."""

import numpy as np
import pandas as pd

from surrogate_core.arrays import Floats, Ints

BINS = 8


def drivers(covariates: pd.DataFrame, effect: Floats) -> pd.DataFrame:
    """For each covariate, the share of the effect's variance that it explains alone, largest first."""
    rows = []
    for name, column in covariates.items():
        groups, labels = _grouped(column)
        sizes = np.bincount(groups, minlength=len(labels))
        means = np.bincount(groups, effect, len(labels)) / sizes.clip(1)
        explained = (
            (sizes @ (means - effect.mean()) ** 2) / (len(effect) * effect.var()) if np.ptp(effect) else 0
        )
        by_chance = (np.count_nonzero(sizes) - 1) / len(effect)
        best = np.argmax(np.where(sizes >= min(20, sizes.max()), means, -np.inf))
        rows.append([name, max(0.0, explained - by_chance), labels[best], means[best]])
    table = pd.DataFrame(rows, columns=["covariate", "share", "highest_where", "effect_there"])
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def profile(covariates: pd.DataFrame, top: Floats, bottom: Floats) -> pd.DataFrame:
    """Means in the top and bottom quintiles. A category shows the level that differs most, as a share."""
    rows = []
    for name, column in covariates.items():
        level = None
        if not pd.api.types.is_numeric_dtype(column):
            groups, labels = _grouped(column)
            place = np.argmax(np.abs(np.bincount(groups, top - bottom)))
            level, column = labels[place], pd.Series(groups == place)
        values = column.to_numpy(dtype=float)
        known = ~np.isnan(values)
        if known.any() and min(top[known].sum(), bottom[known].sum()) > 0:
            high, low = (np.average(values[known], weights=part[known]) for part in (top, bottom))
            rows.append([name, level, high, low, (high - low) / (values[known].std() or 1)])
    table = pd.DataFrame(rows, columns=["covariate", "level", "top", "bottom", "gap_in_sd"])
    return table.sort_values("gap_in_sd", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def _grouped(column: pd.Series) -> tuple[Ints, list[str]]:
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > BINS:
        edges = np.unique(column.quantile(np.linspace(0, 1, BINS + 1), interpolation="nearest"))
        groups = np.searchsorted(edges[1:-1], column.to_numpy())
        bounds = column.groupby(groups).agg(["min", "max"]).reindex(range(len(edges) - 1))
        labels = [
            f"{low:,.6g} to {high:,.6g}" if high > low else f"{low:,.6g}" for low, high in bounds.to_numpy()
        ]
    else:
        groups, levels = pd.factorize(column, sort=True)
        labels = [level if isinstance(level, str) else f"{level:,.6g}" for level in levels]
    return np.where(column.isna(), len(labels), groups), [*labels, "missing"]
