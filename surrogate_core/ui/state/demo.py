"""The demo's sample and what is fitted on it. It holds no visitor's data, so all visitors share one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.cache import Cache
from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.errors import InputError
from surrogate_core.project.description import Description
from surrogate_core.project.project import Project
from surrogate_core.simulation.samples import SAMPLES
from surrogate_core.ui.state import keeping
from surrogate_core.ui.state.jobs import POOL, Jobs, Work, part_of
from surrogate_core.ui.state.loading import sample_economics, start_sample
from surrogate_core.ui.state.workspace import Dataset, Results, Sweep

SAMPLE = SAMPLES["new-customers"]
WEEKS_TRIED = range(1, 7)


@dataclass(eq=False)
class Demo:
    analysis: Analysis | None = None
    project: Project | None = None
    """With the analysis as each of the first weeks would have given it."""

    @cached_property
    def campaign(self) -> Campaign:
        return SAMPLE.load()

    @property
    def description(self) -> Description:
        return Description(settings=SAMPLE.settings, economics=sample_economics(SAMPLE, self.campaign))

    def start(self, jobs: Jobs) -> None:
        """Fit what is missing, while the presenter is on the first steps, which need no model."""

        def produce(progress: Progress) -> Iterator[None]:
            from surrogate_core.analysis.run import analyze
            from surrogate_core.analysis.sweep import sweep_t0

            cache, parts = Cache(), 1 + len(WEEKS_TRIED)
            analysis = self.analysis = self.analysis or analyze(
                self.campaign.experiment,
                self.campaign.history,
                SAMPLE.settings,
                executor=POOL,
                cache=cache,
                progress=part_of(progress, 0, parts, "The whole test"),
            )
            yield None
            template = replace(analysis, settings=analysis.settings.only(analysis.methods[0]))
            points: list[Analysis] = []
            for place, week in enumerate(WEEKS_TRIED, 1):
                part = part_of(progress, place, parts, f"After week {week}")
                points += sweep_t0(template, [week], executor=POOL, cache=cache, progress=part)
            said = self.description
            self.project = Project.described(said, self.campaign, analysis=analysis, sweep=tuple(points))

        jobs.start(Work.DEMO, produce, lambda news: None)


DEMO = Demo()


def sample_campaign(browser: str | None) -> keeping.Kept:
    """Return the sample with the demo's figures: this browser's copy if unchanged, or else a new one."""
    said = DEMO.description
    for listing in keeping.listings(browser):
        if listing.own and listing.name == SAMPLE.title:
            with suppress(InputError):
                kept = keeping.reopen(browser, listing.id)
                results = kept.workspace.results
                if kept.workspace.description == said and results and not kept.workspace.sends:
                    return kept
    kept = keeping.begin(browser)
    if DEMO.analysis is None:
        start_sample(kept.workspace, SAMPLE, analyse=True)
        return kept
    dataset = Dataset(DEMO.campaign, SAMPLE.title, made_up=True)
    kept.workspace.load(dataset, said.economics)
    kept.workspace.change_settings(said.settings)
    points = {each.t0: each for each in DEMO.project.sweep} if DEMO.project else {}
    kept.workspace.show(Results(dataset, DEMO.analysis, Sweep(DEMO.analysis.methods[: bool(points)], points)))
    return kept
