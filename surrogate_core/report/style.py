"""One look for each method: colour by imputation, dash and marker by learner.

The colours are Okabe and Ito's, which colour-blind readers can tell apart. Text and backgrounds get no
colour here, so that a chart takes on the light or dark theme around it.
"""

from dataclasses import dataclass

from surrogate_core.domain.settings import IMPUTATIONS, LEARNERS, Method

IMPUTATION_COLOURS = dict(
    zip(IMPUTATIONS, ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"], strict=True)
)
LEARNER_DASHES = dict(
    zip(LEARNERS, ["solid", "dot", "dash", "dashdot", "12px,3px", "longdashdot", "2px,7px"], strict=True)
)
LEARNER_MARKERS = dict(
    zip(
        LEARNERS,
        ["circle", "square", "diamond", "cross", "triangle-up", "triangle-down", "star"],
        strict=True,
    )
)
GREY = "#858B94"
# For what is not a method: arms, the series of a check, the user's own figures.
ACCENT = "#8F6BC9"
HIGHLIGHT = "#B5801F"
GAIN, LOSS = "#2B8CCB", "#D55E00"


@dataclass(frozen=True)
class Look:
    colour: str
    dash: str = "solid"
    marker: str = "circle"


NEUTRAL = Look(GREY, marker="square")
TRUTH = Look(GREY, "dash", "x")
SERIES = (Look(ACCENT), Look(GREY, "dash", "square"), Look(HIGHLIGHT, "dot", "diamond"))


def look_of(method: Method) -> Look:
    dash, marker = (
        LEARNER_DASHES.get(method.learner, "longdash"),
        LEARNER_MARKERS.get(method.learner, "pentagon"),
    )
    return Look(IMPUTATION_COLOURS[method.imputation], dash, marker)


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"
