"""Past campaigns on the running test's covariates and on one level, with their DR scores by block."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.estimation.folds import shuffled_order
from surrogate_core.estimation.models.centring import Profiles, Units, noise_level
from surrogate_core.estimation.models.features import Encoder
from surrogate_core.estimation.models.propensity import share_within
from surrogate_core.estimation.outliers import dominant_rows
from surrogate_core.estimation.season import ERRORS, FAR
from surrogate_core.inference.intervals import Z95, share_beyond_chance
from surrogate_core.inference.moments import Regression, clipped
from surrogate_core.inference.period_scores import LEAST_BASELINE, LEVEL_FLOOR

MAX_ROWS = 100_000
# A period with less than this share of the mean outcome, as in a free trial, does not show the level.
SELLING = 0.2


@dataclass(frozen=True, eq=False)
class PastCampaign:
    """One campaign's customers, in random order."""

    name: str
    units: Units
    outcomes: Floats
    who: Ints
    """A number for each customer, which is the same in every campaign."""
    cluster: Ints | None
    signals: Mapping[str, Floats]
    level: Floats
    """By period, how many times the usual outcome its controls brought. `outcomes` are divided by it."""

    @classmethod
    def of(cls, experiment: Experiment, encoder: Encoder, dates: Sequence[str]) -> "PastCampaign":
        """The baseline and the level are 1 until `levelled` sets them."""
        treated, outcomes, design = experiment.treated, experiment.outcomes, experiment.design
        chance = (
            share_within(design.stratum, treated) if experiment.propensity is None else experiment.propensity
        )
        order = shuffled_order(
            experiment.covariates, [treated, outcomes @ np.sqrt(np.arange(outcomes.shape[1]) + 2)]
        )
        order = order[~np.isin(order, dominant_rows(outcomes))][:MAX_ROWS]
        # Another campaign's dates say nothing of this one's.
        features = encoder.encode(experiment.covariates.iloc[order].assign(**dict.fromkeys(dates, np.nan)))
        known = experiment.covariates if experiment.numbered else pd.DataFrame(experiment.ids, dtype=object)
        return cls(
            experiment.source,
            Units(Profiles(features, np.ones(len(order))), treated[order], chance[order]),
            outcomes[order].astype(float, copy=False),
            (hash_pandas_object(known, index=False, categorize=False).to_numpy() >> 1).astype(int)[order],
            None if design.cluster is None else np.unique(design.cluster[order], return_inverse=True)[1],
            {name: each[order] for name, each in experiment.signals.items()},
            np.ones(outcomes.shape[1]),
        )

    @cached_property
    def weight(self) -> Floats:
        """The inverse of the noise in each customer's DR score, with mean 1."""
        units = self.units
        baseline = units.profiles.baseline
        noise = noise_level(
            units.centre(self.outcomes.sum(axis=1)), baseline.clip(LEAST_BASELINE * baseline.mean())
        )
        weight = units.propensity * (1 - units.propensity) / noise**2
        return np.asarray(weight / weight.mean())

    def scores(self, values: Floats, edges: Ints) -> Floats:
        """Return the DR scores of the total of `values` in each of the blocks that they cover."""
        edges = edges[edges <= values.shape[1]]
        totals = np.add.reduceat(values[:, : edges[-1]], edges[:-1], axis=1)
        scores = self.units.centre(totals) * self.units.ipw_weight[:, None]
        # The design's matrix is as large as the campaign, and is quickly made again.
        del vars(self.units)["_centring"]
        return np.asarray(scores)

    def regression(self, scores: Floats, terms: Floats) -> Regression:
        """Regress scores on terms. The noise is one pattern over terms times one over blocks.

        That needs few customers to estimate, and keeps what ties a campaign's early and late errors together.
        """
        (count, width), weight = terms.shape, self.weight
        chance = self.units.propensity
        scores = clipped(scores, weight, 1 / (np.sqrt(chance * (1 - chance)) * np.abs(self.units.ipw_weight)))
        root = np.linalg.cholesky(terms.T * weight @ terms / count + 1e-9 * np.eye(width))
        whitened = terms @ np.linalg.inv(root).T
        weighted = whitened * weight[:, None] / count
        measured = weighted.T @ scores
        errors = scores - whitened @ measured
        by_block = errors.T * weight @ errors / count
        by_block += (LEVEL_FLOOR**2 * by_block.diagonal().mean() + 1e-100) * np.eye(len(by_block))
        influence = weighted * np.sqrt(np.sum(errors**2, axis=1) / np.trace(by_block))[:, None]
        by_term = influence.T @ influence
        by_term += (1e-4 * by_term.diagonal().mean() + 1e-9 / count) * np.eye(width)
        if self.cluster is not None:
            own = weight * errors.sum(axis=1)
            by_term *= max(1.0, np.sum(np.bincount(self.cluster, own) ** 2) / (own @ own + 1e-300))
        return Regression(root.T, measured.ravel(), np.kron(by_term, by_block))


def levelled(campaigns: Sequence[PastCampaign], horizon: int) -> tuple[list[PastCampaign], Floats]:
    """Return the campaigns as they would have run in a usual season, and the usual outcome of each period."""
    means, errors = np.full((2, len(campaigns), horizon), np.nan)
    for place, each in enumerate(campaigns):
        own = control_level(each.outcomes, each.units.treated, each.units.profiles.baseline)
        means[place, : len(own[0])], errors[place, : len(own[0])] = own
    covered = means[:, : np.count_nonzero(~np.isnan(means).all(axis=0))]
    usual = np.nanmedian(covered, axis=0)
    usual = np.pad(usual, (0, horizon - len(usual)), "edge")
    usual = usual.clip(LEVEL_FLOOR * usual.mean() or 1.0)
    found = []
    for each, own, error in zip(campaigns, means, errors, strict=True):
        periods = slice(each.outcomes.shape[1])
        level = overall_level(own[periods], error[periods], usual)
        ratio = np.log(own[periods].clip(usual.min() * level) / usual[periods] / level)
        peak = np.abs(ratio) > np.maximum(np.log(FAR), ERRORS * error[periods] / usual[periods] / level)
        by_period = level * np.exp(ratio * peak)
        found.append(replace(each, outcomes=each.outcomes / by_period, level=by_period))
    return found, usual


def control_level(outcomes: Floats, treated: Flags, baseline: Floats) -> Floats:
    """Return two rows: the size of the controls' outcome in each period at a baseline of 1, and its error."""
    sizes = np.abs(outcomes[~treated]) / baseline[~treated].mean()
    counts = np.count_nonzero(~np.isnan(sizes), axis=0)
    return np.array([np.nanmean(sizes, axis=0), np.nanstd(sizes, axis=0) / np.sqrt(counts)])


def overall_level(means: Floats, errors: Floats, usual: Floats) -> float:
    """Return how many times the `usual` outcome these means are, as far as chance does not explain it."""
    selling, usual = (usual > SELLING * usual.mean())[: len(means)], usual[: len(means)]
    if not (means[selling] > 0).any():
        return 1.0
    gap = np.log(np.median(means[selling] / usual[selling]) or means.sum() / usual.sum())
    return float(np.exp(gap * share_beyond_chance(gap, Z95 * np.linalg.norm(errors) / means.sum())))
