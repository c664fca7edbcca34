"""All that is used of scikit-learn. Import it late: the recommended method seldom needs it.

Threads that come in by this one door wait for each other, and so stay out of its circular imports.
"""

from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Lasso, LassoCV, LogisticRegression
from sklearn.model_selection import KFold

__all__ = ["HistGradientBoostingRegressor", "KFold", "Lasso", "LassoCV", "LogisticRegression", "clone"]
