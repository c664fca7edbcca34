"""A model that is kept: it scores new customers and chooses among them, without the test's data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.analysis.execution import Progress
from surrogate_core.checks.drift import Distribution, Drift
from surrogate_core.checks.scope import Hole, Likeness, Scope
from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.campaign import Enrolment
from surrogate_core.domain.choices import Choices
from surrogate_core.domain.cohorts import Customers
from surrogate_core.domain.delivery import BY_ID, Delivery
from surrogate_core.domain.display import Brief, Displayed
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import MoneyBasis
from surrogate_core.estimation.results import Scored
from surrogate_core.estimation.targeting import TargetingModel
from surrogate_core.policy.advice import Advice
from surrogate_core.policy.costs import Candidates
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.evidence import Evidence
from surrogate_core.policy.harm import GuardrailReading
from surrogate_core.policy.verdict import Action
from surrogate_core.policy.waiting import Waiting
from surrogate_core.project.audience import (
    AudienceSize,
    HeldList,
    audience_size,
    held_list,
    recipients,
    risk_total,
    with_hold,
)
from surrogate_core.project.description import check_holdout
from surrogate_core.project.exclusions import LeftOut, contacts_for, screen
from surrogate_core.project.formats.origin import with_origin
from surrogate_core.project.holdout import explore_draws, holdout_draws
from surrogate_core.project.origin import Origin, drawn_rows
from surrogate_core.project.project import Project
from surrogate_core.project.rollout import newer_choices
from surrogate_core.project.running_test import RunningTest
from surrogate_core.project.sends import Send, running_lists
from surrogate_core.project.skipping import read_skip_list
from surrogate_core.readers.customer_batches import read_customer_batches
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.orders.scoring import AsOf, read_model_customers
from surrogate_core.readers.subscriptions.scoring import read_current_subscribers

NO_SKIP = "No earlier audience or opt-out is left out, so anyone who has had the offer may get it again."


@dataclass(frozen=True, eq=False)
class Scoring(Displayed, shows="size.customers size.targeted best_guess timing.advice profit"):
    """A saved model's audience. Money is the total over the recipients, against no campaign."""

    audience: pd.DataFrame
    size: AudienceSize
    best_guess: Action
    confidence: float | None
    withheld: str | None
    profit: float | None
    """None until money is entered."""
    drift: tuple[Drift, ...]
    notes: tuple[str, ...]
    timing: Waiting
    risk: float
    """What deciding today is expected to give up."""
    today: HeldList | None
    """Today's best list, while the advice to wait leaves the audience empty."""
    economics: Economics
    basis: MoneyBasis
    left_out: LeftOut
    traits: pd.DataFrame | None = None
    """If asked for, the ids and covariates of those whom chance decided on. A `Send` keeps them."""
    guardrails: tuple[GuardrailReading, ...] = ()
    unfinished: bool = False
    """Whether the test had not reached its horizon, so that later events are not counted."""

    @property
    def recipients(self) -> pd.DataFrame:
        return recipients(self.audience)


@dataclass(frozen=True, eq=False)
class SavedModel(Brief, shows="predictor economics holdout"):
    """A fitted method with its test's evidence, money and holdout."""

    predictor: TargetingModel
    evidence: Evidence
    economics: Economics
    origin: Origin
    enrolment: Enrolment | None
    """If its covariates come from an order log."""
    listed: tuple[str, ...]
    """Those of them that the group list gave."""
    holdout: float
    holdout_key: str
    distributions: tuple[Distribution, ...]
    scopes: tuple[Scope, ...] = ()
    running_test: RunningTest | None = None
    delivery: Delivery = BY_ID
    explore: float = 0.0
    holes: tuple[Hole, ...] = ()

    @classmethod
    def of(cls, project: Project, predictor: TargetingModel) -> "SavedModel":
        analysis, campaign = project.finished_analysis(), project.campaign
        if project.holdout and project.inherited is not None:
            raise InputError(
                "This holdout was drawn by release 0.1.0, and a model cannot repeat it. Give a holdout key "
                "to draw a new one, and skip the earlier audience when you score.",
                "holdout-key",
            )
        covariates = analysis.experiment.covariates
        return cls(
            predictor,
            analysis.evidence(predictor.method),
            project.economics,
            replace(project.origin, numbered=False, spoils_test=False),
            campaign.enrolment,
            tuple(name for name in campaign.choices.roles.covariates if name in predictor.levels),
            project.holdout,
            project.key,
            tuple(Distribution.of(name, covariates[name]) for name in predictor.levels),
            tuple(each for each in project.scopes if each.covariate in predictor.levels),
            project.running_test,
            project.delivery,
            project.explore,
            tuple(hole for hole in project.holes if all(each.covariate in predictor.levels for each in hole)),
        )

    @property
    def choices(self) -> Choices:
        """How it reads new files."""
        return newer_choices(self.origin.choices)

    def predict(self, customers: Customers | Source) -> Scored:
        return self.predictor.predict(customers)

    def score(
        self,
        customers: Source | None = None,
        orders: Source | None = None,
        *,
        economics: Economics | None = None,
        holdout: float | None = None,
        holdout_key: str | None = None,
        explore: float | None = None,
        keep_traits: bool = False,
        skip: Sequence[Source] = (),
        sends: Sequence[Send] = (),
        day: str | None = None,
        delivery: Delivery | None = None,
        choices: Choices | None = None,
        progress: Progress | None = None,
    ) -> Scoring:
        """The customers listed, or else all in the order log. What is left out is as it was saved.

        `skip` holds earlier audiences and lists of people to leave out. So are those of the campaign's
        `sends`, and of the test, whose horizon has not passed on `day`: by default the day after the orders
        end, or else today.
        """
        economics, holdout = economics or self.economics, self.holdout if holdout is None else holdout
        check_holdout(holdout, explore := self.explore if explore is None else explore)
        economics.check(self.evidence.costs.basis)
        own, delivery = choices or self.choices, delivery or self.delivery
        skipped = [read_skip_list(source, own.formats)[0] for source in skip]
        batches, as_of = self._read(customers, orders, own)
        traits = list[pd.DataFrame]()
        if keep_traits and (holdout or explore):
            batches = _noting(batches, traits)
        likeness = Likeness(
            self.scopes, as_of.aged, own.order_rules.unlisted_customers == "score", self.holes
        )
        ids, scores, candidates, drift, notes = self._scored(batches, likeness, progress)
        draws = holdout_draws(ids, holdout_key or self.holdout_key)
        _refuse_repeats(ids, draws)
        sent = draws >= holdout if holdout else None
        del draws
        day, test = day or as_of.exported, self.running_test
        found = screen(
            ids,
            delivery,
            skipped=skipped,
            sends=running_lists(sends, day),
            contacts=contacts_for(delivery, skipped, own, score=customers, orders=orders),
            test=test if test and test.runs_on(day) else None,
            likeness=likeness,
            whole_log=customers is None,
        )
        found.check()
        if found.by_name.all():
            raise InputError(
                "Every one of these customers was in an earlier audience, so no one is left.", "skip"
            )
        if economics.has_limits:
            candidates = replace(candidates, tie_break=self.predictor.tie_break(ids))
        advice = self.advice(economics, candidates, sent, found.allowed)
        if explore:
            earlier = len(sends), *(len(each.entries) for each in skipped)
            advice = advice.exploring(explore, explore_draws(ids, holdout_key or self.holdout_key, *earlier))
        verdict, table = advice.choice, pd.DataFrame(advice.columns(ids, scores, holdout), copy=False)
        kept = None
        if traits and "propensity" in table:
            kept = pd.concat(traits, ignore_index=True).assign(customer_id=ids)[drawn_rows(table)]
        table = found.marked(with_hold(table, advice), ids, for_others=True)
        origin = replace(
            self.origin, economics=economics, choices=choices or self.origin.choices, crm=delivery.crm
        )
        if advice.explore and advice.in_money and advice.explored.any():
            chance, gain = advice.explore.chance, advice.gains[advice.explored].sum()
            notes += (f"Exploring {chance:.1%} of the others should change the profit by {gain:,.0f}.",)
        return Scoring(
            with_origin(table, origin.for_list(table, advice, True, as_of.exported)),
            audience_size(advice, -int(found.by_name.sum())),
            verdict.best_guess,
            # Format 1 kept too little of the posterior to say.
            verdict.confidence if advice.saved.effects is None else None,
            verdict.withheld,
            advice.profit.estimate if advice.in_money else None,
            drift,
            (*notes, *found.notes, *[NO_SKIP] * (not skip and not sends)),
            advice.timing,
            risk_total(advice),
            held_list(advice, advice.in_money),
            advice.economics,
            advice.basis,
            found.counts,
            kept,
            advice.guardrails,
            self.evidence.unfinished,
        )

    def advice(
        self, economics: Economics, candidates: Candidates, sent: Flags | None, allowed: Flags | None = None
    ) -> Advice:
        return Advice(self.evidence, candidates, economics, sent, allowed=allowed)

    def _read(
        self, customers: Source | None, orders: Source | None, choices: Choices
    ) -> tuple[Iterable[Customers], AsOf]:
        if orders is None:
            if customers is None:
                raise InputError("Give the customers to score, or an order log.", "customers", "orders")
            return read_customer_batches(customers, self.predictor, choices), AsOf()
        if self.predictor.subscribers is not None:
            if customers is None:
                return read_customer_batches(orders, self.predictor, choices), AsOf()
            return [read_current_subscribers(orders, customers, self.predictor, choices)], AsOf()
        if self.enrolment is None:
            raise InputError(
                "This model was not built from an order log. Score a file of customers.", "customers"
            )
        read, as_of = read_model_customers(
            orders, customers, self.predictor, self.listed, self.enrolment, choices
        )
        return [read], as_of

    def _scored(
        self, batches: Iterable[Customers], likeness: Likeness, progress: Progress | None
    ) -> tuple[pd.Series, Floats, Candidates, tuple[Drift, ...], tuple[str, ...]]:
        ids, notes = list[pa.Array](), dict[str, None]()
        parts: dict[str, list[Floats]] = {}
        counts = [np.zeros(len(each.counts) + 1, int) for each in self.distributions]
        for batch in batches:
            own, covariates, money = pa.array(batch.ids, pa.large_string()), batch.covariates, batch.money
            likeness.add(covariates)
            for count, each in zip(counts, self.distributions, strict=True):
                column, levels = covariates[each.covariate], self.predictor.levels[each.covariate]
                count += np.r_[
                    each.count(column), 0 if levels is None else (~column.dropna().isin(levels)).sum()
                ]
            predicted = zip(
                ["scores", "predictions", "spending", "risks"],
                self.predictor.evaluate(covariates),
                strict=True,
            )
            for name, values in (*predicted, *money.arrays.items()):
                parts.setdefault(name, []).append(values)
            ids.append(own)
            notes |= dict.fromkeys(batch.notes)
            if progress:
                progress(0.5, f"Scored {sum(map(len, ids)):,} customers")
        size = sum(map(len, ids))
        whole = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
        money = replace(self.predictor.money, margin=whole.get("margin"), cost=whole.get("cost"))
        return (
            pd.Series(pa.chunked_array(ids), dtype="str"),
            whole["scores"],
            Candidates(
                whole["predictions"], whole["spending"], np.zeros(size, np.int8), money, whole["risks"]
            ),
            tuple(
                each.drift(own[:-1], int(own[-1]))
                for each, own in zip(self.distributions, counts, strict=True)
            ),
            tuple(notes),
        )


def _noting(batches: Iterable[Customers], traits: list[pd.DataFrame]) -> Iterator[Customers]:
    for batch in batches:
        traits.append(batch.covariates)
        yield batch


def _refuse_repeats(ids: pd.Series, draws: Floats) -> None:
    """Equal ids have equal draws, which are quicker to compare."""
    ordered = np.sort(draws)
    suspects = ids[np.isin(draws, ordered[1:][ordered[1:] == ordered[:-1]])]
    if len(repeated := suspects[suspects.duplicated()]):
        raise InputError(
            f"The customers to score have duplicate ids, such as {repeated.iloc[0]!r}. Keep one row for each."
        )
