"""Any library's trees as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.estimation.models.layout import cuts_below

LEAF = -1
WORD = 16
# Of customers times trees, which then stay in the processor's cache.
CELLS_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False)
class Trees:
    """One entry a node, each after its parent. A customer goes left at or below the threshold."""

    roots: Ints
    feature: Ints
    """LEAF for a leaf."""
    threshold: Floats
    left: Ints
    right: Ints
    values: Floats
    """One row a quantity that is added up over the trees."""

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.feature != LEAF)
        reached = np.sort(np.r_[self.roots, self.left[inner], self.right[inner]])
        ordered = (np.minimum(self.left, self.right)[inner] > inner).all()
        if not (ordered and np.array_equal(reached, np.arange(len(self.feature)))):
            raise ValueError("these nodes are not trees")

    def predict(self, *columns: Floats) -> Floats:
        # Large trees have more leaves than a mask has bits.
        if np.diff(np.r_[self.roots, len(self.feature)]).max() >= 2 * WORD:
            return self._by_descent(np.array(columns))
        masks, values = self._masks
        bins = [cuts_below(cuts, columns[feature]) for feature, cuts, _ in masks]
        total = np.empty((len(values), len(columns[0])))
        first_leaves = np.arange(len(self.roots), dtype=np.intp) * WORD
        at_once = CELLS_AT_ONCE // len(self.roots) + 1
        for begin in range(0, total.shape[1], at_once):
            rows = slice(begin, begin + at_once)
            open_leaves = np.full((total[:, rows].shape[1], len(self.roots)), 2**WORD - 1, np.uint16)
            for (_, _, table), own in zip(masks, bins, strict=True):
                open_leaves &= table.take(own[rows], axis=0)
            leaves = first_leaves + np.bitwise_count(~open_leaves & (open_leaves - 1))
            total[:, rows] = values.take(leaves, axis=1).sum(axis=2)
        return total

    @classmethod
    def added(cls, weighted: Iterable[tuple["Trees", float]]) -> "Trees":
        parts, weights = zip(*weighted, strict=True)
        starts = np.cumsum([0, *(len(part.feature) for part in parts[:-1])])
        places = [
            np.concatenate([getattr(part, name) + start for part, start in zip(parts, starts, strict=True)])
            for name in ("roots", "left", "right")
        ]
        return cls(
            places[0],
            np.concatenate([part.feature for part in parts]),
            np.concatenate([part.threshold for part in parts]),
            places[1],
            places[2],
            np.hstack([part.values * weight for part, weight in zip(parts, weights, strict=True)]),
        )

    def _by_descent(self, columns: Floats) -> Floats:
        total = np.zeros((len(self.values), columns.shape[1]))
        for root in self.roots:
            node, rows = np.full(columns.shape[1], root), np.arange(columns.shape[1])
            while len(rows := rows[self.feature[node[rows]] != LEAF]):
                at = node[rows]
                goes_left = columns[self.feature[at], rows] <= self.threshold[at]
                node[rows] = np.where(goes_left, self.left[at], self.right[at])
            total += self.values[:, node]
        return total

    @cached_property
    def _masks(self) -> tuple[list[tuple[int, Floats, np.ndarray]], Floats]:
        """QuickScorer (Lucchese et al. 2015): a value rules leaves out, and the first left is the exit."""
        tree, first, count = self._leaf_ranges()
        leaves = self.feature == LEAF
        values = np.zeros((len(self.values), len(self.roots) * WORD))
        values[:, (tree * WORD + first)[leaves]] = self.values[:, leaves]
        masks = []
        for feature in np.unique(self.feature[~leaves]).tolist():
            nodes = np.flatnonzero(self.feature == feature)
            cuts, place = np.unique(self.threshold[nodes], return_inverse=True)
            on_the_left = (2 ** count[self.left[nodes]] - 1) << first[nodes]
            table = np.full((len(cuts) + 1, len(self.roots)), 2**WORD - 1, np.uint16)
            np.bitwise_and.at(table, (place + 1, tree[nodes]), ~on_the_left.astype(np.uint16))
            masks.append((feature, cuts, np.bitwise_and.accumulate(table)))
        return masks, values

    def _leaf_ranges(self) -> Ints:
        """Each node's tree, the number of its first leaf within that tree, and its count of leaves."""
        tree, first, count = ranges = np.zeros((3, len(self.feature)), dtype=int)
        tree[self.roots], count[:] = np.arange(len(self.roots)), 1
        by_depth, nodes = [], self.roots
        while len(nodes := nodes[self.feature[nodes] != LEAF]):
            by_depth.append((nodes, self.left[nodes], self.right[nodes]))
            nodes = np.r_[self.left[nodes], self.right[nodes]]
        for nodes, left, right in reversed(by_depth):
            count[nodes] = count[left] + count[right]
        for nodes, left, right in by_depth:
            tree[left] = tree[right] = tree[nodes]
            first[left], first[right] = first[nodes], first[nodes] + count[left]
        return ranges
