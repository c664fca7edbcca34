"""The entry points that take a test. Each takes tables as well as what the readers return."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from typing import TypedDict, Unpack

import pandas as pd

from surrogate_core.analysis import run, sweep
from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.cache import Cache
from surrogate_core.analysis.execution import Progress
from surrogate_core.analysis.run import DEFAULTS
from surrogate_core.api.inputs import AnyExperiment, AnyHistory, AnyPast, read_inputs, read_others, warn_of
from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.cohorts import Customers, Experiment, History
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.estimation.results import Scored
from surrogate_core.estimation.targeting import TargetingModel
from surrogate_core.inference.prior import DEFAULT_PRIOR, EffectPrior
from surrogate_core.policy.economics import Economics
from surrogate_core.project import auditing
from surrogate_core.project.audience import read_audience
from surrogate_core.readers.files.source import Source


class Helpers(TypedDict, total=False):
    executor: Executor | None
    cache: Cache | None
    progress: Progress | None


def analyze(
    experiment: AnyExperiment,
    history: AnyHistory = None,
    settings: Settings = DEFAULTS,
    *,
    past: AnyPast = (),
    choices: Choices = UNDECIDED,
    prior: EffectPrior = DEFAULT_PRIOR,
    checks: bool = True,
    **helpers: Unpack[Helpers],
) -> Analysis:
    """Estimate how each customer of a randomized test responds in the long term, while they are held out.

    Parameters
    ----------
    experiment : DataFrame, path, Query, Experiment or Campaign
        The test: each customer's arm, covariates and outcome by period.
    history : DataFrame, path, Query or History, optional
        Earlier, untreated customers, who show how the first periods predict later ones.
    settings : Settings, optional
        The imputations, learners, T0 and horizon.
    past : list or Library, optional
        Finished campaigns, as tables, experiments, projects or sends; or an earlier analysis's `library`.
    choices : Choices, optional
        Column roles, and answers to the reader's questions.
    prior : EffectPrior, optional
        What is believed of effects before the test.
    checks : bool, default=True
        Whether to make the checks that cannot withhold the verdict too.
    **helpers
        `executor` runs the tasks, such as a `WorkerPool`. `cache` is a `Cache` of finished fits. `progress`
        is called with the share done and the current step. None of them changes a result.

    Returns
    -------
    Analysis
        Its `notes` say what the reader assumed or left out, and its `findings` what the checks found.

    Raises
    ------
    AmbiguityError
        If a table can be read in two ways. `Choices.answer` takes the reply.
    """
    read, past = read_inputs(experiment, history, past, settings, choices)
    found = run.analyze(
        read.experiment, read.history, settings, past=past, prior=prior, checks=checks, **helpers
    )
    as_given = isinstance(experiment, Experiment) and isinstance(history, History | None) and not read.notes
    return found if as_given else replace(found, campaign=read)


def fit(
    experiment: AnyExperiment,
    history: AnyHistory = None,
    settings: Settings = DEFAULTS,
    *,
    past: AnyPast = (),
    choices: Choices = UNDECIDED,
    prior: EffectPrior = DEFAULT_PRIOR,
    **helpers: Unpack[Helpers],
) -> TargetingModel:
    """Fit the first method that succeeds on the whole test, to score other customers.

    Parameters
    ----------
    experiment, history, settings, past, choices, prior, **helpers
        As for `analyze`. What the reader assumed or left out comes as a warning.

    Returns
    -------
    TargetingModel
        Its `predict` takes a table of customers.
    """
    read, past = read_inputs(experiment, history, past, settings, choices)
    warn_of(read.notes)
    return run.fit(read.experiment, read.history, settings, past=past, prior=prior, **helpers)


def score_customers(
    experiment: AnyExperiment,
    history: AnyHistory,
    customers: Source | Customers,
    settings: Settings = DEFAULTS,
    *,
    past: AnyPast = (),
    choices: Choices = UNDECIDED,
    prior: EffectPrior = DEFAULT_PRIOR,
    **helpers: Unpack[Helpers],
) -> dict[Method, Scored]:
    """Fit each method on the whole test, and score other customers with it.

    Parameters
    ----------
    customers : DataFrame, path, Query or Customers
        Those to score, with the test's covariates.
    experiment, history, settings, past, choices, prior, **helpers
        As for `analyze`. What the reader assumed or left out comes as a warning.

    Returns
    -------
    dict of Method to Scored
        A method that fails is left out.
    """
    read, past = read_inputs(experiment, history, past, settings, choices)
    warn_of(read.notes)
    others = read_others(customers, read)
    return run.score_customers(
        read.experiment, read.history, others, settings, past=past, prior=prior, **helpers
    )


def sweep_t0(
    analysis: Analysis | AnyExperiment,
    t0s: Iterable[int],
    *,
    history: AnyHistory = None,
    **helpers: Unpack[Helpers],
) -> Iterator[Analysis]:
    """Repeat an analysis as if only the first T0 periods had been observed.

    Parameters
    ----------
    analysis : Analysis, or a test as `analyze` takes it
        A test is first analyzed with the default settings.
    t0s : iterable of int
        The numbers of periods to try.
    history, **helpers
        As for `analyze`. An analysis brings its own history.

    Returns
    -------
    iterator of Analysis
        One for each T0, fitted as it is asked for. The checks are not repeated.
    """
    if not isinstance(analysis, Analysis):
        analysis = analyze(analysis, history, **helpers)
        warn_of(analysis.notes)
    elif history is not None:
        raise InputError("An analysis brings its own history. Leave this one out.")
    return sweep.sweep_t0(analysis, t0s, **helpers)


def audit(
    experiment: AnyExperiment,
    audience: Source,
    economics: Economics,
    history: AnyHistory = None,
    horizon: int | None = None,
    seed: int = 0,
    *,
    not_sent: bool = False,
    choices: Choices = UNDECIDED,
) -> auditing.Audit:
    """Grade an earlier audience on the test's outcomes, once they have matured.

    Parameters
    ----------
    experiment, history, choices
        As for `analyze`. What the reader assumed or left out comes as a warning.
    audience : DataFrame or path
        It has `customer_id` and `target`, and perhaps `offer`, `effect`, `treatment` and `propensity`.
    economics : Economics
        The margin and costs to grade with.
    horizon : int, optional
        The periods to count, by default those that the audience was chosen for.
    seed : int, default=0
        Deals the customers into folds.
    not_sent : bool, default=False
        Says that the audience was sent to none of the test's customers within the test's horizon.

    Returns
    -------
    Audit
        Its `grade` is `paid_off`, `lost` or `unclear`, and its `gain` is per customer.
    """
    read, _ = read_inputs(experiment, history, (), DEFAULTS, choices)
    warn_of(read.notes)
    table = audience if isinstance(audience, pd.DataFrame) else read_audience(audience, choices.formats)
    return auditing.audit(read.experiment, table, economics, read.history, horizon, seed, not_sent=not_sent)
