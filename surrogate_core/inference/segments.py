"""Mean DR scores by segment, with intervals that hold for all segments together."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.segments import Segments
from surrogate_core.inference.explanation import grouped
from surrogate_core.inference.intervals import Band, cluster_freedom, student, z_for_best_of
from surrogate_core.inference.scores import EffectScores

OWN_VALUES, NUMBER_BINS, MOST_SEGMENTS = 12, 5, 15
# Rarer values are pooled, which also keeps names and addresses out of a report.
LEAST_CUSTOMERS = 30
# What each arm of a segment needs for an estimate.
LEAST_IN_ARM, LEAST_CLUSTERS = 10, 3
# A segment's own variance counts half where this many of its customers are expected to carry it.
TRUSTED_CUSTOMERS = 10
OTHERS = "all others"


def segments_of(column: str, values: pd.Series, is_date: bool, treated: Flags) -> Segments:
    """Categories and few numbers stand as they are; other numbers and dates are cut into fifths."""
    values = values // 1 if is_date else values
    codes, labels = grouped(values, is_date, OWN_VALUES if values.nunique() <= OWN_VALUES else NUMBER_BINS)
    sizes = np.bincount(codes, minlength=len(labels)) * (np.array(labels) != OTHERS)
    largest = np.argsort(-sizes, kind="stable")[:MOST_SEGMENTS]
    kept = np.sort(largest[sizes[largest] >= LEAST_CUSTOMERS])
    place = np.full(len(labels), len(kept))
    place[kept] = np.arange(len(kept))
    named = [labels[code] for code in kept] + [OTHERS] * bool(sizes[kept].sum() < len(codes))
    if SegmentMeans(place[codes], len(named), treated, None).estimable.sum() < 2:
        raise InputError(
            f"{column!r} does not split the customers into two or more segments that each have "
            f"{LEAST_IN_ARM} treated and {LEAST_IN_ARM} control customers.",
            "segment-by",
        )
    return Segments(column, tuple(named), place[codes])


@dataclass(frozen=True, eq=False)
class SegmentMeans:
    """Bands are NaN for a segment that is not `estimable`. Bonferroni's bound joins the others."""

    codes: Ints
    count: int
    treated: Flags
    cluster: Ints | None
    offers: int = 1
    """How many such sets of intervals are to hold together."""

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes, minlength=self.count)

    @cached_property
    def estimable(self) -> Flags:
        def enough(rows: Flags) -> bool:
            return rows.sum() >= LEAST_IN_ARM and len(np.unique(self._unit[rows])) >= LEAST_CLUSTERS

        inside = (self.codes == code for code in range(self.count))
        return np.array([enough(rows & self.treated) and enough(rows & ~self.treated) for rows in inside])

    def mean_of(self, values: Floats) -> Floats:
        return np.bincount(self.codes, values, self.count) / self.sizes.clip(1)

    def band(self, scores: EffectScores, less_the_rest: bool = False) -> Band:
        """Each segment's mean, or how far that lies above the mean of all other customers."""
        contrast = np.eye(self.count)
        if less_the_rest:
            contrast -= (1 - contrast) * self.sizes / (len(self.codes) - self.sizes).clip(1)[:, None]

        def statistic(values: Floats, _: Ints | None) -> tuple[Floats, Floats]:
            means = self.mean_of(values)
            return contrast @ means, np.sqrt(contrast**2 @ self._variances(values - means[self.codes]))

        band = replace(scores, freedom=None).band(statistic, z=self._z)
        return Band(*(np.where(self.estimable, end, np.nan) for end in (band.estimate, band.low, band.high)))

    def _variances(self, residuals: Floats) -> Floats:
        """Of the means. A segment that happens to hold no big buyer shows too little noise, so it borrows."""
        segment, cell = self._cells
        squares = np.bincount(cell, residuals) ** 2
        units = np.bincount(segment, minlength=self.count)
        own = np.bincount(segment, squares, self.count) * units / (units - 1).clip(1)
        share = self.sizes / len(self.codes)
        carrying = share * squares.sum() ** 2 / (squares @ squares + 1e-300)
        borrowed = TRUSTED_CUSTOMERS / (TRUSTED_CUSTOMERS + carrying)
        variance = own + borrowed * (share * squares.sum() - own).clip(0)
        return np.asarray(variance / self.sizes.clip(1) ** 2 * self._widening**2)

    @cached_property
    def _unit(self) -> Ints:
        return np.arange(len(self.codes)) if self.cluster is None else self.cluster

    @cached_property
    def _cells(self) -> tuple[Ints, Ints]:
        """Each cell's segment, and each customer's cell: a randomized unit's part of a segment."""
        cells, cell = np.unique(self._unit * self.count + self.codes, return_inverse=True)
        return cells % self.count, cell

    @cached_property
    def _z(self) -> float:
        return z_for_best_of(self.offers * max(int(self.estimable.sum()), 1))

    @cached_property
    def _widening(self) -> Floats:
        """Student's t over the normal, by each segment's own degrees of freedom."""
        widening = np.ones(self.count)
        for code in np.flatnonzero(self.estimable):
            rows = self.codes == code
            widening[code] = student(self._z, cluster_freedom(self._unit[rows], self.treated[rows])) / self._z
        return widening
