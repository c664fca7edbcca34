"""Models of a guardrail: whom an offer drives to unsubscribe, complain or cancel."""

from dataclasses import replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.estimation.imputation.baseline import Baseline
from surrogate_core.estimation.learners.forests import ForestPlan
from surrogate_core.estimation.learners.levels import with_level_effects
from surrogate_core.estimation.learners.recommended import evidence_of_effect, fit_shapes
from surrogate_core.estimation.learners.training import TrainingSet
from surrogate_core.estimation.model import CateModel, OfferModel
from surrogate_core.estimation.models.centring import Profiles, Units
from surrogate_core.estimation.models.features import Features
from surrogate_core.estimation.results import Predictions

# No model is fitted to fewer events, or to less than this log evidence of any effect on them.
FEWEST_EVENTS, LEAST_EVIDENCE = 20, 3.0

Arms = list[tuple[Flags, Floats]]
"""For each offer, the rows of its two arms and their chances of treatment."""


def fit_risks(features: Features, treated: Flags, arms: Arms, events: Floats) -> CateModel:
    """Return each offer's effect on the events, from the recommended learner without its trees.

    The baseline is the risk in all arms together, since an offer mostly multiplies a risk that is there.
    """
    model = CateModel((Baseline(features, events),), ())
    profiles, offers = model.profiles(features), []
    for rows, chance in arms:
        units = Units(profiles, treated, chance).take(rows)
        data, levels = with_level_effects(TrainingSet(units, events[rows], ForestPlan(len(units), False, 0)))
        offers.append(OfferModel(levels, fit_shapes(data), 1.0))
    return replace(model, offers=tuple(offers))


def held_out_risks(
    features: Features, treated: Flags, arms: Arms, events: Floats, held_out: list[Ints], probe: int
) -> list[Predictions]:
    """Return each fold's predictions for its own rows and the first `probe`; none if no offer moves them."""
    if np.count_nonzero(events) < FEWEST_EVENTS or not _moved(features, treated, arms, events):
        return []
    found = []
    for rows in held_out:
        taught = np.delete(np.arange(len(events)), rows)
        own = [(compared[taught], chance[taught]) for compared, chance in arms]
        model = fit_risks(features.take(taught), treated[taught], own, events[taught])
        found.append(model.predict(model.profiles(features.take(np.r_[rows, : min(probe, len(events))]))))
    return found


def _moved(features: Features, treated: Flags, arms: Arms, events: Floats) -> bool:
    for rows, chance in arms:
        units = Units(Profiles(features, np.ones(len(events))), treated, chance).take(rows)
        own = events[rows][:, None]
        if np.ptp(own) and evidence_of_effect(units, own, own - own.mean())[0] > LEAST_EVIDENCE:
            return True
    return False
