"""A finished analysis before any money: what held-out customers measure, and the posterior of the effects."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from surrogate_core.analysis.results import Failure, GuardrailResult, MethodResult, OfferResults, Outliers
from surrogate_core.domain.arguments import require
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.display import Displayed
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.finding import Finding
from surrogate_core.domain.offer import UNKNOWN_OFFER, Offer
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.estimation.library import Library
from surrogate_core.estimation.results import Window
from surrogate_core.inference import explanation
from surrogate_core.inference.borrowing import Reliance, reliance
from surrogate_core.inference.difference import difference_in_means
from surrogate_core.inference.intervals import Interval, credible_interval
from surrogate_core.inference.moments import Moments, correlation_between
from surrogate_core.inference.paired import autoc_lead
from surrogate_core.inference.period_scores import PeriodScores, period_scores
from surrogate_core.inference.posterior import EffectPosterior
from surrogate_core.inference.prior import DEFAULT_PRIOR, EffectPrior
from surrogate_core.inference.ranking import QUINTILES, Ranking, group_means
from surrogate_core.inference.scores import SIGNALLED, DRScores, EffectScores
from surrogate_core.policy.evidence import EffectEvidence
from surrogate_core.policy.memory import Memory

TOC_SHARES = np.arange(1, 51) / 50
EXPLAINED_ROWS = 50_000
# How often a winner may be named among methods that are in truth alike.
FALSE_WINNERS = 0.05


@dataclass(frozen=True, eq=False)
class MeasuredAnalysis(Displayed, shows="experiment methods t0 horizon evaluated_on notes"):
    """Held-out scores and what follows from them. Where `method` is left out, it is the first that succeeded.

    With several offers, effects and rankings are of any offer against the control arm, and `offer` gives
    each one's own.
    """

    experiment: Experiment
    history: History | None
    settings: Settings
    t0: int
    """With `auto`, the median of the folds' choices."""
    windows: tuple[Window, ...]
    """The recommended proxy's blend, averaged over the folds."""
    dr_scores: DRScores
    fold: Ints
    tie_break: Ints
    """Each customer's place in a seeded shuffle."""
    covariates_used: tuple[str, ...]
    results: tuple[MethodResult, ...]
    failures: tuple[Failure, ...]
    findings: tuple[Finding, ...]
    outliers: Outliers | None = None
    """`experiment` and all figures are without them."""
    terms: Offer = UNKNOWN_OFFER
    """What is known of how the offer acts."""
    known_then: DRScores | None = None
    """For a point of the T0 sweep, the scores that its decision could go by."""
    offers: tuple[OfferResults, ...] = ()
    prior: EffectPrior = DEFAULT_PRIOR
    library: Library | None = None
    """What was learned from past campaigns."""
    guardrails: tuple[GuardrailResult, ...] = ()
    """One for each of the experiment's."""
    campaign: Campaign | None = None
    """The test as it was read, if `analyze` was given tables or a campaign. A `Project` takes it."""
    _known: dict[object, Memory] = field(default_factory=dict, init=False, repr=False)
    """Finished work by method. None of it depends on `terms`."""

    @property
    def horizon(self) -> int:
        return self.dr_scores.horizon

    @property
    def notes(self) -> tuple[str, ...]:
        """What the reader of the `campaign` assumed or left out."""
        return self.campaign.notes if self.campaign else ()

    @property
    def evaluated_on(self) -> str:
        return "projected" if self.dr_scores.projected else "observed"

    @property
    def methods(self) -> tuple[Method, ...]:
        return tuple(result.method for result in self.results)

    @property
    def withheld(self) -> str | None:
        """Why this test supports no verdict."""
        return next((finding.message for finding in self.findings if finding.withholds), None)

    def result(self, method: Method | None = None) -> MethodResult:
        require(method, Method | None, "`method`")
        if method is not None and method not in self.methods:
            raise InputError(f"This analysis has no result for {method.imputation} with {method.learner}.")
        return self.results[0 if method is None else self.methods.index(method)]

    @property
    def by_offer(self) -> tuple[Self, ...]:
        """The two-arm analysis of each offer. With one offer, that is this analysis."""
        return tuple(map(self._cut_out, range(len(self.offers)))) or (self,)

    def offer(self, label: str) -> Self:
        """Return the two-arm analysis of one of several offers."""
        if label not in (labels := self.experiment.offers):
            raise InputError(
                f"There is no offer {label!r}. The offers are: {', '.join(labels) or 'one only'}."
            )
        return self.by_offer[labels.index(label)]

    def knowing(self, terms: Offer) -> Self:
        """Return the same results for an offer of this length and kind, as `Economics.offer` gives them."""
        if terms != self.terms and terms not in self._twins:
            self._twins[terms] = replace(self, terms=terms)
            vars(self._twins[terms])["_known"] = self._known
        return self._twins.get(terms, self)

    @cached_property
    def as_known_then(self) -> Self:
        """The analysis that a point of the T0 sweep would have shown at its time."""
        if (then := self.known_then) is None:
            return self
        experiment = self.experiment.after(then.periods_used, self.history is None)
        offers = tuple(replace(each, dr_scores=each.known_then or each.dr_scores) for each in self.offers)
        return replace(self, experiment=experiment, dr_scores=then, known_then=None, offers=offers)

    @property
    def only_signals_moved(self) -> bool:
        """Whether early signals show an effect and the outcome does not. `so_far` then measures on those."""
        if SIGNALLED not in self.dr_scores.metrics:
            return False
        own = self._own_evidence(self.result().method)
        return own.outcome_unmoved and not own.too_early

    @cached_property
    def so_far(self) -> Self:
        """The same ranking with the observed periods as its horizon, to measure it without a projection."""
        if not self.dr_scores.projected:
            return self
        effect = self._scores_of(SIGNALLED, None) if self.only_signals_moved else self.dr_scores.effect
        scores = replace(self.dr_scores, effect=effect, horizon=self.dr_scores.periods_used)
        return replace(self, experiment=replace(self.experiment, true_effect=None), dr_scores=scores)

    def effect_evidence(self, method: Method | None = None) -> EffectEvidence:
        """Return what the test and the prior say of each offer's effect."""
        method = self.result(method).method
        if not self.offers:
            return self._own_evidence(method)

        def joined() -> EffectEvidence:
            moments = tuple(each._own_evidence(method).moments[0] for each in self.by_offer)
            cluster, parts = self.dr_scores.effect.cluster, []
            for place, each in enumerate(self.by_offer):
                rows = self.experiment.compared(place)
                parts.append((moments[place], each.periods, each.result(method).predictions, rows))
            unit = np.arange(len(self.experiment)) if cluster is None else cluster
            return EffectEvidence(moments, correlation_between(parts, unit), self.prior)

        return self._memory(method).once("offers", joined)

    def posterior(self, method: Method | None = None) -> EffectPosterior:
        return self._own_evidence(self.result(method).method).posteriors(self.terms)[0]

    def reliance(self, method: Method | None = None) -> Reliance | None:
        """Return how far the advice rests on past campaigns, and on which; None without any."""
        result = self.result(method)
        if self.library is None or (borrowed := result.borrowed) is None:
            return None
        [moments] = self._own_evidence(result.method).moments
        return self._memory(result.method).once(
            ("reliance", self.terms), lambda: reliance(moments, borrowed, self.prior, self.terms)
        )

    def effects(self, method: Method | None = None) -> Floats:
        """Return each customer's expected effect over the horizon: the posterior mean at their prediction."""
        curve = self.posterior(method).total
        return curve.at(curve.positions(self.result(method).predictions))

    def average_effect(self, method: Method | None = None, offer: str | None = None) -> Interval:
        """Return the expected effect on the average customer, on which all money rests.

        That of one `offer` among several is for the customers of every arm.
        """
        if offer is None:
            return credible_interval(self.posterior(method).total.average)
        place = self.by_offer.index(self.offer(offer))
        curve = self.effect_evidence(method).posteriors(self.terms)[place].total
        own = self.offers[place].results[self.results.index(self.result(method))].predictions
        return credible_interval(curve.total(curve.positions(own), np.full(len(own), 1 / len(own))))

    @cached_property
    def periods(self) -> PeriodScores:
        """The DR scores of each observed period."""
        return self._memory(None).once(
            "periods", lambda: period_scores(self.experiment, self.history, self.dr_scores)
        )

    @cached_property
    def scores(self) -> EffectScores:
        """The DR scores of the total. Before the horizon, the posterior carries them on to it."""
        measured = self.dr_scores.effect
        return self.posterior().projected(measured) if self.dr_scores.projected else measured

    @cached_property
    def benefit(self) -> EffectScores:
        """`scores`, turned so that more is better. Rankings are judged on these."""
        return self.scores.times(self.experiment.direction)

    def ate(self, metric: str | None = None) -> Interval:
        """Return the measured average effect on the total or a metric; in a projection, the expected."""
        if metric is None and self.dr_scores.projected:
            return self.average_effect()
        return self._scores_of(metric, None).mean()

    def difference_in_means(self) -> Interval:
        """Return treated less control over the observed periods, with no adjustment and no forecast."""
        return difference_in_means(self.experiment, self.dr_scores.periods_used)

    def course(self) -> pd.DataFrame:
        """Return the average effect up to each period: `measured` so far, and `expected` from the last on."""
        posterior, seen = self.posterior(), self.dr_scores.periods_used
        total = self.periods.total_of(slice(0))
        rows = []
        for scores in self.periods.scores.T:
            total = replace(total, values=total.values + scores)
            rows.append(total.mean())
        # Counted back from the total, so that the course ends exactly at `average_effect`.
        to_come = np.c_[posterior.later[:, ::-1].cumsum(axis=1)[:, ::-1], np.zeros(len(posterior.later))]
        rows += map(credible_interval, posterior.total.average - to_come.T)
        return pd.DataFrame([row.columns("effect") for row in rows]).assign(
            period=[*range(1, seen + 1), *range(seen, self.horizon + 1)],
            source=["measured"] * seen + ["expected"] * to_come.shape[1],
        )

    def autoc(self, method: Method | None = None) -> Interval:
        return self.benefit.band(self.result(method).ranking.autoc, self.inflation(method))[0]

    def qini(self, method: Method | None = None) -> Interval:
        return self.benefit.band(self.result(method).ranking.qini, self.inflation(method))[0]

    def gates(
        self, method: Method | None = None, periods: int | None = None, metric: str | None = None
    ) -> pd.DataFrame:
        """Return the expected (`predicted`) and measured (`actual`) effect by quintile, Q1 highest.

        The measure is of the total, of only its first `periods`, or of a named `metric`. It is NaN where a
        quintile lacks an arm. An effect is expected only of the total, and of all the periods observed.
        """
        parts, treated = self.result(method).ranking.quintiles(), self.experiment.treated
        band = self._scores_of(metric, periods).band(
            lambda scores, cluster: group_means(scores, parts, cluster), self.inflation(method)
        )
        table = pd.DataFrame({"quintile": [f"Q{number + 1}" for number in range(QUINTILES)]})
        predicted: Floats | float = np.nan
        if metric is None and periods in (None, self.dr_scores.periods_used):
            curve = self.posterior(method).so_far if periods else self.posterior(method).total
            predicted = group_means(curve.at(curve.positions(self.result(method).predictions)), parts)[0]
        table = table.assign(predicted=predicted, **band.columns("actual"))
        table = table.assign(treated=parts @ treated, control=parts @ ~treated)
        table["estimable"] = table[["treated", "control"]].min(axis=1) >= 2
        table.loc[~table["estimable"], ["actual", "low", "high"]] = np.nan
        if (truth := self.experiment.true_effect) is not None and periods is None and metric is None:
            table["true"] = group_means(truth, parts)[0]
        return table

    def toc(self, method: Method | None = None) -> pd.DataFrame:
        ranking = self.result(method).ranking
        band = self.benefit.band(
            lambda scores, cluster: ranking.toc(scores, TOC_SHARES, cluster), self.inflation(method)
        )
        table = pd.DataFrame({"share": TOC_SHARES, **band.columns("toc")})
        if (truth := self._true_benefit) is not None:
            table["true"] = ranking.toc(truth, TOC_SHARES)[0]
            table["oracle"] = Ranking(truth).toc(truth, TOC_SHARES)[0]
        return table

    def share_of_oracle(self, method: Method | None = None) -> float | None:
        """In a simulation, return the ranking's true AUTOC over the best possible."""
        if (truth := self._true_benefit) is None or not np.ptp(truth):
            return None
        return float(self.result(method).ranking.autoc(truth)[0][0] / Ranking(truth).autoc(truth)[0][0])

    def autoc_difference(self, one: Method, other: Method, confidence: float = 0.95) -> Interval:
        """Return one method's lead in AUTOC over another, paired on the same customers."""
        return autoc_lead(self.benefit, self.result(one).ranking, self.result(other).ranking, confidence)

    def leading_group(self) -> tuple[Method, ...]:
        """Return the methods whose AUTOC does not clearly trail the highest, allowing for their number.

        In a projection that is all of them, since the outcome judged on is itself a proxy.
        """
        if len(self.methods) < 2 or self.dr_scores.projected:
            return self.methods
        best, *rivals = sorted(self.methods, key=lambda method: -self.autoc(method).estimate)
        confidence = 1 - 2 * FALSE_WINNERS / len(self.methods)
        return best, *(each for each in rivals if self.autoc_difference(best, each, confidence).low <= 0)

    def clear_winner(self) -> Method | None:
        """Return the method whose AUTOC beats every other's."""
        leaders = self.leading_group()
        return leaders[0] if len(leaders) == 1 < len(self.methods) else None

    def drivers(self, method: Method | None = None) -> pd.DataFrame:
        rows, experiment = self._explained_rows, self.experiment
        covariates = self.covariates.iloc[rows].reset_index(drop=True)
        return explanation.drivers(
            covariates, self.effects(method)[rows], experiment.dates, experiment.direction
        )

    def profile(self, method: Method | None = None) -> pd.DataFrame:
        rows = self._explained_rows
        top, *_, bottom = self.result(method).ranking.quintiles()[:, rows]
        return explanation.profile(self.covariates.iloc[rows].reset_index(drop=True), top, bottom)

    @property
    def covariates(self) -> pd.DataFrame:
        """The covariates that the models used."""
        return self.experiment.covariates[list(self.covariates_used)]

    def inflation(self, method: Method | None = None) -> float:
        """Return the factor on standard errors for folds that train on each other: at worst the root of 2."""
        result = self.result(method)
        return self._memory(result.method).once(
            "inflation",
            lambda: float(np.sqrt(1 + result.instability * self.periods.shared_noise(result.window))),
        )

    @cached_property
    def _twins(self) -> dict[Offer, Self]:
        return {}

    def _memory(self, key: object) -> Memory:
        return self._known.setdefault(key, Memory())

    def _own_evidence(self, method: Method) -> EffectEvidence:
        def regressed() -> EffectEvidence:
            result = self.result(method)
            if result.borrowed is not None:
                moments = result.borrowed.moments(self.periods, result.window, result.signal_share)
            else:
                moments = Moments.of(
                    self.periods, result.predictions, result.window, result.instability, result.signal_share
                )
            return EffectEvidence((moments,), None, self.prior)

        return self._memory(method).once("effects", regressed)

    def _scores_of(self, metric: str | None, periods: int | None) -> EffectScores:
        scores = self.dr_scores
        if metric is not None:
            if metric not in scores.metrics:
                raise InputError(
                    f"There is no metric {metric!r}. There are: {', '.join(scores.metrics) or 'none'}."
                )
            return replace(scores.effect, values=scores.metrics[metric], pooling=None)
        if periods is not None and not 1 <= periods <= scores.periods_used:
            raise InputError(f"periods is {periods}; it must be from 1 to {scores.periods_used}.")
        return self.scores if periods is None else self.periods.total_of(slice(periods))

    def _cut_out(self, place: int) -> Self:
        own, rows = self.offers[place], self.experiment.compared(place)
        return (
            self._memory("offers")
            .once(
                place,
                lambda: replace(
                    self,
                    experiment=self.experiment.with_offer(place),
                    dr_scores=own.dr_scores,
                    fold=self.fold[rows],
                    tie_break=self.tie_break[rows].argsort().argsort(),
                    results=tuple(result.among(rows) for result in own.results),
                    outliers=None,
                    known_then=own.known_then,
                    offers=(),
                    guardrails=tuple(
                        GuardrailResult(each.risks[rows][:, [place]], (each.instability[place],))
                        for each in self.guardrails
                    ),
                ),
            )
            .knowing(self.terms)
        )

    @property
    def _true_benefit(self) -> Floats | None:
        truth = self.experiment.true_effect
        return None if truth is None else truth * self.experiment.direction

    @property
    def _explained_rows(self) -> Ints:
        rows = np.flatnonzero(self.tie_break < EXPLAINED_ROWS)
        return rows[np.argsort(self.tie_break[rows])]
