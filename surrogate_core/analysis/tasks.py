"""Lay out the tasks that fit every method on every fold."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from surrogate_core.analysis.execution import Runner, Task
from surrogate_core.analysis.results import PROBE_ROWS, Failure
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.errors import InputError, MethodError
from surrogate_core.domain.settings import LONG_TERM, RECOMMENDED, Method, Settings, fingerprint
from surrogate_core.estimation.coverage import choose_horizon, history_reach
from surrogate_core.estimation.fitting import (
    Fold,
    FoldNuisances,
    Refusal,
    fit_models,
    fit_nuisances,
    impute,
    index_with_imputer,
)
from surrogate_core.estimation.imputation.blend import candidate_t0s
from surrogate_core.estimation.imputation.forecast import SurrogateIndex
from surrogate_core.estimation.outliers import dominant_rows
from surrogate_core.estimation.study import Study, prepare

NOT_MATURED = "The long-term total is not observed yet. This method needs the whole horizon."


@dataclass(frozen=True, eq=False)
class Split:
    key: Hashable
    held_out: Ints


WHOLE_EXPERIMENT = Split("whole", np.array([], dtype=int))


@dataclass(frozen=True, eq=False)
class Fitter:
    study: Study
    key: Hashable
    """Names the study in the cache."""
    settings: Settings
    runner: Runner
    experiment: Experiment
    """As it is analyzed."""
    outliers: Ints
    """The accounts that dwarf all others, as rows of the experiment that was given."""

    @classmethod
    def start(
        cls,
        experiment: Experiment,
        history: History | None,
        settings: Settings,
        runner: Runner,
        seen: int | None = None,
    ) -> "Fitter":
        """With `seen`, later periods are hidden from every fit."""
        horizon = choose_horizon(experiment, history, settings.horizon)
        known = None if settings.t0 == "auto" or not experiment.signals else settings.t0
        design = experiment.numbered, settings.outliers, seen, known
        key = (experiment.fingerprint, history and history.fingerprint, design, horizon, settings.seed)
        outliers = dominant_rows(experiment.outcomes[:, :horizon])
        if settings.outliers == "exclude":
            if len(outliers):
                experiment = experiment.take(np.delete(np.arange(len(experiment)), outliers))
            history = history and _without_outliers(history, horizon)
        if seen is not None:
            experiment = experiment.after(seen, history_reach(history) < horizon)
        early = replace(
            experiment, signals={name: each[:, :known] for name, each in experiment.signals.items()}
        )
        task = Task(key, lambda: (prepare, early, history, horizon, settings.seed))
        [study] = runner.run([task], "Learning from past customers", (0, 0.1), len(experiment))
        if settings.t0 != "auto" and settings.t0 > study.depth:
            limit = "the horizon is" if study.depth == horizon else f"{experiment.source} covers only"
            raise InputError(
                f"T0 is {settings.t0}, but {limit} {study.depth} {experiment.period_noun}s. "
                "Choose a smaller T0."
            )
        return cls(study, key, settings, runner, experiment, outliers)

    def nuisances(self, splits: list[Split]) -> list[FoldNuisances]:
        study, settings, t0 = self.study, self.settings, self.settings.t0
        settings.refuse_unsaved()
        t0s = candidate_t0s(study.panel.outcomes, study.depth) if t0 == "auto" else (t0,)
        index, key = study.index, (self.key, t0, fingerprint(settings.forecast_imputer))
        if index is not None and settings.forecast_imputer != "linear":
            # Forecasts from a history are the same in every fold.
            task = Task((key, "index"), lambda: (index_with_imputer, study.index, t0s, settings))
            [index] = self.run([task], "Learning from past customers", (0.1, 0.1))

        def call(split: Split) -> tuple[Any, ...]:
            return fit_nuisances, self._fold(split, index), t0s, study.depth, settings

        tasks = [Task((key, split.key), partial(call, split)) for split in splits]
        return self.run(tasks, "Weighing the early results", (0.1, 0.3))

    def fits(self, splits: list[Split], by_fold: list[FoldNuisances]) -> dict[Method, list[Any] | Refusal]:
        """For each method and split, the predictions for those held out and then for the probe.

        A split that holds out no one gives its model instead.
        """
        proxies = self._proxies(by_fold)
        found: dict[Hashable, Any] = {}
        tasks = []
        for imputation in self.settings.imputation:
            methods = [method for method in self.settings.methods if method.imputation == imputation]
            for split, nuisances in zip(splits, by_fold, strict=True):
                outcome = proxies.get((imputation, nuisances.blend.t0))
                keys = {self._key(method, split): method.learner for method in methods}
                if isinstance(outcome, Refusal):
                    found |= dict.fromkeys(keys, outcome)
                    continue
                found |= {key: self.runner.cache.get(key) for key in keys}
                # The learners of one outcome run as one task, because they share forests.
                if missing := {key: learner for key, learner in keys.items() if found[key] is None}:
                    call = partial(
                        self._fit_call, split, nuisances, imputation, outcome, list(missing.values())
                    )
                    tasks.append(Task(tuple(missing), call, several=True))
        for task, fits in zip(tasks, self.run(tasks, "Fitting the models", (0.35, 0.85)), strict=True):
            found |= task.entries(fits)
        return {
            method: _all_or_refusal([found[self._key(method, split)] for split in splits])
            for method in self.settings.methods
        }

    def run(self, tasks: list[Task], step: str, span: tuple[float, float]) -> list[Any]:
        return self.runner.run(tasks, step, span, len(self.study.panel))

    def _proxies(self, by_fold: list[FoldNuisances]) -> dict[tuple[str, int], Floats | Refusal]:
        """Proxies from a history are the same in every fold, so each is computed once."""
        study, t0s = self.study, sorted({nuisances.blend.t0 for nuisances in by_fold})
        wanted = [(name, t0) for name in self.settings.imputation if name != RECOMMENDED for t0 in t0s]
        unobservable = [pair for pair in wanted if pair[0] == LONG_TERM and study.depth < study.panel.horizon]
        shared = [pair for pair in wanted if study.history is not None and pair not in unobservable]

        def call(name: str, t0: int) -> tuple[Any, ...]:
            return impute, name, t0, study.panel, study.treated, study.history, self.settings

        tasks = [Task((self.key, *pair, self._imputer(pair[0])), partial(call, *pair)) for pair in shared]
        proxies = dict(
            zip(shared, self.run(tasks, "Predicting long-term outcomes", (0.3, 0.35)), strict=True)
        )
        return proxies | dict.fromkeys(unobservable, Refusal(NOT_MATURED))

    def _fit_call(
        self,
        split: Split,
        nuisances: FoldNuisances,
        imputation: str,
        outcome: Floats | None,
        learners: list[str],
    ) -> tuple[Any, ...]:
        outcome = None if outcome is None else np.delete(outcome, split.held_out)
        features = self.study.panel.features
        scored = (
            features.take(np.r_[split.held_out, : min(PROBE_ROWS, len(features))])
            if len(split.held_out)
            else None
        )
        return fit_models, self._fold(split), nuisances, imputation, outcome, learners, self.settings, scored

    def _fold(self, split: Split, index: SurrogateIndex | None = None) -> Fold:
        study = self.study
        training = np.delete(np.arange(len(study.panel)), split.held_out)
        index = index and index.take(training)
        panel = index.panel if index else study.panel.take(training)
        return Fold(panel, study.treated[training], study.propensity[training], index)

    def _key(self, method: Method, split: Split) -> Hashable:
        settings = self.settings
        t0 = None if method.imputation == LONG_TERM else settings.t0
        # The forecast also sets the automatic T0 of the paper's imputations.
        imputers = self._imputer(method.imputation), fingerprint(settings.forecast_imputer)
        learner = fingerprint(settings.custom_learners.get(method.learner, method.learner))
        return self.key, split.key, method.imputation, learner, t0, imputers, settings.forests

    def _imputer(self, imputation: str) -> str | None:
        return fingerprint(self.settings.imputer) if imputation in ("separate", "single") else None


def sorted_out(
    outcomes: dict[Method, list[Any] | Refusal],
) -> tuple[dict[Method, list[Any]], tuple[Failure, ...]]:
    failures = tuple(
        Failure(method, each.reason) for method, each in outcomes.items() if isinstance(each, Refusal)
    )
    if len(failures) == len(outcomes):
        raise MethodError(" ".join(dict.fromkeys(failure.reason for failure in failures)))
    return {method: each for method, each in outcomes.items() if isinstance(each, list)}, failures


def _without_outliers(history: History, horizon: int) -> History:
    if not len(outliers := dominant_rows(history.outcomes[:, :horizon])):
        return history
    return history.take(np.delete(np.arange(len(history)), outliers))


def _all_or_refusal(fits: list[Any]) -> list[Any] | Refusal:
    return next((fit for fit in fits if isinstance(fit, Refusal)), fits)
