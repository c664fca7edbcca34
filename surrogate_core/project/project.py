"""One piece of work: what is saved, reported and summarized."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.checks.scope import Hole, Likeness, Scope
from surrogate_core.domain.arrays import Flags, Floats, Texts
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.cohorts import Customers, Experiment, levels_of
from surrogate_core.domain.delivery import BY_ID, Delivery
from surrogate_core.domain.display import Displayed
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.finding import Finding
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.estimation.library import Library
from surrogate_core.estimation.results import Scored
from surrogate_core.policy.advice import Saved, action_of
from surrogate_core.policy.allocate import Policy
from surrogate_core.policy.decision import Plan
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.project.audience import (
    IN_TEST,
    AudienceSize,
    Draws,
    ExportedAudience,
    audience_size,
    recipients,
    with_hold,
)
from surrogate_core.project.description import NO_FILES, Description, Files, check_holdout
from surrogate_core.project.exclusions import Exclusions, LeftOut, have_cancelled, holes_of, scopes_in, screen
from surrogate_core.project.formats.origin import with_origin
from surrogate_core.project.holdout import campaign_key, explore_draws, holdout_draws
from surrogate_core.project.origin import Origin
from surrogate_core.project.running_test import RunningTest
from surrogate_core.project.sends import Send, running_lists
from surrogate_core.project.skipping import SkipList
from surrogate_core.readers.covariates import match_frame
from surrogate_core.readers.orders.scoring import days_aged

SAVED_NAME = "project.zip"
CONTAINS_CUSTOMER_DATA = (
    "A saved project holds every customer's id and data. Guard it as you do the input files."
)


@dataclass(frozen=True)
class Pin:
    """Economics kept for comparison."""

    name: str
    economics: Economics


@dataclass(frozen=True, eq=False)
class ScoredList:
    customers: Customers
    scored: Scored
    source: str
    """The name of the file that lists them, or of the order log."""
    notes: tuple[str, ...]
    files: Files = NO_FILES
    """The inputs that give this list."""
    whole_log: bool = False

    @property
    def origin(self) -> tuple[str, bool]:
        return self.source, self.whole_log


@dataclass(frozen=True, eq=False)
class Project(Displayed, shows="campaign.experiment economics analysis"):
    campaign: Campaign
    settings: Settings = field(default_factory=Settings)
    economics: Economics = NO_COSTS
    analysis: Analysis | None = None
    """It keeps the settings that made it, which `settings` may since have left behind."""
    sweep: tuple[Analysis, ...] = ()
    pins: tuple[Pin, ...] = ()
    customers: Customers | None = None
    """Other customers to score."""
    scored: Scored | None = None
    holdout: float = 0.0
    files: Files = NO_FILES
    choices: Choices = UNDECIDED
    """The files that the campaign was read from, if any, and what the user decided about them."""
    exported: ExportedAudience | None = None
    holdout_key: str | None = field(default=None, kw_only=True)
    lists: tuple[ScoredList, ...] = ()
    """Every list that was scored in the dashboard. `customers` and `scored` are the one in use, if any."""
    sends: tuple[Send, ...] = ()
    skipped: tuple[SkipList, ...] = ()
    """Lists of people to leave out, as `steps.with_skipped` reads them."""
    contacts: pd.DataFrame | None = None
    """What else the customers are known by, as `steps.with_contacts` reads it."""
    delivery: Delivery = BY_ID
    explore: float = 0.0
    past: tuple[Experiment, ...] | Library = ()
    """Past campaigns as `steps.with_past` reads them and, once fitted, only what was learned from them."""

    def __post_init__(self) -> None:
        check_holdout(self.holdout, self.explore)

    @classmethod
    def described(cls, description: Description, campaign: Campaign, **results: Any) -> "Project":
        parts: dict[str, Any] = vars(description) | {"choices": description.reading_choices}
        # The campaign holds them, once they are read.
        del parts["segments"]
        return cls(campaign, **parts | results)

    @property
    def description(self) -> Description:
        """What repeats these results. Where no input files give this data, it names the saved project."""
        settings = self.settings if self.analysis is None else self.analysis.settings
        files, choices = self.files, self.choices
        read_for = self.campaign.choices.order_rules.horizon
        named = files.experiment or (files.orders and settings.horizon in (None, read_for))
        if not (files.data_from or (named and (files.past or not self.past))):
            files, choices = Files(data_from=SAVED_NAME, sends=files.sends), UNDECIDED
        # Tables without dates share a key, so the file shows it for the next test to change.
        drawn = self.holdout or self.explore
        undated = drawn and self.analysis and not (self.analysis.experiment.launch or self.inherited)
        key = self.key if undated else self.holdout_key
        segments = tuple(each.column for each in self.campaign.segments)
        return Description(
            files, choices, settings, self.economics, self.holdout, key, segments, self.delivery, self.explore
        )

    @cached_property
    def key(self) -> str:
        """What the holdout is drawn from."""
        analysis = self.finished_analysis()
        return self.holdout_key or campaign_key(analysis.experiment, analysis.settings.seed)

    def finished_analysis(self) -> Analysis:
        if self.analysis is None:
            raise InputError("There are no results yet. Run the analysis first.")
        return self.analysis.knowing(self.economics.offer)

    @property
    def priced_economics(self) -> Economics:
        return self.economics.with_order_value(self.campaign.experiment.basis)

    @cached_property
    def plan(self) -> Plan:
        """The advised action, for the customers who will be sent it."""
        plan, kept = self.plan_for(self.economics), self._standing
        if kept is None:
            return plan
        plan = replace(plan, saved=Saved(kept.effects))
        if kept.target is None:
            return plan
        offer = np.zeros(len(kept.predictions), int) if kept.offer is None else kept.offer.astype(int)
        policy = Policy(kept.target, offer)
        # Where today's advice differs, the verdict must be on what was saved.
        action = None if np.array_equal(kept.target, plan.target) else action_of(policy)
        return replace(plan, saved=Saved(kept.effects, policy, action))

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The analysis' findings, after those that depend on the economics."""
        analysis = self.finished_analysis()
        readings = self.plan.guardrails if analysis.guardrails else ()
        if not (names := [repr(each.guardrail.name) for each in readings if each.is_overlooked]):
            return analysis.findings
        overlooked = Finding(
            "guardrail",
            "warning",
            "A guardrail rises",
            f"The offer clearly raises {' and '.join(names)}. Without a cost or a limit, the list and its "
            "profit ignore that.",
            "Give the guardrail a cost for each extra event, or a limit on their number. A cost of 0 says "
            "that they do not matter.",
        )
        return (overlooked, *analysis.findings)

    def plan_for(self, economics: Economics) -> Plan:
        """The same customers and holdout under other money."""
        return self._plan(economics, None, self.exclusions.allowed)

    @cached_property
    def exclusions(self) -> Exclusions:
        """Who may not be sent to, and why. A saved audience keeps its own."""
        found, kept = self._screened, self._standing
        if kept is None:
            return found
        reasons = 0 * found.reasons if kept.reasons is None else kept.reasons
        return replace(found, reasons=reasons, refusal=None)

    @property
    def left_out(self) -> LeftOut:
        return self.exclusions.counts

    @cached_property
    def running_test(self) -> RunningTest | None:
        """The test, while its horizon has not passed."""
        return RunningTest.of(self.campaign, self.finished_analysis(), self.key)

    @property
    def spoils_test(self) -> bool:
        """Whether this is the own list of a running test, which is not for sending until the test ends."""
        own = self.scored is None and "running-test" not in self.delivery.include
        return own and self.running_test is not None

    @cached_property
    def scopes(self) -> tuple[Scope, ...]:
        return scopes_in(self.finished_analysis(), self.campaign.enrolment)

    @cached_property
    def holes(self) -> tuple[Hole, ...]:
        return holes_of(self.finished_analysis())

    @property
    def test_economics(self) -> Economics:
        """What the verdict assumes: the budget is the same per head among the test's customers."""
        return self.plan.decision.economics

    @property
    def size(self) -> AudienceSize:
        if self.scored is not None:
            return audience_size(self.plan, -int(self.exclusions.by_name.sum()))
        outliers = self.finished_analysis().outliers
        return audience_size(self.plan, len(outliers.ids) if outliers else 0)

    @property
    def origin(self) -> Origin:
        return replace(
            Origin.of(self.finished_analysis(), self.economics, self.campaign.choices),
            crm=self.delivery.crm,
            numbered=self.scored is None and self.campaign.experiment.numbered,
            spoils_test=self.spoils_test,
            test_ends=self.running_test.ends if self.running_test else None,
        )

    def audience(self, method: Method | None = None) -> pd.DataFrame:
        """Return the table of `targets.csv`, by default for the method that gives the verdict."""
        analysis, others = self.finished_analysis(), self.scored is not None
        plan = self.plan if method is None else self._plan(self.economics, method, self.exclusions.allowed)
        table = with_hold(analysis.audience(plan, method, self.scored, self.holdout), plan)
        if self.left_out.cancelled:
            whole = analysis.audience(self._plan(self.economics, method, None), method, None)
            table = table.assign(**{own: whole[name] for name, own in IN_TEST.items() if name in whole})
        table = self.exclusions.marked(table, self._ids, others)
        return with_origin(table, self.origin.for_list(table, plan, others, self._exported_on))

    def recipients(self) -> pd.DataFrame:
        return recipients(self.audience())

    def export(self) -> ExportedAudience:
        """What a saved file keeps of the audience."""
        offer = self.plan.policy.offer.astype(np.int8) if self.campaign.experiment.offers else None
        return ExportedAudience(
            self._predictions,
            self.economics,
            self.holdout,
            None if self.plan.on_hold else self.plan.target,
            self.inherited,
            self.holdout_key,
            offer,
            self.plan.saved.effects,
            self._standing.reasons if self._standing else self.exclusions.reasons,
            self.delivery,
            self.explore,
        )

    @property
    def inherited(self) -> Draws | None:
        return self.exported.inherited if self.exported and self.holdout_key is None else None

    @property
    def _predictions(self) -> Floats:
        return self.scored.predictions[:, 0] if self.scored else self.finished_analysis().result().predictions

    @cached_property
    def _kept(self) -> ExportedAudience | None:
        same = self.exported is not None and np.array_equal(self.exported.predictions, self._predictions)
        return self.exported if same else None

    @cached_property
    def _standing(self) -> ExportedAudience | None:
        """The saved audience, while the user has changed nothing that it depends on."""
        said, kept = (self.economics, self.holdout, self.holdout_key, self.delivery), self._kept
        if kept is None or (kept.economics, kept.holdout, kept.holdout_key, kept.delivery) != said:
            return None
        if kept.explore != self.explore:
            return None
        found = self._screened
        if found.refusal is not None:
            return None if kept.reasons is not None or self.skipped or self.sends else kept
        then = Exclusions(0 * found.reasons if kept.reasons is None else kept.reasons)
        return kept if np.array_equal(then.by_name, found.by_name) else None

    @cached_property
    def _screened(self) -> Exclusions:
        analysis, campaign, others = self.finished_analysis(), self.campaign, self.scored is not None
        likeness = None
        if others and self.customers is not None:
            lenient = campaign.choices.order_rules.unlisted_customers == "score"
            likeness = Likeness(self.scopes, days_aged(campaign.enrolment), lenient, self.holes)
            judged = {each.covariate: None for part in (self.scopes, *self.holes) for each in part}
            levels = levels_of(analysis.covariates[[*judged]])
            likeness.add(match_frame("customers to score", self.customers.covariates, levels))
        return screen(
            self._ids,
            self.delivery,
            skipped=self.skipped,
            sends=running_lists(self._earlier, self._exported_on),
            contacts=self.contacts,
            test=self.running_test if others else None,
            cancelled=None if others else have_cancelled(analysis.experiment),
            likeness=likeness,
            whole_log=self.files.score_all,
            numbered=not others and campaign.experiment.numbered,
        )

    def _plan(self, economics: Economics, method: Method | None, allowed: Flags | None) -> Plan:
        draws = self._draws if self.holdout else None
        plan = self.finished_analysis().plan(economics, method, self.scored, self.holdout, draws, allowed)
        return plan.exploring(self.explore, self._explore_draws) if self.explore else plan

    @cached_property
    def _explore_draws(self) -> Floats:
        return explore_draws(
            self._ids, self.key, len(self._earlier), *(len(each.entries) for each in self.skipped)
        )

    @property
    def _earlier(self) -> tuple[Send, ...]:
        """The test's own list may itself be one of the sends, and must not vanish once it is recorded."""
        return self.sends if self.scored is not None or self.files.sends else ()

    @property
    def _exported_on(self) -> str | None:
        return self.campaign.enrolment.exported if self.campaign.enrolment else None

    @property
    def _ids(self) -> Texts:
        return (self.scored or self.finished_analysis().experiment).ids

    @cached_property
    def _draws(self) -> Floats:
        ids = self._ids
        draws = holdout_draws(ids, self.key)
        if (earlier := self.inherited) is None:
            return draws
        kept = pd.Series(earlier.values, earlier.ids)
        found = kept[~kept.index.duplicated()].reindex(ids).to_numpy()
        return np.where(np.isnan(found), draws, found)
