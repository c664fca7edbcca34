"""Grade an earlier audience once the outcomes have matured."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.design import ONE_BY_ONE
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.inference.dr_scores import DRScores
from surrogate_core.inference.intervals import EffectScores, Interval, smaller_of
from surrogate_core.inference.paired import PAIRED_INFLATION
from surrogate_core.inference.period_scores import period_scores
from surrogate_core.policy.allocation import Candidates
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.pricing import Pricing
from surrogate_core.policy.redemption import Purchases


@dataclass(frozen=True)
class Audit:
    """Money is per customer graded."""

    customers: int
    unmatched: int
    """Customers of the audience file that the experiment lacks."""
    share: float
    rollout: bool
    """The outcomes come from the audience's own holdout, so only the targeted customers are graded."""
    over_none: Interval
    over_all: Interval | None
    """None for a rollout, which says nothing of the customers it left alone."""
    gain: Interval
    """Over the best uniform policy other than the decision itself."""
    predicted_effect: float | None
    actual_effect: Interval | None
    """Both per targeted customer, in units of the outcome."""
    outliers: int = 0
    """Accounts left out because they dwarf all others."""
    per_unit: float | None = None
    """Where no money was entered, what a gain must be divided by to be in units of the outcome."""

    @property
    def grade(self) -> str:
        return "paid_off" if self.gain.low > 0 else "lost" if self.gain.high < 0 else "unclear"


def audit(
    experiment: Experiment,
    audience: pd.DataFrame,
    economics: Economics,
    history: History | None = None,
    horizon: int | None = None,
    seed: int = 0,
) -> Audit:
    """`audience` has `customer_id` and `target`, and perhaps `effect`, `treatment` and `propensity`."""
    from surrogate_core.analysis.run import measure_experiment

    if not audience["customer_id"].is_unique:
        raise InputError("The audience file lists a customer twice.")
    place = pd.Index(audience["customer_id"]).get_indexer(pd.Index(experiment.ids))
    if not (graded := place >= 0).any():
        raise InputError(f"No customer of the audience file is in {experiment.source}. Check the id columns.")
    unmatched, earlier = len(audience) - int(graded.sum()), audience.iloc[place]
    rollout = _is_rollout(earlier[graded], experiment.treated[graded])
    if rollout:
        graded &= earlier["propensity"].between(0, 1, inclusive="neither").to_numpy()
    earlier, experiment = earlier[graded], experiment.take(np.flatnonzero(graded))
    if rollout:
        # Only the draw is random, so customers count in the arm drawn, whatever was delivered.
        drawn, chance = earlier["treatment"].to_numpy(dtype=bool), earlier["propensity"].to_numpy(dtype=float)
        experiment = replace(experiment, treated=drawn, propensity=chance, design=ONE_BY_ONE)
    dr_scores, outliers = measure_experiment(experiment, history, Settings(horizon=horizon, seed=seed))
    if dr_scores.effect.projected:
        raise InputError(
            f"{experiment.source} covers {dr_scores.periods_used} of {dr_scores.horizon} periods. "
            "An audit needs the whole horizon."
        )

    earlier = earlier.iloc[np.delete(np.arange(len(earlier)), outliers)]
    chosen = earlier["target"].to_numpy(dtype=float)
    experiment = experiment.take(np.delete(np.arange(len(experiment)), outliers))
    net, share = _net_scores(experiment, history, dr_scores, economics), float(chosen.mean())
    # A list from the same customers' early periods was cross-fitted on part of these outcomes.
    inflation = PAIRED_INFLATION if 0 < share < 1 else 1.0
    over_none, over_all = net.mean(chosen, inflation), net.mean(chosen - 1, inflation)
    gain = over_none if share == 1 else over_all if share == 0 else smaller_of(over_none, over_all)
    predicted = float(earlier["effect"][chosen == 1].mean()) if share and "effect" in earlier else None
    actual = dr_scores.effect.mean(chosen / share, inflation) if share else None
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
        if economics.is_entered(experiment.money)
        else abs(economics.for_experiment(experiment).revenue_per_unit(experiment)),
    )


def _net_scores(
    experiment: Experiment, history: History | None, dr_scores: DRScores, economics: Economics
) -> EffectScores:
    """As measured: an audit leans on no prediction of the effect."""
    count = len(experiment)
    none, order = np.zeros((count, 1)), np.random.default_rng(0).permutation(count)
    alike = Candidates(none, none, dr_scores.spending, np.zeros(count, int), order, experiment.money)
    pricing = Pricing(
        Purchases(experiment, history, dr_scores.horizon),
        dr_scores,
        alike,
        period_scores(experiment, history, dr_scores),
    )
    return Decision(pricing, economics.for_experiment(experiment)).net.as_measured


def _is_rollout(earlier: pd.DataFrame, treated: Flags) -> bool:
    """The experiment's arms are those that the audience file drew, but for failed deliveries."""
    if not {"treatment", "propensity"} <= set(earlier.columns):
        return False
    drawn = earlier["propensity"].between(0, 1, inclusive="neither").to_numpy()
    planned, given = earlier["treatment"].to_numpy()[drawn], treated[drawn]
    return len(set(planned)) == len(set(given)) == 2 and bool(np.corrcoef(planned, given)[0, 1] > 0.5)
