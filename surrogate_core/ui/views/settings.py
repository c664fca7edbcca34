"""The controls for what to fit."""

from collections.abc import Mapping
from typing import Literal

import streamlit as st

from surrogate_core.domain.settings import MAX_SEED, MAX_SPLITS, RECOMMENDED, Settings
from surrogate_core.report.names import IMPUTATION_NAMES, LEARNER_NAMES, TERMS, Term
from surrogate_core.ui.fields import clearable
from surrogate_core.ui.state.workspace import Dataset

LOG_HORIZONS = 60
IMPUTERS: dict[Literal["linear", "trees"], str] = {"linear": "Linear", "trees": "Boosted trees"}
FORESTS: dict[Literal["auto", "honest"], str] = {"auto": "Sized to the data", "honest": "As in the paper"}


def edit_settings(settings: Settings, dataset: Dataset, noun: str, key: str) -> Settings:
    left, right = st.columns(2, border=True)
    with left:
        imputation = _names(TERMS["imputation"].per(noun), IMPUTATION_NAMES, tuple(settings.imputation), key)
    with right:
        learner = _names(
            TERMS["learner"],
            LEARNER_NAMES,
            tuple(name for name in settings.learner_names if name in LEARNER_NAMES) or (RECOMMENDED,),
            key,
        )

    campaign = dataset.campaign
    longest = (campaign.history or campaign.experiment).periods
    # An uploaded log is counted again for the horizon, so it can also be longer than the present one.
    from_log = dataset.upload is not None and dataset.upload.orders is not None
    widest, usual = (
        (max(longest, LOG_HORIZONS), "From the log")
        if from_log
        else (longest, f"All {longest} {noun}s" if longest > 1 else "The one outcome")
    )
    with st.container(border=True):
        left, right = st.columns(2, gap="medium")
        with right:
            horizon = _periods(
                TERMS["horizon"].per(noun), settings.horizon, max(widest, settings.horizon or 0), usual, key
            )
            st.caption("The span over which profit is counted.")
        with left:
            chosen = None if settings.t0 == "auto" else settings.t0
            most = min(campaign.experiment.periods, horizon or longest)
            t0 = _periods(TERMS["t0"].per(noun), chosen, most, "Automatic", key)
            st.caption(f"Fewer {noun}s are less noisy; more {noun}s show more of the effect.")

    with st.expander("More settings"), st.grid(4):
        imputer = st.selectbox(
            TERMS["imputer"].glossed,
            IMPUTERS,
            int(settings.imputer == "trees"),
            IMPUTERS.__getitem__,
            key=f"imputer-{key}",
            help=TERMS["imputer"].help,
        )
        forests = st.selectbox(
            TERMS["forests"].label,
            FORESTS,
            list(FORESTS).index(settings.forests),
            FORESTS.__getitem__,
            key=f"forests-{key}",
            help=TERMS["forests"].help,
        )
        splits = st.number_input(
            "Repeated 70/30 splits",
            4,
            MAX_SPLITS,
            None,
            key=clearable(f"splits-{key}", settings.splits),
            placeholder="None: five folds",
            help=TERMS["splits"].help,
        )
        seed = st.number_input("Seed", 0, MAX_SEED, settings.seed, key=f"seed-{key}", help=TERMS["seed"].help)
        counted = st.toggle(
            "Count dominant accounts", settings.outliers == "count", f"outliers-{key}", TERMS["outliers"].help
        )
    outliers: Literal["exclude", "count"] = "count" if counted else "exclude"
    return Settings(
        imputation, learner, t0 or "auto", horizon, imputer, splits or None, forests, seed, outliers
    )


def _names(term: Term, known: Mapping[str, Term], chosen: tuple[str, ...], key: str) -> tuple[str, ...]:
    """The one that gives the verdict, then those to compare with it."""
    names = list(known)

    def label(name: str) -> str:
        return known[name].glossed

    first = st.selectbox(
        term.glossed, names, names.index(chosen[0]), label, key=f"{term.label}-{key}", help=term.help
    )
    st.caption(known[first].help)
    others = st.multiselect(
        "Also compare",
        [name for name in names if name != first],
        [name for name in chosen[1:] if name != first],
        label,
        key=f"others-{term.label}-{first}-{key}",
        placeholder="Nothing else",
        wrap=True,
    )
    return (first, *others)


def _periods(term: Term, chosen: int | None, most: int, default: str, key: str) -> int | None:
    options = [None, *range(1, most + 1)]
    return st.selectbox(
        term.glossed,
        options,
        options.index(chosen) if chosen in options else 0,
        lambda count: default if count is None else str(count),
        key=f"{term.label}-{most}-{key}",
        help=term.help,
    )
