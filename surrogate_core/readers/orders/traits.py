"""Covariates of the group list that the log has too, and so knows for customers outside the experiment."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.choices import Formats
from surrogate_core.domain.cohorts import Experiment, levels_of, observed_mean
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.covariates import match_covariates
from surrogate_core.readers.orders.log import OrderLog

# A column of the same name is the same trait if it says the same of this share of the assigned.
AGREEMENT = 0.8
# The effect is taken to depend on a trait below this p-value, among groups of at least this many an arm.
SIGNIFICANT, LEAST_GROUP = 0.01, 10
BINS = 4


def traits_in_log(log: OrderLog, listed: pd.DataFrame, customer: Ints, formats: Formats) -> pd.DataFrame:
    """One row a customer of the log. `listed` holds the group list's covariates of `customer`."""
    found = pd.DataFrame(index=pd.RangeIndex(len(log.ids)))
    for name, levels in levels_of(listed).items():
        if name not in log.traits:
            continue
        places, table = log.traits[name]
        try:
            values = match_covariates(table, {name: levels}, formats)[name].set_axis(places)
        except InputError:
            # Text where the list has numbers: another thing under the same name.
            continue
        theirs, own = values.reindex(customer).reset_index(drop=True), listed[name].reset_index(drop=True)
        both = theirs.notna() & own.notna()
        if both.any() and (theirs[both] == own[both]).mean() >= AGREEMENT:
            found[name] = values
    return found


def moderates_effect(experiment: Experiment, name: str) -> bool:
    """Cochran's Q test of whether the difference between the arms varies with this covariate."""
    from scipy.stats import chi2

    trait = experiment.covariates[name]
    if pd.api.types.is_numeric_dtype(trait) and trait.nunique() > BINS:
        trait = (trait.rank(pct=True) * BINS).apply(np.ceil)
    outcome = pd.Series(observed_mean(experiment.outcomes))
    arms = [
        outcome[rows].groupby(pd.factorize(trait)[0][rows]).agg(["mean", "sem", "size"])
        for rows in (experiment.treated, ~experiment.treated)
    ]
    treated, control = (arm[arm["size"] >= LEAST_GROUP] for arm in arms)
    variance = (treated["sem"] ** 2 + control["sem"] ** 2).dropna().clip(lower=1e-12)
    if len(variance) < 2:
        return False
    effect = (treated["mean"] - control["mean"])[variance.index]
    spread = ((effect - np.average(effect, weights=1 / variance)) ** 2 / variance).sum()
    return bool(chi2.sf(spread, len(variance) - 1) < SIGNIFICANT)


def like_experiment(experiment: Experiment, covariates: pd.DataFrame) -> pd.DataFrame:
    return covariates.reindex(columns=experiment.covariates.columns).astype(experiment.covariates.dtypes)
