"""Grade an earlier audience once the outcomes have matured."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.design import ONE_BY_ONE
from surrogate_core.domain.display import Brief
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.inference.intervals import Interval
from surrogate_core.inference.paired import PAIRED_INFLATION
from surrogate_core.inference.scores import lead_over_best
from surrogate_core.policy.economics import Economics
from surrogate_core.project.audience import as_tested, refuse_on_hold
from surrogate_core.project.formats.origin import origin_of
from surrogate_core.project.guardrail_terms import matched
from surrogate_core.project.measured import affordable_shares, measured_gains, offers_sent
from surrogate_core.project.measured_harm import GuardrailGrade, measured_events, net_of_events
from surrogate_core.project.origin import Origin, drawn_rows, sent_rows

# More strangers than this, and the list was not made of the test's own customers.
FEW_UNMATCHED = 0.05


@dataclass(frozen=True)
class OfferGrade:
    offer: str
    targeted: int
    gain: Interval
    """Per customer who was chosen for it, over leaving them untreated."""


@dataclass(frozen=True)
class Audit(Brief, shows="grade gain customers"):
    """Money is per customer graded."""

    customers: int
    unmatched: int
    """Customers of the audience file that the experiment lacks."""
    share: float
    rollout: bool
    """The outcomes come from the audience's own holdout, so only the targeted customers are graded."""
    over_none: Interval
    over_all: Interval | None
    """None for a rollout, which says nothing of the customers it left alone. Of several offers, the best."""
    gain: Interval
    """Over the best uniform policy other than the decision itself."""
    predicted_effect: float | None
    actual_effect: Interval | None
    """Both per targeted customer, in units of the outcome."""
    outliers: int = 0
    """Accounts left out because they dwarf all others."""
    per_unit: float | None = None
    """Where no money was entered, what a gain must be divided by to be in units of the outcome."""
    horizon: int | None = None
    start: str | None = None
    """The day from which outcomes were counted, if in an order log."""
    caveats: tuple[str, ...] = ()
    offers: tuple[OfferGrade, ...] = ()
    limited: bool = False
    """The audience had a budget or cap, so "all" is the random share that those allow."""
    periods: int | None = None
    """How many of the horizon's periods the outcomes cover."""
    period_noun: str = "period"
    recipients: int = 0
    """Of a rollout: all who were sent the offer by chance."""
    promised: float | None = None
    currency: str | None = None
    guardrails: tuple[GuardrailGrade, ...] = ()

    @property
    def interim(self) -> bool:
        return self.periods not in (None, self.horizon)

    @property
    def earned(self) -> Interval:
        """A rollout's total over its recipients."""
        return self.over_none * self.recipients

    @property
    def grade(self) -> str:
        if self.interim:
            return "interim"
        return "paid_off" if self.gain.low > 0 else "lost" if self.gain.high < 0 else "unclear"


def audit(
    experiment: Experiment,
    audience: pd.DataFrame,
    economics: Economics,
    history: History | None = None,
    horizon: int | None = None,
    seed: int = 0,
    *,
    not_sent: bool = False,
) -> Audit:
    """`audience` has `customer_id` and `target`, and perhaps `offer`, `effect`, `treatment` and `propensity`.

    `not_sent` says that the audience was sent to none of the test's customers within the test's horizon.
    """
    from surrogate_core.analysis.run import measure_experiment

    refuse_on_hold(audience)
    if not audience["customer_id"].is_unique:
        raise InputError("The audience file lists a customer twice.")
    place = pd.Index(audience["customer_id"]).get_indexer(pd.Index(experiment.ids))
    if not (graded := place >= 0).any():
        raise InputError(f"No customer of the audience file is in {experiment.source}. Check the id columns.")
    unmatched, earlier = len(audience) - int(graded.sum()), audience.iloc[place]
    rollout = _is_rollout(earlier[graded], experiment.treated[graded])
    origin, caveats = origin_of(audience), tuple[str, ...]()
    if origin is not None:
        horizon, economics = horizon or origin.horizon, origin.priced(economics, experiment.money)
    promised = origin.promised if origin else None
    labels = offers_sent(audience, origin, experiment, economics, rollout)
    promises = {each.name: each.extra for each in origin.guardrails} if origin else {}
    economics = matched(economics, [*promises] or experiment.guardrails)
    terms = [economics.guardrail(name) for name in experiment.guardrails]
    lacking = [*promises, *(each.name for each in economics.guardrails)]
    terms += map(
        economics.guardrail, dict.fromkeys(name for name in lacking if name not in experiment.guardrails)
    )
    economics = replace(economics, guardrails=tuple(terms[: len(experiment.guardrails)]))
    economics.of_offer(0).check(replace(experiment.basis, offers=()))
    if not rollout:
        audience, earlier = as_tested(audience), as_tested(earlier)
        caveats = _check_test(experiment, audience, origin, horizon, unmatched, not_sent)
    # A rollout has no forecast to lean on, so an early reading is of the periods so far.
    so_far = experiment.periods if rollout and horizon and experiment.periods < horizon else None
    if so_far:
        earlier = earlier.drop(columns="effect", errors="ignore")
    elif origin is not None and not _same_span(experiment, origin, horizon):
        earlier = earlier.drop(columns="effect", errors="ignore")
        caveats += ("The predictions were for another span or outcome, so they are not compared.",)
    if rollout:
        graded &= drawn_rows(earlier).to_numpy()
        unmatched = int(drawn_rows(audience).sum() - graded.sum())
        if (audience["propensity"] == 1).any():
            caveats += ("The list kept no holdout, so only the recipients from outside it are graded.",)
            promised = origin.explored_profit if origin else None
            promises = {each.name: each.explored for each in origin.guardrails} if origin else {}
        experiment = replace(experiment, offers=(), offer=None)
    earlier, experiment = earlier[graded], experiment.take(np.flatnonzero(graded))
    if rollout:
        # Only the draw is random, so customers count in the arm drawn, whatever was delivered.
        drawn, chance = earlier["treatment"].to_numpy(dtype=bool), earlier["propensity"].to_numpy(dtype=float)
        experiment = replace(experiment, treated=drawn, propensity=chance, design=ONE_BY_ONE)
    dr_scores, outliers, by_offer = measure_experiment(
        experiment, history, Settings(horizon=so_far or horizon, seed=seed)
    )
    if dr_scores.projected:
        raise InputError(
            f"{experiment.source} covers {dr_scores.periods_used} of {dr_scores.horizon} "
            f"{experiment.period_noun}s. An audit needs the whole horizon."
        )

    earlier = earlier.iloc[np.delete(np.arange(len(earlier)), outliers)]
    chosen = earlier["propensity" if rollout else "target"].to_numpy(dtype=float)
    experiment = experiment.take(np.delete(np.arange(len(experiment)), outliers))
    # In a rollout, each customer counts by their chance, so that the mean is that of a recipient.
    chosen, share = (chosen / chosen.mean(), 1.0) if rollout else (chosen, float(chosen.mean()))
    # A list from the same customers' early periods was cross-fitted on part of these outcomes.
    inflation = PAIRED_INFLATION if 0 < share < 1 else 1.0
    policy = np.column_stack([chosen * (earlier["offer"] == each) for each in labels] or [chosen])
    earned, effect, costs = measured_gains(experiment, history, dr_scores, by_offer, economics, policy)
    events = measured_events(experiment, dr_scores, by_offer, policy.shape[1])
    earned = net_of_events(earned, events, economics)
    if origin is not None and promised is not None:
        # What cannot be charged to the earnings is not charged to the promise either.
        costs_then = {name: origin.economics.guardrail(name).cost or 0.0 for name in promises}
        promised += sum(costs_then[name] * promises[name] for name in promises.keys() - events.keys())
    recipients = int((sent_rows(audience) & drawn_rows(audience)).sum()) if rollout else 0
    shares = affordable_shares(audience, origin.economics if origin else economics, costs)
    blankets = [np.broadcast_to(each, policy.shape) for each in np.diag(shares)]
    over_none = earned(policy).mean(1.0, inflation)
    over_all = lead_over_best([earned(policy - each) for each in blankets], inflation)
    # A blanket policy is no rival to itself, whichever customers the limits let it reach.
    others = [each for each in blankets if not (origin and origin.blanket and (each * policy).any())]
    rivals = [each for each in (0 * policy, *others * (not rollout)) if (each != policy).any()] or [policy]
    gain = lead_over_best([earned(policy - each) for each in rivals], inflation, picked=bool(labels))
    predicted = (
        float(np.average(earlier["effect"], weights=chosen)) if share and "effect" in earlier else None
    )
    picked = ((earlier["target"] == 1) | sent_rows(earlier)).to_numpy()
    actual = effect(policy / share).mean(1.0, inflation) if share else None
    guardrails = tuple(
        GuardrailGrade(
            each.name,
            each.cost,
            each.limit,
            events[each.name](policy).mean(1.0, inflation) * (recipients or len(chosen))
            if each.name in events
            else None,
            promises.get(each.name) if rollout else None,
            origin.observed if origin else None,
        )
        for each in terms
    )
    return Audit(
        len(chosen),
        unmatched,
        share,
        rollout,
        over_none,
        None if rollout else over_all,
        gain,
        predicted,
        actual,
        len(outliers),
        None
        if economics.is_entered(experiment.basis)
        else abs(economics.with_order_value(experiment.basis).revenue_per_unit(experiment.basis)),
        horizon if so_far else dr_scores.horizon,
        experiment.launch,
        (*filter(None, (each.breach for each in guardrails)), *caveats),
        tuple(
            OfferGrade(
                label, int(picked[own].sum()), earned(part / part.sum() * len(own)).mean(1.0, inflation)
            )
            for label, own in zip(labels, policy.T > 0, strict=False)
            if (part := policy * own[:, None]).any()
        ),
        not rollout and bool(shares.min() < 1),
        dr_scores.horizon,
        economics.period_noun(experiment.basis),
        recipients,
        promised if rollout else None,
        economics.currency or experiment.basis.currency,
        guardrails,
    )


def has_holdout(audience: pd.DataFrame) -> bool:
    return "propensity" in audience and bool(drawn_rows(audience).any())


def _same_span(experiment: Experiment, origin: Origin, horizon: int | None) -> bool:
    rules = origin.choices.order_rules
    same_periods = experiment.launch is None or experiment.period_length == rules.period_length
    return horizon == origin.horizon and same_periods and experiment.in_money == (rules.measure == "revenue")


def _check_test(
    experiment: Experiment,
    audience: pd.DataFrame,
    origin: Origin | None,
    horizon: int | None,
    unmatched: int,
    not_sent: bool,
) -> tuple[str, ...]:
    """A test can grade a list only if its results are not in the list, and the list is not in its results."""
    if origin is not None and experiment.launch and origin.made and experiment.launch >= origin.made:
        return ()
    for_others = origin.for_others if origin else unmatched > FEW_UNMATCHED * len(audience)
    if for_others and experiment.launch:
        raise InputError(
            "This audience was scored from orders that already hold the test's results, so that test cannot "
            "grade it. Grade it against its own holdout: give the newer orders without a group list."
        )
    caveats = ("The model was fitted on these customers, which flatters its list.",) * bool(
        origin and for_others
    )
    if not_sent or origin is None or not audience["target"].any():
        return caveats
    if not origin.early and (horizon or 0) <= origin.horizon:
        return caveats
    if experiment.launch or has_holdout(audience):
        raise InputError(
            "This audience was made while the test was running. If it was sent then, part of the control arm "
            "has been treated, and only its own holdout can grade it: give the newer orders without a group "
            "list. Otherwise, say that it was not sent.",
            "not-sent",
        )
    return (*caveats, "The grade holds only if the audience was not sent while the test was running.")


def _is_rollout(earlier: pd.DataFrame, treated: Flags) -> bool:
    """The experiment's arms are those that the audience file drew, but for failed deliveries."""
    if not {"treatment", "propensity"} <= set(earlier.columns):
        return False
    drawn = drawn_rows(earlier).to_numpy()
    planned, given = earlier["treatment"].to_numpy()[drawn], treated[drawn]
    return len(set(planned)) == len(set(given)) == 2 and bool(np.corrcoef(planned, given)[0, 1] > 0.5)
