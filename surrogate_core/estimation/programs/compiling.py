"""Each fitted predictor as terms. The tests compare these with the predictors themselves."""

from dataclasses import dataclass, replace
from functools import singledispatch
from itertools import combinations
from typing import Any

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.estimation.imputation import baseline as baselines
from surrogate_core.estimation.learners import forests
from surrogate_core.estimation.learners.binned_forest import LEAST_WEIGHT, BinnedForest
from surrogate_core.estimation.learners.custom import FittedEstimator
from surrogate_core.estimation.learners.paper import ArmContrast, ForestSum, Linear
from surrogate_core.estimation.learners.recommended import SCALES, ShapeModel, ShapesAndTrees
from surrogate_core.estimation.learners.shapes import Shapes
from surrogate_core.estimation.learners.training import Sum
from surrogate_core.estimation.model import CateModel, OfferModel
from surrogate_core.estimation.models.boosting import BinnedTrees, Correction, trees_of
from surrogate_core.estimation.models.features import STEP_CUTS, Encoder
from surrogate_core.estimation.models.pooling import LevelTables
from surrogate_core.estimation.models.ridge import Ridge
from surrogate_core.estimation.programs.program import TREES, Program
from surrogate_core.estimation.programs.python_step import PYTHON
from surrogate_core.estimation.programs.terms import ONE, Term, mean, program, term, total
from surrogate_core.estimation.programs.trees import LEAF, Trees
from surrogate_core.estimation.spending import SpendingModel


@dataclass(frozen=True, eq=False)
class Inputs:
    """`Features`, one term a column."""

    values: list[Term]
    ranks: list[Term]
    skewed: Flags
    codes: list[Term]

    def for_linear_models(self, places: Ints) -> list[Term]:
        return [self.values[at] for at in places] + [self.ranks[at] for at in places[self.skewed[places]]]

    def pooled(self, levels: LevelTables) -> list[Term]:
        return [self.codes[place].then("lookup", table=table) for place, table in levels.tables.items()]

    def with_columns(self, columns: list[Term]) -> "Inputs":
        columns = [each.then("single") for each in columns]
        return replace(self, values=self.values + columns, ranks=self.ranks + columns)


def compiled(encoder: Encoder, cate: CateModel, *spending: SpendingModel) -> Program:
    inputs = _encoded(encoder)
    baseline = mean([_baseline(each, inputs) for each in cate.baselines])
    scores = [_score(offer, inputs, baseline) for offer in cate.offers]
    effects = [score * offer.ratio for score, offer in zip(scores, cate.offers, strict=True)]
    return program(scores, effects, [part for each in spending for part in _spending(each, inputs, baseline)])


def compiled_with_baseline(encoder: Encoder, cate: CateModel) -> Program:
    """Return a program whose scores are each model's, and whose one effect is the baseline."""
    inputs = _encoded(encoder)
    baseline = mean([_baseline(each, inputs) for each in cate.baselines])
    return program([_score(offer, inputs, baseline) for offer in cate.offers], [baseline], [])


def _score(offer: OfferModel, inputs: Inputs, baseline: Term) -> Term:
    return _predicted(offer.learner, inputs.with_columns(inputs.pooled(offer.levels)), baseline)


def _encoded(encoder: Encoder) -> Inputs:
    def level(name: str) -> Term:
        return term("level", name, levels=np.array(encoder.levels[name], dtype=object))

    values, ranks = [], []
    for column, (centre, spread, rank_centre, rank_spread) in zip(
        encoder._columns, encoder._moments, strict=True
    ):
        name, levels = column.covariate, encoder.levels[column.covariate]
        if levels is not None:
            marks = [*(each == column.level for each in levels), False, column.level is None]
            place, raw = level(name), np.array(marks, float)
        elif column.knots is None:
            place, raw = term("number", name).then("missing").then("bin", cuts=[0.5]), np.arange(2.0)
        else:
            filled = term("number", name).then("fill", value=column.fill)
            place, raw = filled.then("search", cuts=column.cuts), column.knots
        ranked = raw if column.normal_scores is None else column.normal_scores
        values.append(place.then("lookup", table=_standardized(raw, centre, spread)))
        ranks.append(place.then("lookup", table=_standardized(ranked, rank_centre, rank_spread)))
    values, ranks = values or [ONE * 0], ranks or [ONE * 0]
    codes = [
        level(name).then("lookup", table=np.r_[1 : len(encoder.levels[name] or ()) + 1, 0, 0])
        for name in encoder._wide
    ]
    return Inputs(values, ranks, encoder._skewed, codes)


def _standardized(table: Floats, centre: float, spread: float) -> Floats:
    """In single precision, as the learners saw it."""
    return ((table - centre) / spread).astype(np.float32).astype(float)


def _linear(ridge: Ridge, design: list[Term], emphasis: Floats | float = 1.0) -> Term:
    return total(design, ridge.coefficients * emphasis, ridge.intercept)


def _baseline(model: baselines.Baseline, inputs: Inputs) -> Term:
    limits = baselines.LOWEST, baselines.HIGHEST
    usual = (
        _linear(model._model, inputs.for_linear_models(model._columns), model._emphasis)
        .clip(*np.log(limits))
        .then("exp")
    )
    correction = (_forest(model._trees, inputs.values) + 1).clip(baselines.LOWEST)
    return usual.then("product", correction, *inputs.pooled(model._levels)).clip(*limits)


def _spending(model: SpendingModel, inputs: Inputs, baseline: Term) -> list[Term]:
    plain, ridge = inputs.for_linear_models(model._columns), model._ridge
    design = [
        baseline.then("single"),
        baseline.then("log").then("single"),
        *plain,
        *(each * baseline for each in plain),
    ]
    bought = [
        total(design, coefficients, intercept).then("maximum", baseline * floor)
        for coefficients, intercept, floor in zip(
            ridge.coefficients.T, ridge.intercept, model._floor, strict=True
        )
    ]
    bought[0] = bought[0].clip(high=1)
    if (recorded := model._recorded) is not None:
        relative = _baseline(recorded._shape, inputs)
        bought.append(
            _linear(recorded._refined, [relative, *plain]).then("maximum", relative * recorded._floor)
        )
    if (size := model._size) is not None:
        bought.append(ONE * 1 if size._model is None else _baseline(size._model, inputs))
    return bought


@singledispatch
def _predicted(learner: object, inputs: Inputs, baseline: Term) -> Term:
    raise NotImplementedError(type(learner))


@_predicted.register
def _(learner: FittedEstimator, inputs: Inputs, baseline: Term) -> Term:
    return Term(PYTHON, tuple(inputs.values), {}, learner.of_columns)


@_predicted.register
def _(learner: Linear, inputs: Inputs, baseline: Term) -> Term:
    return total(inputs.values, learner.slopes, learner.intercept)


@_predicted.register
def _(learner: ForestSum, inputs: Inputs, baseline: Term) -> Term:
    by_forest = (_forest(each, inputs.values) for each in learner.forests)
    return total(by_forest, learner.weights) * baseline**learner.power


@_predicted.register
def _(learner: ArmContrast, inputs: Inputs, baseline: Term) -> Term:
    return total((_forest(learner.forest, [*inputs.values, ONE * arm]) for arm in (0, 1)), [-1, 1])


@_predicted.register
def _(learner: ShapeModel, inputs: Inputs, baseline: Term) -> Term:
    lines = [*inputs.ranks, baseline.then("log").then("single")]
    by_scale = [
        _shapes(learner.shapes, lines, coefficients) * baseline**power
        for coefficients, power in zip(learner.by_scale, SCALES, strict=True)
    ]
    return total(by_scale, np.ones(len(by_scale)))


@_predicted.register
def _(learner: ShapesAndTrees, inputs: Inputs, baseline: Term) -> Term:
    trees = _forest(learner.trees, [*inputs.values, baseline.then("single")])
    return _predicted(learner.shapes, inputs, baseline) + trees + learner.level


@_predicted.register
def _(learner: Sum, inputs: Inputs, baseline: Term) -> Term:
    return _predicted(learner.first, inputs, baseline) + _predicted(learner.second, inputs, baseline)


def _shapes(shapes: Shapes, lines: list[Term], coefficients: Floats) -> Term:
    """The weighted sum of the shapes. The segments of two inputs add up to one table."""
    left = iter(coefficients)

    def take(count: int) -> Floats:
        return np.fromiter(left, float, count)

    constant, terms = take(1), [lines[place] for place in shapes.lines]
    weights = [*take(len(terms))]
    for line in (lines[place] for place in shapes.curved):
        table = np.r_[0, take(len(STEP_CUTS)).cumsum()]
        terms += [
            line.then("bin", cuts=STEP_CUTS * 1.0).then("lookup", table=table),
            (line * line * -1).then("exp"),
        ]
        weights += [1.0, *take(1)]
    for pair in combinations(shapes.paired, 2):
        one, other = (lines[place].then("bin", cuts=shapes._cuts(place) * 1.0) for place in pair)
        first, second = map(shapes.sides, pair)
        weights += [*take(1), 1.0]
        table = first.T @ take(len(first) * len(second)).reshape(len(first), -1) @ second
        terms += [lines[pair[0]] * lines[pair[1]], one.then("lookup", other, table=table)]
    return total(terms, weights, constant)


@singledispatch
def _forest(forest: object, columns: list[Term]) -> Term:
    raise NotImplementedError(type(forest))


@_forest.register
def _(forest: Correction, columns: list[Term]) -> Term:
    return ONE * 0 if forest.trees is None else _forest(forest.trees, columns)


@_forest.register
def _(forest: forests._Halves, columns: list[Term]) -> Term:
    return mean([_forest(each, columns) for each in forest._models])


@_forest.register
def _(forest: BinnedTrees, columns: list[Term]) -> Term:
    return _forest(forest.trees, columns)


@_forest.register
def _(forest: Trees, columns: list[Term]) -> Term:
    return _summed(forest, columns)[0]


@_forest.register
def _(forest: BinnedForest, columns: list[Term]) -> Term:
    trees = trees_of(forest.booster)
    leaves = trees.feature == LEAF
    counts, values = np.add.reduceat(leaves, trees.roots), np.zeros((2, len(leaves)))
    values[:, leaves] = forest.moments[:, np.arange(forest.moments.shape[2]) < counts[:, None]]
    summed, weight = _summed(replace(trees, values=values), columns)
    return (summed + LEAST_WEIGHT * forest.level) * (weight + LEAST_WEIGHT) ** -1


def _summed(trees: Trees, columns: list[Term]) -> list[Term]:
    nodes = np.c_[trees.feature, trees.threshold, trees.left, trees.right, trees.values.T]
    return _trees(columns, trees.roots, nodes)


@_forest.register
def _(forest: forests._Honest, columns: list[Term]) -> Term:
    """A generalized random forest adds up its leaves' moments, and solves their equation."""
    trees = [each.tree_ for each in forest.forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
    nodes = [
        np.c_[
            np.where(tree.children_left < 0, LEAF, tree.feature),
            tree.threshold,
            tree.children_left + root,
            tree.children_right + root,
            np.c_[tree.precond, tree.jac] * (tree.children_left < 0)[:, None] / len(trees),
        ]
        for tree, root in zip(trees, roots, strict=True)
    ]
    moments = _trees(columns, roots, np.vstack(nodes))
    if len(moments) == 2:
        return moments[0] * moments[1] ** -1
    moved, level, a, b, c, d = moments
    return (d * moved - b * level) * (a * d - b * c + 1e-14) ** -1


def _trees(columns: list[Term], roots: Any, nodes: Floats) -> list[Term]:
    """One row a node: its feature, threshold, two children and values."""
    feature, left, right = nodes[:, [0, 2, 3]].T.astype(np.int32)
    used = np.unique(feature[feature != LEAF])
    summed = term(
        TREES,
        *([columns[place] for place in used] or [ONE]),
        roots=roots,
        feature=np.where(feature == LEAF, LEAF, np.searchsorted(used, feature)),
        threshold=nodes[:, 1],
        left=left,
        right=right,
        values=np.ascontiguousarray(nodes[:, 4:].T),
    )
    return [summed.then("part", place=place) for place in range(nodes.shape[1] - 4)]
