"""Whether the parts of an opened model fit each other.

A file may have been edited by hand. It should fail here, and not for one customer of a long list. Each check
raises ValueError, or whatever the use of a damaged part raises.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from surrogate_core.estimation.programs.program import TREES, Program
from surrogate_core.policy.costs import Candidates
from surrogate_core.policy.economics import MOST_PERIODS
from surrogate_core.project.description import check_holdout
from surrogate_core.project.model import SavedModel

# A century, in seconds.
LONGEST_DELAY = 100 * 366 * 86_400


def check_model(model: SavedModel) -> None:
    predictor, enrolment = model.predictor, model.enrolment
    check_holdout(model.holdout, model.explore)
    _require(predictor.offers == model.evidence.costs.basis.offers, "other offers")
    _require(predictor.direction == model.evidence.costs.basis.direction, "another direction")
    _require(predictor.seed >= 0 and model.origin.seed >= 0, "a negative seed")
    _require(predictor.money.margin is None and predictor.money.cost is None, "customers' own money")
    _require(0 < predictor.horizon == model.origin.horizon <= MOST_PERIODS, "another horizon")
    _require({*model.listed} <= predictor.levels.keys(), "an unknown covariate")
    if enrolment is not None:
        _require(abs(enrolment.delay) < LONGEST_DELAY, "an endless delay")
        for day in (enrolment.first_start, enrolment.last_start, enrolment.log_begin, enrolment.exported):
            _require(day is None or not np.isnat(np.datetime64(day)), "no date")
    for program in filter(None, [predictor.program, predictor.risk_program]):
        for step in (step for step in program.steps if step.operation in ("number", "level")):
            is_number = predictor.levels[str(step.inputs[0])] is None
            _require(is_number == (step.operation == "number"), "another kind of covariate")
        check_steps(program)
    with np.errstate(all="ignore"):
        _try_out(model)


def check_steps(program: Program) -> None:
    """Whatever a customer's values, each table has a cell for them and each tree finds its columns."""
    codes: dict[int | str, int] = {}
    for place, step in enumerate(program.steps):
        arrays = step.arrays
        for name, values in arrays.items():
            is_number = values.dtype.kind in "fiu" and not np.isnan(values).any()
            _require(is_number or name == "levels", "no number")
        if step.operation == "level":
            codes[place] = len(arrays["levels"]) + 2
        elif step.operation in ("bin", "search"):
            _require((np.diff(arrays["cuts"]) >= 0).all(), "cuts out of order")
            codes[place] = len(arrays["cuts"]) + 1
        elif step.operation == "lookup":
            table = arrays["table"]
            sides = zip(step.inputs, table.shape, strict=True)
            _require(all(codes[each] <= size for each, size in sides), "a short table")
            if table.dtype.kind in "iu" and table.min() >= 0:
                codes[place] = table.max() + 1
        elif step.operation == TREES:
            feature = arrays["feature"]
            _require(feature.min() >= -1 and feature.max() < len(step.inputs), "an unknown column")
            _require(arrays["threshold"].shape == arrays["values"].shape[1:] == feature.shape, "lost nodes")


def _try_out(model: SavedModel) -> None:
    """Take a few blank customers all the way to an audience."""
    kinds = {name: float if levels is None else "str" for name, levels in model.predictor.levels.items()}
    blank = pd.DataFrame(np.nan, range(2), list(kinds)).astype(kinds)
    scores, predictions, spending, risks = model.predictor.evaluate(blank)
    candidates = Candidates(predictions, spending, np.arange(2), risks=risks)
    # Deciding now, so that the advice to wait hides nothing.
    advice = model.advice(replace(model.economics, decide_now=True), candidates, None)
    advice.columns(pd.Series(["a", "b"]), scores, 0.0)
    figures = (
        *advice.gains,
        advice.cost,
        advice.profit.estimate,
        *(each.extra.high for each in advice.guardrails),
    )
    _require(np.isfinite(figures).all(), "a figure that is not finite")
    for each in model.distributions:
        _require((each.cuts is None) == (kinds[each.covariate] == "str"), "another kind of covariate")
        _require(each.cuts is None or (np.diff(each.cuts) >= 0).all(), "cuts out of order")
        _require(each.counts.min() >= 0 and each.counts.any(), "no counts")
        each.drift(each.count(blank[each.covariate]), 0)
    for scope in (each for part in (model.scopes, *model.holes) for each in part):
        has_ends = scope.low is not None or scope.high is not None
        _require(not has_ends or kinds[scope.covariate] is float, "another kind of covariate")
        scope.beyond(blank[scope.covariate], 0, True)
    if model.running_test is not None:
        _require(model.running_test.marks.ndim == 1, "no list of marks")


def _require(holds: bool | np.bool_, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
