"""What an audit must know of how an audience was made. It names no customer."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.choices import PERIOD_LENGTHS, Choices
from surrogate_core.domain.money import Recorded
from surrogate_core.policy.advice import Advice
from surrogate_core.policy.economics import Economics
from surrogate_core.project.holdout import holdout_draws


@dataclass(frozen=True)
class PromisedEvents:
    """The extra events of one guardrail that are expected among an audience's recipients."""

    name: str
    extra: float
    explored: float
    """The part that is expected of the recipients from outside the list."""


@dataclass(frozen=True)
class Origin:
    horizon: int
    seed: int
    economics: Economics
    choices: Choices
    """How to count an order log as the test's outcomes were counted."""
    early: bool
    """The test's horizon had not passed."""
    for_others: bool = False
    """Scored by a model of the whole test, and not while held out of it."""
    made: str | None = None
    """The day on which its orders seem to have been exported, and so the first on which it can be sent."""
    margin: float | None = None
    cost: float | None = None
    """The recipients' means, where each had their own. Newer orders need not hold them."""
    fingerprint: str = ""
    of_subscribers: bool = False
    offers: tuple[str, ...] = ()
    """If there are several, their labels in the order of the money."""
    blanket: bool = False
    """The advice was to treat all that the limits allow."""
    promised: float | None = None
    spent: float | None = None
    """The expected profit and cost over all recipients, once money is entered."""
    order_value: float | None = None
    """The mean order in the test's log."""
    currency: str | None = None
    crm: str | None = None
    numbered: bool = False
    """The ids are row numbers."""
    spoils_test: bool = False
    """It lists the customers of a test that is still running, until `test_ends` if that day is known."""
    test_ends: str | None = None
    explored_profit: float | None = None
    """The part of `promised` that is expected of the recipients from outside the list."""
    guardrails: tuple[PromisedEvents, ...] = ()
    """Their costs and limits are in `economics`."""
    observed: int | None = None
    """The periods that the test had observed, for which those events are promised."""

    @classmethod
    def of(cls, analysis: Analysis, economics: Economics, choices: Choices) -> "Origin":
        experiment = analysis.experiment
        rules = replace(choices.order_rules, measure="revenue" if experiment.in_money else "orders")
        if (length := economics.unit(experiment.basis)) in PERIOD_LENGTHS and not experiment.launch:
            rules = replace(rules, period_length=length)
        elif experiment.period_length in PERIOD_LENGTHS:
            rules = replace(rules, period_length=experiment.period_length)
        design = replace(choices.design, lower_is_better=experiment.lower_is_better)
        return cls(
            analysis.horizon,
            analysis.settings.seed,
            economics,
            replace(choices, order_rules=rules, design=design),
            analysis.dr_scores.matured_share < 1,
            of_subscribers=experiment.subscribers is not None,
            offers=experiment.offers,
            observed=experiment.periods,
        )

    def for_list(
        self, audience: pd.DataFrame, advice: Advice, for_others: bool, made: str | None
    ) -> "Origin":
        money, recipients = advice.candidates.money, advice.recipients
        margin, cost = (
            float(own[recipients].mean()) if own is not None and recipients.any() else None
            for own in (money.margin, money.cost)
        )
        events = {each.guardrail.name: advice.policy.of_offer(each.events) for each in advice.harms}
        return replace(
            self,
            for_others=for_others,
            made=made,
            margin=margin,
            cost=cost,
            fingerprint=fingerprint(audience),
            blanket=advice.choice.best_guess == "treat_all" and self.economics.rule == "profit",
            promised=float(advice.gains[recipients].sum()) if advice.in_money else None,
            explored_profit=float(advice.gains[advice.explored].sum()) if advice.in_money else None,
            spent=advice.cost if advice.in_money else None,
            order_value=advice.basis.order_value,
            currency=advice.economics.currency or advice.basis.currency,
            guardrails=tuple(
                PromisedEvents(name, float(own[recipients].sum()), float(own[advice.explored].sum()))
                for name, own in events.items()
            ),
        )

    def priced(self, economics: Economics, money: Recorded) -> Economics:
        """Return the money with what the audience was priced at, where newer orders might show otherwise."""
        economics = replace(economics, order_value=economics.order_value or self.order_value)
        if self.margin is not None and money.margin is None:
            economics = replace(economics, margin=self.margin)
        if self.cost is not None and money.cost is None:
            economics = replace(economics, cost=np.add(economics.cost, self.cost).tolist())
        return economics


def sent_rows(audience: pd.DataFrame) -> pd.Series:
    return audience["treatment" if "treatment" in audience else "target"] == 1


def drawn_rows(audience: pd.DataFrame) -> pd.Series:
    """Return those for whom chance decided whether they were sent to."""
    return audience["propensity"].between(0, 1, inclusive="neither")


def fingerprint(audience: pd.DataFrame) -> str:
    """Of who is sent what. It outlasts sorting the rows, and a spreadsheet's rounding of the scores."""
    sent = sent_rows(audience)
    ids = audience["customer_id"][sent]
    draws = holdout_draws(
        ids.astype("str") + " " + audience["offer"][sent] if "offer" in audience else ids, "fingerprint"
    )
    return f"{(draws * 2.0**53).astype(np.uint64).sum():x}"
