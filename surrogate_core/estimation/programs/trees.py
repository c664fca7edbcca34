"""Any library's trees as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints

LEAF = -1
WORD = 16
ROWS_AT_ONCE = 2048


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
        bins = [np.searchsorted(cuts, columns[feature]) for feature, cuts, _ in masks]
        total = np.empty((len(values), len(columns[0])))
        first_leaves = np.arange(len(self.roots), dtype=np.int32) * WORD
        for begin in range(0, total.shape[1], ROWS_AT_ONCE):
            rows = slice(begin, begin + ROWS_AT_ONCE)
            open_leaves = np.full((total[:, rows].shape[1], len(self.roots)), 2**WORD - 1, np.uint16)
            for (_, _, table), own in zip(masks, bins, strict=True):
                open_leaves &= table.take(own[rows], axis=0)
            leaves = first_leaves + np.bitwise_count(~open_leaves & (open_leaves - 1))
            total[:, rows] = values.take(leaves, axis=1).sum(axis=2)
        return total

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
        features = np.unique(self.feature[self.feature != LEAF]).tolist()
        cuts = {feature: np.unique(self.threshold[self.feature == feature]) for feature in features}
        tables = {
            feature: np.full((len(own) + 1, len(self.roots)), 2**WORD - 1, np.uint16)
            for feature, own in cuts.items()
        }
        values = np.zeros((len(self.values), len(self.roots) * WORD))

        def visit(tree: int, node: int, first: int) -> int:
            """Numbers the leaves below from `first`, and gives the next number."""
            if (feature := self.feature[node]) == LEAF:
                values[:, tree * WORD + first] = self.values[:, node]
                return first + 1
            middle = visit(tree, self.left[node], first)
            above = np.searchsorted(cuts[feature], self.threshold[node]) + 1
            tables[feature][above:, tree] &= 2**WORD - 1 - (2**middle - 2**first)
            return visit(tree, self.right[node], middle)

        for tree, root in enumerate(self.roots):
            visit(tree, root, 0)
        return [(feature, cuts[feature], tables[feature]) for feature in features], values
