"""The paper's regression imputers: `single` predicts the total, `separate` lifetime and rate apart."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.settings import Regressor
from surrogate_core.estimation.imputation.panel import Panel
from surrogate_core.estimation.imputation.signals import SignalTerms
from surrogate_core.estimation.models.layout import chunks
from surrogate_core.estimation.models.ridge import fit_ridge

MAX_PAIRED_COVARIATES = 10
MAX_INTERACTIONS = 400
# Small trees: a history of a few thousand customers supports no more.
TREES, LEAVES = 80, 8


def single(history: Panel, panel: Panel, t0: int, imputer: str | Regressor, seed: int) -> Floats:
    return _predict(history, history.outcomes.sum(axis=1), panel, t0, imputer, seed)


def separate(history: Panel, panel: Panel, t0: int, imputer: str | Regressor, seed: int) -> Floats:
    lifetime = lifetimes_of(history)
    rate = history.outcomes.sum(axis=1) / lifetime
    return np.multiply(*(_predict(history, part, panel, t0, imputer, seed) for part in (lifetime, rate)))


def last_purchase(outcomes: Floats) -> Floats:
    """The period of the last purchase, counted from 1; 0 where there is none."""
    return ((outcomes > 0) * np.arange(1.0, outcomes.shape[1] + 1)).max(axis=1)


def lifetimes_of(history: Panel) -> Floats:
    """The recorded lifetime, where a gap means not cancelled; otherwise the last purchase."""
    if history.lifetime is None:
        return last_purchase(history.outcomes).clip(1)
    return np.nan_to_num(history.lifetime, nan=history.horizon).clip(1, history.horizon)


def _predict(
    history: Panel, target: Floats, panel: Panel, t0: int, imputer: str | Regressor, seed: int
) -> Floats:
    linear, signals = imputer == "linear", SignalTerms(history.signals, t0)
    unit = (history.outcomes[:, :t0].std() or 1.0) if linear else 1.0

    def design(own: Panel) -> Floats:
        values, early = own.features.values, own.outcomes[:, :t0] / unit
        parts = [_interacted(values, early)] if linear else [values, early]
        return np.hstack([*parts, signals.of(own.signals, len(own))])

    past = design(history)
    predict = fit_ridge(past, target).predict if linear else fit_imputer(imputer, past, target, seed)
    return np.concatenate([predict(design(panel.take(rows))) for rows in chunks(len(panel))])


def fit_imputer(
    imputer: str | Regressor, design: Floats, target: Floats, seed: int
) -> Callable[[Floats], Floats]:
    """Fit boosted trees or a copy of a custom regressor, and return the function that predicts."""
    from surrogate_core.estimation.models.scikit import HistGradientBoostingRegressor, seeded_copy

    trees = HistGradientBoostingRegressor(max_iter=TREES, max_leaf_nodes=LEAVES, early_stopping=False)
    model = seeded_copy(trees if imputer == "trees" else imputer, seed)
    model.fit(design, target)
    return lambda rows: np.asarray(model.predict(rows), dtype=float).reshape(len(rows))


def _interacted(values: Floats, early: Floats) -> Floats:
    """The paper's linear terms (B.3), thinned where they would run into the thousands."""
    width = values.shape[1]
    pairs = combinations(range(width), 2) if width <= MAX_PAIRED_COVARIATES else ()
    crossed = early
    if width * early.shape[1] > MAX_INTERACTIONS:
        crossed = np.column_stack([early.mean(axis=1), early[:, -1]])
    products = [values[:, [first]] * values[:, [second]] for first, second in pairs]
    return np.hstack([values, early, *products, *(values * period[:, None] for period in crossed.T)])
