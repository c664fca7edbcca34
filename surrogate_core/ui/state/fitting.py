"""Start the jobs that fit models. They import the statistics in their own thread, so no page waits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.execution import Progress
from surrogate_core.analysis.timing import had_hindsight
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.project import steps
from surrogate_core.project.description import Description
from surrogate_core.project.sends import refuse_spoiled
from surrogate_core.report.tutorial.trials import Draw, Replication, run_trial
from surrogate_core.ui.state.jobs import POOL, Work, part_of
from surrogate_core.ui.state.uploads import attempt_reading
from surrogate_core.ui.state.workspace import Dataset, Results, Sweep, Workspace


def start_analysis(workspace: Workspace) -> None:
    """The lists that were scored are scored again, and a sweep that still holds is kept."""
    loaded, description, cache = workspace.dataset, workspace.description, workspace.cache
    if loaded is None:
        return
    lists = workspace.results.lists if workspace.results else ()
    sends, past = workspace.sends, workspace.past

    def produce(progress: Progress) -> Iterator[Results]:
        from surrogate_core.analysis.run import analyze

        dataset, settings = as_described(loaded, description, progress), description.settings
        refuse_spoiled(dataset.campaign, sends)
        experiment, history = dataset.campaign.experiment, past.beside(dataset.campaign).history
        analysis = analyze(
            experiment, history, settings, past=past.in_use, executor=POOL, cache=cache, progress=progress
        )
        # Customers' traits were counted for the earlier horizon, if the log has been read again.
        again = tuple(
            replace(each, scored=steps.score(analysis, each.customers, POOL, cache, progress))
            for each in lists
            if dataset is loaded
        )
        yield Results(dataset, analysis, lists=again)

    def accept(results: Results) -> None:
        if (earlier := workspace.results) is not None:
            results.whom, results.exported = earlier.whom, earlier.exported
            if _sweep_holds(earlier, results):
                results.sweep = earlier.sweep
            results.notices = tuple(dropped_from(earlier, results))
        workspace.show(results)

    workspace.jobs.start(Work.ANALYSIS, produce, accept)


def _sweep_holds(earlier: Results, later: Results) -> bool:
    """A sweep has its own imputations, and takes its other settings from the verdict's method."""
    one, other = (
        each.analysis.settings.only(Method(learner=each.analysis.methods[0].learner))
        for each in (earlier, later)
    )
    same_past = earlier.analysis.library is later.analysis.library
    return same_past and earlier.dataset is later.dataset and one == other


def dropped_from(earlier: Results | None, later: Results | None) -> list[str]:
    """A sentence for each list and sweep that is not carried over."""
    if earlier is None:
        return []
    kept = {each.origin for each in later.lists} if later else set()
    words = [
        f"The scores for {each.source} no longer apply. Score those customers again on Send."
        for each in earlier.lists
        if each.origin not in kept
    ]
    if earlier.sweep.points and not (later and later.sweep.points):
        words.append("The results for each T0 no longer apply. Try each T0 again on What-if.")
    return words


def as_described(dataset: Dataset, description: Description, progress: Progress) -> Dataset:
    """An order log's history and covariates depend on the horizon, so another horizon reads it again."""
    choices = description.reading_choices
    if dataset.reading is None or choices == dataset.choices:
        return dataset
    progress(0, "Counting orders for the new horizon")
    upload = replace(dataset.reading.upload, choices=choices)
    attempt = attempt_reading(upload, lambda share, step: None)
    if attempt.campaign is None:
        raise attempt.question or InputError(str(attempt.problem))
    return Dataset.uploaded(attempt.campaign, attempt)


def start_comparison(workspace: Workspace) -> None:
    """Every method, with the verdict's own still first."""
    first = workspace.settings.methods[0]
    workspace.change_settings(
        replace(workspace.settings, imputation=(first.imputation, "all"), learner=(first.learner, "all"))
    )
    start_analysis(workspace)


def start_sweep(workspace: Workspace, results: Results, settings: Settings, t0s: Sequence[int]) -> None:
    if results.sweep.methods != settings.methods:
        results.sweep = Sweep(settings.methods)
    sweep, cache, template = results.sweep, workspace.cache, replace(results.analysis, settings=settings)
    sweep.points = {t0: point for t0, point in sweep.points.items() if t0 in t0s and not had_hindsight(point)}
    missing = [t0 for t0 in t0s if t0 not in sweep.points]

    def produce(progress: Progress) -> Iterator[Analysis]:
        from surrogate_core.analysis.sweep import sweep_t0

        for place, t0 in enumerate(missing):
            part = part_of(progress, place, len(missing), f"T0 = {t0}")
            yield from sweep_t0(template, [t0], executor=POOL, cache=cache, progress=part)

    workspace.jobs.start(Work.SWEEP, produce, lambda point: sweep.points.update({point.t0: point}))


def start_accuracy(workspace: Workspace, results: Results, t0s: Sequence[int]) -> None:
    cache = workspace.cache

    def produce(progress: Progress) -> Iterator[pd.DataFrame]:
        from surrogate_core.analysis.accuracy import proxy_accuracy

        yield proxy_accuracy(results.analysis, t0s, executor=POOL, cache=cache, progress=progress)

    workspace.jobs.start(Work.ACCURACY, produce, partial(setattr, results, "accuracy"))


def start_trials(workspace: Workspace, designs: Sequence[Draw]) -> None:
    done = {trial.design for trial in workspace.trials}
    missing = [design for design in designs if design not in done]

    def produce(progress: Progress) -> Iterator[Replication]:
        for place, design in enumerate(missing):
            part = part_of(progress, place, len(missing), f"Campaign {place + 1} of {len(missing)}")
            yield run_trial(design, POOL, part)

    def accept(trial: Replication) -> None:
        workspace.trials += (trial,)

    workspace.jobs.start(Work.TUTORIAL, produce, accept)
