"""Start the jobs that load data. The earlier data stays until the new data has been read in full."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import EventChoices, HistoryChoices
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.settings import Settings
from surrogate_core.estimation.coverage import choose_horizon
from surrogate_core.policy.economics import Economics
from surrogate_core.project.config import read_description
from surrogate_core.project.description import with_horizon
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.formatting import money
from surrogate_core.simulation.samples import SAMPLES, Sample, as_simulated
from surrogate_core.ui.state.carrying import with_changes
from surrogate_core.ui.state.fitting import dropped_from, start_analysis
from surrogate_core.ui.state.jobs import Work, one_step
from surrogate_core.ui.state.lapsing import (
    with_guardrails_of,
    without_lapsed_figures,
    without_opening_answers,
)
from surrogate_core.ui.state.plans import as_planned, is_test_of, with_plan_notice
from surrogate_core.ui.state.uploads import Attempt, Upload, attempt_reading
from surrogate_core.ui.state.workspace import Dataset, Past, Workspace


def start_reading(workspace: Workspace, upload: Upload) -> None:
    """Read newly chosen files with all that the user has said so far, or with a new campaign.toml."""
    attempt = workspace.attempt
    earlier = attempt and (attempt.earlier or attempt)
    if attempt is not None and (attempt.upload.orders is None) != (upload.orders is None):
        attempt = earlier = None
    if upload.config is not None and (attempt is None or attempt.upload.config != upload.config):
        start_upload(workspace, _as_described(upload, upload.config))
    elif attempt is None:
        start_upload(workspace, upload)
    else:
        choices, rules = attempt.upload.choices, attempt.upload.choices.order_rules
        if rules.start == attempt.upload.undated_start:
            # It came from the form, which may have changed, as may the list.
            choices = replace(choices, order_rules=replace(rules, start=None))
        if upload.orders is not None and workspace.stalled is None:
            choices = with_horizon(choices, workspace.settings.horizon)
        if upload.history is None:
            choices = replace(choices, history=HistoryChoices())
        if upload.events is None:
            choices = replace(choices, events=EventChoices())
        choices = without_opening_answers(choices, attempt.upload.sources, upload.sources)
        start_upload(workspace, replace(upload, choices=choices, described=attempt.upload.described), earlier)


def apply_changes(workspace: Workspace, changes: Mapping[str, Any]) -> None:
    """Set keys of the description. The files are read again if that changes what they give."""
    dataset, changed = workspace.dataset, with_changes(workspace.description, changes)
    if dataset is None or dataset.reading is None or changed.reading_choices == dataset.choices:
        workspace.description, workspace.notices = changed, ()
        workspace.reset_widgets()
    else:
        upload = replace(dataset.reading.upload, choices=changed.reading_choices, described=changed)
        start_change(workspace, dataset.reading, upload)


def start_change(workspace: Workspace, attempt: Attempt, upload: Upload) -> None:
    """Read the attempt's files again with edited choices. Answers about a replaced column lapse."""
    if attempt.campaign is not None and upload.orders is not None:
        # The horizon may have been changed on the Method page since that reading.
        said = with_horizon(attempt.upload.choices, workspace.settings.horizon)
        attempt = replace(attempt, upload=replace(attempt.upload, choices=said))
    start_upload(workspace, upload, attempt.earlier or attempt)


def start_swapped(workspace: Workspace, attempt: Attempt) -> None:
    """Read two files the other way round, and exchange them in the form too."""
    upload = attempt.upload
    one, other = (upload.sources[file] for file in attempt.swapped)
    exchange = {one: other, other: one}

    def exchanged(values: Mapping[str, Any]) -> dict[str, Any]:
        files = {key: each for key, each in values.items() if isinstance(each, NamedBytes)}
        return {key: exchange[each] for key, each in files.items() if each in exchange}

    workspace.entered.update(exchanged(workspace.entered))
    start_reading(workspace, replace(upload, **exchanged(vars(upload))))


def start_upload(workspace: Workspace, upload: Upload, earlier: Attempt | None = None) -> None:
    def accept(attempt: Attempt) -> None:
        if attempt.campaign is not None:
            _load(workspace, attempt, attempt.campaign)
            return
        # An answer to a question must not hide what the same upload was told before it.
        told = workspace.stalled.notices if workspace.stalled and earlier is None else ()
        workspace.stalled = replace(attempt, notices=tuple(dict.fromkeys(told + attempt.notices)))
        workspace.reset_widgets()

    planned, before, said = workspace.planned, workspace.dataset, workspace.description

    def produce(progress: Progress) -> Iterator[Attempt]:
        attempt = attempt_reading(upload, progress, earlier)
        # Only the first reading follows the plan, so that what is changed afterwards stays.
        if (
            planned is not None
            and attempt.campaign is not None
            and upload.config is None
            and is_test_of(planned.plan, attempt.campaign.experiment)
            and not (before and is_test_of(planned.plan, before.campaign.experiment))
        ):
            own = replace(said, settings=_own_settings(workspace) or Settings(), segments=())
            again = attempt_reading(as_planned(attempt.upload, planned.plan, own), progress)
            attempt = with_plan_notice(again, planned.plan)
        yield attempt

    workspace.jobs.start(Work.LOADING, produce, accept)


def _load(workspace: Workspace, attempt: Attempt, campaign: Campaign) -> None:
    upload, before = attempt.upload, workspace.dataset
    own = before is not None and not before.made_up
    said, pins = upload.described or workspace.description, workspace.pins if own else ()
    economics = said.economics if own or upload.described else Economics()
    if campaign.experiment.period_length and not upload.described:
        # A unit that was stated for earlier files must not overrule what these show.
        economics = replace(economics, period_unit=None)
    settings = said.settings if upload.described else _own_settings(workspace) or Settings()
    if not upload.described and not (
        own and before and (before.files.orders is None) == (upload.orders is None)
    ):
        settings = replace(settings, t0="auto", horizon=None)
    if upload.orders is not None:
        settings = replace(settings, horizon=upload.choices.order_rules.horizon)
    settings, notices = _fitting(settings, campaign)
    # A plan's figures were said of these files, and not of the earlier ones.
    planned = workspace.planned and upload.described and economics is workspace.planned.plan.economics
    if (
        own
        and before
        and not planned
        and (upload.described is None or upload.config == (before.upload or upload).config)
    ):
        settings, economics, words = without_lapsed_figures(
            settings, economics, before.campaign.experiment, campaign.experiment
        )
        notices += words
    offers, earlier = campaign.choices.arms.offers, before.campaign.choices.arms.offers if before else ()
    if upload.described and upload.described.economics != workspace.description.economics:
        # A campaign.toml has its money in the order of its own labels.
        earlier = upload.described.choices.arms.offers
    if len(offers) > 1 or economics.by_offer:
        economics, pins = economics.for_offers(earlier, offers), pins if offers == earlier else ()
        if own and offers != earlier:
            notices.append("The offers have changed. Check the cost and discount of each.")
    economics, words = with_guardrails_of(economics, campaign.experiment)
    notices += words
    pins = tuple(
        replace(pin, economics=with_guardrails_of(pin.economics, campaign.experiment)[0]) for pin in pins
    )
    mean, typed = campaign.experiment.order_value, economics.order_value
    if mean and typed is not None and before and mean not in (typed, before.campaign.experiment.order_value):
        notices.append(
            f"Your order value of {money(typed)} is kept. The mean order in these files is {money(mean)}."
        )
    loaded = replace(attempt, upload=replace(upload, described=None))
    notices += dropped_from(workspace.results, None)
    workspace.load(Dataset.uploaded(campaign, loaded), economics)
    if upload.described and upload.described.files.past and not workspace.past.names:
        notices.append("These settings name past campaigns. Upload them under Past campaigns, below.")
    files = replace(
        upload.files, score=said.files.score, score_all=said.files.score_all and bool(upload.orders)
    )
    # Whom to score stays as it was, so that the download never turns into the test's customers unasked.
    workspace.edit(
        files=files if own or upload.described else upload.files,
        settings=settings,
        holdout=said.holdout,
        explore=said.explore,
        holdout_key=said.holdout_key,
        segments=said.segments,
        delivery=said.delivery if upload.config and upload.described else workspace.description.delivery,
    )
    workspace.pins, workspace.notices = pins, (*attempt.notices, *notices)


def _own_settings(workspace: Workspace) -> Settings | None:
    """None for the defaults, and for the methods that a sample brought, which leave with it."""
    sampled = workspace.dataset is not None and workspace.dataset.made_up
    given = [sample.settings for sample in SAMPLES.values()] if sampled else [Settings()]
    return None if workspace.settings in given else workspace.settings


def _fitting(settings: Settings, campaign: Campaign) -> tuple[Settings, list[str]]:
    """Without a horizon or a T0 that the new data does not reach."""
    longest, notices = choose_horizon(campaign.experiment, campaign.history, None), []
    if campaign.enrolment is None and (settings.horizon or 0) > longest:
        notices.append(
            f"These files cover {longest} {campaign.experiment.period_noun}s, "
            f"so your horizon of {settings.horizon} is dropped."
        )
        settings = replace(settings, horizon=None)
    if settings.t0 != "auto" and settings.t0 > min(campaign.experiment.periods, settings.horizon or longest):
        notices.append(f"These files do not reach your T0 of {settings.t0}, so it is chosen automatically.")
        settings = replace(settings, t0="auto")
    return settings, notices


def _as_described(upload: Upload, config: NamedBytes) -> Upload:
    described = read_description(config)
    named = described.files
    files = replace(upload.files, score=named.score, score_all=named.score_all, past=named.past)
    described = replace(described, files=files)
    choices = described.reading_choices
    if upload.undated_start is not None:
        choices = replace(choices, order_rules=replace(choices.order_rules, start=None))
    return replace(upload, choices=choices, described=described)


def sample_economics(sample: Sample, campaign: Campaign) -> Economics:
    order_value = campaign.experiment.order_value or sample.order_value
    return Economics(order_value, sample.margin, sample.cost, currency="$")


def start_sample(workspace: Workspace, sample: Sample, analyse: bool = False) -> None:
    def accept(drawn: tuple[Campaign, tuple[Experiment, ...]]) -> None:
        campaign, past = drawn
        own = _own_settings(workspace)
        workspace.load(Dataset(campaign, sample.title, made_up=True), sample_economics(sample, campaign))
        # A demo starts without them, to show what they change.
        workspace.past = Past(past, on=False)
        if analyse or own is None:
            workspace.change_settings(sample.settings)
        if analyse:
            start_analysis(workspace)

    workspace.jobs.start(
        Work.LOADING, one_step("Opening the sample", lambda: (sample.load(), sample.past())), accept
    )


def start_simulation(workspace: Workspace, draw: Callable[[], Campaign]) -> None:
    def accept(campaign: Campaign) -> None:
        dataset = Dataset(as_simulated(campaign), campaign.experiment.source.capitalize(), made_up=True)
        own = _own_settings(workspace)
        workspace.load(dataset, Economics())
        if own is None:
            workspace.change_settings(Settings())

    workspace.jobs.start(Work.LOADING, one_step("Drawing customers", draw), accept)
