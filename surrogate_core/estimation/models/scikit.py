"""All that is used of scikit-learn. Import it late: the recommended method seldom needs it.

Threads that come in by this one door wait for each other, and so stay out of its circular imports.
"""

from typing import Any

from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LassoCV, LogisticRegression

__all__ = ["HistGradientBoostingRegressor", "LassoCV", "LogisticRegression", "seeded_copy"]


def seeded_copy(estimator: object, seed: int) -> Any:
    """Return a copy of the estimator to fit, in which every unset `random_state` is the seed."""
    copy = clone(estimator, safe=False)
    # EconML's estimators have no `get_params`, so nested models are found through their attributes.
    waiting, seen = [copy], set()
    while waiting:
        if id(part := waiting.pop()) in seen or isinstance(part, type):
            continue
        seen.add(id(part))
        if isinstance(part, list | tuple | dict):
            waiting += part.values() if isinstance(part, dict) else part
        elif hasattr(part, "__dict__") and (hasattr(part, "fit") or hasattr(part, "get_n_splits")):
            if vars(part).get("random_state", seed) is None:
                vars(part)["random_state"] = seed
            waiting += vars(part).values()
    return copy
