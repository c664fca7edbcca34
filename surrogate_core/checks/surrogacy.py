"""Whether treatment moves the long-term total in ways that the early periods do not show."""

import numpy as np
from scipy.special import ndtri

from surrogate_core.checks.context import Context
from surrogate_core.domain.finding import Evidence, Finding, Level, Point
from surrogate_core.estimation.folds import folds_by_arm
from surrogate_core.estimation.imputation.blend import candidate_t0s, usual_t0
from surrogate_core.estimation.imputation.forecast import SurrogateIndex
from surrogate_core.estimation.models.centring import Units
from surrogate_core.estimation.study import Study
from surrogate_core.inference.intervals import means_and_errors

LEVEL = 0.02
# A leftover smaller than this share of the effect changes no decision.
MATERIAL = 0.2
# With less than this share of the early effect left, no method could have decided early.
PAID_BACK = 1 / 3
MAX_ROWS = 200_000


def surrogacy(study: Study, index: SurrogateIndex, units: Units, context: Context) -> Finding:
    horizon, t0, periods = study.panel.horizon, context.t0, f"{context.period_noun}s"
    # A chosen T0 moves late where surrogacy fails early, which must not hide the failure.
    tested = tuple(sorted({t0, min(t0, usual_t0(horizon))})) if context.t0_was_chosen else (t0,)
    if study.depth < horizon:
        return Finding(
            "surrogacy",
            "skipped",
            "Too early to check the projection",
            f"This cannot be checked yet: {study.depth} of {horizon} {periods} are observed. The results "
            "allow for an effect that stops, builds, starts late or is paid back.",
            "Audit at the horizon.",
        )
    if not (tested := tuple(t0 for t0 in tested if t0 < horizon)):
        return Finding(
            "surrogacy",
            "skipped",
            f"No reliance on early {periods}",
            "The whole horizon is used, so nothing rests on this assumption.",
        )
    matured = study.panel.seen_through(horizon)
    matured &= np.cumsum(matured) <= MAX_ROWS
    index, units = index.take(matured), units.take(matured)
    t0s = sorted({*candidate_t0s(index.panel.outcomes, horizon), *tested})
    total = index.so_far(horizon)
    outcomes = np.column_stack([*(total - index.at(t0) for t0 in t0s), total])
    cluster = None if study.cluster is None else np.unique(study.cluster[matured], return_inverse=True)[1]
    scores = units.effect_scores(outcomes, folds_by_arm(units.treated, cluster))
    means, errors = means_and_errors(scores.T, cluster)
    (*left, effect), errors = means, errors + 1e-12

    worst = max((t0s.index(t0) for t0 in tested), key=lambda place: abs(left[place]) / errors[place])
    on_index, leftover = effect - left[worst], left[worst]
    level: Level = "ok"
    z = float(ndtri(1 - LEVEL / 2 / len(tested)))
    title = f"Early {periods} carry the effect"
    message = (
        f"The first {t0s[worst]} of {horizon} {periods} point to an effect of {on_index:+,.2f}; the measured "
        f"effect is {effect:+,.2f}. "
    )
    advice = ""
    if abs(leftover) <= z * errors[worst]:
        message += "Chance can explain the gap."
    elif abs(leftover) <= MATERIAL * max(abs(effect), abs(on_index)):
        message += "The gap is small."
    else:
        reverses = effect * on_index < 0 and abs(on_index) > MATERIAL * abs(effect)
        title = (
            f"Later {periods} reverse the early effect"
            if reverses
            else f"Early {periods} misjudge the effect"
        )
        paid_back = abs(effect) < PAID_BACK * abs(on_index)
        level = (
            "problem" if reverses else "warning" if paid_back or context.ranks_by_proxy_alone else "skipped"
        )
        message += (
            "The gap is more than chance. The verdict and the effects are corrected with the observed total."
        )
        if level != "skipped":
            advice = f"For campaigns like this one, do not decide or rank from the early {periods} alone."
    missed = [str(t0) for t0, gap, error in zip(t0s, left, errors, strict=False) if abs(gap) > z * error]
    if level == "ok" and (others := [t0 for t0 in missed if t0 != str(t0s[worst])]):
        title = f"The forecast from {context.period_noun} {t0s[worst]} holds"
        message += f" With T0 = {' or '.join(others)}, the band leaves out zero: that forecast would miss."
    points = tuple(
        Point(
            "Effect left over",
            str(t0),
            float(value),
            float(value - z * error),
            float(value + z * error),
        )
        for t0, value, error in zip(t0s, left, errors, strict=False)
    )
    axis = f"Effect that the forecast misses, per customer, with a {1 - LEVEL / len(tested):.0%} band"
    evidence = Evidence("lines", f"T0 (early {periods} used)", axis, points, 0.0)
    return Finding("surrogacy", level, title, message, advice, evidence)
