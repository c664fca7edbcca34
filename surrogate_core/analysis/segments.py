"""Measured effect and profit by segment. No model of the effects has a say in them."""

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.segments import Segments
from surrogate_core.inference.segments import SegmentMeans, segments_of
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
    `targeted` is the share in the advised audience.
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
    analysis = analysis.lasting(economics.offer_periods)
    plan, count = analysis.plan(economics), len(segments.labels)
    sizes = np.bincount(codes, minlength=count).clip(1)
    tables = []
    for place, label in enumerate(experiment.offers or [""]):
        own, rows = (analysis.offer(label), experiment.compared(place)) if label else (analysis, slice(None))
        table = _measured(own, economics.of_offer(place), codes[rows], count, len(experiment.offers) or 1)
        table.insert(0, "segment", segments.labels)
        table["targeted"] = np.bincount(codes, plan.target & (plan.policy.offer == place), count) / sizes
        tables.append(table.assign(offer=label) if label else table)
    return pd.concat(tables, ignore_index=True)


def _measured(analysis: Analysis, economics: Economics, codes: Ints, count: int, offers: int) -> pd.DataFrame:
    experiment, decision, effect = analysis.experiment, analysis.decide(economics), analysis.effect
    means = SegmentMeans(codes, count, experiment.treated, effect.cluster, offers)
    table = pd.DataFrame({"customers": means.sizes, "estimable": means.estimable})
    table["treated"] = np.bincount(codes[experiment.treated], minlength=means.count)
    for name, band in [
        ("effect", means.band(effect)),
        ("profit", means.band(decision.measured_net)),
        ("versus_rest", means.band(effect, less_the_rest=True)),
    ]:
        table[name], table[f"{name}_low"], table[f"{name}_high"] = band.estimate, band.low, band.high
    return table
