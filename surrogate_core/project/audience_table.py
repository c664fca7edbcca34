"""An audience straight from an analysis, for code that keeps no project."""

from dataclasses import replace

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.cohorts import Customers
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.results import Scored
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.project.holdout import campaign_key
from surrogate_core.project.project import Project


def audience_table(
    analysis: Analysis,
    economics: Economics = NO_COSTS,
    method: Method | None = None,
    scored: Scored | None = None,
    *,
    holdout: float = 0.0,
    explore: float = 0.0,
    seed: int | None = None,
    holdout_key: str | None = None,
    customers: Customers | None = None,
) -> pd.DataFrame:
    """`Analysis.targets`; with any draw, also `treatment` (whom to treat) and `propensity` (its chance).

    It leaves out whom a project would. To tell who is unlike those tested, it needs the `customers` that were
    `scored`. The seed is the analysis's unless one is given.

    Parameters
    ----------
    analysis : Analysis
    economics : Economics, optional
        The margin and costs.
    method : Method, optional
        By default the first that succeeded.
    scored, customers : Scored and Customers, optional
        Other customers, in place of the test's.
    holdout, explore : float, default=0
        The shares drawn at random: of the list to be left untreated, and of the others to be sent to.
    seed, holdout_key : int and str, optional
        Runs with the same key hold out the same customers.

    Returns
    -------
    DataFrame
        One row a customer, as in `targets.csv`.
    """
    key = holdout_key or campaign_key(analysis.experiment, analysis.settings.seed if seed is None else seed)
    project = Project(Campaign(analysis.experiment), analysis.settings, economics, analysis, holdout=holdout)
    return replace(project, customers=customers, scored=scored, holdout_key=key, explore=explore).audience(
        method
    )
