"""Measured effect and profit by segment. No model of the effects has a say in them."""

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.segments import Segments
from surrogate_core.inference.segments import SegmentMeans, segments_of
from surrogate_core.policy.allocate import with_offer
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.readers.table import listed, name_key


def covariate_segments(experiment: Experiment, name: str) -> Segments | None:
    """None if it is no covariate."""
    names = sorted(experiment.covariates.columns, key=lambda column: column != name)
    if (column := next((each for each in names if name_key(each) == name_key(name)), None)) is None:
        return None
    return segments_of(column, experiment.covariates[column], column in experiment.dates, experiment.treated)


def segment_effects(analysis: Analysis, by: str | Segments, economics: Economics = NO_COSTS) -> pd.DataFrame:
    """One row a segment, and with several offers a segment and `offer`.

    The segments are those of a covariate, or of one of `Campaign.segments`.
    `effect` and `profit` are per treated customer, and their intervals hold for all rows together.
    `versus_rest` is the effect less that on all other customers.
    `targeted` is the share in the advised audience, or in today's best list while that is on hold.

    Parameters
    ----------
    analysis : Analysis
    by : str or Segments
    economics : Economics, optional
        The margin and costs.

    Returns
    -------
    DataFrame
    """
    experiment, outliers = analysis.experiment, analysis.outliers
    if analysis.withheld is not None:
        raise InputError(analysis.withheld)
    if isinstance(by, Segments):
        segments, codes = by, by.codes if outliers is None else np.delete(by.codes, outliers.rows)
    elif found := covariate_segments(experiment, by):
        segments, codes = found, found.codes
    else:
        raise InputError(f"{by!r} is not among the covariates: {listed(experiment.covariates.columns, 30)}.")
    if len(codes) != len(experiment):
        raise InputError(f"The segments of {segments.column!r} are those of another experiment.")
    analysis = analysis.knowing(economics.offer)
    plan, count = analysis.plan(economics), len(segments.labels)
    sizes = np.bincount(codes, minlength=count).clip(1)
    tables = []
    for place, own in enumerate(analysis.by_offer):
        rows = experiment.compared(place) if analysis.offers else slice(None)
        means = SegmentMeans(
            codes[rows], count, own.experiment.treated, own.dr_scores.effect.cluster, len(analysis.by_offer)
        )
        profit = own.decide(economics.of_offer(place)).measured(with_offer(0, np.ones(len(own.experiment))))
        table = pd.DataFrame(
            {"segment": segments.labels, "customers": means.sizes, "estimable": means.estimable}
        )
        table["treated"] = np.bincount(means.codes[own.experiment.treated], minlength=count)
        for name, band in [
            ("effect", means.band(own.scores)),
            ("profit", means.band(profit)),
            ("versus_rest", means.band(own.scores, less_the_rest=True)),
        ]:
            table[name], table[f"{name}_low"], table[f"{name}_high"] = band.estimate, band.low, band.high
        table["targeted"] = (
            np.bincount(codes, plan.today.target & (plan.policy.offer == place), count) / sizes
        )
        tables.append(table.assign(offer=experiment.offers[place]) if analysis.offers else table)
    return pd.concat(tables, ignore_index=True)
