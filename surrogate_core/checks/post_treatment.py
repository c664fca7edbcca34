"""Whether a covariate looks as if it was measured after treatment began."""

import re

import numpy as np
from scipy.special import ndtri

from surrogate_core.checks.balance import gaps_in_sd, largest_gaps
from surrogate_core.domain.finding import Finding, Level
from surrogate_core.estimation.study import Study

TITLE = "Covariates known before treatment"
TELLING_NAME = re.compile(
    r"(?<![a-z])(post|after|redeemed|opened|clicked|converted|conversion)(?![a-z])", re.I
)
TRACKS_OUTCOME = 0.15
COPIES_OUTCOME = 0.97


def post_treatment(study: Study) -> Finding:
    values, treated = study.panel.features.ranks, study.treated
    total = np.nansum(study.panel.outcomes, axis=1)
    gaps = gaps_in_sd(values[treated], values[~treated])
    beyond_chance = np.abs(gaps) > ndtri(1 - 0.005 / len(gaps)) * np.sqrt(
        1 / treated.sum() + 1 / (~treated).sum()
    )
    standard = (total - total.mean()) / (total.std() or 1)
    correlation = np.abs(standard @ study.panel.features.values) / len(total)
    suspects = dict.fromkeys(
        name
        for name, uneven, tracking in zip(study.encoder.covariates, beyond_chance, correlation, strict=False)
        if tracking > COPIES_OUTCOME or (uneven and (tracking > TRACKS_OUTCOME or TELLING_NAME.search(name)))
    )
    level: Level = "ok"
    reasons, advice = [], ""
    if study.set_aside:
        level = "warning"
        reasons.append(f"Left out, because they vary in one group only: {', '.join(study.set_aside)}.")
    if suspects:
        level = "warning"
        reasons.append(
            f"These move with the treatment or the outcome as if measured later: {', '.join(suspects)}."
        )
        advice = (
            "If one was measured after the campaign began, leave it out and run again: it hides the effect."
        )
    message = " ".join(reasons) or "No covariate looks as if it follows treatment."
    evidence = largest_gaps(study.encoder.labels, gaps) if suspects else None
    return Finding("post_treatment", level, TITLE, message, advice, evidence)
