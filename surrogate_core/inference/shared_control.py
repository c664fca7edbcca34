"""Several offers' scores on the same customers. They share a control group, so their errors go together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.inference.intervals import EffectScores

_NOISE = ("half_gap", "bootstrap_draws", "pooling")


def for_everyone(
    scores: EffectScores, rows: Flags, weight: Floats, modelled: Floats, cluster: Ints | None
) -> EffectScores:
    """A two-arm test's DR scores as those of the whole test, in which the other arms add only the model.

    `weight` is the inverse of each customer's chance to be in these two arms.
    """

    def spread(part: Floats) -> Floats:
        whole = np.zeros((*part.shape[:-2], len(rows), 1), part.dtype)
        whole[..., rows, :] = part * weight[:, None]
        return whole

    parts: dict[str, Any] = {
        name: spread(part) for name in _NOISE if (part := getattr(scores, name)) is not None
    }
    central = modelled + spread(scores.central - modelled[rows])
    return replace(scores, central=central, cluster=cluster, **parts)


@dataclass(frozen=True, eq=False)
class JointScores:
    offers: Sequence[EffectScores]

    @cached_property
    def for_intervals(self) -> "JointScores":
        return JointScores([each.for_intervals for each in self.offers])

    def in_money(self, policy: Floats, value: Floats | float, costs: Floats) -> EffectScores:
        return self.of(policy * value).less((policy * costs).sum(axis=1, keepdims=True))

    def of(self, weights: Floats) -> EffectScores:
        """Each customer's weighted sum over the offers. A control's noise enters once, or cancels."""
        columns = np.ascontiguousarray(weights.T)[..., None]

        def parts(name: str) -> list[Floats]:
            own = zip((getattr(each, name) for each in self.offers), columns, strict=True)
            return [part * column for part, column in own if part is not None]

        sums: dict[str, Any] = {
            name: sum(found) for name in ("central", "smoothed", *_NOISE) if (found := parts(name))
        }
        if directions := parts("directions"):
            sums |= {"directions": np.concatenate(directions), **self._draws}
        freedom = min((each.freedom for each in self.offers if each.freedom is not None), default=None)
        return replace(self.offers[0], freedom=freedom, **sums)

    @cached_property
    def _draws(self) -> dict[str, Any]:
        """Each posterior keeps its mean and covariance. Between them, draws correlate as the scores do."""
        rng = np.random.default_rng(0)
        errors, normal, roots, means, foreseeable = [], [], [], [], []
        for each in self.offers:
            assert each.directions is not None and each.smoothed is not None and each.deviations is not None
            influence = each.directions[:, :, 0] * (each.central - each.smoothed).T
            if each.cluster is not None:
                influence = np.array([np.bincount(each.cluster, terms) for terms in influence])
            errors.append(_power(influence @ influence.T, -0.5) @ influence)
            # All posteriors are drawn from the same random numbers.
            order, spread = rng.permutation(len(each.deviations)), np.cov(each.deviations.T)
            means.append(each.deviations.mean(axis=0))
            normal.append((each.deviations[order] - means[-1]) @ _power(spread, -0.5))
            roots.append(_power(spread, 0.5))
            foreseeable += [] if each.foreseeable is None else [each.foreseeable[order]]
        whitened = np.vstack(errors)
        coupled = np.hsplit(np.hstack(normal) @ _power(whitened @ whitened.T, 0.5), len(roots))
        return {
            "deviations": np.hstack([*map(np.matmul, coupled, roots)]) + np.hstack(means),
            "foreseeable": np.all(foreseeable, axis=0) if foreseeable else None,
        }


def _power(symmetric: Floats, power: float) -> Floats:
    sizes, axes = np.linalg.eigh(symmetric)
    kept = sizes > 1e-12 * sizes.max()
    return np.asarray(axes[:, kept] * sizes[kept] ** power @ axes[:, kept].T)
